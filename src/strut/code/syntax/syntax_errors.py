"""Find the syntax errors in a file."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from strut.base.nesting_limits import load_toml
from strut.code.syntax.languages import language_of
from strut.code.syntax.parsed_file import ParsedFile

MOST_ERRORS = 20


class ParseError(NamedTuple):
    line: int
    column: int
    message: str


def find_syntax_errors(name: str, text: str) -> list[ParseError]:
    """Empty if Strut can't parse this kind of file."""
    with suppress(TimeoutError, RecursionError, MemoryError):
        try:
            return list(islice(_errors(name, text), MOST_ERRORS))
        except SyntaxError as error:
            return [ParseError(error.lineno or 1, error.offset or 1, error.msg)]
        except ValueError as error:
            if place := re.search(r"(?:: | \(at )line (\d+),? column (\d+).*", str(error)):
                return [ParseError(int(place[1]), int(place[2]), str(error)[: place.start()])]
            return [ParseError(1, 1, str(error))]
    return []


def _errors(name: str, text: str) -> Iterator[ParseError]:
    # Python's grammar in tree-sitter accepts wrong indentation.
    if name.endswith(".py"):
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", dont_inherit=True)
    elif name.endswith((".json", ".toml")):
        (json.loads if name.endswith(".json") else load_toml)(text)
    elif language := language_of(name):
        source = ParsedFile(language, text)
        for node in _innermost(source.root) if source.root.has_error else ():
            yield ParseError(*source.start(node), f"missing {node.type}" if node.is_missing else "invalid syntax")


def _innermost(node: Node) -> Iterator[Node]:
    if not (inner := [child for child in node.children if child.has_error]):
        yield node
    for child in inner:
        yield from _innermost(child)
