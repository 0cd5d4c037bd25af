"""A real command, on bubblewrap and on Docker, beside a user who goes on working."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

import pytest

from strut import Strut, StrutError
from strut.base.folders import user_copies
from tests.support.agents import acting, shell
from tests.support.files import tree, write
from tests.support.processes import wait_until
from tests.support.repositories import git

WAIT = "touch began; until test -e go; do sleep 0.05; done"


@contextmanager
def while_running(strut, before, after, record):
    """The block runs between the command's two halves. The command's record is put in `record`."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(strut.exec, f"{before}; {WAIT}; {after}")
        wait_until(lambda: (strut.workspace / "began").exists() or running.done(), seconds=120)
        try:
            yield
        finally:
            write(strut.workspace, {"go": ""})
        record |= running.result()


def texts(folder):
    return {name: data.decode() for name, (_, data) in tree(folder).items() if data is not None and ".git" not in name}


def test_what_the_user_saves_creates_deletes_and_clones_during_a_command_stays(backend, workspace, strut):
    write(workspace, dict.fromkeys(["saved", "deleted", "its", "old/its"], "1"))
    with while_running(strut, "echo 2 > its", "rm -r old; cp saved seen", record := {}):
        write(workspace, {"saved": "mine", "new": "mine", "clone/.git/HEAD": "mine", "clone/a": "mine"})
        (workspace / "deleted").unlink()
    assert (record["changes"], record["notes"]) == (["began", "its", "old/its", "seen"], [])
    assert strut.undo().restored == record["changes"]
    assert texts(workspace) == {"its": "1", "old/its": "1", "go": ""} | dict.fromkeys(
        ["saved", "new", "clone/a"], "mine"
    )
    assert (workspace / "clone/.git/HEAD").read_text() == "mine"


def test_a_file_that_both_changed_stays_the_users_and_the_commands_is_set_aside(backend, workspace, strut):
    write(workspace, dict.fromkeys(["early", "late", "removed", "deleted", "d/old"], "1"))
    late = "for name in late deleted made; do echo its > $name; done; rm -r removed d"
    with while_running(strut, "echo its > early; sleep 1", late, record := {}):
        write(workspace, mine := dict.fromkeys(["early", "late", "removed", "made", "d/new"], "mine"))
        (workspace / "deleted").unlink()
    assert texts(workspace) == mine | {"began": "", "go": ""}
    places = {note.split()[4]: note.partition("version is in ")[2][:-1] for note in record["notes"]}
    assert {name: place and (workspace / place).read_text() for name, place in places.items()} == (
        dict.fromkeys(["deleted", "early", "late", "made"], "its\n") | {"removed": "", "d/new": ""}
    )
    strut.undo()
    assert texts(workspace) == mine | {"d/old": "1", "go": ""}
    strut.prune(keep=0)
    assert not list((workspace / ".strut/set-aside").iterdir())


def test_a_task_warns_of_a_change_that_was_set_aside(agents, workspace, cli):
    agents.script = acting({"Go": [shell("echo its > log"), "Done."]})
    with (workspace / "log").open("w"):
        (warning,) = cli("do", "Go", "--json").json["warnings"]
    assert "log was not kept: another program has it open for writing" in warning


def test_a_database_that_another_program_has_open_is_not_replaced_under_it(backend, workspace, strut):
    with closing(sqlite3.connect(workspace / "app.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE t (a)")
        strut.exec("echo broken > app.db")
        database.execute("INSERT INTO t VALUES (1)")
    with closing(sqlite3.connect(workspace / "app.db")) as database:
        assert database.execute("SELECT a FROM t").fetchall() == [(1,)]


def test_each_command_sees_the_workspace_as_it_is_whatever_became_of_the_copy(backend, workspace, strut):
    write(workspace, {"a": "1", "d/b": "1", "gone": "1"})
    strut.exec("true")
    (copy,) = user_copies().glob("*/files")
    shutil.rmtree(copy / "d")
    write(copy, {"stray": "x", "a": "x"})
    write(workspace, {"new": "2"})
    (workspace / "gone").unlink()
    before, record = tree(workspace), strut.exec("ls; cat a d/b new")
    assert (record["output"].split(), record["changes"], tree(workspace)) == (["a", "d", "new", "112"], [], before)


@pytest.mark.parametrize("max_recent", [0, 2000])
def test_two_struts_that_alternate_each_see_the_others_changes(max_recent, sandboxed, workspace, strut, monkeypatch):
    monkeypatch.setattr("strut.workspace.copy.working_copy.MAX_RECENT", max_recent)
    with Strut(workspace) as other:
        for number, opened in enumerate([strut, other, other, strut, strut, other]):
            record = opened.exec(f"echo {number} >> a; touch {number}; rm -f {number - 1 if number else 'none'}")
            assert (record["warnings"], len(record["changes"])) == ([], 3 if number else 2)
    assert texts(workspace) == {"a": "0\n1\n2\n3\n4\n5\n", "5": ""}


def test_a_copy_that_is_deleted_under_a_command_takes_no_file_with_it(sandboxed, workspace, strut):
    write(workspace, {"a": "1"})
    with ThreadPoolExecutor() as pool:
        running = pool.submit(strut.exec, "touch began; while test -e a; do sleep 0.05; done")
        wait_until((workspace / "began").exists, seconds=120)
        (copy,) = user_copies().glob("*/files")
        for name in (".git", ".strut"):
            (copy / name).rmdir()
        (copy / "a").unlink()
        with pytest.raises(StrutError, match="was deleted"):
            running.result()
    assert (workspace / "a").read_text() == "1"


def test_the_copy_holds_no_secret_and_goes_with_its_workspace(sandboxed, workspace, tmp_path, strut):
    with Strut(other := write(tmp_path / "other", {"theirs": "1", ".env": "A=hunter2"})) as opened:
        opened.exec("true")
    assert {path.name: path.read_text() for path in user_copies().glob("*/files/*") if path.is_file()} == {
        "theirs": "1",
        ".env": "",
    }
    shutil.rmtree(other)
    strut.exec("true")
    assert not list(user_copies().rglob("theirs"))


def test_the_copy_of_a_workspace_on_another_volume_stays_there_and_a_clones_own_is_not_used(
    sandboxed, workspace, tmp_path, monkeypatch, cli
):
    outside = write(tmp_path / "outside", {"precious": "1"})
    (workspace / ".strut/copy-0123456789abcdef").mkdir(parents=True)
    (workspace / ".strut/copy-0123456789abcdef/files").symlink_to(outside)
    write(workspace, {"a": "1"})
    with TemporaryDirectory(dir="/dev/shm") as cache:
        monkeypatch.setenv("XDG_CACHE_HOME", cache)
        assert (cli("exec", "cat a").out, list(user_copies().iterdir())) == ("1", [])
    assert (texts(outside), [path.read_text() for path in workspace.glob(".strut/copy-*/files/a")]) == (
        {"precious": "1"},
        ["1"],
    )


def test_a_link_in_the_copy_leads_no_file_in_or_out(backend, workspace, tmp_path, strut):
    outside = write(tmp_path / "outside", {"f": "private"})
    write(workspace, {"d/f": "1"})
    with while_running(strut, "true", "true", {}):
        (copy,) = user_copies().glob("*/files")
        (copy / "d").rename(copy / "e")
        (copy / "d").symlink_to(outside)
        write(workspace, {"d/f": "mine", "d/g": "mine"})
    assert (texts(outside), (workspace / "d/f").read_text()) == ({"f": "private"}, "mine")


def test_a_pipe_that_a_command_leaves_is_named_and_is_gone_for_the_next(backend, workspace, strut):
    assert strut.exec("mkfifo pipe")["warnings"] == [
        "The command's change to pipe was not kept: it is a pipe or a socket."
    ]
    assert strut.exec("ls")["output"] == ""


def test_times_are_kept_both_ways_so_that_builds_see_what_changed(backend, workspace, strut):
    write(workspace, dict.fromkeys("ab", "1"))
    os.utime(workspace / "a", (10**9, 10**9))
    record = strut.exec("stat -c %Y a; touch -r a b; cp -p a c; touch a")
    assert (record["output"], record["changes"]) == ("1000000000\n", ["c"])
    assert [time.time() - (workspace / name).stat().st_mtime < 10**6 for name in "abc"] == [True, False, False]


def test_a_large_cache_is_written_in_place_and_nothing_can_be_planted_in_it(backend, workspace, strut):
    write(workspace, {"target/CACHEDIR.TAG": "", "target/app": ""})
    os.truncate(workspace / "target/app", 30_000_000)
    assert "target/.git was renamed" in strut.exec("echo 1 > target/new; mkdir target/.git")["notes"][0]
    assert ((workspace / "target/new").read_text(), (workspace / "target/.git").exists()) == ("1\n", False)
    strut.exec("rm -r target", unguarded=True, yes=True)
    assert not (workspace / "target").exists()


def test_undo_takes_back_a_change_that_the_command_hid_behind_an_environment(backend, workspace, strut):
    before = tree(write(workspace, {"app/a.py": "1"}))
    strut.exec("echo 2 > app/a.py; touch app/pyvenv.cfg; mkdir -p node_modules/x; echo 1 > node_modules/x/i.js")
    assert (strut.undo().kept, tree(workspace)) == ([], before)


def test_a_hidden_file_makes_no_diff(sandboxed, workspace, strut):
    write(workspace, {".env": "A=hunter2\n", "sub/.env": "A=hunter2\n", "sub/id_rsa": "hunter2\n", "a": "1\n"})
    for folder in (workspace / "sub", workspace):
        for command in ("init", "add .", "commit -m first"):
            git(folder, *command.split())
    write(workspace, {".env": "A=changed\n"})
    index = (workspace / ".git/index").read_bytes()
    looks = "git diff; git diff HEAD; git status --short; git diff-index HEAD; git -C sub diff"
    assert strut.exec(looks)["output"] == ""
    assert strut.exec("echo 2 > a; git status --short")["output"] == " M a\n"
    assert (workspace / ".git/index").read_bytes() == index


@pytest.mark.parametrize("repository", [".", "nested"])
def test_on_another_branch_undo_lists_the_files_and_asks(repository, sandboxed, workspace, cli):
    folder = write(workspace / repository, {"old.py": "o"})
    for command in ("init -b main", "add .", "commit -m first"):
        git(folder, *command.split())
    cli("exec", f"cd {repository}; rm old.py; echo h > helper.py")
    for command in ("add old.py helper.py", "commit -m second", "checkout -b other"):
        git(folder, *command.split())
    error = cli("undo").error
    assert all(words in error for words in ("the branch main", "the branch other", "helper.py and", "--yes"))
    assert ((folder / "helper.py").exists(), cli("runs", "--json").json["runs"][0]["can_undo"]) == (True, True)
    assert (cli("undo", "--yes").status, (folder / "helper.py").exists()) == (0, False)


def test_a_user_who_is_not_root_can_make_and_undo_read_only_folders(sandboxed, workspace):
    """Root without its capabilities is bound by permissions, as any user is."""
    before = tree(write(workspace, {"locked/f": "1"}))
    script = """chmod 555 locked; strut() { "$0" -m strut "$@" || exit; }
        strut exec 'chmod u+w locked; rm -r locked; mkdir -p a/b; echo 1 > a/b/f; chmod 500 a/b a; touch z; chmod 0 z'
        stat -c %a a a/b z; chmod 600 z; rm z; strut exec 'cat a/b/f'; strut undo >&2; strut prune --keep 0 >&2
        stat -c %a locked; chmod 755 locked"""
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"] if os.getuid() == 0 else []
    ran = subprocess.run([*as_a_user, "sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert (ran.stdout.split(), tree(workspace)) == (["500", "500", "0", "1", "555"], before), ran.stderr
