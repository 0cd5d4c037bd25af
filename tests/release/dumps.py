"""Keep a folder as text that can be reviewed, and put it back at another path.

A database becomes SQL, in which `compress('...')` stands for a compressed blob. A name's leading dot becomes `dot-`.
"""

import re
import sqlite3
import zlib
from contextlib import closing, suppress

PLACEHOLDER = "@HOME@"
"""Stands for the folder that holds the workspace, `project`, and the user's `config`."""


def dump(folder, target, home):
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = re.sub(r"(^|/)\.", r"\1dot-", file.relative_to(folder).as_posix())
        if name.endswith((".db-wal", ".db-shm", ".lock")) or "/locks/" in name:
            continue
        name, text = (f"{name}.sql", "\n".join(_statements(file))) if file.suffix == ".db" else (name, file.read_text())
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_text(text.replace(str(home), PLACEHOLDER))


def restore(source, folder, home):
    for file in sorted(path for path in source.rglob("*") if path.is_file()):
        path = folder / re.sub(r"(^|/)dot-", r"\1.", file.relative_to(source).as_posix()).removesuffix(".sql")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.parent.chmod(0o700 if path.parent.name == ".strut" else 0o755)
        text = file.read_text().replace(PLACEHOLDER, str(home))
        if file.suffix == ".sql":
            with closing(sqlite3.connect(path)) as connection:
                connection.create_function("compress", 1, lambda text: zlib.compress(text.encode()))
                connection.executescript(text)
        else:
            path.write_text(text)
        path.chmod(0o644)


def _statements(file):
    with closing(sqlite3.connect(file)) as connection:
        for pragma in ("journal_mode", "user_version"):
            yield f"PRAGMA {pragma} = {connection.execute(f'PRAGMA {pragma}').fetchone()[0]};"
        for statement in connection.iterdump():
            yield re.sub(r"(?<=[(,])X'([0-9A-F]+)'(?=[,)])", _readable, statement)
        yield ""


def _readable(blob):
    data = bytes.fromhex(blob[1])
    with suppress(zlib.error):
        return f"compress({_quoted(zlib.decompress(data).decode())})"
    return f"CAST({_quoted(data.decode())} AS BLOB)" if re.fullmatch(rb"[ -~]+", data) else blob[0]


def _quoted(text):
    return "'" + text.replace("'", "''") + "'"
