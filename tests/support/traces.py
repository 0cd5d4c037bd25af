"""Look for words in every byte that Strut has stored."""

import re
import sqlite3
import subprocess
import zlib
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from strut.index.text.terms import stem

ZLIB_HEADER = re.compile(rb"\x78[\x01\x5e\x9c\xda]")


def holding(folder, *words):
    """The names of the files under it with any of the words or their stems, raw or compressed, in use or freed."""
    wanted = re.compile("|".join(stem(word).rstrip("i") for word in words).encode(), re.IGNORECASE)
    with TemporaryDirectory() as copy:
        # To close a database's file in this process would release the locks that its connections hold.
        subprocess.run(["cp", "-R", f"{folder}/.", copy], check=True)
        files = sorted(path for path in Path(copy).rglob("*") if path.is_file())
        found = {path for path in files if any(map(wanted.search, _inflated(path.read_bytes())))}
        found |= {path for path in files if path.suffix == ".db" and any(map(wanted.search, _values(path)))}
        return sorted({path.relative_to(copy).as_posix().removesuffix("-wal") for path in found})


def _inflated(data):
    yield data
    for header in ZLIB_HEADER.finditer(data):
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[header.start() : header.start() + 4096])


def _values(path):
    """A long value is split over pages, so it is also read whole."""
    with closing(sqlite3.connect(path)) as connection, suppress(sqlite3.DatabaseError):
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for value in (value for row in connection.execute(f"SELECT * FROM {table}") for value in row):
                yield value if isinstance(value, bytes) else str(value).encode()
                with suppress(zlib.error, TypeError):
                    yield zlib.decompress(value)
