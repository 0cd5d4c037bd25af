"""Which way each setting is stricter. A workspace's settings that are not trusted apply only that way.

Each function is given the user's own value and the workspace's. It returns the value to use, as it would be written in
a file, or `None` to keep the user's.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

_ON_THIS_MACHINE = re.compile(r"none|embedded(?::[\w.-]+(?<!\.gguf))?|ollama:(?!.*cloud).+", re.IGNORECASE)


def _both_profiles(own: str, theirs: str) -> str:
    return f"{own}+{theirs}"


def _restricting_rules(own: object, theirs: Sequence[Any]) -> list[dict[str, str]]:
    return [asdict(rule) for rule in theirs if rule.action != "allow"]


def _lower(own: float | None, theirs: float) -> float | None:
    return theirs if own is None or theirs < own else None


def _only_off(own: object, theirs: Any) -> Any:
    return None if theirs else theirs


def _fewer(own: Sequence[str], theirs: Sequence[str]) -> list[str]:
    return [name for name in own if name in theirs]


def _more_private(own: str, theirs: str) -> str | None:
    """A project that keeps its files from hosted models still does."""
    is_stricter = theirs == "none" or (_ON_THIS_MACHINE.fullmatch(theirs) and not _ON_THIS_MACHINE.fullmatch(own))
    return theirs if is_stricter else None


STRICTER: dict[str, Callable[[Any, Any], object]] = {
    "profile": _both_profiles,
    "rules": _restricting_rules,
    "model": _more_private,
    **dict.fromkeys(("spare_models", "disposable"), _fewer),
    **dict.fromkeys(("cloud_model", "cluster", "cluster_insecure", "language_servers"), _only_off),
    **dict.fromkeys(("max_calls", "max_tokens", "max_usd", "max_seconds"), _lower),
    **dict.fromkeys(("sandbox_memory_mb", "sandbox_cpus", "sandbox_pids"), _lower),
}
