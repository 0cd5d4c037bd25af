"""Read the visible text of HTML, without scripts, styles or navigation. Each block keeps its lines in the file."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

from strut.base.decoding import decode
from strut.index.documents import Document, TextLimit
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Transcript, shortened
from strut.index.readers.html.text import HtmlText
from strut.index.readers.html.tree import Node, parse_html

MOST_EXPANSION = 20

_CHARSET = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_METADATA = {"author", "description", "keywords", "date", "status", "category"}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    root = tree_of(data)
    text = HtmlText(root)
    transcript = Transcript(limit=TextLimit(len(data), MOST_EXPANSION))
    ContentWriter(transcript).write(text.content)
    tab = next(("".join(title.itertext()) for title in root.iter("title")), "")
    transcript.title = transcript.title or shortened(" ".join(tab.split()))
    stated = {meta.get("name", ""): meta.get("content", "") for meta in root.iter("meta")}
    fields = {name: value for name, value in stated.items() if name.lower() in _METADATA}
    yield transcript.document(fields=fields, hyperlinks=text.hyperlinks)


def tree_of(data: bytes) -> Node:
    return parse_html(decode(data, _declared(data)))


def _declared(data: bytes) -> str | None:
    with suppress(LookupError):
        if match := _CHARSET.search(data[:2048]):
            name = codecs.lookup(match[1].decode()).name
            return None if name.startswith(("utf", "ascii", "iso8859-1")) else name
    return None
