"""Read EPUB books. They are cited by chapter, as the table of contents names it, and lines are those of its file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePath
from xml.etree.ElementTree import Element

from strut.base.errors import Unreadable
from strut.base.safe_text import counted
from strut.index.documents import Document, Problem
from strut.index.readers.content import Content, Paragraph
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Transcript, shortened
from strut.index.readers.html.reader import tree_of
from strut.index.readers.html.text import HtmlText
from strut.index.readers.package import Package, part_name

NO_TITLE = "Unknown Title"
"""What LibreOffice writes."""

_PROPERTIES = {"creator": "author", "date": "date", "publisher": "publisher", "subject": "subject"}


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    package = Package(data)
    name = next((file.get("full-path") for file in package.xml("META-INF/container.xml").iter("rootfile")), None)
    if not name:
        raise Unreadable("damaged: it does not say where its text is")
    book = package.xml(name)
    items = {part_name(name, item.get("href", "")): item for item in book.iterfind("manifest/item")}
    by_id = {item.get("id"): file for file, item in items.items()}
    files = list(dict.fromkeys(by_id.get(entry.get("idref"), "") for entry in book.iterfind("spine/itemref")))
    locked = package.optional_xml("META-INF/encryption.xml").iter("CipherReference")
    if not {part_name("", reference.get("URI", "")) for reference in locked}.isdisjoint(files):
        raise Unreadable("encrypted by its seller")
    present = {file: item for file, item in items.items() if file in package}
    pages = [file for file in files if file in present and "html" in present[file].get("media-type", "")]
    if len(pages) < len(files):
        yield Problem(f"it has {counted(len(files) - len(pages), 'page')} without text, or missing")
    stated = {element.tag: element.text or "" for element in reversed(book.findall("metadata//*"))}
    transcript = Transcript(stated.get("title", "").replace(NO_TITLE, ""), package.text_limit)
    writer, chapters = ContentWriter(transcript), _chapters(package, present)
    for file in pages:
        root, starts = tree_of(package.read(file)), chapters.get(file, {})
        sheets = {part_name(file, link.get("href", "")) for link in root.iter("link")}
        css = "".join(package.read(sheet).decode(errors="replace") for sheet in sheets & present.keys())
        text = HtmlText(root, css, starts)
        labels = {text.positions.get(anchor, 0): label for anchor, label in reversed(starts.items())}
        for start, end in pairwise([*sorted({0, *labels}), len(text.content)]):
            _begin(transcript, labels.get(start, ""), text.content[start:end], has_contents=bool(chapters))
            writer.write(text.content[start:end])
    yield transcript.document(fields={key: stated[name] for name, key in _PROPERTIES.items() if name in stated})


def _begin(transcript: Transcript, label: str, content: Sequence[Content], *, has_contents: bool) -> None:
    """Without a label, the text continues the chapter before it. In a book with no contents, a heading is one."""
    heading = next((item.text for item in content[:1] if isinstance(item, Paragraph) and item.role == "heading"), "")
    if label := " ".join((label if has_contents else heading).split()):
        transcript.part = f"chapter “{shortened(label)}”"
        transcript.enter(0, "" if heading else label)


def _chapters(package: Package, items: dict[str, Element]) -> dict[str, dict[str, str]]:
    """For each file, the labels that the table of contents gives to its anchors. The file's start has the anchor ""."""
    chapters: dict[str, dict[str, str]] = {}
    for source, target, label in _contents(package, items):
        file, _, anchor = target.partition("#")
        chapters.setdefault(part_name(source, file), {}).setdefault(anchor, label)
    return chapters


def _contents(package: Package, items: dict[str, Element]) -> list[tuple[str, str, str]]:
    for file, item in items.items():
        if "nav" in item.get("properties", "").split():
            lists = (nav for nav in tree_of(package.read(file)).iter("nav") if "toc" in nav.get("epub:type", "toc"))
            return [(file, link.get("href", ""), "".join(link.itertext())) for nav in lists for link in nav.iter("a")]
    return [
        (file, target.get("src", ""), point.findtext("navLabel/text", ""))
        for file, item in items.items()
        if "dtbncx" in item.get("media-type", "")
        for point in package.xml(file).iter("navPoint")
        for target in point.iterfind("content")
    ]
