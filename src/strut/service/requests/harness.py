"""Requests on the harness: the entries that can be tuned, their allowed values, and those that runs have read."""

import pkgutil
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from strut.base.config.harness import DECLARED, Value
from strut.base.errors import InputError
from strut.base.plugins import installed, plugin_named
from strut.base.progress import Report
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest


@dataclass(frozen=True)
class HarnessEntryInfo:
    name: str
    value: Value
    default: Value
    within: tuple[float, float] | None


class ListEntries(BlockingRequest[list[HarnessEntryInfo]]):
    """Budgets, and the thresholds at which a person is asked, are not among them."""

    def work(self, container: Container, report: Report) -> list[HarnessEntryInfo]:
        _declare_all()
        values = container.harness.checked().all_values()
        return [
            HarnessEntryInfo(name, values[name], entry.default, entry.within)
            for name, entry in sorted(DECLARED.items())
            if entry.within or isinstance(entry.default, str)
        ]


class ListChangedEntries(BlockingRequest[dict[str, Value]]):
    def work(self, container: Container, report: Report) -> dict[str, Value]:
        return dict(container.harness.values)


class ListUsedEntries(BlockingRequest[list[str]]):
    """The entries that have been read since the workspace was opened."""

    def work(self, container: Container, report: Report) -> list[str]:
        return sorted(container.harness.read)


class CheckEntry(BlockingRequest[str | None]):
    """Why an entry can't have that value. A plan may be changed, but may call no tool that it did not."""

    name: str
    value: Value

    def work(self, container: Container, report: Report) -> str | None:
        from strut.plans.plan import Plan

        name, value = self.name, self.value
        _declare_all()
        if name not in DECLARED:
            return "does not exist"
        if (objection := DECLARED[name].objection(value)) or not name.startswith("plans."):
            return objection
        try:
            before, after = (
                {step.tool for step in Plan.parse(str(text), name).steps} for text in (DECLARED[name].default, value)
            )
        except InputError as error:
            return f"is not a valid plan: {error}"
        return f"may not call {min(after - before)}" if after - before else None


def _declare_all() -> None:
    import_module("strut.service.run_toolset")
    for name in installed():
        with suppress(Exception):  # A broken plug-in is reported where it is used.
            pkgutil.resolve_name(plugin_named(name).tools)
