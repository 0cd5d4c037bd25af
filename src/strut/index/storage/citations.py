"""Content-addressed citations: `chash:<SHA-256 of a chunk>`, with `:<start>-<end>` in characters for a span of it."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import fields, replace

from strut.base.database import Database
from strut.base.errors import InputError
from strut.index.corpora import Corpora
from strut.index.results import Passage
from strut.index.storage.passages import load_hits
from strut.index.storage.row_passages import is_current_row

_CHASH = re.compile(r"(?:chash:)?([0-9a-f]{8,64})(?::(\d{1,9})-(\d{1,9}))?")
MOST_COPIES = 50


class Citations:
    def __init__(self, index: Database, user_db: Database, corpora: Corpora) -> None:
        self._index = index
        self._user_db = user_db
        self._corpora = corpora

    def save(self, passages: Iterable[Passage]) -> None:
        """Store passages outside the index, so that citations resolve after their files change or are deleted."""
        with self._user_db.write() as connection:
            rows = ((hit.chash, hit.corpus, hit.path, json.dumps(vars(_bare(hit)))) for hit in passages)
            connection.executemany("REPLACE INTO cited (chash, corpus, path, passage) VALUES (?, ?, ?, ?)", rows)

    def relocate(self, is_leaving: Callable[[str, str], bool]) -> None:
        """Before a corpus or path is removed, save each chunk whose cited location was a guess under its other locations."""
        guessed = self._user_db.rows("SELECT chash, corpus, path FROM cited WHERE place_is_guessed")
        copies = [copy for chash, *place in guessed if is_leaving(*place) for copy in self._indexed(chash[-64:])]
        self.save(copy for copy in copies if not is_leaving(copy.corpus, copy.path))

    def resolve(self, citation: str) -> Passage:
        """The whole chunk, where it was cited if it is still there. The hash may be cut to eight digits or more."""
        if not (parsed := _CHASH.fullmatch(citation.strip().lower())):
            raise InputError(f"{citation!r} is not a citation. One looks like chash:<64 hex digits>.")
        indexed, cited = self._indexed(parsed[1]), self._cited(parsed[1])
        if not indexed and not cited:
            raise InputError(f"No passage in this workspace has the hash {parsed[1]}. Check it, and --workspace.")
        if len({passage.chash for passage in indexed + cited}) > 1:
            raise InputError(f"Several passages have a hash that starts with {parsed[1]}. Give more of it.")
        places = {(passage.corpus, passage.document) for passage in cited}
        best = min(indexed + cited, key=lambda hit: (hit.stale, (hit.corpus, hit.document) not in places))
        if parsed[2] and not int(parsed[2]) < int(parsed[3]) <= len(best.text):
            raise InputError(
                f"The span {parsed[2]}-{parsed[3]} is not within the passage's {len(best.text)} characters."
            )
        with self._index.read() as connection:
            is_row = not indexed and is_current_row(connection, self._corpora.all(), best)
        return replace(best, stale=False) if is_row else best

    def _indexed(self, prefix: str) -> list[Passage]:
        bounds = [bytes.fromhex(prefix.ljust(64, digit)) for digit in "0f"]
        with self._index.read() as connection:
            query = "SELECT id, 0 FROM chunks WHERE chash BETWEEN ? AND ? LIMIT ?"
            rows = connection.execute(query, (*bounds, MOST_COPIES)).fetchall()
            return [_bare(hit) for hit in load_hits(connection, self._corpora.all(), rows)]

    def _cited(self, prefix: str) -> list[Passage]:
        query = "SELECT passage FROM cited WHERE chash GLOB ? ORDER BY rowid DESC"
        saved = [Passage(**json.loads(stored)) for stored in self._user_db.column(query, f"chash:{prefix}*")]
        return [replace(passage, lines=(passage.lines[0], passage.lines[1]), stale=True) for passage in saved]


def _bare(passage: Passage) -> Passage:
    return Passage(**{field.name: getattr(passage, field.name) for field in fields(Passage)})
