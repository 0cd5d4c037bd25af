"""Segments: the vectors and keyword postings of a few thousand chunks, stored as arrays.

A search reads a few large blobs instead of a row for each chunk. Segments live in the same SQLite file as the chunks
and change in the same transaction, so the two agree after any crash. A chunk's place in its segment is its slot.
Deleting a chunk zeroes its slot's document; `segments_to_merge` finds the segments to rewrite.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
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
    vector: bytes


def quantise(vector: NDArray[np.float32]) -> bytes:
    """Convert a vector to one byte per dimension. A slot's `scale` restores its unit length."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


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
    vectors = b"".join(member.vector for member in members)
    slots["scale"] = 1 / np.linalg.norm(np.frombuffer(vectors, np.int8).reshape(len(members), -1), axis=1)

    insert = "INSERT INTO segments (corpus, live, slots) VALUES (?, ?, ?)"
    segment = connection.execute(insert, (corpus, len(members), slots.tobytes())).lastrowid
    connection.execute("INSERT INTO vectors VALUES (?, ?)", (segment, vectors))
    rows = ((segment, term, np.array(postings[term], "<u2").tobytes()) for term in sorted(postings))
    connection.executemany("INSERT INTO postings VALUES (?, ?, ?)", rows)
    places = ((member.chunk, segment, slot) for slot, member in enumerate(members))
    connection.executemany("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", places)


def vacate(connection: sqlite3.Connection, places: Sequence[tuple[int, int]]) -> None:
    by_segment: defaultdict[int, list[int]] = defaultdict(list)
    for segment, slot in places:
        by_segment[segment].append(slot)
    for segment, gone in by_segment.items():
        (data,) = connection.execute("SELECT slots FROM segments WHERE id = ?", (segment,)).fetchone()
        slots = np.frombuffer(data, SLOT).copy()
        slots["document"][gone] = 0
        update = "UPDATE segments SET slots = ?, live = ? WHERE id = ?"
        connection.execute(update, (slots.tobytes(), int(np.count_nonzero(slots["document"])), segment))
    connection.execute("DELETE FROM segments WHERE live = 0")


def vector_at(connection: sqlite3.Connection, segment: int, slot: int) -> bytes:
    (size,) = connection.execute("SELECT length(slots) FROM segments WHERE id = ?", (segment,)).fetchone()
    with connection.blobopen("vectors", "data", segment, readonly=True) as blob:
        width = len(blob) // (size // SLOT.itemsize)
        blob.seek(slot * width)
        return blob.read(width)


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
