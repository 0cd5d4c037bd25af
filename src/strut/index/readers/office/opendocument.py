"""Read OpenDocument texts and presentations, as LibreOffice saves them."""

from collections.abc import Iterator
from pathlib import PurePath
from xml.etree.ElementTree import Element

from strut.base.errors import Unreadable
from strut.index.documents import Document, Problem
from strut.index.readers.content import Content, note, words_of
from strut.index.readers.office import slides, word_processing
from strut.index.readers.office.omissions import Omissions
from strut.index.readers.office.opendocument_styles import Styles
from strut.index.readers.office.opendocument_text import OpenDocumentText
from strut.index.readers.package import Package

_PROPERTIES = {"initial-creator": "author", "subject": "subject", "keyword": "keywords"}


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    package, omissions = Package(data), Omissions()
    if package.optional_xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
        raise Unreadable("encrypted; save a copy without a password")
    root, shared = package.xml("content.xml"), package.optional_xml("styles.xml")
    stated = {element.tag: element.text or "" for element in package.optional_xml("meta.xml").iterfind("meta/*")}
    styles, title = Styles([shared, root]), stated.get("title", "")
    text = OpenDocumentText(package, styles, omissions)
    if (presentation := root.find("body/presentation")) is not None:
        transcript = slides.transcribe(_slides(presentation, text, styles, omissions), title, package.text_limit)
    else:
        body = [item for part in root.iterfind("body") for item in text.content(part)]
        around = OpenDocumentText(package, Styles([shared]), omissions)
        margins = [
            (margin.tag[:6], words_of(around.block(margin)))
            for margin in shared.iterfind("master-styles/master-page/*")
            if margin.tag.startswith(("header", "footer"))
        ]
        transcript = word_processing.transcribe(body, margins, title, package.text_limit)
    fields = {key: stated[name] for name, key in _PROPERTIES.items() if name in stated}
    yield from omissions.problems()
    yield transcript.document(fields=fields, hyperlinks=[link.get("href", "") for link in root.iter("a")])


def _slides(
    presentation: Element, text: OpenDocumentText, styles: Styles, omissions: Omissions
) -> Iterator[slides.Slide]:
    footers = {footer.get("name"): "".join(footer.itertext()) for footer in presentation.iterfind("footer-decl")}
    for number, page in enumerate(presentation.iterfind("page"), 1):
        omissions.place = f"slide {number}"
        titles, content, notes = list[Content](), list[Content](), list[Content]()
        for shape in page:
            if shape.tag == "notes":
                notes += (
                    item for frame in shape if frame.get("class", "notes") == "notes" for item in text.block(frame)
                )
            elif shape.tag == "annotation":
                notes += text.block(shape)
            else:
                (titles if shape.get("class") == "title" else content).extend(text.block(shape))
        settings = styles.settings(page, "drawing-page-properties")
        if settings.get("display-footer") != "false":
            content += note("Footer", footers.pop(page.get("use-footer-name", ""), ""), slides.LINES)
        yield slides.Slide(words_of(titles), content, notes, is_hidden=settings.get("visibility") == "hidden")
