"""Runs are killed, starved of disk, and resumed."""

import json
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from strut import Strut
from strut.agent.loop_detection import MAX_TURNS
from strut.base.config.harness import DECLARED
from strut.journal import Journal
from strut.journal.events import CallStarted
from tests.support.agents import acting, edit, planned, requests_of, results, shell
from tests.support.crashes import JOURNAL, KILL_EVERYWHERE, crashing, kill_points
from tests.support.files import tree, write
from tests.support.processes import wait_until
from tests.support.repositories import git

# Each effect shows if it happens twice.
GRAPH = """
steps:
  - {id: top, tool: edit_file, args: {path: shared.txt, old: top, new: top A}}
  - {id: count, tool: run_shell, args: {command: echo x >> n}}
  - {id: code, tool: delegate, args: {task: Mend it, agent: coder}}
  - {id: sift, tool: filter, args: {items: [apples], criterion: is about fruit}}
  - {id: join, tool: write_file, after: [top, count, sift], args: {path: out/said.txt, content: $code.answer}}
"""
MEND = [edit("shared.txt", "end", "end B"), shell("echo y >> m"), "Mended."]
SCENES = {
    "graph": ("do", "plan.yml", "--strategy", "graph"),
    "plan_execute": ("do", "Do both", "--strategy", "plan_execute", "--verify", "grep -q B shared.txt"),
}
PLANS = [[planned("Begin it"), planned("Look around", "explorer")], [planned("Finish it")]]


def in_flight(folder):
    with closing(Journal(folder / ".strut")) as journal:
        calls = [call for each in journal.runs() for call in journal.state(each.run).calls.values()]
    return sum(isinstance(call, CallStarted) and call.kind == "model" for call in calls)


@pytest.mark.parametrize("scene", SCENES)
def test_a_run_killed_at_any_journal_boundary_resumes_to_the_same_result(scene, agents, tmp_path):
    scripts = {"Mend": MEND, "Begin": [edit("shared.txt", "top", "top A"), "Begun."], "Look": ["Seen."]}
    agents.script = acting(scripts | {"Finish": [MEND[0], "Finished."]}, PLANS)
    original = write(tmp_path / "original", {"shared.txt": "top\nend\n", "plan.yml": GRAPH})

    def begin(run, kill=None):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(original, folder)
        arguments = [str(folder / each) if each == "plan.yml" else each for each in SCENES[scene]]
        return run(
            *arguments, "--workspace", folder, "--model", model := f"openai:small-3b-{next(numbers)}", kill=kill
        ), model

    def paid(model):
        return sum(f"openai:{request['model']}" == model for request in agents.requests)

    folder, numbers = tmp_path / "work", count()
    with crashing() as run:
        (status, unbroken), model = begin(run)
        files, calls = tree(folder), paid(model)
        assert (status, files["shared.txt"][1]) == (0, b"top A\nend B\n")
        points, in_doubt = list(kill_points(folder, unbroken["run"])), 0
        for point in points:
            (status, _), model = begin(run, kill=(JOURNAL, *point))
            assert status == -signal.SIGKILL, point
            lost = in_flight(folder)
            checkpoint = folder / ".strut/checkpoint.json"
            name = None if point[2] == "run_started" else json.loads(checkpoint.read_text())["run"]
            _, outcome = run("resume", *filter(None, [name]), "--workspace", folder)
            assert paid(model) <= calls + lost, point
            if outcome["unknown"]:
                in_doubt += 1
                assert outcome["unknown"] in (["run_shell echo x >> n"], ["run_shell echo y >> m"]), point
                assert all(
                    file == files[name] or not file[1] for name, file in tree(folder).items() if name in {"n", "m"}
                ), point
                assert (folder / "shared.txt").read_text() in {"top A\nend B\n", "top A\nend\n"}, point
            else:
                assert (outcome["status"], tree(folder)) == ("completed", files), point
                assert [outcome[key] for key in ("changes", "usage")] == [
                    unbroken[key] for key in ("changes", "usage")
                ], point
                assert outcome["answer"] == unbroken["answer"], point
    assert (in_doubt > 0) == (scene == "graph")
    print(f"{scene}: {len(points)} kill points, {in_doubt} of them in a command")


def test_a_run_that_serves_and_commits_is_killed_at_each_of_those_calls(agents, tmp_path):
    """The commit is made once or not at all, a doubt about it is named, and the model learns that its server is gone.

    `crashing` checks that it is gone.
    """
    commit = f"GIT_COMMITTER_DATE={(date := '2020-01-01T00:00Z')} git -c user.name=a -c user.email=a@b.test commit"
    line = f"git mv a.txt b.txt && {commit} --date {date} -m moved"
    turns = [shell("sleep 600", background=True, timeout=0.1), ("check_process", {"process": 1}), shell(line), "Done."]
    agents.script = acting({"": turns})
    git(original := write(tmp_path / "original", {"a.txt": "one"}), "init")
    git(original, "add", "-A")
    git(original, "commit", "-m", "first")

    def begin(run, kill=None):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(original, folder)
        agents.requests.clear()
        return run("do", "Move it", "--yes", "--workspace", folder, "--model", "openai:large-70b", kill=kill)

    folder, outcomes = tmp_path / "work", set()
    with crashing() as run:
        kinds = [""] if KILL_EVERYWHERE else ["update_git"]
        points = [(JOURNAL, *point) for point in kill_points(folder, begin(run)[1]["run"], kinds)]
        points += [("strut.tools.git.update_git:UpdateGit._update_refs", 1, "after")]
        points += [("strut.tools.shell.background:BackgroundProcess.__init__", 1, "after")]
        points += [(JOURNAL, 2, "after", "call_finished model")]
        for point in points:
            assert begin(run, kill=point)[0] == -signal.SIGKILL, point
            lost = in_flight(folder)
            with closing(Journal(folder / ".strut")) as journal:
                (killed,) = journal.runs()
            _, outcome = run("resume", killed.run, "--yes", "--workspace", folder)
            log = git(folder, "log", "--format=%s").split()
            is_whole = log == [b"moved", b"first"] and not git(folder, "status", "-s", "--", "*.txt")
            in_doubt = tuple(effect.split()[0] for effect in outcome["unknown"])
            outcomes.add((len(log), is_whole, in_doubt))
            assert (outcome["status"], len(agents.requests) <= len(turns) + lost) == ("completed", True), point
            assert (len(log) <= 2, is_whole or bool(in_doubt)) == (True, True), point
            if in_doubt:
                assert json.dumps(agents.requests[-1]).count("background processes ended") == 1, point
            git(folder, "fsck", "--strict")
    both = ("run_shell", "update_git")
    assert outcomes >= {(1, False, both), (2, False, both), (2, True, both), (2, True, ("run_shell",)), (2, True, ())}


@pytest.mark.parametrize(
    "point", [("Workspace.apply", "before"), ("Workspace.apply", "after"), ("Workspace._bytes", "after")]
)
def test_an_edit_that_was_cut_short_is_settled_by_its_hashes(point, workspace, cli):
    write(
        workspace, {"a.txt": "one", "p.yml": "steps: [{tool: edit_file, args: {path: a.txt, old: one, new: one two}}]"}
    )
    before = tree(workspace)
    with crashing() as run:
        run(
            "plan",
            "run",
            "p.yml",
            "--model",
            "none",
            kill=(f"strut.workspace.files:{point[0]}", 1 + ("_bytes" in point[0]), point[1]),
        )
    assert cli("resume", "--json").json["changes"] == ["a.txt"]
    assert (tree(workspace).keys(), (workspace / "a.txt").read_text()) == (before.keys(), "one two")
    assert (cli("undo").status, tree(workspace)) == (0, before)


def killed_in_a_command(workspace, *arguments, meanwhile=lambda: None):
    """The command says that it is under way by writing to `n`."""
    with subprocess.Popen([sys.executable, "-m", "strut", *arguments]) as process:
        wait_until(
            lambda: ((workspace / "n").exists() and (workspace / "n").read_text()) or process.poll() is not None,
            seconds=120,
        )
        seen = meanwhile()
        process.kill()
    return seen


def test_a_model_that_asks_again_for_a_command_in_doubt_needs_a_yes_and_each_call_has_one_result(
    agents, workspace, cli
):
    command = "echo x >> n; test -e quick || sleep 60"
    agents.script = acting({"Append": [shell(command), shell(command, timeout=9), "Done.", shell(command), "Again."]})
    refused = killed_in_a_command(
        workspace, "do", "Append", meanwhile=lambda: cli("resume", cli("runs", "--json").json["runs"][0]["run"])
    )
    assert "another process" in refused.error
    assert cli("runs", "--json").json["runs"][0]["status"] == "interrupted"
    write(workspace, {"quick": ""})
    outcome = cli("resume", "--json").json
    assert (outcome["status"], outcome["unknown"], (workspace / "n").read_text()) == (
        "completed",
        [f"run_shell {command}"],
        "x\n",
    )
    last = requests_of(agents, "Append")[-1]
    assert ["outcome is unknown" in result for result in results(last)] == [True, True]
    asked = [call["id"] for message in last["messages"] for call in message.get("tool_calls", ())]
    assert (
        [message["tool_call_id"] for message in last["messages"] if message["role"] == "tool"]
        == asked
        == sorted(set(asked))
    )
    shown = []
    with Strut(workspace, approve=lambda approval: not shown.append(approval)) as strut:
        strut.do("Once more", follow=True)
    assert (["was interrupted" in each.question for each in shown], (workspace / "n").read_text()) == ([True], "x\nx\n")


def test_a_plans_command_in_doubt_stops_it_until_a_yes(sandboxed, workspace, cli):
    write(workspace, {"p.yml": "steps: [{tool: run_shell, args: {command: 'echo x >> n; test -e quick || sleep 60'}}]"})
    killed_in_a_command(workspace, "plan", "run", "p.yml", "--model", "none")
    write(workspace, {"quick": ""})
    for _ in range(2):
        assert (cli("resume", "--json").json["error"]["code"], (workspace / "n").read_text()) == (
            "unknown_outcome",
            "x\n",
        )
    assert (cli("resume", "--yes").status, (workspace / "n").read_text()) == (0, "x\nx\n")


def test_undo_after_a_crash_takes_back_the_commands_changes_and_not_later_ones(sandboxed, workspace, cli):
    write(workspace, {"gone": "1", "both": "1", "mine": "1", "deleted": "1"})
    killed_in_a_command(workspace, "exec", "rm gone; echo 2 > both; sleep 2; echo x > n; sleep 60")
    write(workspace, {"both": "3", "mine": "3", "new": "3"})
    (workspace / "deleted").unlink()
    undone = cli("undo", "--json").json
    assert (undone["restored"], "both" in undone["kept"]) == (["gone", "n"], True)
    assert {name: file[1] for name, file in tree(workspace).items()} == {
        ".git": None,
        "gone": b"1",
        "both": b"3",
        "mine": b"3",
        "new": b"3",
    }


@pytest.mark.parametrize("damage", [None, "", '{"version": 1, "run": "nope"', '{"version": 1, "run": "nope"}', "[]"])
def test_a_lost_or_damaged_checkpoint_is_rebuilt_from_the_journal(damage, agents, workspace, cli):
    agents.script = acting({"Look": [("list_files", {}), "Seen."]})
    run, file = cli("do", "Look", "--max-calls", 1, "--json").json["run"], workspace / ".strut/checkpoint.json"
    sound = file.read_text()
    file.unlink() if damage is None else file.write_text(damage)
    assert (cli("runs").status, file.read_text()) == (0, sound)
    file.unlink() if damage is None else file.write_text(damage)
    assert cli("resume", "--max-calls", 2, "--json").json["answer"] == "Seen."
    assert json.loads(file.read_text()).items() >= {"run": run, "status": "completed", "running": []}.items()
    file.write_text('{"version": 2}')
    assert "format 2" in cli("runs").error


def test_the_checkpoint_catches_up_with_a_burst_of_steps(agents, workspace, cli):
    def standing(so_far):
        return (
            wait_until(lambda: json.loads((workspace / ".strut/checkpoint.json").read_text())["running"] == ["b"])
            and "Seen."
        )

    agents.script = acting({"Look": [standing]})
    write(
        workspace,
        {"p.yml": "steps: [{id: a, tool: list_files}, {id: b, after: a, tool: delegate, args: {task: Look}}]"},
    )
    assert cli("plan", "run", "p.yml").status == 0


def on_a_disk(workspace, script, *mounts):
    """Runs a shell script in a mount namespace, where `strut` is the command."""
    prelude = f'strut() {{ "{sys.executable}" -m strut "$@"; }}; cd "{workspace}"; '
    command = ["bwrap", "--dev-bind", "/", "/", *map(str, mounts), "sh", "-c", prelude + script]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("free", [400, 900])
def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(free, sandboxed, workspace, tmp_path):
    steps = [
        {"tool": "edit_file", "args": {"path": "a.txt", "old": "one", "new": "one+"}, "after": [f"step{n}"] * bool(n)}
        for n in range(8)
    ]
    write(tmp_path, {"p.json": json.dumps({"steps": steps})})
    script = f"""(echo one; head -c 30000 /dev/urandom | base64 -w 0 | tr -d one) > a.txt; strut tool list_files --model none >/dev/null
        head -c $(( ($(df -k . | awk 'END {{print $4}}') - {free}) * 1024 )) /dev/zero > .strut/filler
        strut plan run {tmp_path}/p.json --model none; echo "status $?"; rm .strut/filler
        strut resume >/dev/null && head -1 a.txt; strut undo >/dev/null && head -1 a.txt; ls -A"""
    ran = on_a_disk(workspace, script, "--size", 8_000_000, "--tmpfs", workspace)
    assert ran.stdout.split() == ["status", "1", "one++++++++", "one", ".strut", "a.txt"], ran.stderr
    assert "Traceback" not in ran.stderr
    assert "space" in next(line for line in ran.stderr.splitlines() if line.startswith("strut: "))


@pytest.mark.parametrize("closed", [".", ".strut", "src"])
def test_a_read_only_folder_is_named_and_nothing_is_damaged(closed, sandboxed, workspace, cli):
    write(
        workspace,
        {"src/a.txt": "one", "p.yml": "steps: [{tool: edit_file, args: {path: src/a.txt, old: one, new: two}}]"},
    )
    cli("tool", "list_files", "--model", "none")
    before = tree(workspace)
    ran = on_a_disk(workspace, "strut plan run p.yml --model none", "--ro-bind", workspace / closed, workspace / closed)
    last = ran.stderr.splitlines()[-1]
    assert (ran.returncode, str(workspace) in last, "permissions" in last or "Read-only" in last) == (1, True, True), (
        ran.stderr
    )
    assert (tree(workspace), cli("plan", "run", "p.yml", "--model", "none").status) == (before, 0)


def test_a_long_conversation_grows_the_journal_linearly(agents, workspace, monkeypatch):
    """Its last forty turns take no more room than forty early ones, which already follow a compaction."""
    write(workspace, {"a.txt": "".join(f"{random.Random(number).randbytes(500).hex()}\n" for number in range(200))})
    stored = []

    def reply(request):
        agents.requests.clear()
        with closing(sqlite3.connect(workspace / ".strut/journal.db")) as journal:
            query = "SELECT (SELECT total(length(body)) FROM events) + (SELECT total(length(data)) FROM blobs)"
            stored.append(journal.execute(query).fetchone()[0])
        line = len(stored)
        turn = ("read_file", {"path": "a.txt", "start": line, "end": line}) if line < 200 else "Done."
        return acting({"": [turn]})(request)

    agents.script = reply
    monkeypatch.setitem(DECLARED, MAX_TURNS.name, SimpleNamespace(default=200))
    with Strut(workspace, window=8000) as strut:
        assert strut.do("Read on").usage.model_calls == 200
    assert stored[199] - stored[159] < 1.02 * (stored[79] - stored[39])


def test_what_a_command_planted_before_a_crash_never_reaches_the_workspace(sandboxed, workspace, cli):
    killed_in_a_command(workspace, "exec", "mkdir -p sub/.git; echo x > n; sleep 60")
    assert (cli("exec", "true").status, (workspace / "sub/.git").exists()) == (0, False)


def test_a_task_that_a_later_one_went_on_from_is_not_resumed(agents, workspace, cli):
    agents.script = acting({"Look": [("list_files", {}), "Seen."]})
    first = cli("do", "Look", "--max-calls", 1, "--json").json["run"]
    later = cli("do", "Look again", "--continue", "--json").json["run"]
    assert ("no interrupted run" in cli("resume").error, later in cli("resume", first).error) == (True, True)
