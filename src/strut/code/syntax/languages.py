"""The languages that Strut can parse. Grammars ship in wheels, and load on first use."""

import re
import time
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from strut.base.limited_process import ProcessLimits, Stopped, call_limited, is_limited

if TYPE_CHECKING:
    import tree_sitter

SECONDS_PER_FILE = 3
TRIAL_MEGABYTES = 1000
SHORT_BYTES, SHORT_LINES = 100_000, 2000
"""In a process with resource limits, a smaller file is parsed without its own deadline, which is faster."""

_INDENTATION = re.compile(rb"[\n\r\f]((?:[ \t]|\\\r?\n|[-?:](?=\s))++)")
_MARKER = re.compile(rb"[-?:]|$")


class TooDeep(TimeoutError):
    """The file is nested deeply enough to crash its grammar. Callers treat this as a timeout."""


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: str
    """Separated by spaces. One without a dot is a whole file name."""
    grammar: str
    """`module:function`, without the module's `tree_sitter_` prefix."""
    most_indents: int | None = None
    """The grammar keeps its open indents in a buffer of fixed size, and writes past its end if there are too many."""

    @property
    def family(self) -> str:
        """The languages of one family share their names, and their server."""
        return {"c": "cpp", "javascript": "typescript"}.get(self.name, self.name)

    @property
    def compiled(self) -> "tree_sitter.Language":
        return _load(self.grammar)

    def parse(self, source: bytes) -> "tree_sitter.Node":
        """Raises `TimeoutError` on the rare input, such as thousands of comments in a row, that stalls a grammar.

        A grammar can also crash, and a tree can't leave its process. So the text is first tried in one that is capped.
        """
        from tree_sitter import Parser

        if self.most_indents and _indents(source) > self.most_indents:
            raise TooDeep(f"it has more than {self.most_indents} levels of indentation")
        if not is_limited():
            try:
                call_limited(ProcessLimits(SECONDS_PER_FILE, TRIAL_MEGABYTES), _try_parsing, self.grammar, source)
            except Stopped as cause:
                raise TimeoutError(f"parsing it {cause}") from None
            return Parser(self.compiled).parse(source).root_node
        if len(source) < SHORT_BYTES and source.count(b"\n") < SHORT_LINES:
            return Parser(self.compiled).parse(source).root_node
        deadline = time.thread_time() + SECONDS_PER_FILE

        def read(offset: int, point: object) -> bytes:
            return source[offset : offset + 4096] if time.thread_time() < deadline else b""

        tree = Parser(self.compiled).parse(read)
        if time.thread_time() >= deadline:
            raise TimeoutError
        # A tree that was read through a callback would go back to it for each node's text.
        return Parser(self.compiled).parse(source, tree).root_node


def _try_parsing(grammar: str, source: bytes) -> None:
    from tree_sitter import Parser

    Parser(_load(grammar)).parse(source)


def _indents(source: bytes) -> int:
    """The number of different columns at which a line's text or a YAML marker starts: a bound on the nesting."""
    starts = {start.replace(b"\t", b" " * 8) for start in set(_INDENTATION.findall(b"\n" + source))}
    return len({marker.start() for start in starts for marker in _MARKER.finditer(start)})


LANGUAGES = [
    Language("python", ".py .pyi", "python:language", most_indents=300),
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
    Language("ruby", ".rb .rake .gemspec gemfile rakefile", "ruby:language"),
    Language("shell", ".sh .bash", "bash:language"),
    Language("yaml", ".yml .yaml", "yaml:language", most_indents=120),
    Language("dockerfile", ".dockerfile dockerfile containerfile", "containerfile:language"),
]
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> Language | None:
    name = path.rpartition("/")[2].lower()
    if "." not in name:
        return _BY_SUFFIX.get(name)
    is_variant = name.startswith("dockerfile.") and not name.endswith(("ignore", ".md", ".txt"))
    return _BY_SUFFIX.get(name[name.rfind(".") :]) or (_BY_SUFFIX["dockerfile"] if is_variant else None)


@cache
def _load(grammar: str) -> "tree_sitter.Language":
    import tree_sitter

    module, _, function = grammar.partition(":")
    return tree_sitter.Language(getattr(import_module(f"tree_sitter_{module}"), function)())
