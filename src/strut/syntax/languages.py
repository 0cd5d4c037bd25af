"""One row for each language that Strut can parse. Grammars ship in wheels, and load on first use."""

import time
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter

SECONDS_PER_FILE = 3


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: str
    grammar: str
    """`module:function`, less the `tree_sitter_` that every module's name starts with."""

    def parse(self, source: bytes) -> "tree_sitter.Node":
        """Raises `TimeoutError` on the rare input, such as thousands of comments in a row, that stalls a grammar."""
        from tree_sitter import Parser

        deadline = time.thread_time() + SECONDS_PER_FILE

        def read(offset: int, point: object) -> bytes:
            return source[offset : offset + 4096] if time.thread_time() < deadline else b""

        tree = Parser(_load(self.grammar)).parse(read)
        if time.thread_time() >= deadline:
            raise TimeoutError
        # A tree that was read through a callback would go back to it for each node's text.
        return Parser(_load(self.grammar)).parse(source, tree).root_node


LANGUAGES = [
    Language("python", ".py .pyi", "python:language"),
    Language("javascript", ".js .mjs .cjs .jsx", "javascript:language"),
    Language("typescript", ".ts .mts .cts", "typescript:language_typescript"),
    Language("typescript", ".tsx", "typescript:language_tsx"),
    Language("go", ".go", "go:language"),
    Language("rust", ".rs", "rust:language"),
    Language("java", ".java", "java:language"),
    Language("csharp", ".cs", "c_sharp:language"),
    Language("c", ".c", "c:language"),
    Language("cpp", ".cc .cpp .cxx .h .hh .hpp .hxx .cu", "cpp:language"),
    Language("php", ".php", "php:language_php"),
    Language("swift", ".swift", "swift:language"),
    Language("kotlin", ".kt .kts", "kotlin:language"),
    Language("dart", ".dart", "dart:language"),
    Language("ruby", ".rb .rake .gemspec", "ruby:language"),
    Language("shell", ".sh .bash", "bash:language"),
]
BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


@cache
def _load(grammar: str) -> "tree_sitter.Language":
    import tree_sitter

    module, _, function = grammar.partition(":")
    return tree_sitter.Language(getattr(import_module(f"tree_sitter_{module}"), function)())
