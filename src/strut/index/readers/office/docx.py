"""Read Word documents. They are cited by section, and their paragraphs and tables are counted in place of lines."""

from collections.abc import Iterator
from pathlib import PurePath

from strut.index.documents import Document, Problem
from strut.index.readers.office.omissions import Omissions
from strut.index.readers.office.parts import main_part, properties
from strut.index.readers.office.word_processing import transcribe
from strut.index.readers.office.word_text import WordText
from strut.index.readers.package import Package


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    package, omissions = Package(data), Omissions()
    main = main_part(package, "word/document.xml")
    text = WordText(main, omissions)
    body = list(text.body())
    shown = {link.get("r:id") for kind in ("header", "footer") for link in main.root.iter(f"{kind}Reference")}
    parts = filter(None, map(main.linked, sorted(filter(None, shown))))
    margins = [("header" if part.root.tag == "hdr" else "footer", text.words_in(part)) for part in parts]
    title, fields = properties(package)
    yield from omissions.problems()
    yield transcribe(body, margins, title, package.text_limit).document(fields=fields, hyperlinks=main.hyperlinks())
