"""Load the tools of installed plug-ins when they are first needed."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from strut.agent.toolsets import Toolset
from strut.base.config.settings import Settings, untrusted_plugins
from strut.base.errors import Refused, StrutError
from strut.base.folders import STATE
from strut.base.plugins import installed, plugin_error, plugin_named
from strut.base.progress import Notice, Report
from strut.base.safe_text import fingerprint
from strut.journal import CallContext, step
from strut.tool_gateway import Capability, Tool, ToolGateway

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
        """Call one of the workspace's tools or the plug-in's. Policy and the journal apply as to any call."""
        name = f"{tool}-{fingerprint(to_jsonable_python(dict(arguments), fallback=str))[:8]}"
        inner = context.within(f"{name}-{context.run.next_occurrence(f'{context.path}/{name}')}")
        return await step(inner, tool, partial(self._gateway.call, tool, arguments))


class PluginLoader:
    def __init__(self, workspace: Path, state: Path, settings: Settings, built_in: Tools) -> None:
        self._workspace = workspace
        self._state = state
        self._settings = settings
        self._built_in = built_in
        self._tools: dict[str, Tools] = {}
        self._closing = ExitStack()

    @property
    def known(self) -> Tools:
        return [tool for tools in self._tools.values() for tool in tools]

    def domains(self, report: Report) -> dict[str, Toolset]:
        """The toolset of each plug-in that applies to this workspace. A broken plug-in is left out."""
        toolsets = {}
        for name in installed():
            try:
                if (plugin := plugin_named(name)).applies(self._workspace, self._settings.plugins.get(name, {})):
                    need = "\n".join([plugin.summary.rstrip("."), *plugin.examples])
                    toolsets[name] = Toolset((), need, load=partial(self._offered, name))
            except StrutError as error:
                report(Notice(str(error)))
        return toolsets

    def load(self, tools: Iterable[str]) -> None:
        """Load the plug-ins that these tools belong to."""
        unknown = set(tools) - {tool.name for tool in self._built_in}
        for name in {tool.partition("_")[0] for tool in unknown if "_" in tool}:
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
                for tool in tools:
                    _validate_tool(tool, name, gateway)
            except StrutError:
                raise
            except Exception as error:
                raise plugin_error(name, error) from error
            can_spend = any(Capability.MONEY in tool.contract.capabilities for tool in tools)
            if can_spend and name in untrusted_plugins(self._workspace):
                raise Refused(
                    f"[plugins.{name}] in {STATE}/config.toml is not trusted, and may hold limits that would be lost "
                    "without it. Read the file, and then run `strut trust`."
                )
            gateway.register(tools)
            self._tools[name] = [tool for tool in tools if not tool.is_internal]
        return self._tools[name]

    def close(self) -> None:
        self._closing.close()

    async def _offered(self, name: str) -> Tools:
        return [tool for tool in self.tools_of(name) if tool.offered]


def _validate_tool(tool: Tool[Any, Any], plugin: str, gateway: ToolGateway) -> None:
    if not tool.name.startswith(f"{plugin}_") or tool.name in gateway.tools:
        raise ValueError(f"{tool.name} must be a new name that starts with {plugin}_")
    if (changes := tool.output.model_fields.get("changes")) and changes.annotation != list[str]:
        raise ValueError(f"the changes of {tool.name} must be a list[str], of the files that it changed")
