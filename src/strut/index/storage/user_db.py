"""`kept.db`: the data that can't be rebuilt from the user's files, such as corpora, citations and added links."""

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
    # A chunk is now kept once for each place where it was cited. Before, the place was any that had the same text.
    """
    ALTER TABLE cited RENAME TO cited_anywhere;
    CREATE TABLE cited (chash TEXT NOT NULL, corpus TEXT NOT NULL, path TEXT NOT NULL, passage TEXT NOT NULL,
                        place_is_guessed INTEGER NOT NULL DEFAULT 0, is_forgotten INTEGER NOT NULL DEFAULT 0,
                        PRIMARY KEY (chash, corpus, path));
    INSERT INTO cited SELECT chash, json_extract(passage, '$.corpus'), json_extract(passage, '$.path'), passage, 1,
                             json_extract(passage, '$.corpus') NOT IN (SELECT name FROM corpora) FROM cited_anywhere;
    DROP TABLE cited_anywhere;
    CREATE TABLE excluded (path TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE former_names (path TEXT NOT NULL, former TEXT NOT NULL);
    CREATE TABLE pending_erasures (run TEXT PRIMARY KEY) WITHOUT ROWID;
    INSERT INTO pending_erasures SELECT '' FROM cited WHERE is_forgotten LIMIT 1
    """,
]


def open_user_db(folder: Path) -> Database:
    advice = "Restore it from a backup, or move it away to start again."
    return Database(folder / "kept.db", MIGRATIONS, if_damaged=advice)
