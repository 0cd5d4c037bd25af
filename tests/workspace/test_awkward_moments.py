"""The user acts at the moments where a version is easiest to lose. Commands are played on the copy, with no sandbox."""

import asyncio
import os
import signal
from contextlib import closing

import pytest

from strut.base.progress import ignore
from strut.workspace import History
from strut.workspace.changes import compare_and_swap
from strut.workspace.undo.revert import undo
from tests.support.copies import on_a_copy
from tests.support.files import write


@pytest.fixture
def history(tmp_path):
    (tmp_path / "state").mkdir()
    write(tmp_path / "project", {"old/deep/a": "mine", "b": "one\ntwo\n"})
    with closing(History(tmp_path / "project", tmp_path / "state")) as history:
        yield history


def move_a(history):
    with on_a_copy(history, "run") as sync:
        (sync.command.copy.root / "old/deep/a").rename(sync.command.copy.root / "a")
    (history.root / "old/deep").rmdir()


def test_undo_moves_a_file_back_though_its_emptied_folders_were_tidied_away(history):
    move_a(history)
    (history.root / "old").rmdir()
    assert undo(history, ["run"], "undo", "") == {}
    assert (history.root / "old/deep/a").read_text() == "mine"
    assert not (history.root / "a").exists()


def test_a_moved_file_that_cannot_go_back_stays_where_it_is(history):
    move_a(history)
    write(history.root, {"old/deep": "a file now"})
    assert undo(history, ["run"], "undo", "").keys() == {"a", "old/deep/a"}
    assert (history.root / "a").read_text() == "mine"


@pytest.mark.parametrize("text", ["one\ntwo\n", "formatted\n"], ids=["only the mode", "the user then does the same"])
def test_a_draft_that_a_crash_cut_short_never_takes_the_place_of_the_file(text, history):
    def write_half(folder, name, mode, data, **rest):
        whole(folder, name, 0o600, data[:3])
        os.kill(os.getpid(), signal.SIGKILL)

    async def settle():
        async with history.lock(ignore):
            pass

    whole = compare_and_swap.write
    if not (child := os.fork()):
        try:
            with on_a_copy(history, "run") as sync:
                (file := sync.command.copy.root / "b").write_text(text)
                file.chmod(0o755)
                file.with_name("a folder").mkdir()
                compare_and_swap.write = write_half
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    write(history.root, {"b": text})
    asyncio.run(settle())
    assert (history.root / "b").read_text() == text
    assert sorted(path.name for path in history.root.iterdir()) == ["a folder", "b", "old"]
    assert (history.root / "a folder").stat().st_mode == (history.root / "old").stat().st_mode


def test_a_file_that_the_user_touches_during_a_command_has_that_time_for_the_next(history):
    with on_a_copy(history, "first") as sync:
        os.utime(history.root / "b", (1000, 1000))
        sync.step()
    with on_a_copy(history, "second") as sync:
        assert (sync.command.copy.root / "b").stat().st_mtime == 1000
