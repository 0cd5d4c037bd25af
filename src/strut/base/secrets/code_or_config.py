"""Whether a line is code or configuration. `password = swordfish` names a variable in one and a secret in the other."""

import re
from bisect import bisect
from functools import cached_property
from typing import Literal

from strut.base.secrets.file_names import SOURCE_SUFFIXES

Kind = Literal["code", "configuration", "unknown"]

CONFIGURATION_SUFFIXES = frozenset(
    ".yml .yaml .toml .ini .cfg .conf .cnf .config .properties .env .json .xml .sh .bash .zsh .service".split()
)
NEAR = 300

_GREP_PREFIX = re.compile(r"([\w./-]+\.\w+|[\w./-]*\.env[\w.]*)(?::\d+:|-\d+-|:)")
_FILE_HEADER = re.compile(r"\n(?:\+\+\+ b/|--- a/|==> )(\S+)")
_LINE_NUMBER = re.compile(r"^(?:[+-]|(?:[\w./-]+[:-])?\d+[:-]| *\d+\t)", re.MULTILINE)
_CODE = re.compile(
    r"""^[ \t]*(?:(?:def|class|function|func|fn|import|return|const|let|var|if|for|interface|struct|async|pub)\ [\w({]
    |(?:self|this)\.|[\w.]+\ :?=\ [\w.]+[(\[]|[\w.]+\(|\"{3}|Args:|end$)|(?:[;(]|\)\ ?[:{]|\w,)$
    |:\ (?:str|int|bool|float|bytes|Any|Final|Incomplete|\.\.\.)(?![\w-])""",
    re.MULTILINE | re.VERBOSE,
)
_YAML = re.compile(r"^[ \t]*(?!(?:else|try|finally|default|public|private):)[a-z][\w-]*:(?: [a-z0-9][\w.-]*)?$")
_SETTING = re.compile(r"^[ \t-]*(?:\[[\w .:-]+\]$|[\w.-]+(?::$|: \S|=| = \S))", re.MULTILINE)


def kind_of_file(path: str) -> Kind:
    name = path.rpartition("/")[2].lower().removesuffix(".example").removesuffix(".sample")
    suffix = name[name.rfind(".") :]
    if suffix in SOURCE_SUFFIXES:
        return "code"
    return "configuration" if suffix in CONFIGURATION_SUFFIXES or name.startswith((".env", "dockerfile")) else "unknown"


class Surroundings:
    def __init__(self, text: str, kind: Kind) -> None:
        self._text = text
        self._kind = kind

    def named_kind(self, line_start: int) -> Kind:
        """By the file's name, which is given, or is in the output of `grep`, `git diff` or `head`."""
        if self._kind != "unknown":
            return self._kind
        if prefix := _GREP_PREFIX.match(self._text, line_start, line_start + NEAR):
            return kind_of_file(prefix[1])
        starts, names = self._headers
        return kind_of_file(names[count - 1]) if (count := bisect(starts, line_start)) else "unknown"

    def kind(self, line_start: int, line_end: int) -> Kind:
        """The kind by the file's name or, if that is unknown, by the nearby lines."""
        if (named := self.named_kind(line_start)) != "unknown":
            return named
        before = _lines(self._text[max(0, line_start - NEAR) : line_start])[-5:]
        after = _lines(self._text[line_end : line_end + NEAR])[:4]
        # Files that `cat` has joined change their kind from one line to the next.
        above = "".join(before[-2:-1])
        if _YAML.search(above) and not _CODE.search(above):
            return "configuration"
        near = "\n".join([*before, *after])
        if _CODE.search(near):
            return "code"
        return "configuration" if _SETTING.search(near) else "unknown"

    @cached_property
    def _headers(self) -> tuple[list[int], list[str]]:
        headers = list(_FILE_HEADER.finditer(f"\n{self._text}"))
        return [header.start() for header in headers], [header[1] for header in headers]


def _lines(text: str) -> list[str]:
    """The lines, without the prefixes that `grep`, `cat -n` or a diff adds."""
    return _LINE_NUMBER.sub("", text.replace("\r", "")).split("\n")
