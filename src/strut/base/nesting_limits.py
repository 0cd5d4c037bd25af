"""The limit on the nesting depth of structured text, and a TOML loader that enforces it."""

import re
import tomllib
from typing import Any

DEEPEST = 100

# The parser's time and memory grow with the square of a dotted key's length.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}""")


class TooComplex(ValueError):
    """The text is valid, but nests or expands past a limit. The message follows a subject such as "it"."""


def too_deep() -> TooComplex:
    return TooComplex(f"is nested too deeply, past the limit of {DEEPEST} levels")


def load_toml(text: str) -> dict[str, Any]:
    """Parse TOML. It raises only `ValueError`: `TooComplex`, or the parser's error for invalid text."""
    if _LONG_KEY.search(text):
        raise too_deep()
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep() from None
    level: list[Any] = [document]
    for _ in range(DEEPEST):
        members = (part for outer in level for part in (outer.values() if isinstance(outer, dict) else outer))
        if not (level := [part for part in members if isinstance(part, dict | list)]):
            return document
    raise too_deep()
