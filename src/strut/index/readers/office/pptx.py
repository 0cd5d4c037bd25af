"""Read PowerPoint files: each slide's text, tables, charts and diagrams, with the speaker's notes and the comments."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from xml.etree.ElementTree import Element

from strut.index.documents import Document, Problem
from strut.index.readers.content import Content, note, words_of
from strut.index.readers.office import drawings
from strut.index.readers.office.omissions import Omissions
from strut.index.readers.office.parts import Part, children, main_part, properties
from strut.index.readers.office.slides import LINES, Slide, transcribe
from strut.index.readers.package import Package

_TITLES = {"title", "ctrTitle"}
_ON_EVERY_SLIDE = {"sldNum", "dt", "ftr", "hdr"}


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    package, omissions = Package(data), Omissions()
    main = main_part(package, "ppt/presentation.xml")
    people = (*main.related_root("commentAuthors"), *main.related_root("authors"))
    authors = {person.get("id"): person.get("name", "") for person in people}
    parts = [main.linked(entry.get("r:id")) for entry in main.root.iterfind("sldIdLst/sldId")]
    slides, hyperlinks, footers = [], [], set[str]()
    for number, part in enumerate(parts, 1):
        omissions.place = f"slide {number}"
        if part is None:
            omissions.add("missing slide")
        slides.append(_slide(part, authors, footers, omissions) if part else Slide("", [], [], is_hidden=False))
        hyperlinks += part.hyperlinks() if part else []
    title, fields = properties(package)
    yield from omissions.problems()
    yield transcribe(slides, title, package.text_limit).document(fields=fields, hyperlinks=hyperlinks)


def _slide(part: Part, authors: Mapping[str | None, str], footers: set[str], omissions: Omissions) -> Slide:
    """`footers` has those that earlier slides showed, which are not repeated."""
    titles: list[Content] = []
    content: list[Content] = []
    for shape in _shapes(part.root):
        kind, found = _placeholder(shape), list(_shape_content(shape, part, omissions))
        if kind in _TITLES:
            titles += found
        elif kind not in _ON_EVERY_SLIDE:
            content += found
        elif kind != "sldNum" and words_of(found) not in footers:
            footers.add(words_of(found))
            content += note("Footer", words_of(found), LINES)
    notes = [
        paragraph
        for shape in _shapes(part.related_root("notesSlide"))
        if _placeholder(shape) not in _ON_EVERY_SLIDE
        for body in shape.iterfind("txBody")
        for paragraph in drawings.shape_text(body, LINES)
    ]
    comments = (element for page in part.related("comments") for element in page.root.iter())
    for comment in (element for element in comments if element.tag in {"cm", "reply"}):
        written = [text for body in comment.iterfind("txBody") for text in drawings.shape_text(body, LINES)]
        author = authors.get(comment.get("authorId")) or "a reader"
        notes += note(f"Comment by {author}", comment.findtext("text") or words_of(written), LINES)
    return Slide(words_of(titles), content, notes, is_hidden=part.root.get("show") in {"0", "false"})


def _shapes(parent: Element) -> Iterator[Element]:
    """In the file's order, which is also the order in which a screen reader speaks them."""
    for child in children(parent):
        if child.find("*/cNvPr[@hidden='1']") is not None and child.tag != "spTree":
            continue
        if child.tag in {"sp", "pic", "graphicFrame"}:
            yield child
        elif child.tag in {"cSld", "spTree", "grpSp"}:
            yield from _shapes(child)


def _placeholder(shape: Element) -> str:
    return next((element.get("type", "") for element in shape.iterfind("*/nvPr/ph")), "")


def _shape_content(shape: Element, part: Part, omissions: Omissions) -> Iterator[Content]:
    for body in shape.iterfind("txBody"):
        yield from drawings.shape_text(body, LINES)
    for graphic in shape.iterfind("graphic/graphicData"):
        yield from drawings.graphic_content(graphic, part, LINES, omissions)
    if shape.tag == "pic":
        described = drawings.description(next(shape.iterfind("nvPicPr/cNvPr"), shape).get("descr", ""), LINES)
        yield from described
        if not described:
            omissions.add_picture(drawings.square_inches(shape.find("spPr/xfrm/ext")))
