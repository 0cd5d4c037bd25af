"""Open a zip file of XML parts, as Word, PowerPoint, OpenDocument and EPUB files are, within limits."""

import posixpath
from functools import lru_cache
from io import BytesIO
from typing import NoReturn
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from strut.base.errors import Unreadable
from strut.base.limited_process import MEGABYTE
from strut.index.documents import TextLimit

LARGEST_PART = 100 * MEGABYTE
FREE_BYTES = 10 * MEGABYTE
MOST_EXPANSION = 200
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Package:
    def __init__(self, data: bytes) -> None:
        if data.startswith(_COMPOUND_FILE):
            raise Unreadable("encrypted, or in an old format; save a copy in today's format, without a password")
        try:
            self._archive = ZipFile(BytesIO(data))
        except BadZipFile:
            raise Unreadable("damaged, truncated, or not the kind of file that its name says") from None
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in self._archive.infolist()}
        self._bytes_left = FREE_BYTES + MOST_EXPANSION * len(data)
        self.text_limit = TextLimit(len(data), MOST_EXPANSION)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    def read(self, name: str) -> bytes:
        if name not in self:
            raise Unreadable(f"damaged: it lacks its part {name}")
        entry = self._entries[name.lower()]
        if entry.file_size > LARGEST_PART:
            raise Unreadable(f"it unpacks to more than the limit of {LARGEST_PART // MEGABYTE} MB")
        self.spend(entry.file_size)
        with self._archive.open(entry) as stream:
            return stream.read(entry.file_size)

    def spend(self, size: int) -> None:
        """Count bytes that are unpacked, or that a part says are repeated."""
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise Unreadable(f"it unpacks to more than the limit of {MOST_EXPANSION} times its size")

    def xml(self, name: str) -> Element:
        try:
            return _parse(self.read(name))
        except expat.ExpatError as error:
            raise Unreadable(f"damaged: its part {name} is not valid XML ({error})") from None

    def optional_xml(self, name: str) -> Element:
        return self.xml(name) if name in self else Element("absent")


def _parse(data: bytes) -> Element:
    """Without namespaces, which differ between the editions of a format. A relationship's id keeps `r:`."""
    builder, parser = TreeBuilder(), expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        tag.rpartition(" ")[2], {_attribute_name(name): value for name, value in attributes.items()}
    )
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(" ")[2])
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = _refuse_entities
    parser.Parse(data, True)
    return builder.close()


def part_name(source: str, target: str) -> str:
    """The name of the part that a link in `source` leads to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source), unquote(target))).lstrip("/")


def integer(text: str | None, default: int = 0) -> int:
    digits = (text or "").strip()
    return int(digits) if digits.removeprefix("-").isdecimal() and len(digits) < 12 else default


@lru_cache(maxsize=1000)
def _attribute_name(name: str) -> str:
    namespace, _, local = name.rpartition(" ")
    return f"r:{local}" if namespace.endswith("/relationships") else local


def _refuse_entities(*declaration: object) -> NoReturn:
    raise Unreadable("its XML declares entities, which could expand without limit")
