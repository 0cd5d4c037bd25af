"""From a file's bytes to all that the index stores about it, but for the vectors."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from strut.base.secrets import holds_private_key
from strut.base.text import counted, one_line
from strut.knowledge.aspects import Aspects, aspects_of
from strut.knowledge.chunking import caption, chunk
from strut.knowledge.documents import Document, Problem, Unreadable
from strut.knowledge.mentions import mentions_of, names_of
from strut.knowledge.readers import Format, format_of
from strut.knowledge.store import EMPTY, NewChunk, NewDocument
from strut.models.embedder import Embedder

MOST_PROBLEMS = 10


def read_documents(file: str, data: bytes, problems: list[str]) -> Iterator[Document]:
    """The file's documents. What was left out, and why, is added to `problems`."""
    documents = troubles = 0
    try:
        for item in _format(file).read(data, PurePosixPath(file)):
            if isinstance(item, Document) and holds_private_key(item.text):
                item = Problem(f"record {item.name} holds a private key" if item.name else "holds a private key")
            if isinstance(item, Problem):
                troubles += 1
                problems += [one_line(item.reason)] * (troubles <= MOST_PROBLEMS)
            elif item.blocks or item.name:
                documents += 1
                yield item if item.title or item.name else replace(item, title=PurePosixPath(file).stem)
    except Unreadable as reason:
        problems.append(one_line(str(reason)))
    if troubles > MOST_PROBLEMS:
        problems.append(f"and {counted(troubles - MOST_PROBLEMS, 'more problem')}")
    if not documents and not problems:
        problems.append(EMPTY)


def describe(file: str, document: Document, digest: str, embedder: Embedder) -> NewDocument:
    format_ = _format(file)
    stated = aspects_of(document)
    given = {"title": document.title} if document.title else {}
    aspects: Aspects = {
        "path": file,
        "content_type": list(dict.fromkeys([format_.name, format_.family])),
        **given,
        **stated,
    }
    title = file if format_.family == "code" else document.title
    chunks = [
        NewChunk(piece, caption(title, piece.headings, embedder.count))
        for piece in chunk(replace(document, title=title), embedder.count, embedder.window)
    ]
    names = names_of(file, document, stated, is_code=format_.family == "code")
    return NewDocument(
        document.name or file, file, digest, title, aspects, names, mentions_of(file, document, stated), chunks
    )


def _format(file: str) -> Format:
    format_ = format_of(PurePosixPath(file))
    assert format_ is not None, "the walk yields only files that have a reader"
    return format_
