"""One reader for each kind of file. A reader is a pure function from bytes to documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from strut.knowledge.documents import Document

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Format:
    module: str
    """The module here whose `read(data, path)` does the work. It is imported on first use."""
    suffixes: str
    largest: int = 20 * MEGABYTE

    def read(self, data: bytes, path: PurePath) -> Iterator[Document]:
        yield from import_module(f"{__name__}.{self.module}").read(data, path)


FORMATS = [
    Format("markdown", ".md .markdown .mdown .mkd .mdx .qmd .rmd"),
    Format("text", ".txt .text"),
]
_BY_SUFFIX = {suffix: format_ for format_ in FORMATS for suffix in format_.suffixes.split()}


def format_of(path: PurePath) -> Format | None:
    """A file with no suffix, such as README or LICENSE, is tried as text."""
    return _BY_SUFFIX.get(path.suffix.lower() or ("" if path.name.startswith(".") else ".txt"))
