"""Find and fill in references: `$name` is a binding, `$step.field` is a step's output, and `$$` is a dollar sign."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from strut.base.errors import InputError

_REFERENCE = re.compile(r"\$(?:\$|([A-Za-z_]\w*)(?:\.([A-Za-z_]\w*))?)")


class Reference(NamedTuple):
    name: str
    field: str | None

    def __str__(self) -> str:
        return f"${self.name}.{self.field}" if self.field else f"${self.name}"


def references(value: Any) -> Iterator[Reference]:
    if isinstance(value, str):
        yield from (Reference(match[1], match[2]) for match in _REFERENCE.finditer(value) if match[1])
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from references(part)


def resolve(value: Any, scope: Mapping[str, Any]) -> Any:
    """Fill in the references once: a dollar sign in a referenced value stays text.

    A reference that is a whole value keeps its type. Inside a list, a referenced list is spliced in.
    """
    if isinstance(value, dict):
        return {key: resolve(part, scope) for key, part in value.items()}
    if isinstance(value, list):
        items = []
        for part in value:
            resolved = resolve(part, scope)
            items += resolved if isinstance(part, str) and isinstance(resolved, list) else [resolved]
        return items
    if not isinstance(value, str):
        return value
    if whole := _REFERENCE.fullmatch(value):
        return _look_up(whole, scope)
    return _REFERENCE.sub(lambda match: _as_text(_look_up(match, scope)), value)


def _look_up(match: re.Match[str], scope: Mapping[str, Any]) -> Any:
    if not match[1]:
        return "$"
    try:
        return scope[match[1]][match[2]] if match[2] else scope[match[1]]
    except (KeyError, TypeError):
        raise InputError(f"{match[0]} has no value. Write $$ for a dollar sign.") from None


def escaped(text: str) -> str:
    """Escape dollar signs, so that `resolve` returns this text unchanged."""
    return text.replace("$", "$$")


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
