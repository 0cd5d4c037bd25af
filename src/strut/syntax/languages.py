"""One row for each language that Strut can parse. Grammars ship in wheels, and load on first use."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: str
    grammar: str
    """`module:function`, less the `tree_sitter_` that every module's name starts with."""

    def parse(self, source: bytes) -> "tree_sitter.Node":
        from tree_sitter import Parser

        return Parser(_load(self.grammar)).parse(source).root_node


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
