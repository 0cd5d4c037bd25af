import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from strut.base.database import Database
from strut.base.errors import StorageError

FIRST = "CREATE TABLE things (name TEXT)"


def opened(path, *migrations):
    return Database(path, migrations, if_damaged="Delete it.")


def test_an_older_file_is_migrated_with_its_data(tmp_path):
    with opened(tmp_path / "a.db", FIRST).write() as connection:
        connection.execute("INSERT INTO things VALUES ('kept')")
    with opened(tmp_path / "a.db", FIRST, "ALTER TABLE things ADD size DEFAULT 7").read() as connection:
        assert connection.execute("SELECT * FROM things").fetchall() == [("kept", 7)]


def test_a_failed_migration_changes_nothing(tmp_path):
    opened(tmp_path / "a.db", FIRST).close()
    with pytest.raises(StorageError):
        opened(tmp_path / "a.db", FIRST, "DROP TABLE things;\nnonsense")
    with opened(tmp_path / "a.db", FIRST).read() as connection:
        assert connection.execute("SELECT count(*) FROM things").fetchone() == (0,)


@pytest.mark.parametrize("name", ["journal.db", "index.db", "kept.db"])
def test_a_newer_format_is_refused_and_left_alone(cli, notes, workspace, name):
    cli("ask", "How many entries?", notes, "--model", "none")
    path = workspace / ".strut" / name
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = path.read_bytes()
    assert "format 99" in cli("ask", "How many entries?", "--model", "none").error
    assert path.read_bytes() == before


def test_a_damaged_file_says_the_way_out(tmp_path):
    (tmp_path / "a.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match=r"is damaged.*Delete it"):
        opened(tmp_path / "a.db", FIRST)


def test_a_full_disk_is_named_and_the_write_is_undone(tmp_path):
    database = opened(tmp_path / "a.db", FIRST)
    with database.read() as connection:
        connection.execute("PRAGMA max_page_count = 5")
    with pytest.raises(StorageError, match="disk is full"), database.write() as connection:
        connection.executemany("INSERT INTO things VALUES (?)", [("x" * 4000,)] * 50)
    with database.read() as connection:
        assert connection.execute("SELECT count(*) FROM things").fetchone() == (0,)


def test_many_can_create_one_file_at_once(tmp_path):
    def add(number):
        with opened(tmp_path / "a.db", FIRST).write() as connection:
            connection.execute("INSERT INTO things VALUES (?)", (number,))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    assert sqlite3.connect(tmp_path / "a.db").execute("SELECT count(*) FROM things").fetchone() == (8,)
