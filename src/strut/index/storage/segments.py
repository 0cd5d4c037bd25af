"""Segments: the vectors and keyword postings of a few thousand chunks, stored as arrays.

A search reads a few large blobs instead of a row for each chunk. Segments live in the same SQLite file as the chunks
and change in the same transaction, so the two agree after any crash. A chunk's place in its segment is its slot.
Deleting a chunk zeroes its slot's document; `segments_to_merge` finds the segments to rewrite.
Vectors may come later than the text. A slot that has none has a scale of zero.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strut.index.text.terms import terms

SIZE = 4096
MOST_SMALL = 8

SLOT = np.dtype([("chunk", "<i8"), ("document", "<i8"), ("length", "<f4"), ("scale", "<f4")])
POSTING = np.dtype([("slot", "<u2"), ("count", "<u2")])


class Member(NamedTuple):
    chunk: int
    document: int
    text: str
    vector: bytes | None


def quantise(vector: NDArray[np.float32]) -> bytes:
    """Convert a vector to one byte per dimension. A slot's `scale` restores its unit length."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def scales_of(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    """Never zero, even for a vector of zeros."""
    scales: NDArray[np.float32] = (1 / np.maximum(np.linalg.norm(vectors, axis=1), 1)).astype(np.float32)
    return scales


def stacked(vectors: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)


def write(connection: sqlite3.Connection, corpus: str, members: Sequence[Member]) -> None:
    for first in range(0, len(members), SIZE):
        _write_one(connection, corpus, members[first : first + SIZE])


def _write_one(connection: sqlite3.Connection, corpus: str, members: Sequence[Member]) -> None:
    postings: defaultdict[str, list[int]] = defaultdict(list)
    slots = np.zeros(len(members), SLOT)
    for slot, member in enumerate(members):
        counts = Counter(terms(member.text))
        for term, count in counts.items():
            postings[term] += (slot, count)
        slots[slot] = (member.chunk, member.document, counts.total(), 0)

    insert = "INSERT INTO segments (corpus, live, unembedded, slots) VALUES (?, ?, ?, ?) RETURNING id"
    (segment,) = connection.execute(insert, (corpus, len(members), len(members), slots.tobytes())).fetchone()
    if vectors := {slot: member.vector for slot, member in enumerate(members) if member.vector}:
        add_vectors(connection, segment, vectors)
    rows = ((segment, term, np.array(postings[term], "<u2").tobytes()) for term in sorted(postings))
    connection.executemany("INSERT INTO postings VALUES (?, ?, ?)", rows)
    places = ((member.chunk, segment, slot) for slot, member in enumerate(members))
    connection.executemany("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", places)


def vacate(connection: sqlite3.Connection, places: Sequence[tuple[int, int]]) -> None:
    by_segment: defaultdict[int, list[int]] = defaultdict(list)
    for segment, slot in places:
        by_segment[segment].append(slot)
    for segment, gone in by_segment.items():
        slots = _slots(connection, segment)
        slots["document"][gone] = 0
        _save_slots(connection, segment, slots)
    connection.execute("DELETE FROM segments WHERE live = 0")


def add_vectors(connection: sqlite3.Connection, segment: int, by_slot: Mapping[int, bytes]) -> None:
    slots, vectors = _slots(connection, segment), stacked(list(by_slot.values()))
    width = vectors.shape[1]
    connection.execute("INSERT OR IGNORE INTO vectors VALUES (?, zeroblob(?))", (segment, len(slots) * width))
    with connection.blobopen("vectors", "data", segment) as blob:
        for slot, vector in by_slot.items():
            blob.seek(slot * width)
            blob.write(vector)
    slots["scale"][list(by_slot)] = scales_of(vectors)
    _save_slots(connection, segment, slots)


def drop_vectors(connection: sqlite3.Connection) -> bool:
    """Returns whether there were any."""
    embedded = connection.execute("DELETE FROM vectors RETURNING segment").fetchall()
    for (segment,) in embedded:
        slots = _slots(connection, segment)
        slots["scale"] = 0
        _save_slots(connection, segment, slots)
    return bool(embedded)


def unembedded_chunks(connection: sqlite3.Connection, segment: int) -> list[int]:
    slots = _slots(connection, segment)
    return list(slots["chunk"][_is_unembedded(slots)].tolist())


def vector_at(connection: sqlite3.Connection, segment: int, slot: int) -> bytes | None:
    with connection.blobopen("segments", "slots", segment, readonly=True) as blob:
        size = len(blob) // SLOT.itemsize
        blob.seek(slot * SLOT.itemsize)
        if not np.frombuffer(blob.read(SLOT.itemsize), SLOT)["scale"][0]:
            return None
    with connection.blobopen("vectors", "data", segment, readonly=True) as blob:
        width = len(blob) // size
        blob.seek(slot * width)
        return blob.read(width)


def _slots(connection: sqlite3.Connection, segment: int) -> NDArray[np.void]:
    """A segment that is gone has none."""
    rows = connection.execute("SELECT slots FROM segments WHERE id = ?", (segment,)).fetchall()
    return np.frombuffer(b"".join(data for (data,) in rows), SLOT).copy()


def _save_slots(connection: sqlite3.Connection, segment: int, slots: NDArray[np.void]) -> None:
    live, unembedded = int(np.count_nonzero(slots["document"])), int(np.count_nonzero(_is_unembedded(slots)))
    update = "UPDATE segments SET slots = ?, live = ?, unembedded = ? WHERE id = ?"
    connection.execute(update, (slots.tobytes(), live, unembedded, segment))


def _is_unembedded(slots: NDArray[np.void]) -> NDArray[np.bool_]:
    return np.asarray((slots["document"] != 0) & (slots["scale"] == 0))


def segments_to_merge(connection: sqlite3.Connection, corpus: str, *, fully: bool = False) -> list[int]:
    """The next few segments to rewrite as one: those a quarter empty, and small ones once there are many.

    `fully` takes each that has an empty slot, since the terms and the vector of a deleted chunk are still in it.
    """
    query = "SELECT id, live, length(slots) / ? FROM segments WHERE corpus = ? ORDER BY id"
    rows = connection.execute(query, (SLOT.itemsize, corpus)).fetchall()
    sparse = {segment for segment, live, size in rows if live < size * (1 if fully else 0.75)}
    small = {segment for segment, live, _ in rows if live < SIZE // 2}
    wanted = sparse | small if len(small) > MOST_SMALL else sparse
    chosen: list[int] = []
    total = 0
    for segment, live, _ in rows:
        if segment in wanted and total + live <= SIZE:
            chosen.append(segment)
            total += live
    return chosen
