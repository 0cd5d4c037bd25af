"""How many documents an answer is based on, and the notes that tell the reader so."""

from collections.abc import Iterator, Sequence

from strut.base.data_model import Data
from strut.base.safe_text import counted
from strut.evidence.operator_output import TOP_HITS, Tally, tag
from strut.evidence.operator_rows import Row
from strut.index.results import still_to_embed


class Coverage(Data):
    """Documents. An exact answer reads each one whole, in that indexing took its aspects and links from all of it."""

    total: int = 0
    read_whole: int = 0
    read_partly: int = 0
    unreadable: int = 0
    unknown: int = 0
    """Documents that lacked a field, or had a part that the model could not judge."""
    lacking: int = 0
    """The `unknown` documents that lacked a field."""
    chunks_to_embed: int = 0
    """Chunks in scope that have no vector yet. Only a search is affected."""


def coverage_of(tally: Tally, rows: Sequence[Row]) -> Coverage:
    whole, partly = len(tally.whole), len(set(tally.partly) - set(tally.whole))
    if not tally.excerpts:
        whole, partly = (tally.consulted, 0) if tally.consulted else (0, len({tag(row) for row in rows if row.origin}))
    lacking = {name for names in tally.lacking.values() for name in names}
    return Coverage(
        total=max(sum(tally.scope.values()), whole + partly),
        read_whole=whole,
        read_partly=partly,
        unreadable=sum(tally.unreadable.values()),
        unknown=len(lacking | set(tally.unknown)),
        lacking=len(lacking),
        chunks_to_embed=sum(tally.unembedded.values()),
    )


def notes_on(tally: Tally, rows: Sequence[Row]) -> Iterator[str]:
    coverage = coverage_of(tally, rows)
    total = counted(coverage.total, "document")
    if tally.consulted:
        yield f"Went through {tally.consulted:,} of {total}."
    if tally.excerpts or (coverage.total and not (tally.consulted or tally.table_files)):
        excerpts = f"Read {counted(tally.excerpts, 'excerpt')}. " if tally.excerpts else ""
        yield f"{excerpts}Of {total} searched: {coverage.read_whole:,} read whole, {coverage.read_partly:,} in part."
    for key, names in tally.lacking.items():
        yield f"{counted(len(names), 'document')} had no {key}."
    if tally.unknown:
        yield f"There was no usable verdict on all or part of {counted(len(tally.unknown), 'document')}."
    if coverage.unreadable:
        yield f"{counted(coverage.unreadable, 'file')} could not be read, wholly or in part."
    if coverage.chunks_to_embed and TOP_HITS in tally.inexact:
        yield still_to_embed(coverage.chunks_to_embed)
    yield from tally.notes
