"""The position of the symbol that a code query is about."""

import re
from dataclasses import dataclass
from typing import Self

from strut.base.errors import InputError
from strut.base.safe_text import counted
from strut.code.lsp.line_index import LineIndex
from strut.code.syntax.languages import Language, language_of
from strut.workspace import Workspace

WORD = re.compile(r"[\w\u0300-\u036f]+")
_WORDS = {
    "ruby": re.compile(r"@{0,2}\w+(?:[?!](?!=))?"),
    "typescript": re.compile(r"#?[\w$]+"),
    **dict.fromkeys(["java", "dart"], re.compile(r"\w[\w$]*")),
    **dict.fromkeys(["shell", "yaml", "dockerfile"], re.compile(r"\w+(?:-\w+)*")),
}


@dataclass(frozen=True)
class SymbolPosition:
    path: str
    line: int
    column: int
    name: str
    """The word at that position, if any."""

    @classmethod
    def at(cls, workspace: Workspace, path: str, line: int, column: int | None = None, name: str = "") -> Self:
        """Use the column if given, else where `name` appears on the line, else where the line's text starts."""
        lines = LineIndex(workspace.text(path).raw.removesuffix("\n").removesuffix("\r"))
        if not 1 <= line <= len(lines):
            raise InputError(f"{path} has {counted(len(lines), 'line')}, so there is no line {line}.")
        text = lines.line(line)
        if column is None and name:
            if not (match := re.search(rf"(?<!\w){re.escape(name := last_part(name))}(?!\w)", text)):
                raise InputError(f"{name} is not on line {line} of {path}, which is {text.strip()[:200]!r}.")
            column = match.start() + 1
        elif column is None:
            column = len(text) - len(text.lstrip()) + 1
        if not 1 <= column <= len(text) + 1:
            length = counted(len(text), "character")
            raise InputError(f"Line {line} of {path} has {length}, so there is no column {column}.")
        words = _WORDS.get(language.family, WORD) if (language := language_of(path)) else WORD
        word = next((span for span in words.finditer(text) if span.start() < column <= span.end() + 1), None)
        return cls(workspace.name(path), line, word.start() + 1 if word else column, word[0] if word else "")


def last_part(name: str) -> str:
    """`add` of `Cart.add()` or `Cart::add`."""
    return re.split(r"\.|::|(?<=\w)#|->", name.strip().partition("(")[0])[-1] or name


def language_for(path: str) -> Language:
    if (language := language_of(path)) is None:
        raise InputError(f"{path} is not in a language that Strut supports.")
    return language
