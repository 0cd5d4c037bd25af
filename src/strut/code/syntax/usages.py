"""Find where a name appears in a file, and whether it is defined, called or only used there."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from strut.code.syntax.definitions import Definition, definitions, kind_of
from strut.code.syntax.parsed_file import ParsedFile
from strut.code.syntax.symbols import symbols

Role = Literal["definition", "call", "use"]

_ARGUMENTS = re.compile(rb"(?:!|(?:::)?<[^()\n]{0,200}>|\?\.)?[ \t]*\(")


class NameUsage(NamedTuple):
    line: int
    role: Role
    within: tuple[str, ...]
    """The definitions around it, the outermost first."""


def uses_of(name: str, source: ParsedFile) -> Iterator[NameUsage]:
    defined = {(symbol.line, symbol.column) for symbol in symbols(source) if symbol.kind != "impl"}
    outline = definitions(source.root)
    for node in source.uses(name):
        start = source.start(node)
        role: Role = "definition" if start in defined or _defines(node) else "call" if _calls(node, source) else "use"
        yield NameUsage(start[0], role, tuple(_around(start[0] - 1, outline)))


def _defines(node: Node) -> bool:
    """This also finds definitions inside a function, which a file's symbols leave out."""
    return bool(node.parent and kind_of(node.parent) and node.parent.child_by_field_name("name") == node)


def _calls(node: Node, source: ParsedFile) -> bool:
    """Ruby and the shell need no brackets."""
    parent = node.parent
    is_bare = parent and (parent.type == "command_name" or parent.child_by_field_name("method") == node)
    return bool(is_bare or _ARGUMENTS.match(source.data, node.end_byte))


def _around(line: int, outline: Sequence[Definition]) -> Iterator[str]:
    for definition in outline:
        if definition.first <= line < definition.last:
            yield from (definition.name, *_around(line, definition.members))
