"""Where a file does not parse."""

import json
import tomllib
import warnings
from contextlib import suppress
from pathlib import PurePosixPath

from strut.syntax.languages import BY_SUFFIX


def first_fault(name: str, text: str) -> str | None:
    """In a few words. `None` if there is none, or if Strut can't parse this kind of file."""
    suffix = PurePosixPath(name).suffix
    with suppress(TimeoutError, RecursionError, MemoryError):
        try:
            return _fault(suffix, text)
        except SyntaxError as error:
            return _placed(error.msg, text, (error.lineno or 1) - 1)
        except ValueError as error:
            return str(error)
    return None


def _fault(suffix: str, text: str) -> str | None:
    # Python's grammar in tree-sitter takes wrong indentation in its stride.
    if suffix == ".py":
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", dont_inherit=True)
    elif suffix in {".json", ".toml"}:
        (json if suffix == ".json" else tomllib).loads(text)
    elif suffix in BY_SUFFIX and (node := BY_SUFFIX[suffix].parse(text.encode())).has_error:
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        return _placed("invalid syntax", text, node.start_point.row)
    return None


def _placed(fault: str, text: str, row: int) -> str:
    line = "".join(text.split("\n")[row : row + 1])
    return f"{fault}, at {line.strip()[:200]!r}"
