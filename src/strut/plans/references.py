"""`$name` is a binding, `$step.field` is a step's output, and `$$` is a dollar sign."""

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
        yield from (Reference(found[1], found[2]) for found in _REFERENCE.finditer(value) if found[1])
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from references(part)


def resolve(value: Any, scope: Mapping[str, Any]) -> Any:
    """Fill in the references, once: a dollar sign in what they bring stays text.

    One that is a whole value keeps its type, and in a list, a list that it brings is spliced in.
    """
    if isinstance(value, dict):
        return {key: resolve(part, scope) for key, part in value.items()}
    if isinstance(value, list):
        parts = ((part, resolve(part, scope)) for part in value)
        return [
            item for part, new in parts for item in (new if isinstance(part, str) and isinstance(new, list) else [new])
        ]
    if not isinstance(value, str):
        return value
    if whole := _REFERENCE.fullmatch(value):
        return _look_up(whole, scope)
    return _REFERENCE.sub(lambda found: _as_text(_look_up(found, scope)), value)


def _look_up(found: re.Match[str], scope: Mapping[str, Any]) -> Any:
    if not found[1]:
        return "$"
    try:
        return scope[found[1]][found[2]] if found[2] else scope[found[1]]
    except (KeyError, TypeError):
        raise InputError(f"{found[0]} has no value. Write $$ for a dollar sign.") from None


def escaped(text: str) -> str:
    """What `resolve` turns back into this text."""
    return text.replace("$", "$$")


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
