"""`Strut.harness`: the entries that can be tuned, their allowed values, and those that runs have read."""

import pkgutil
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from strut.base.config.harness import DECLARED, Harness, Value
from strut.base.errors import InputError
from strut.base.plugins import installed, plugin_named


@dataclass(frozen=True)
class HarnessEntryInfo:
    name: str
    value: Value
    default: Value
    within: tuple[float, float] | None


class HarnessApi:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness

    def entries(self) -> list[HarnessEntryInfo]:
        """Budgets, and the thresholds at which a person is asked, are not among them."""
        _declare_all()
        values = self._harness.checked().all_values()
        return [
            HarnessEntryInfo(name, values[name], entry.default, entry.within)
            for name, entry in sorted(DECLARED.items())
            if entry.within or isinstance(entry.default, str)
        ]

    def changed(self) -> dict[str, Value]:
        return dict(self._harness.values)

    def used(self) -> list[str]:
        """The entries that this `Strut` has read."""
        return sorted(self._harness.read)

    def objection(self, name: str, value: Value) -> str | None:
        """Why an entry can't have that value. A plan may be changed, but may call no tool that it did not."""
        from strut.plans.plan import Plan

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
