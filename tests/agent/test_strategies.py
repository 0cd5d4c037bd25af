"""Delegation, and the strategies that do a task by a plan."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from strut import RunStopped, Strut
from tests.support.agents import acting, edit, planned, requests_of, results, shell, tools_of
from tests.support.files import write
from tests.support.model_server import prompt
from tests.support.processes import wait_until

READ = ("read_file", {"path": "f"})


def delegate(task, agent=None):
    return "delegate", {"task": task, "agent": agent}


def test_independent_agents_run_at_once_and_two_on_one_file_lose_nothing(agents, workspace, cli):
    both_have_read = threading.Barrier(2, timeout=60)

    def script(word):
        def rewrite(so_far):
            return "write_file", {"path": "f", "content": f"{so_far[-1]} {word}"}

        def again(so_far):
            return READ if "changed since" in so_far[-1] else "Done."

        return [READ, lambda so_far: (both_have_read.wait(), rewrite(so_far))[1], again, rewrite, "Done."]

    agents.script = acting(
        {"Left": script("left"), "Right": script("right"), "Sum": ["Both."]},
        [[planned("Left"), planned("Right"), planned("Sum", "reviewer", [1, 2, 9])]],
    )
    write(workspace, {"f": "start"})
    assert cli("do", "Add $both", "--strategy", "plan_execute", "--json").json["answer"] == "Done.\nDone.\nBoth."
    assert sorted((workspace / "f").read_text().split()) == ["left", "right", "start"]
    assert "Add $both\nDone.\nDone." in prompt(requests_of(agents, "Sum")[0])


def test_a_failure_appends_a_revised_plan_and_only_so_often(agents, workspace, cli):
    plans = [[planned("Look", "explorer"), planned("Spin", after=[1]), planned("Never", after=[2])], [planned("Fix")]]
    agents.script = acting(
        {"Look": ["It says one."], "Spin": [READ], "Fix": [edit("f", "one", "two"), "Fixed."]}, plans
    )
    write(workspace, {"f": "one"})
    outcome = cli("do", "Make it two", "--strategy", "plan_execute", "--verify", "grep two f", "--json").json
    state = cli("replay", outcome["run"], "--json").json
    assert (outcome["verified"], [step["id"] for step in state["plan"]["steps"]]) == (True, ["step1", "step4"])
    assert (state["steps"]["step2"]["failure"]["code"], len(requests_of(agents, "Look"))) == ("stuck", 1)
    assert any("It says one." in prompt(each) and "same calls" in prompt(each) for each in agents.requests)
    agents.requests.clear()
    assert (
        cli("do", "Make it six", "--strategy", "plan_execute", "--verify", "grep six f", "--json").json["error"]["code"]
        == "unverified"
    )
    assert sum("tools" not in each for each in agents.requests) == 3


def test_the_user_may_see_the_plan_first_and_nothing_runs_without_a_yes(agents, workspace):
    agents.script, shown = acting({"Look": ["Seen."]}, [[planned("Look at $5", "explorer")]]), []
    with Strut(workspace, approve=shown.append) as strut:
        with pytest.raises(RunStopped, match="not approved"):
            strut.do("Go", strategy="plan_execute", confirm_plan=True)
        assert ([each.detail for each in shown], len(agents.requests)) == (["step1 (explorer): Look at $5"], 1)
        assert (strut.resume(yes=True).answer, len(agents.requests)) == ("Seen.", 2)


GRAPH = """
steps:
  - {id: find, tool: search, args: {query: $task, limit: 1}}
  - {id: code, tool: delegate, after: find, args: {task: Write it down, capabilities: edit}}
  - {id: test, tool: run_shell, after: code, args: {command: "grep $word f"}, expect: {exit_status: 0}}
  - {id: mark, tool: write_file, after: test, args: {path: done, content: $code.agent}}
"""


def test_a_graph_mixes_operators_tools_and_agents_who_share_its_scratch(agents, workspace, cli):
    def note(so_far):
        return "write_file", {"path": "f", "content": so_far[-1]}

    agents.script = acting({"Write": [("scratch", {}), ("scratch", {"step": "find"}), note, "Written."]})
    write(workspace, {".strut/plans/noting.yml": GRAPH, "zoo.md": "Zebras graze at dusk."})
    subprocess.run(["git", "init", "-q"], check=True)
    outcome = cli("do", "zebras", "--plan", "noting", "--set", "word=dusk", "--json").json
    assert (outcome["changes"], (workspace / "done").read_text()) == (["done", "f"], "coder")
    assert all(
        words in outcome["answer"] for words in ("Zebras graze", "code: Written. Changed f.", "test: Exit status 0.")
    )
    assert results(agents.requests[-1])[0].startswith("find (search)")
    cli("undo")
    assert "exit_status 1" in cli("plan", "run", "noting", "--set", "task=zebras", "--set", "word=noon").error
    assert not (workspace / "done").exists()
    assert "no interrupted run" in cli("resume").error


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        ("tool: write_file, args: {path: ./f, content: x}", "b, after: it and a both write f"),
        ("tool: list_files, after: c", "b, after: there is no step c"),
        ("tool: list_files, after: b", "b, after: a cycle"),
        ("tool: list_files, expect: {exit: 0}", "b, expect: list_files has no output exit"),
    ],
)
def test_a_graph_that_cannot_work_is_refused_before_anything_is_done(second, problem, workspace, cli):
    write(
        workspace,
        {
            "f": "1",
            "p.yml": f"steps: [{{id: a, tool: edit_file, args: {{path: f, old: '1', new: '2'}}}}, {{id: b, {second}}}]",
        },
    )
    assert problem in cli("do", "p.yml", "--strategy", "graph", "--model", "none").error
    assert ((workspace / "f").read_text(), cli("runs", "--json").json["runs"]) == ("1", [])


def test_a_step_can_ask_a_question_and_pass_on_its_answer(workspace, notes, cli):
    plan = """
steps:
  - {id: found, tool: ask, args: {question: "How many entries does the cache hold?"}}
  - {tool: write_file, args: {path: said.txt, content: $found.text}}
"""
    write(workspace, {"p.yml": plan})
    assert cli("do", "Note it", "--plan", "p.yml", "--model", "none", "--json").json["changes"] == ["said.txt"]
    assert "The cache holds 10 entries." in (workspace / "said.txt").read_text()


def test_a_child_has_its_own_context_and_can_only_narrow_the_policy(agents, workspace, cli):
    change = edit("f", "1", "2")
    agents.script = acting(
        {
            "Lead": [delegate("Look", "explorer"), "Led."],
            "Look": [change, delegate("Sneak", "coder"), "Looked."],
            "Sneak": [change, shell("rm f"), delegate("Deeper"), "No."],
        }
    )
    write(workspace, {"f": "1"})
    assert cli("do", "Lead the way", "--yes", "--json").json["changes"] == []
    last = requests_of(agents, "Sneak")[-1]
    assert [
        words in result for words, result in zip(["readonly", "readonly", "2 deep"], results(last), strict=True)
    ] == [True] * 3
    assert "Lead the way" not in str(last)
    assert results(requests_of(agents, "Lead")[-1]) == ["Looked."]


def test_the_users_own_agent_keeps_its_children_to_its_tools_and_a_clones_waits_for_trust(agents, workspace, cli):
    card = "description: keeps the books\ncapabilities: sums\ntools: [read_file, delegate]\ninstructions: Count twice."
    write(
        workspace,
        {".strut/agents/clerk.yml": card, "p.yml": "steps: [{tool: delegate, args: {task: Add, capabilities: Sums}}]"},
    )
    agents.script = acting({"Add": [delegate("Cook", "coder"), "Added."], "Cook": [shell("touch m"), "No."]})
    assert "capabilities sums" in cli("plan", "run", "p.yml").error
    cli("trust")
    assert cli("plan", "run", "p.yml", "--json").json["outputs"]["step1"] == {
        "agent": "clerk",
        "answer": "Added.",
        "changes": [],
    }
    assert "Count twice." in requests_of(agents, "Add")[0]["messages"][0]["content"]
    assert (tools_of(agents.requests[1]), (workspace / "m").exists()) == ({"read_file", "delegate"}, False)


@pytest.mark.parametrize(
    ("card", "problem"),
    [
        ("description: x\nprofile: root", "no profile root"),
        ("tools: []", "description"),
        ("version: 2", "format 2"),
        ("- a", "mapping"),
    ],
)
def test_a_broken_agent_file_is_named(card, problem, tmp_path, cli):
    write(tmp_path, {"config/strut/agents/odd.yml": card})
    assert all(words in cli("agents").error for words in ("odd.yml", problem))


def test_with_no_agent_named_the_task_picks_one(agents, workspace, monkeypatch):
    monkeypatch.delenv("STRUT_DECISION")
    agents.script = acting({"": ["Done."]})
    tasks = ["Explain how the scheduler works", "Review the last change to the parser", "Make the parser accept tabs"]
    with Strut(workspace) as strut:
        assert [strut.tool("delegate", {"task": task})["agent"] for task in tasks] == ["explorer", "reviewer", "coder"]


def test_children_share_the_budget_and_resume_where_they_were(agents, workspace, cli):
    agents.script = acting(
        {"Lead": [delegate("Look"), "Led."], "Look": [("list_files", {}), ("grep", {"pattern": "x"}), "Seen."]}
    )
    assert (cli("do", "Lead", "--max-calls", 2, "--json").json["status"], len(agents.requests)) == (
        "budget_exhausted",
        2,
    )
    assert (cli("resume", "--max-calls", 5, "--json").json["answer"], len(agents.requests)) == ("Led.", 5)


def test_a_child_and_its_command_are_cancelled_with_the_parent(agents, workspace, cli):
    nap = f"sleep {10**7 + os.getpid()}"
    agents.script = acting({"Lead": [delegate("Nap")], "Nap": [shell(f"touch began; {nap}")]})
    with subprocess.Popen(
        [sys.executable, "-m", "strut", "do", "Lead"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        wait_until((workspace / "began").exists, seconds=120)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, subprocess.run(["pgrep", "-f", f"^{nap}"], check=False).returncode) == (130, 1)
    state = cli("replay", cli("runs", "--json").json["runs"][0]["run"], "--json").json
    assert (state["status"], [step["status"] for step in state["steps"].values()]) == (
        "cancelled",
        ["interrupted", "completed", "interrupted"],
    )
    assert cli("undo", "--json").json["restored"] == ["began"]
    assert "no interrupted run" in cli("resume").error


def test_replay_shows_any_moment_and_calls_nothing(agents, workspace, cli):
    agents.script = acting({"Go": [shell("echo x >> n; printf '\\033[2J'"), "Done."]})
    run = cli("do", "Go", "--json").json["run"]
    last = cli("replay", run, "--json").json
    states = [cli("replay", run, "--at", number, "--json").json for number in range(1, last["events"] + 1)]
    assert (states[-1], states[0]["event"]["type"], states[0]["steps"]) == (last, "run_started", {})
    assert list(dict.fromkeys((each["status"], *each["changes"]) for each in states)) == [
        ("running",),
        ("running", "n"),
        ("completed", "n"),
    ]
    assert (len(agents.requests), (workspace / "n").read_text(), "\x1b" in cli("replay", run).out) == (2, "x\n", False)
    assert f"events 1 to {last['events']}" in cli("replay", run, "--at", 999).error


def test_a_step_does_not_replace_a_file_that_one_beside_it_has_changed(sandboxed, workspace, cli):
    steps = "{id: a, tool: run_shell, args: {command: echo a > f}}, {id: b, tool: run_shell, args: {command: 'true'}}"
    plan = f"steps: [{steps}, {{id: c, tool: write_file, after: $, args: {{path: f, content: c}}}}]"
    write(workspace, {"beside.yml": plan.replace("$", "b"), "after.yml": plan.replace("$", "a")})
    assert "c would replace f, which a has changed" in cli("plan", "run", "beside.yml", "--model", "none").error
    assert (workspace / "f").read_text() == "a\n"
    assert (cli("plan", "run", "after.yml", "--model", "none").status, (workspace / "f").read_text()) == (0, "c")
