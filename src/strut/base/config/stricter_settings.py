"""Which way each setting is stricter. A workspace's settings that are not trusted apply only that way.

Each function is given the user's own value and the workspace's. It returns the value to use, as it would be written in
a file, or `None` to keep the user's.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

DEFAULT_EMBEDDER = "english"
EMBEDDING_SERVERS = ("ollama:", "openai:")
_ON_THIS_MACHINE = re.compile(r"none|embedded(?::[\w.-]+(?<!\.gguf))?|ollama:(?!.*cloud).+", re.IGNORECASE)


def _both_profiles(user: str, project: str) -> str:
    return f"{user}+{project}"


def _restricting_rules(user: object, project: Sequence[Any]) -> list[dict[str, str]]:
    return [asdict(rule) for rule in project if rule.action != "allow"]


def _lower(user: float | None, project: float) -> float | None:
    return project if user is None or project < user else None


def _only_off(user: object, project: Any) -> Any:
    return None if project else project


def _fewer(user: Sequence[str], project: Sequence[str]) -> list[str]:
    return [name for name in user if name in project]


def _more_private(user: str, project: str) -> str | None:
    """A project that keeps its files from hosted models still does."""
    is_stricter = project == "none" or (_ON_THIS_MACHINE.fullmatch(project) and not _ON_THIS_MACHINE.fullmatch(user))
    return project if is_stricter else None


def _embed_here(user: str, project: str) -> str | None:
    """A project that keeps its files from an embedding server still does, but does not get to choose the model."""
    is_stricter = user.startswith(EMBEDDING_SERVERS) and not project.startswith(EMBEDDING_SERVERS)
    return DEFAULT_EMBEDDER if is_stricter else None


STRICTER: dict[str, Callable[[Any, Any], object]] = {
    "profile": _both_profiles,
    "rules": _restricting_rules,
    "model": _more_private,
    "embedder": _embed_here,
    **dict.fromkeys(("spare_models", "disposable"), _fewer),
    **dict.fromkeys(("cloud_model", "cluster", "cluster_insecure", "language_servers"), _only_off),
    **dict.fromkeys(("max_calls", "max_tokens", "max_usd", "max_seconds", "keep_warm_seconds"), _lower),
    **dict.fromkeys(("sandbox_memory_mb", "sandbox_cpus", "sandbox_pids"), _lower),
}
