"""Read Word documents, with tracked changes accepted. Paragraphs and tables are numbered in place of lines."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import PurePath
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from strut.base.errors import Unreadable
from strut.base.limited_process import MEGABYTE
from strut.index.documents import Document, TextLimit
from strut.index.readers.document_builders import Transcript, shortened

LARGEST_PART = 100 * MEGABYTE
MOST_EXPANSION = 200
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "p": "\n"}
_NOT_TEXT = {"del", "moveFrom", "Fallback", "pPr"}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    if data.startswith(_COMPOUND_FILE):
        raise Unreadable("encrypted, or in the old .doc format")
    with ZipFile(BytesIO(data)) as archive:
        body, styles, footnotes, endnotes = (_part(archive, f"word/{name}.xml") for name in _PARTS)
        properties = {_tag(element): element.text for element in _part(archive, "docProps/core.xml") if element.text}
    names = {_attribute(style, "styleId"): _value(style, "name").lower() for style in styles}
    elements = list(_blocks(body))
    captions = _captions(elements, names)
    used_as_captions = set(captions.values())
    transcript = Transcript(limit=TextLimit(len(data), MOST_EXPANSION))
    lead: tuple[str, ...] = ()
    for number, element in enumerate(elements, 1):
        style, text, lines = _style(element, names), _text(element), (number, number)
        if _tag(element) == "tbl":
            rows = [(list(_cells(row)), lines) for row in element.iterfind("{*}tr")]
            transcript.table(_text(captions[element]) if element in captions else "", rows)
        elif level := _level(element, style):
            transcript.heading(level, text, lines)
        elif style.startswith("list") or element.find("{*}pPr/{*}numPr") is not None:
            transcript.add("prose", text, lines, lead)
        elif element not in used_as_captions and not style.startswith("toc"):
            transcript.add("code" if "code" in style else "prose", text, lines)
            lead = (shortened(text.strip()[:-1]),) if text.strip().endswith(":") else ()
    transcript.enter(2, "Notes")
    for number, note in enumerate([*footnotes, *endnotes], len(elements) + 1):
        transcript.add("prose", _text(note), (number, number))
    transcript.title = transcript.title or shortened(properties.get("title", ""))
    yield transcript.document(fields={key: properties[name] for name, key in _PROPERTIES.items() if name in properties})


_PARTS = ("document", "styles", "footnotes", "endnotes")
_PROPERTIES = {"creator": "author", "subject": "subject", "keywords": "keywords"}


def _part(archive: ZipFile, name: str) -> Element:
    if name not in archive.namelist():
        return Element("absent")
    if archive.getinfo(name).file_size > LARGEST_PART:
        raise Unreadable(f"it unpacks to more than the limit of {LARGEST_PART // MEGABYTE} MB")
    return fromstring(archive.read(name))


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.attrib.items() if key.endswith(f"}}{name}")), "")


def _value(parent: Element, path: str) -> str:
    element = parent.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return "" if element is None else _attribute(element, "val")


def _blocks(parent: Element) -> Iterator[Element]:
    for child in parent:
        if _tag(child) in {"p", "tbl"}:
            yield child
        elif _tag(child) not in _NOT_TEXT:
            yield from _blocks(child)


def _text(element: Element) -> str:
    if (tag := _tag(element)) == "t":
        return element.text or ""
    return "".join(_text(child) for child in element if _tag(child) not in _NOT_TEXT) + _CHARACTERS.get(tag, "")


def _style(element: Element, names: dict[str, str]) -> str:
    """The style's name, which is English in every language of Word, unlike its id."""
    style = _value(element, "pPr/pStyle")
    return names.get(style, style.lower())


def _level(paragraph: Element, style: str) -> int | None:
    """The title is level 1, so Word's first level is 2."""
    if match := re.fullmatch(r"heading ?(\d)", style):
        return int(match[1]) + 1
    outline = _value(paragraph, "pPr/outlineLvl")
    return 1 if style == "title" else int(outline) + 2 if outline in set("012345678") else None


def _cells(row: Element) -> Iterator[str]:
    for cell in row.iterfind("{*}tc"):
        span = _value(cell, "tcPr/gridSpan")
        yield from [_text(cell), *[""] * (min(int(span or 1), 63) - 1)]


def _captions(elements: list[Element], names: dict[str, str]) -> dict[Element, Element]:
    """For each table, the caption just above it, or else just below."""
    captions: dict[Element, Element] = {}
    taken: set[Element] = set()
    for index, element in enumerate(elements):
        for near in [*elements[index - 1 : index], *elements[index + 1 : index + 2]] if _tag(element) == "tbl" else []:
            is_caption = _style(near, names) == "caption" or re.match(r"Table \d+[.:]", _text(near))
            if is_caption and near not in taken and element not in captions:
                captions[element] = near
                taken.add(near)
    return captions
