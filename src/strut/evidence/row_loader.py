"""Load from the index what rows refer to: the passage of a citation, a document's text, a row's aspects."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain

import numpy as np

from strut.base.errors import InputError
from strut.base.safe_text import encodable, sha256
from strut.evidence.operator_output import MODEL_VALUES, Tally, tag
from strut.evidence.operator_rows import Row, Source, as_text
from strut.index import Hit
from strut.index.catalog.catalog import Catalog
from strut.index.catalog.document_metadata import Aspects, key_of
from strut.index.catalog.model_extracted_metadata import by_model
from strut.index.storage.document_store import DocumentStore
from strut.models.encoders.embedder import Vectors
from strut.tables.columns import Columns, source_of

_CHASH = re.compile(r"(?:chash:)?([0-9a-f]{64})(:\d+-\d+)?")
_ID_OR_FILE = re.compile(r"(?:[\w-]{1,100}:)?(?:[A-Za-z]{2,10}-\d{1,6}|[A-Z]{2,10} \d{1,6}|\S{1,500}\.[a-z]{1,5})")
LONGEST_ADDRESS = 1000


class RowLoader:
    def __init__(self, store: DocumentStore) -> None:
        self.store = store

    def resolve(self, rows: Sequence[Row], catalog: Catalog) -> list[Row]:
        """Replace each row that names or repeats indexed text with that text. The others are named by position."""
        passage = cache(self.store.passage)
        return [
            _with_indexed_quotes(row, passage) if row.origin or row.name else self._resolve(row, str(at), catalog)
            for at, row in enumerate(rows, 1)
        ]

    def passages(self, rows: Iterable[Row]) -> list[Row]:
        """The rows, with each whole document replaced by its passages."""
        return [
            passage
            for row in rows
            for passage in (map(Row.of, self.store.passages(row.document)) if row.document else [row])
        ]

    def digest(self, row: Row, query: Vectors, words: int) -> Row:
        """A document cut to about this many words: its opening, then the parts nearest the query.

        If it has no score, it gets the similarity of its best passage.
        """
        if not row.document or not (passages := self.passages([row])):
            return row
        likeness = self.store.vectors(row.document) @ query
        nearest = np.argsort(-likeness, kind="stable")
        in_order = [source for passage in passages for source in passage.sources]
        opening = _within(in_order, words // 2)
        chosen = set(_within(chain(opening, *(passages[at].sources for at in nearest)), words))
        sources = tuple(source for source in in_order if source in chosen)
        return row.but(sources=sources, score=row.score or round(max(float(likeness.max()), 0), 4))

    def columns(self, rows: Sequence[Row]) -> Columns:
        """Each row's fields and its document's aspects. A field overrides an aspect."""
        aspects = {origin: self.store.aspects(origin) for origin in {row.origin for row in rows} if origin}
        return Columns([(aspects[row.origin] if row.origin else {}) | as_aspects(row.fields) for row in rows])

    def tally(self, read: Iterable[Row], unknown: Iterable[Row] = ()) -> Tally:
        sources = dict.fromkeys(source for row in read for source in row.sources)
        whole: dict[str, bool] = {
            tag(Row(document=origin)): count >= self.store.count_excerpts(origin)
            for origin, count in Counter(source.origin for source in sources).items()
        }
        return Tally(
            excerpts=len(sources),
            whole=[name for name in whole if whole[name]],
            partly=[name for name in whole if not whole[name]],
            unknown=list(dict.fromkeys(map(tag, unknown))),
        )

    def _resolve(self, row: Row, position: str, catalog: Catalog) -> Row:
        text = row.text or as_text(row.fields.get("chash"))
        if cited := _CHASH.fullmatch(text):
            if (hit := self.store.passage(cited[1])) is None:
                raise InputError(f"No indexed passage has the hash {cited[1]}. Search again for a current one.")
            passage = Row.of(hit)
            spanned = tuple(source for source in passage.sources if source.chash.endswith(cited[2] or ""))
            return passage.but(sources=spanned or passage.sources)
        if text and (hit := self.store.passage(sha256(encodable(text)))) and hit.excerpts:
            return Row.of(hit)
        address = encodable(text or as_text(row.fields.get("document")))
        if 0 < len(address) < LONGEST_ADDRESS and len(named := self.store.named(address)) == 1:
            return Row(document=named[0], fields=row.fields)
        if _ID_OR_FILE.fullmatch(address):
            with suppress(InputError):
                return Row(document=catalog.find(address), fields=row.fields)
        return row.but(name=position)


def _with_indexed_quotes(row: Row, passage: Callable[[str], Hit | None]) -> Row:
    """Restore each quote from the index. A model or a client may have changed it and kept its citation."""

    def restored(source: Source) -> Source:
        if (cited := _CHASH.fullmatch(source.chash)) and cited[2] and (hit := passage(cited[1])):
            start, end = map(int, cited[2][1:].split("-"))
            return source.but(quote=hit.text[start:end])
        return source

    return row.but(sources=tuple(map(restored, row.sources))) if row.sources else row


def gaps(rows: Sequence[Row], columns: Columns, keys: Iterable[str]) -> Tally:
    """A tally of the rows that lack these keys, and of whether a model supplied their values."""
    tally = Tally()
    for key in dict.fromkeys(keys):
        field = source_of(key)
        if rows and key not in columns:
            near = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(field, columns.filled, n=1))
            tally += Tally(notes=[f"No row has the field or aspect {field}.{near}"])
        if lacking := [tag(row) for row, cell in zip(rows, columns[key].cells, strict=True) if not cell]:
            tally += Tally(lacking={field: lacking})
        if any(field in by_model(record) for record in columns.records):
            tally += Tally(inexact=[MODEL_VALUES])
    return tally


def as_aspects(fields: dict[str, object]) -> Aspects:
    return {
        key_of(name): list(map(as_text, value)) if isinstance(value, list) else as_text(value)
        for name, value in fields.items()
        if as_text(value)
    }


def _within(sources: Iterable[Source], words: int) -> list[Source]:
    """The first distinct sources that add up to about this many words."""
    taken: dict[Source, None] = {}
    for source in sources:
        if source not in taken:
            taken[source] = None
            if (words := words - len(source.quote) // 6 - 1) <= 0:
                break
    return list(taken)
