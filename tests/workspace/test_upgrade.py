"""`undo.db` as version 1 wrote it."""

import json
import os
import stat
import zlib
from contextlib import closing

import pytest

from strut.base.database import Database
from strut.workspace.changes.versions import NOTHING, Version
from strut.workspace.undo.history import MIGRATIONS
from tests.support.files import write


@pytest.fixture
def old(workspace, cli):
    """A run in the journal, and a version 1 file whose snapshot has three files."""
    run = cli("tool", "list_files", "--model", "none", "--json") and cli("runs", "--json").json["runs"][0]["run"]
    with (
        closing(Database(workspace / ".strut/undo.db", MIGRATIONS[:1], if_damaged="")) as database,
        database.write() as connection,
    ):
        versions = {text: Version.of(stat.S_IFREG | 0o644, text) for text in (b"1", b"2", b"3")}
        for text, version in versions.items():
            connection.execute("INSERT INTO contents VALUES (?, ?)", (version.digest, zlib.compress(text)))
        entries = {name: (None, str(versions[b"1"])) for name in ("changed", "gone", "later")}
        connection.execute("INSERT INTO folders VALUES (?, '', ?)", (b"", json.dumps(entries)))
        connection.execute("INSERT INTO effects VALUES (1, ?, 'call', NULL)", (run,))
    with closing(Database(workspace / ".strut/undo.db", MIGRATIONS[:1], if_damaged="")) as database:
        yield database, versions


def files(workspace):
    return {path.name: path.read_text() for path in workspace.iterdir() if path.is_file()}


def test_a_finished_run_is_undone_and_the_snapshot_is_dropped(old, workspace, cli):
    database, versions = old
    with database.write() as connection:
        for name, before, after in ((b"changed", versions[b"1"], versions[b"2"]), (b"gone", versions[b"1"], NOTHING)):
            connection.execute("INSERT INTO deltas VALUES (1, ?, ?, ?)", (name, str(before), str(after)))
    write(workspace, {"changed": "2"}).joinpath("changed").chmod(0o644)
    assert (cli("undo").status, files(workspace)) == (0, {"changed": "1", "gone": "1"})
    with database.read() as connection:
        counts = "SELECT (SELECT count(*) FROM contents), (SELECT count(*) FROM folders)"
        assert connection.execute(counts).fetchone() == (2, 0)


def test_a_command_that_a_crash_left_open_is_undone_on_approval(old, workspace, cli):
    with old[0].write() as connection:
        connection.execute("UPDATE effects SET open = ?", (json.dumps([[".git", ".strut"], [], []]),))
    write(workspace, {"changed": "2", "made": "2", ".strut/crashed": ""})
    crashed = (workspace / "made").stat().st_ctime_ns
    os.utime(workspace / ".strut/crashed", ns=(crashed, crashed))
    while write(workspace, {"later": "mine"}).joinpath("later").stat().st_ctime_ns <= crashed:
        pass
    assert "Undo would change changed, gone and made" in cli("undo").error
    assert cli("undo", "--yes", "--json").json["kept"] == ["later"]
    assert files(workspace) == {"changed": "1", "gone": "1", "later": "mine"}
