"""One reader for each kind of file. A reader is a pure function from bytes to documents, tables and problems.

A file that could cost far more than its size is read in another process, under caps that grow with its size.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Literal

from strut.base.errors import Unreadable
from strut.base.limited_process import MEGABYTE, ProcessLimits, Stopped, call_limited, start_early
from strut.code.syntax.languages import LANGUAGES
from strut.index.documents import Document, Problem
from strut.index.readers.ocr.extra import UNREAD_PICTURE, has_ocr
from strut.index.sheets.sheet import Sheet

Part = Document | Sheet | Problem

LARGEST_READ_IN_PLACE = 100_000
"""Bytes of text. Up to here the readers' own limits bound the cost, and a few notes need not wait for a process."""
FREE_SECONDS = 5
SECONDS_PER_MEGABYTE = 100
FREE_MEGABYTES = 400
MEMORY = 1000
"""How many times its size a file may take in memory. The densest real files tried take up to two thirds of this."""


def limits_for(size: int, memory: int = MEMORY) -> ProcessLimits:
    megabytes = size / MEGABYTE
    return ProcessLimits(FREE_SECONDS + SECONDS_PER_MEGABYTE * megabytes, FREE_MEGABYTES + memory * megabytes)


@dataclass(frozen=True)
class Format:
    name: str
    family: Literal["prose", "records", "code"]
    module: str
    """The module here whose `read(data, path)` does the work. It is imported on first use."""
    endings: str
    megabytes: int
    is_risky: bool = False
    """Even a small file can run away or crash: it is compressed, or a parser in C reads it."""
    memory: int = MEMORY
    needs_ocr: bool = False

    @property
    def obstacle(self) -> str | None:
        """Why no file of this format can be read here."""
        return UNREAD_PICTURE if self.needs_ocr and not has_ocr() else None

    def read(self, data: bytes, path: PurePath) -> Iterator[Part]:
        if self.obstacle:
            raise Unreadable(self.obstacle)
        if not self.is_limited(len(data)):
            yield from self._read(data, path)
            return
        try:
            yield from call_limited(limits_for(len(data), self.memory), self._read_all, data, path)
        except Stopped as cause:
            raise Unreadable(f"reading it {cause}") from None

    def is_limited(self, size: int) -> bool:
        """Whether the file is read in a limited process. Records in text never are, as they may be gigabytes."""
        return self.is_risky or (self.family != "records" and size > LARGEST_READ_IN_PLACE)

    def _read_all(self, data: bytes, path: PurePath) -> list[Part]:
        return list(self._read(data, path))

    def _read(self, data: bytes, path: PurePath) -> Iterator[Part]:
        reader = import_module(f"{__name__}.{self.module}")
        try:
            yield from reader.read(data, path)
        except (Unreadable, MemoryError):
            raise
        except RecursionError:
            raise Unreadable("nested too deeply") from None
        except Exception as error:
            # Files are damaged in more ways than a parser names, and one bad file must not stop the rest.
            raise Unreadable(f"not a readable {self.name} file: {error or type(error).__name__}"[:200]) from error


_PICTURES = ".png .jpg .jpeg .tif .tiff .webp .bmp"
_UNPARSED_CODE = """
    .toml .ini .cfg .conf .xml .sql .css .scss .proto .graphql .tf .gradle .cmake .mk .lua .r .jl
    .scala .ex .exs .erl .hs .ml .clj .pl .m .zig .sol .vue .svelte .erb .ps1 .zsh .bib
    makefile justfile
"""
CODE = Format("code", "code", "code", _UNPARSED_CODE, 2)

FORMATS = [
    Format("markdown", "prose", "markdown", ".md .markdown .mdown .mkd .mdx .qmd .rmd", 20),
    Format("rst", "prose", "rst", ".rst .rest", 20),
    Format("text", "prose", "text", ".txt .text", 20),
    Format("asciidoc", "prose", "asciidoc", ".adoc .asciidoc", 20),
    Format("org", "prose", "org", ".org", 20),
    Format("latex", "prose", "latex.reader", ".tex .ltx .latex", 20, is_risky=True),
    Format("html", "prose", "html.reader", ".html .htm .xhtml", 50),
    Format("pdf", "prose", "pdf.reader", ".pdf", 500, is_risky=True, memory=200),
    Format("picture", "prose", "ocr.picture", _PICTURES, 200, is_risky=True, memory=20_000, needs_ocr=True),
    Format("docx", "prose", "office.docx", ".docx .docm .dotx .dotm", 200, is_risky=True, memory=2000),
    Format("pptx", "prose", "office.pptx", ".pptx .pptm .ppsx .potx", 500, is_risky=True, memory=2000),
    Format("odt", "prose", "office.opendocument", ".odt .ott", 200, is_risky=True, memory=2000),
    Format("odp", "prose", "office.opendocument", ".odp .otp", 500, is_risky=True, memory=2000),
    Format("epub", "prose", "epub", ".epub", 200, is_risky=True, memory=2000),
    Format("mail", "prose", "mail.internet", ".eml .mbox .mbx", 1000, is_risky=True),
    Format("mail", "prose", "mail.outlook", ".msg", 200, is_risky=True),
    Format(
        "old format", "prose", "old_formats", ".doc .rtf .wpd .ppt .pps .fodt .fodp .mht .mhtml .pages .mobi .azw3", 50
    ),
    Format("notebook", "prose", "notebook", ".ipynb", 100),
    Format("jsonl", "records", "jsonl", ".jsonl .ndjson", 2000),
    Format("csv", "records", "csv", ".csv .tsv", 2000),
    Format("json", "records", "json", ".json", 500),
    *(
        Format(name, "records", "workbook", endings, 200, is_risky=True)
        for name, endings in (("xlsx", ".xlsx .xlsm .xlsb"), ("xls", ".xls"), ("ods", ".ods"))
    ),
    *(Format(language.name, "code", "code", language.suffixes, 2, is_risky=True) for language in LANGUAGES),
    CODE,
]
_BY_ENDING = {ending: format_ for format_ in FORMATS for ending in format_.endings.split()}


def format_of(path: PurePath) -> Format | None:
    """A file with no suffix, such as README or LICENSE, is tried as text."""
    name = path.name.lower()
    if path.suffix or name.startswith("."):
        return _BY_ENDING.get(path.suffix.lower())
    return _BY_ENDING.get(name, _BY_ENDING[".txt"])


def prepare_to_read(files: Iterable[tuple[PurePath, int]]) -> None:
    """Start the child process now if any of these files, given with their sizes, will need it."""
    formats = {format_ for path, size in files if (format_ := format_of(path)) and format_.is_limited(size)}
    if formats:
        start_early({f"{__name__}.{format_.module}" for format_ in formats})
