"""One reader for each kind of file. A reader is a pure function from bytes to documents and problems."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Literal

from strut.knowledge.documents import Document, Problem, Unreadable
from strut.syntax.languages import LANGUAGES

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Format:
    name: str
    family: Literal["prose", "records", "code"]
    module: str
    """The module here whose `read(data, path)` does the work. It is imported on first use."""
    endings: str
    megabytes: int

    def read(self, data: bytes, path: PurePath) -> Iterator[Document | Problem]:
        reader = import_module(f"{__name__}.{self.module}")
        try:
            yield from reader.read(data, path)
        except Unreadable:
            raise
        except RecursionError:
            raise Unreadable("nested too deeply") from None
        except Exception as error:
            # Files are damaged in more ways than a parser names, and one bad file must not stop the rest.
            raise Unreadable(f"not a readable {self.name} file: {error or type(error).__name__}"[:200]) from error


_UNPARSED_CODE = """
    .toml .ini .cfg .conf .json .xml .sql .css .scss .proto .graphql .tf .gradle .cmake .mk .lua .r .jl
    .scala .ex .exs .erl .hs .ml .clj .pl .m .zig .sol .vue .svelte .erb .ps1 .zsh .tex .bib
    makefile justfile
"""

FORMATS = [
    Format("markdown", "prose", "markdown", ".md .markdown .mdown .mkd .mdx .qmd .rmd", 20),
    Format("rst", "prose", "rst", ".rst .rest", 20),
    Format("text", "prose", "text", ".txt .text .adoc .org", 20),
    Format("html", "prose", "html", ".html .htm .xhtml", 50),
    Format("pdf", "prose", "pdf", ".pdf", 500),
    Format("docx", "prose", "docx", ".docx", 200),
    Format("notebook", "prose", "notebook", ".ipynb", 100),
    Format("jsonl", "records", "jsonl", ".jsonl .ndjson", 2000),
    Format("csv", "records", "delimited", ".csv .tsv", 2000),
    *(Format(language.name, "code", "code", language.suffixes, 2) for language in LANGUAGES),
    Format("code", "code", "code", _UNPARSED_CODE, 2),
]
_BY_ENDING = {ending: format_ for format_ in FORMATS for ending in format_.endings.split()}


def format_of(path: PurePath) -> Format | None:
    """A file with no suffix, such as README or LICENSE, is tried as text."""
    name = path.name.lower()
    if path.suffix or name.startswith("."):
        return _BY_ENDING.get(path.suffix.lower())
    return _BY_ENDING.get(name, _BY_ENDING[".txt"])
