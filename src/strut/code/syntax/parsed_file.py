"""One file's text with its tree. Lines and columns count from 1, and columns count characters."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from strut.code.syntax.definitions import IDENTIFIER
from strut.code.syntax.languages import Language

LONGEST_LINE = 200


class ParsedFile:
    def __init__(self, language: Language, text: str) -> None:
        self.language = language
        # Some grammars report an error if the last line has no line ending.
        self.data = text.encode(errors="replace") + b"\n" * (not text.endswith("\n"))

    @cached_property
    def root(self) -> Node:
        return self.language.parse(self.data)

    def start(self, node: Node) -> tuple[int, int]:
        row, column = node.start_point
        before = self.data[node.start_byte - column : node.start_byte]
        return row + 1, len(before if before.isascii() else before.decode(errors="replace")) + 1

    def line_of(self, node: Node) -> str:
        start = node.start_byte - min(node.start_point[1], 4 * LONGEST_LINE)
        line = self.data[start : start + 8 * LONGEST_LINE].partition(b"\n")[0]
        return line.decode(errors="ignore").strip()[:LONGEST_LINE]

    def uses(self, name: str) -> Iterator[Node]:
        """The nodes where the name appears as an identifier, not inside a comment or a string."""
        word = name.encode(errors="replace")
        for match in re.finditer(re.escape(word), self.data):
            node = self.root.named_descendant_for_byte_range(*match.span())
            if node and node.byte_range == match.span() and _is_name(node):
                yield node


def _is_name(node: Node) -> bool:
    return IDENTIFIER.search(node.type) is not None or node.type in _OTHER_NAMES


_OTHER_NAMES = {
    *"variable variable_name instance_variable class_variable".split(),
    *"string_scalar anchor_name alias_name".split(),  # YAML
    *"image_alias image_name unquoted_string".split(),  # Dockerfile
}
