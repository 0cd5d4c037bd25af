import os
import shlex
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strut import Strut
from strut.workspace import History, WorkspaceScan, scan
from strut.workspace.copy import size_limits
from strut.workspace.copy.size_limits import LargePaths, Size
from strut.workspace.undo.revert import undo
from tests.support.agents import acting, edit, shell
from tests.support.copies import on_a_copy
from tests.support.crashes import crashing
from tests.support.files import tree, write
from tests.support.processes import wait_until
from tests.support.repositories import git

FILES = {"a.txt": "one\r\n", "bin/run": "#!/bin/sh\n", "old/x": b"\0\xff", "log/today": "kept", ".gitignore": "log/\n"}
HAVOC = (
    "rm -r old log; chmod 755 bin/run; mkdir -p new/deep; echo n > new/deep/n; ln -s /etc old; rmdir empty; "
    "echo odd > \"$(printf 'caf\\351')\"; rm link; echo plain > link"
)


@pytest.fixture(params=["git", "no git"])
def project(request, workspace):
    (workspace / ".git").rmdir()
    write(workspace, FILES)
    (workspace / "empty").mkdir()
    (workspace / "link").symlink_to("a.txt")
    if request.param == "git":
        for command in ("init", "add a.txt bin", "commit -m first", "add old"):
            git(workspace, *command.split())
    return workspace


def test_undo_puts_back_what_edits_and_commands_did_and_can_be_undone(project, agents, cli):
    made = ("write_file", {"path": "made/here.txt", "content": "x"})
    agents.script = acting(
        {"Go": [edit("a.txt", "one", "two"), made, shell(HAVOC), edit("a.txt", "two", "three"), "Done."]}
    )
    before = tree(project)
    outcome = cli("do", "Go", "--json").json
    assert "+++ b/new/deep/n\n@@ -0,0 +1 @@\n+n" in outcome["diff"]
    after, undone = tree(project), cli("undo", "--json").json
    assert (tree(project), undone["kept"], undone["undone"]) == (before, [], outcome["run"])
    assert set(undone["restored"]) == {*outcome["changes"], "log/today"}
    assert f"strut undo {undone['run']}" in cli("undo").error
    assert (cli("undo", undone["run"]).status, tree(project)) == (0, after)
    assert (cli("undo").status, tree(project)) == (0, before)


def test_what_the_user_has_made_or_changed_since_or_meanwhile_stays_and_is_named(project, agents, cli):
    def meanwhile(results):
        write(project, {"a.txt": "two and mine", "between": "mine"})
        return shell("echo more >> a.txt; mkdir d; echo 1 > d/its; echo 1 > b; echo 1 > c; rm bin/run")

    agents.script = acting({"Go": [edit("a.txt", "one", "two"), meanwhile, "Done."]})
    cli("do", "Go")
    write(project, {"b": "2\n", "d/mine": "", "bin/run": "mine"})
    undone = cli("undo", "--json").json
    assert (undone["restored"], undone["kept"]) == (["c", "d/its"], ["a.txt", "b", "bin/run"])
    assert [(project / name).read_text() for name in ("a.txt", "between", "b", "d/mine", "bin/run")] == [
        "two and mine",
        "mine",
        "2\n",
        "",
        "mine",
    ]


def test_undo_follows_no_link(sandboxed, workspace, tmp_path, cli):
    write(workspace, {"d/edited": "1", "d/removed": "1", "f": "1"})
    cli("exec", "echo 2 > d/edited; rm d/removed; echo 2 > d/made; echo 2 > f")
    shutil.move(workspace / "d", outside := tmp_path / "outside")
    shutil.move(workspace / "f", outside / "f")
    (workspace / "d").symlink_to(outside)
    (workspace / "f").symlink_to(outside / "f")
    before, undone = tree(outside), cli("undo", "--json").json
    assert (tree(outside), undone["restored"], undone["kept"]) == (before, [], ["d/edited", "d/removed", "f"])


def test_runs_are_undone_from_the_latest_back_and_one_that_changed_nothing_is_passed_over(sandboxed, workspace, strut):
    first, second, _ = (strut.exec(command)["run"] for command in ("echo 1 > f", "echo 2 >> f", "cat f"))
    assert [each.can_undo for each in strut.runs()] == [False, True, True]
    assert ([strut.undo().undone for _ in range(2)], (workspace / "f").exists()) == ([second, first], False)


def test_a_killed_run_that_changed_nothing_is_passed_over_too(sandboxed, workspace, cli):
    changing = cli("exec", "--json", "touch f").json["run"]
    with crashing() as run:
        assert (
            run(
                "tool",
                "run_shell",
                "--args",
                '{"command": "true"}',
                kill=("strut.workspace.copy.sync:Sync.finish", 1, "before"),
            )[0]
            < 0
        )
    assert cli("undo", "--json").json["undone"] == changing


def test_an_undo_that_is_killed_halfway_resumes(sandboxed, workspace, cli):
    before = tree(write(workspace, dict.fromkeys("abc", "1")))
    cli("exec", "rm a; echo 2 > b; echo 2 > c; touch d")
    with crashing() as run:
        assert run("undo", kill=("strut.workspace.undo.history:History.load", 2, "before"))[0] < 0
    assert (cli("resume", "--json").json["restored"], tree(workspace)) == (list("abcd"), before)


def test_an_undo_that_is_killed_while_a_folder_turns_back_into_a_file_still_restores_it(sandboxed, workspace, cli):
    before = tree(write(workspace, {"a": "mine"}))
    cli("exec", "mv a b; mkdir a")
    with crashing() as run:
        assert run("undo", kill=("strut.workspace.undo.history:History.load", 1, "before"))[0] < 0
    assert (tree(workspace).keys(), cli("resume").status, tree(workspace)) == ({".git"}, 0, before)


def test_only_what_a_command_replaces_is_saved_and_a_small_file_that_grows_large_still_comes_back(
    sandboxed, workspace, strut
):
    before = tree(write(workspace, {".env": "TOKEN=1", "grows": "small"}))
    strut.exec("head -c 21000000 /dev/zero | tee grows > big")
    with strut._service.container.undo_history._database.read() as connection:
        assert connection.execute("SELECT count(*) FROM contents").fetchone() == (1,)
    assert (strut.undo().kept, tree(workspace)) == ([], before)


def test_two_runs_take_turns_to_change_one_workspace(sandboxed, workspace):
    command = [sys.executable, "-m", "strut", "exec", "touch began; until test -e go; do sleep 0.05; done; echo 1 > f"]
    with subprocess.Popen(command) as first:
        wait_until((workspace / "began").exists, seconds=120)
        with Strut(
            workspace, watch=lambda news: "Waiting" in getattr(news, "text", "") and write(workspace, {"go": ""})
        ) as strut:
            assert strut.exec("cat f")["output"] == "1\n"
    assert first.returncode == 0


def test_pruning_keeps_what_the_remaining_runs_citations_and_undo_need(agents, workspace, notes, cli):
    cited = cli("ask", "What does the cache hold?", notes, "--model", "none", "--json").json["citations"][0]["chash"]
    shutil.rmtree(notes)
    write(workspace, {"f": "first"})
    cli("exec", "head -c 300000 /dev/urandom > noise")
    cli("exec", "rm noise")
    agents.script = acting({"Go": [edit("f", "first", "second"), "Done.", edit("f", "second", "third"), "Done."]})
    conversation = [cli("do", "Go", *more, "--json").json["run"] for more in ([], ["--continue"])]
    assert len(cli("prune", "--keep", 1, "--dry-run", "--json").json["removed"]) == 3
    assert cli("prune", "--older-than", 1, "--json").json["removed"] == []
    assert len(cli("prune", "--keep", 1, "--json").json["removed"]) == 3
    assert [each["run"] for each in cli("runs", "--json").json["runs"]] == conversation[::-1]
    assert (workspace / ".strut/undo.db").stat().st_size < 100_000
    assert ([cli("undo").status for _ in conversation], (workspace / "f").read_text()) == ([0, 0], "first")
    assert (cli("cite", cited).status, cli("replay", conversation[0], "--json").json["changes"]) == (0, ["f"])


@pytest.mark.parametrize(
    ("files", "guarded", "disposable"),
    [
        ({"build/a/1": 1, "build/a/2": 1, "build/3": 1, "build/4": 1}, {"build/"}, set()),
        ({"build/1": 1, "src/1": 1, "src/2": 1, "src/3": 1, "src/4": 1}, set(), set()),
        ({"target/CACHEDIR.TAG": 1, "target/app": 30_000_000, "out/app": 30_000_000}, set(), {"target/", "out/"}),
        ({"src/main": 1, **{f"src/data/{n}": 1 for n in range(11)}, "other/1": 1}, {"src/data/"}, set()),
        ({f"{n}.bin": 30_000_000 for n in range(21)}, {""}, set()),
    ],
)
def test_what_is_too_large_is_guarded_unless_it_can_be_made_again(files, guarded, disposable, workspace, monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_IGNORED", Size(3, 10**9))
    monkeypatch.setattr(size_limits, "MAX_TOTAL", Size(10 if "src/main" in files else 100, 10**9))
    write(workspace, dict.fromkeys(files, "") | {".gitignore": "build/\n.*"})
    for name, size in files.items():
        os.truncate(workspace / name, size)
    assert LargePaths.of(WorkspaceScan.of(workspace), ["out"]) == LargePaths(frozenset(guarded), frozenset(disposable))


NAMES = st.sampled_from(["a", "b", "a/a", "a/b", "b/a", "a/a/a"]).map(shlex.quote)
COMMANDS = st.lists(
    st.builds(
        str.format,
        st.sampled_from(
            [
                "echo 1 > {0}",
                "echo 2 >> {0}",
                "rm -r {0}",
                "mkdir -p {0}",
                "mv {0} {1}",
                "ln -s {1} {0}",
                "chmod 700 {0}",
            ]
        ),
        NAMES,
        NAMES,
    ),
    max_size=6,
).map("; ".join)


@settings(max_examples=60)
@given(COMMANDS, st.lists(COMMANDS, max_size=3))
def test_any_commands_can_be_undone_and_that_undone_too(tmp_path_factory, setup, commands):
    root, state = tmp_path_factory.mktemp("root"), tmp_path_factory.mktemp("state")
    subprocess.run(setup, shell=True, cwd=root, capture_output=True, check=False)
    history, before = History(root, state), tree(root)
    for command in commands:
        with on_a_copy(history, "run") as sync:
            subprocess.run(command, shell=True, cwd=sync.command.copy.root, capture_output=True, check=False)
        assert tree(root) == tree(sync.command.copy.root)
    after = tree(root)
    assert (undo(history, ["run"], "undo", ""), tree(root)) == ({}, before)
    assert (undo(history, ["undo"], "redo", ""), tree(root)) == ({}, after)
    history.close()


def test_files_that_swap_places_with_their_folders_are_told_apart_though_their_times_are_alike(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        scan, "stamp_of", lambda status, real=scan.stamp_of: (*real(status)[:2], 1, 1, *real(status)[4:])
    )
    history, before = History(workspace, tmp_path), tree(write(workspace, {"a/f": "1", "b/f": "2"}))
    with on_a_copy(history, "run") as sync:
        subprocess.run("mv a c; mv b a; mv c b", shell=True, cwd=sync.command.copy.root, check=True)
    assert (workspace / "a/f").read_text() == "2"
    assert (undo(history, ["run"], "undo", ""), tree(workspace)) == ({}, before)


def test_a_file_that_the_user_saves_during_an_undo_is_kept(sandboxed, workspace, strut, monkeypatch):
    write(workspace, dict.fromkeys("ab", "1"))
    strut.exec("echo 2 > a; echo 2 > b")
    monkeypatch.setattr(
        History, "load", lambda *given, real=History.load: write(workspace, {"b": "mine"}) and real(*given)
    )
    assert (strut.undo().kept, (workspace / "b").read_text()) == (["b"], "mine")


def test_pruning_keeps_the_undo_of_a_run_that_stays(agents, workspace, cli):
    agents.script = acting({"Go": [shell("touch f"), "Done."]})
    first = cli("do", "Go", "--json").json["run"]
    cli("undo")
    cli("do", "Go", "--continue")
    assert cli("prune", "--keep", 1, "--json").json["removed"] == []
    assert "already undone" in cli("undo", first).error
