"""The file for knowledge that can't be rebuilt from the user's files, apart from the index that can."""

from pathlib import Path

from strut.base.database import Database

MIGRATIONS = [
    """
    CREATE TABLE corpora (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
    CREATE TABLE cited (chash TEXT PRIMARY KEY, passage TEXT NOT NULL);
    CREATE TABLE links (source_corpus TEXT NOT NULL, source TEXT NOT NULL, target_corpus TEXT NOT NULL,
                        target TEXT NOT NULL, type TEXT NOT NULL,
                        PRIMARY KEY (source_corpus, source, target_corpus, target, type))
    """,
    """
    CREATE TABLE extracted (content TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
                            PRIMARY KEY (content, key)) WITHOUT ROWID;
    CREATE TABLE plan_runs (run TEXT PRIMARY KEY, plan TEXT NOT NULL, failed INTEGER NOT NULL) WITHOUT ROWID
    """,
]


def open_kept(folder: Path) -> Database:
    return Database(
        folder / "kept.db", MIGRATIONS, if_damaged="Restore it from a backup, or move it away to start afresh."
    )
