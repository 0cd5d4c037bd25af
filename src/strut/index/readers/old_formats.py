"""Formats that Strut does not read, each with the way to get one that it does."""

from collections.abc import Iterator
from pathlib import PurePath

from strut.base.errors import Unreadable
from strut.index.documents import Document

_ADVICE = {
    **dict.fromkeys([".doc", ".rtf", ".wpd"], "open it in a word processor and save it as .docx"),
    **dict.fromkeys([".ppt", ".pps"], "open it in PowerPoint or LibreOffice and save it as .pptx"),
    ".fodt": "open it in LibreOffice and save it as .odt",
    ".fodp": "open it in LibreOffice and save it as .odp",
    **dict.fromkeys([".mht", ".mhtml"], "open it in a browser and save it as HTML or PDF"),
    ".pages": "export it from Pages as Word or PDF",
    **dict.fromkeys([".mobi", ".azw3"], "convert it to .epub"),
}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    suffix = path.suffix.lower()
    raise Unreadable(f"{suffix} files are not read; {_ADVICE[suffix]}")
