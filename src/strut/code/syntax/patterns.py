"""Search by structure. A pattern is code with holes, or else one of tree-sitter's own queries.

`$NAME` matches one node, with the same text wherever it is repeated. `$_` matches any one node, `$$$` any number.
A pattern is matched against a tree's tokens and is never parsed itself, so it need not be whole: `def $F($$$)` will do.
"""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor, QueryError

from strut.base.errors import InputError
from strut.code.syntax.definitions import kind_of, name_of
from strut.code.syntax.languages import SECONDS_PER_FILE, Language
from strut.code.syntax.parsed_file import ParsedFile

LONGEST_PATTERN = 500

_HOLE = re.compile(r"(\$\$\$(?:[A-Z][A-Z0-9_]*)?|\$(?:[A-Z][A-Z0-9_]*|_)(?!\w))")
_QUERY = re.compile(r"\s*[(\[].*@\w|\s*\(\w+_\w+[\s)]", re.DOTALL)
_INTERPOLATION = re.compile("interpol|substit|expansion")
_NESTING = {"(": 1, "[": 1, "{": 1, "${": 1, "#{": 1, ")": -1, "]": -1, "}": -1}


class PatternMatch(NamedTuple):
    node: Node
    """Where it starts."""
    text: str
    holes: Mapping[str, str]


class _Token(NamedTuple):
    node: Node
    text: str


class Pattern:
    def __init__(self, text: str) -> None:
        if not 0 < len(text := text.strip()) <= LONGEST_PATTERN:
            raise InputError(f"A pattern must have from 1 to {LONGEST_PATTERN} characters.")
        self._text = text
        self._is_query = _QUERY.match(text) is not None
        self._queries: dict[Language, Query | QueryError] = {}
        self._parts = [part.strip() for part in _HOLE.split(text) if part.strip()]
        if all(map(_HOLE.fullmatch, self._parts)):
            raise InputError("The pattern has only placeholders. Give some code too, such as `print($$$)`.")
        self.words = [] if self._is_query else re.findall(r"\w+", _HOLE.sub(" ", text))
        """A file that lacks one of these has no match."""

    def matches(self, source: ParsedFile) -> Iterator[PatternMatch]:
        """Raises `TimeoutError` if a file takes too long."""
        return self._by_query(source) if self._is_query else _Search(self._parts, source).matches()

    def require_understood(self) -> None:
        """Raise `InputError` if the pattern is a query that no grammar tried so far accepts."""
        if self._queries and not any(isinstance(query, Query) for query in self._queries.values()):
            raise InputError(
                f"That is not a valid tree-sitter query for these files: {next(iter(self._queries.values()))}."
            )

    def _by_query(self, source: ParsedFile) -> Iterator[PatternMatch]:
        if (language := source.language) not in self._queries:
            try:
                text = self._text if "@" in self._text else f"{self._text} @_"
                self._queries[language] = Query(language.compiled, text)
            except QueryError as error:
                self._queries[language] = error
        if isinstance(query := self._queries[language], Query):
            for _, captured in QueryCursor(query).matches(source.root):
                if nodes := [node for group in captured.values() for node in group]:
                    first = min(nodes, key=lambda node: (node.start_byte, -node.end_byte))
                    holes = {name: _text(group[0]) for name, group in captured.items() if name != "_"}
                    yield PatternMatch(first, _text(first), holes)


@dataclass
class _Search:
    parts: list[str]
    source: ParsedFile

    def matches(self) -> Iterator[PatternMatch]:
        self._tokens = list(_tokens(self.source.root))
        self._ending_at = {token.node.end_byte: number + 1 for number, token in enumerate(self._tokens)}
        self._deadline = time.thread_time() + SECONDS_PER_FILE
        last_end = 0
        for start, token in enumerate(self._tokens):
            # `$A.b()` fits `x.y.b()` from `x` and from `y`, and is one match.
            end, holes = next(self._rest(0, start, {}), (last_end, {}))
            if end != last_end and not self._is_false_match(start, end):
                last_end = end
                yield PatternMatch(token.node, self._between(start, end), holes)

    def _is_false_match(self, start: int, end: int) -> bool:
        """`total($X)` is a call of a function. It is neither its definition, nor the end of `cart.total(x)`."""
        node = self._tokens[start].node
        if end == start + 1 or not node.is_named:
            return False
        accessors = {"?.", "&.", "->", "?->", "::"} | (set() if self.source.language.name == "php" else {"."})
        parent = node.parent
        if parent and (kind_of(parent) or parent.type == "function_declarator") and name_of(parent) == node:
            return True
        return start > 0 and self._tokens[start - 1].text in accessors

    def _rest(self, part: int, at: int, holes: dict[str, str]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each way that the parts from `part` on match the tokens from `at` on, as its end and its filled holes."""
        if part == len(self.parts):
            yield at, holes
        elif not _HOLE.fullmatch(hole := self.parts[part]):
            if (end := self._literal(hole, at)) is not None:
                yield from self._rest(part + 1, end, holes)
        else:
            if time.thread_time() > self._deadline:
                raise TimeoutError
            name = hole.lstrip("$").strip("_")
            for end in self._runs(at) if hole.startswith("$$$") else self._nodes(at):
                filled = {name: self._between(at, end)} if name else {}
                if all(holes.get(name, text).split() == text.split() for text in filled.values()):
                    yield from self._rest(part + 1, end, holes | filled)

    def _literal(self, text: str, at: int) -> int | None:
        while text:
            if at == len(self._tokens):
                return None
            token = self._tokens[at].text
            if text.startswith(token) and not re.fullmatch(r"\w\w", text[len(token) - 1 : len(token) + 1]):
                text = text[len(token) :].lstrip()
            elif not (token == "," and text[0] in ")]}"):
                return None
            at += 1
        return at

    def _nodes(self, at: int) -> list[int]:
        """The ends of the nodes that start at a token, the largest first."""
        ends, node = [], self._tokens[at].node if at < len(self._tokens) else None
        while node and node.parent and node.start_byte == self._tokens[at].node.start_byte:
            if node.is_named and node.end_byte in self._ending_at:
                ends.append(self._ending_at[node.end_byte])
            node = node.parent
        return sorted(set(ends), reverse=True)

    def _runs(self, at: int) -> Iterator[int]:
        """The ends of the balanced runs of tokens, the shortest first."""
        yield at
        depth = 0
        for end in range(at, len(self._tokens)):
            if (depth := depth + _NESTING.get(self._tokens[end].text, 0)) < 0:
                return
            if not depth:
                yield end + 1

    def _between(self, start: int, end: int) -> str:
        if end <= start:
            return ""
        span = slice(self._tokens[start].node.start_byte, self._tokens[end - 1].node.end_byte)
        return self.source.data[span].decode(errors="replace")


def _tokens(root: Node) -> Iterator[_Token]:
    """The tokens without comments. A string is one token, unless it has code in it."""
    waiting = [root]
    while waiting:
        if "comment" in (node := waiting.pop()).type:
            continue
        children = node.children
        is_string = "string" in node.type and not any(_INTERPOLATION.search(child.type) for child in children)
        if children and not is_string:
            waiting += reversed(children)
        elif text := _text(node).strip():
            yield _Token(node, text)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
