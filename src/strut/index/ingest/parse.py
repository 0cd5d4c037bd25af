"""Turn a file's bytes into everything that the index stores about it, except the vectors."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from strut.base.errors import Unreadable
from strut.base.safe_text import counted, one_line, sha256
from strut.base.secrets.masking import Masker
from strut.base.secrets.private_keys import is_private_key
from strut.index.catalog.document_metadata import Aspects, aspects_of
from strut.index.catalog.mentions import mentions_of, names_of
from strut.index.catalog.sidecars import Sidecar, fields_for
from strut.index.documents import Document, Problem
from strut.index.ingest.chunking import caption, chunk
from strut.index.ingest.masking import masked
from strut.index.ingest.tables import FileTables, tables_inside
from strut.index.readers import CODE, Format, Part, format_of
from strut.index.sheets.sheet import Sheet
from strut.index.sheets.typed_sheet import TypedSheet
from strut.index.storage.index_db import EMPTY, NewChunk, NewDocument

MOST_PROBLEMS = 10


class FilePart(NamedTuple):
    """A whole file, or some of the records of one."""

    file: str
    content: bytes | list[Document]
    known: Mapping[str, str]
    """The digests that the index has, by document."""
    former: Collection[bytes] = ()
    """After a rebuild, the hashes of the chunks that these documents had."""
    sidecars: Sequence[Sidecar] = ()


class ParsedDocument(NamedTuple):
    name: str
    size: int | None
    """The length of a record's text."""
    new: NewDocument | None
    """`None` if the document is unchanged."""


class Parsed(NamedTuple):
    documents: list[ParsedDocument]
    problems: list[str]
    tables: list[TypedSheet]
    """Those inside the documents."""


def parse(root: str, pieces: Sequence[FilePart], secrets: Iterable[str] = ()) -> list[Parsed]:
    """A pure function, for a worker. It masks what looks like a secret, and also these `secrets`."""
    results, masker = [], Masker(secrets, tagged=False)
    for file, content, known, former, sidecars in pieces:
        results.append(parsed := Parsed([], [], []))
        beside = fields_for(file, sidecars)
        for as_read in read_documents(file, content, parsed.problems) if isinstance(content, bytes) else content:
            document = masked(replace(as_read, fields={**beside, **as_read.fields}), file, masker)
            parsed.tables.extend(tables_inside(document, file))
            # The first half tells a record that has changed from one that has only moved within its file.
            content_hash = sha256(repr((document.title, document.text, document.fields)))
            digest = f"{content_hash[:32]} {sha256(repr(document))[:32]}"
            name = document.name or file
            new = None if known.get(name) == digest else describe(file, document, digest, root, former)
            parsed.documents.append(ParsedDocument(name, len(document.text) if document.name else None, new))
    return results


def has_records(file: str) -> bool:
    return _format(file).family == "records"


def read_documents(file: str, data: bytes, problems: list[str], tables: FileTables | None = None) -> Iterator[Document]:
    """The file's documents. What was left out, and why, is added to `problems`, and a table of its own to `tables`."""
    tables = tables or FileTables(file, len(data), Masker(tagged=False))
    documents = problem_count = 0
    try:
        for item in _with_records(_format(file).read(data, PurePosixPath(file)), tables):
            if isinstance(item, Document) and not item.name and is_private_key(item.text):
                item = Problem("is a private key")
            if isinstance(item, Problem):
                problem_count += 1
                if problem_count <= MOST_PROBLEMS:
                    problems.append(one_line(item.reason))
            elif item.blocks or item.name:
                documents += 1
                yield item if item.title or item.name else replace(item, title=PurePosixPath(file).stem)
    except Unreadable as reason:
        problems.append(one_line(str(reason)))
    if problem_count > MOST_PROBLEMS:
        problems.append(f"and {counted(problem_count - MOST_PROBLEMS, 'more problem')}")
    if not documents and not problems:
        problems.append(EMPTY)


def _with_records(parts: Iterable[Part], tables: FileTables) -> Iterator[Document | Problem]:
    for part in parts:
        yield from tables.add(part) if isinstance(part, Sheet) else [part]


def describe(file: str, document: Document, digest: str, root: str, former: Collection[bytes]) -> NewDocument:
    format_ = _format(file)
    if format_.name == "json" and document.name is None:
        format_ = CODE
    stated = aspects_of(document, is_note=format_.name in {"markdown", "text"})
    aspects: Aspects = {"path": file, "content_type": list(dict.fromkeys([format_.name, format_.family]))}
    aspects |= {"title": document.title, **stated} if document.title else stated
    title = file if format_.family == "code" else document.title
    chunks = [
        NewChunk(piece, caption(title, piece.headings)) for piece in chunk(replace(document, title=title), former)
    ]
    names = names_of(file, document, stated, root=root, is_code=format_.family == "code")
    mentions = mentions_of(file, document, stated)
    return NewDocument(document.name or file, file, digest, title, aspects, names, mentions, chunks)


def _format(file: str) -> Format:
    format_ = format_of(PurePosixPath(file))
    assert format_ is not None, "the walk yields only files that have a reader"
    return format_
