"""Store each large part of a JSON value once, however many events repeat it.

A large part moves to the `blobs` table, and `{"#": id}` replaces it. A real key that starts with `#` gets a second `#`,
so that data is never mistaken for a reference.
"""

import hashlib
import json
import re
import sqlite3
import zlib
from collections.abc import Iterable
from typing import Any

INLINE_LIMIT = 300

_REFERENCE = re.compile(r'\{"#":(\d+)\}')


def pack(connection: sqlite3.Connection, value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{json.dumps(_escape(key))}:{_pack_part(connection, part)}" for key, part in value.items())
        return f"{{{','.join(members)}}}"
    if isinstance(value, list):
        return f"[{','.join(_pack_part(connection, part) for part in value)}]"
    return json.dumps(value)


def unpack(connection: sqlite3.Connection, packed: str | bytes) -> Any:
    def restore(members: dict[str, Any]) -> Any:
        if "#" not in members:
            return {key.removeprefix("#"): part for key, part in members.items()}
        (data,) = connection.execute("SELECT data FROM blobs WHERE id = ?", (members["#"],)).fetchone()
        return unpack(connection, zlib.decompress(data))

    return json.loads(packed, object_hook=restore)


def sweep(connection: sqlite3.Connection, roots: Iterable[tuple[str]]) -> None:
    """Delete the blobs that none of these packed values refers to, directly or indirectly."""
    waiting = [int(number) for (packed,) in roots for number in _REFERENCE.findall(packed)]
    reached: set[int] = set()
    while waiting:
        if (number := waiting.pop()) not in reached:
            reached.add(number)
            (data,) = connection.execute("SELECT data FROM blobs WHERE id = ?", (number,)).fetchone()
            waiting += map(int, _REFERENCE.findall(zlib.decompress(data).decode()))
    connection.execute("DELETE FROM blobs WHERE id NOT IN (SELECT value FROM json_each(?))", (json.dumps([*reached]),))


def _escape(key: str) -> str:
    return f"#{key}" if key.startswith("#") else key


def _pack_part(connection: sqlite3.Connection, value: Any) -> str:
    packed = pack(connection, value)
    if len(packed) <= INLINE_LIMIT:
        return packed
    digest = hashlib.sha256(data := packed.encode()).digest()
    row = connection.execute("SELECT id FROM blobs WHERE hash = ?", (digest,)).fetchone()
    if row is None:
        insert = "INSERT INTO blobs (hash, data) VALUES (?, ?) RETURNING id"
        row = connection.execute(insert, (digest, zlib.compress(data))).fetchone()
    return f'{{"#":{row[0]}}}'
