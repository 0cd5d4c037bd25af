"""The installed plug-ins, and those of their tools that are loaded so far."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from strut.base.errors import StrutError
from strut.base.plugins import broken, installed, plugin_named
from strut.base.progress import Notice, Report
from strut.base.settings import Settings
from strut.journal import CallContext, step
from strut.runtime.domains import Domain
from strut.tool_gateway import Tool, ToolGateway

Tools = Sequence[Tool[Any, Any]]


@dataclass(frozen=True)
class Host:
    """What a plug-in's tools are given."""

    workspace: Path
    state: Path
    """The folder for its own files, which no agent or command can reach."""
    settings: Mapping[str, Any]
    """Its table under `[plugins]`."""
    on_close: Callable[[Callable[[], object]], object]
    """Have a function called when Strut closes."""
    _gateway: ToolGateway

    async def call(self, tool: str, arguments: Mapping[str, Any], context: CallContext) -> dict[str, Any]:
        """One of the workspace's tools or of the plug-in's own, through policy and the journal like any call."""
        return await step(context.within(tool), tool, partial(self._gateway.call, tool, arguments))


class Plugins:
    def __init__(self, workspace: Path, state: Path, settings: Settings, built_in: Tools, report: Report) -> None:
        self._workspace = workspace
        self._state = state
        self._settings = settings
        self._built_in = built_in
        self._report = report
        self._tools: dict[str, Tools] = {}
        self._closing = ExitStack()

    @property
    def known(self) -> Tools:
        return [tool for own in self._tools.values() for tool in own]

    def domains(self) -> dict[str, Domain]:
        """Of those that apply here. One that is broken is left out."""
        found = {}
        for name in installed():
            try:
                if (plugin := plugin_named(name)).applies(self._workspace, self._settings.plugins.get(name, {})):
                    need = "\n".join([plugin.summary.rstrip("."), *plugin.examples])
                    found[name] = Domain((), need, load=partial(self._offered, name))
            except StrutError as error:
                self._report(Notice(str(error)))
        return found

    def reach(self, tools: Iterable[str]) -> None:
        """Make known whichever of these tools are a plug-in's."""
        strangers = set(tools) - {tool.name for tool in self._built_in}
        for name in {tool.partition("_")[0] for tool in strangers if "_" in tool}:
            if name in installed():
                self.tools_of(name)

    def tools_of(self, name: str) -> Tools:
        if name not in self._tools:
            gateway = ToolGateway(self._built_in, self._settings.rules)
            host = Host(
                self._workspace, self._state, self._settings.plugins.get(name, {}), self._closing.callback, gateway
            )
            try:
                tools = list(pkgutil.resolve_name(plugin_named(name).tools)(host))
                if strays := [
                    tool.name for tool in tools if not tool.name.startswith(f"{name}_") or tool.name in gateway.tools
                ]:
                    raise ValueError(f"{strays[0]} must be a new name that starts with {name}_")
            except StrutError:
                raise
            except Exception as error:
                raise broken(name, error) from error
            gateway.register(tools)
            self._tools[name] = [tool for tool in tools if not tool.is_internal]
        return self._tools[name]

    def close(self) -> None:
        self._closing.close()

    async def _offered(self, name: str) -> Tools:
        return [tool for tool in self.tools_of(name) if tool.offered]
