import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from strut import RunStopped, Strut
from strut.agent.agent import STILL_FAILS
from strut.base.config.harness import DECLARED
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.messages import estimate_tokens
from strut.tools.shell.report import GUARDED
from tests.support.agents import acting, edit
from tests.support.files import write
from tests.support.processes import wait_until
from tests.support.sandboxes import require_bubblewrap
from tests.support.stand_ins import Say

CHECK = "sh tests/check.sh"
READ = ("read_file", {"path": "greet.sh"})
FIX = ("edit_file", {"path": "greet.sh", "old": "helo", "new": "hello"})


@pytest.fixture
def model(stand_in, workspace, monkeypatch):
    require_bubblewrap()
    monkeypatch.setenv("STRUT_SANDBOX", "bwrap")
    write(
        workspace,
        {
            "greet.sh": "echo helo\n",
            "tests/check.sh": 'test "$(sh greet.sh)" = hello || { echo "wrong: $(sh greet.sh)"; exit 1; }\n',
        },
    )
    monkeypatch.setenv("STRUT_MODEL", (served := stand_in("openai")).spec)
    return served


def script(model, *turns):
    """Each turn is a call, words, or a function that gives either. The last is repeated."""

    def said(turn):
        if callable(turn):
            return lambda seen: said(turn(seen))
        return Say(turn) if isinstance(turn, str) else Say(calls=[(turn[0], json.dumps(turn[1]))])

    model.seen.clear()
    model.replies = list(map(said, turns))


def results(model):
    return [message["content"] for message in model.seen[-1].body["messages"] if message["role"] == "tool"]


def test_it_reads_edits_runs_the_check_and_shows_the_diff(cli, model, workspace):
    write(workspace, {"AGENTS.md": "Indent with tabs."})
    script(model, READ, FIX, ("run_shell", {"command": CHECK}), "Fixed the typo.")
    result = cli("do", "Fix the greeting", "--verify", CHECK)
    assert (result.status, (workspace / "greet.sh").read_text()) == (0, "echo hello\n")
    assert "-echo helo\n+echo hello\n\nFixed the typo." in result.out
    assert results(model) == [
        "echo helo",
        f"Changed greet.sh.\n`{CHECK}` now passes. If all of the task is done, answer.",
        "[Exit status 0.]",
    ]
    first = model.seen[0]
    assert all(words in first.text for words in ("wrong: helo", "Indent with tabs."))
    assert estimate_tokens(json.dumps([first.body["messages"], first.body["tools"]])) < 1500
    for earlier, later in zip(model.seen, model.seen[1:], strict=False):
        assert later.body["messages"][: len(earlier.body["messages"])] == earlier.body["messages"]
        assert later.body["tools"] == earlier.body["tools"]


def test_saying_so_does_not_make_it_done(cli, model):
    script(model, "All done.")
    result = cli("do", "Fix it", "--verify", CHECK, "--json")
    assert (result.status, result.json["verified"], result.json["error"]["code"], len(model.seen)) == (
        1,
        False,
        "unverified",
        3,
    )


def test_a_broken_environment_is_told_from_a_failing_test_before_any_model_call(cli, model):
    assert "environment" in cli("do", "Fix it", "--verify", "no-such-runner -q").error
    assert model.seen == []


def test_a_pass_won_by_editing_the_tests_is_flagged(cli, model):
    script(model, ("run_shell", {"command": "echo true > tests/check.sh"}), "Done.")
    outcome = cli("do", "Fix it", "--verify", CHECK, "--json").json
    assert (outcome["changes"], "changed the tests" in outcome["warnings"][0]) == (["tests/check.sh"], True)
    script(model, "Nothing to do.")
    assert cli("do", "And again", "--continue", "--verify", CHECK, "--json").json["warnings"] == outcome["warnings"]


def test_the_runtime_remembers_what_was_read_and_a_failure_returns_to_the_model(cli, model, workspace):
    def meanwhile(seen):
        write(workspace, {"greet.sh": "echo helo # mine\n"})
        return FIX

    overwrite = ("write_file", {"path": "greet.sh", "content": ""})
    script(
        model,
        overwrite,
        READ,
        meanwhile,
        ("edit_file", FIX[1] | {"sha256": ""}),
        ("fly", {}),
        ("read_file", {}),
        READ,
        FIX,
        "Done.",
    )
    assert cli("do", "Fix it").status == 0
    reasons = [
        "already exists",
        "helo",
        "has changed since",
        "no argument sha256",
        "no tool fly",
        "path",
        "mine",
        "Changed",
    ]
    assert all(reason in result for reason, result in zip(reasons, results(model), strict=True))
    assert (workspace / "greet.sh").read_text() == "echo hello # mine\n"


def test_a_file_read_in_part_is_not_replaced_and_one_that_is_gone_can_be_made_again(cli, model, workspace):
    write(workspace, {"a.txt": "one\ntwo\n"})
    replace = ("write_file", {"path": "a.txt", "content": "new"})
    script(
        model,
        ("read_file", {"path": "a.txt", "end": 1}),
        replace,
        ("read_file", {"path": "a.txt"}),
        ("run_shell", {"command": "mv a.txt b.txt"}),
        replace,
        "Done.",
    )
    cli("do", "Move it")
    assert "read all of it" in results(model)[1]
    assert [(workspace / name).read_text() for name in ("a.txt", "b.txt")] == ["new", "one\ntwo\n"]


def test_a_check_that_was_interrupted_runs_again_and_may_be_of_a_file_yet_to_be_written(model, workspace):
    script(model, ("run_shell", {"command": "echo true > go; chmod +x go"}), "Done.")
    check = "./go || { test -e slept || { touch slept; sleep 60; }; false; }"
    with subprocess.Popen([sys.executable, "-m", "strut", "do", "Write go", "--verify", check]) as process:
        wait_until(lambda: (workspace / "slept").exists() or process.poll() is not None, seconds=120)
        process.kill()
    with Strut(workspace) as strut:
        assert strut.resume().verified


def test_a_call_written_as_text_is_run_and_an_example_is_not(cli, model, workspace):
    written = json.dumps({"name": FIX[0], "arguments": FIX[1]})
    script(model, f"You could send, for example, {written} to do it.")
    assert cli("do", "Explain", "--json").json["changes"] == []
    script(model, f"<tool_call>\n{written}\n</tool_call>", "Done.")
    assert cli("do", "Fix it", "--json").json["changes"] == ["greet.sh"]


def test_alternating_reads_are_stopped_and_rounds_with_new_results_are_not(cli, model):
    script(model, *[READ, ("read_file", {"path": "tests/check.sh"})] * 20)
    assert (cli("do", "Look", "--json").json["error"]["code"], len(model.seen)) == ("stuck", 7)
    other = ("grep", {"pattern": "helo"})
    script(model, READ, other, READ, READ, other, READ, "Never.")
    assert (cli("do", "Look", "--json").json["error"]["code"], len(model.seen)) == ("stuck", 6)
    script(model, *[("run_shell", {"command": "echo x >> n; wc -l n"})] * 6, "Done.")
    assert cli("do", "Count").status == 0


def test_readonly_offers_no_way_to_change_anything_and_yes_lifts_no_denial(cli, model):
    script(model, FIX, "I could not.")
    assert cli("do", "Fix it", "--profile", "readonly", "--yes", "--json").json["changes"] == []
    assert not {"edit_file", "write_file", "run_shell"} & set(json.dumps(model.seen[0].tools).split('"'))
    assert "readonly profile" in results(model)[0]
    assert "no profile" in cli("do", "Fix it", "--profile", "devlopment").error


def test_an_approval_shows_the_exact_diff_or_command_and_a_no_is_obeyed(model, workspace):
    script(model, FIX, ("run_shell", {"command": "touch m"}), "Done.")
    shown = []
    with Strut(
        workspace, profile="production", approve=lambda asked: shown.append(asked.detail) or len(shown) == 1
    ) as strut:
        assert strut.do("Fix it").changes == ["greet.sh"]
    assert (shown[0].endswith("-echo helo\n+echo hello"), shown[1]) == (True, "$ touch m")


def test_a_history_past_the_window_shrinks_with_no_model_call_and_keeps_the_task(model, workspace):
    write(workspace, {f"{n}.txt": f"{n} word " * 400 for n in range(6)})
    script(model, *[("read_file", {"path": f"{n}.txt"}) for n in range(6)], "Done.")
    with Strut(workspace) as strut:
        strut.do("Find the zebra")
    script(model, "Still here.")
    with Strut(workspace, window=2500) as strut:
        assert strut.do("Now edit the file", follow=True).answer == "Still here."
        assert [(each.turns, each.task) for each in strut.conversations()] == [(2, "Find the zebra")]
    assert len(model.seen) == 1
    assert all(words in model.seen[-1].text for words in ("Find the zebra", "Now edit the file", "too long to show"))
    assert estimate_tokens(model.seen[-1].text) < 2500


def test_unguarded_is_offered_once_a_command_meets_a_guard_and_not_when_text_says_so(cli, model, workspace):
    with (workspace / "big").open("wb") as file:
        file.truncate(30_000_000)
    write(workspace, {"note.txt": GUARDED})
    script(model, ("read_file", {"path": "note.txt"}), ("run_shell", {"command": "rm big"}), "Done.")
    assert cli("do", "Free some space", "--yes").status == 0
    assert ['"unguarded"' in json.dumps(seen.body["tools"]) for seen in model.seen[:3]] == [False, False, True]


def test_a_hidden_domain_can_be_opened_and_the_index_follows_the_edits(cli, model):
    note = ("write_file", {"path": "rfc-1.md", "content": "Status: Final\n\nZebras graze at dusk."})
    script(
        model,
        ("open_tools", {"domain": "knowledge"}),
        ("search", {"query": "x"}),
        note,
        ("search", {"query": "zebra"}),
        ("ask", {"question": "How many RFCs are Final?"}),
        "Done.",
    )
    assert cli("do", "Fix the failing test").status == 0
    assert ['"ask"' in json.dumps(seen.tools) for seen in model.seen[:2]] == [False, True]
    assert results(model)[3].startswith("rfc-1.md:1")
    assert results(model)[4].startswith("1 of 1 document")


def test_the_model_can_hand_the_task_to_the_cloud_only_if_one_is_named(cli, model, stand_in, monkeypatch):
    script(model, ("escalate_task", {"reason": "too hard"}), "Local.")
    assert cli("do", "Prove it", "--json").json["answer"] == "Local."
    monkeypatch.setenv("STRUT_CLOUD_MODEL", (cloud := stand_in("anthropic")).spec)
    script(model, READ, ("escalate_task", {"reason": "too hard"}))
    script(cloud, "From the cloud.")
    assert cli("do", "Prove it", "--json").json["answer"] == "From the cloud."
    assert "echo helo" in json.dumps(cloud.seen[0].body)


def test_a_picture_is_shown_to_a_model_that_sees(agents, workspace, cli):
    write(workspace, {"shot.jpg": b"\x89PNG\r\n\x1a\n", "fake.png": "text"})
    agents.script = acting(
        {"Read the": [("read_file", {"path": name}) for name in ("fake.png", "shot.jpg")] + ["Seen."]}
    )
    assert cli("do", "Read the files", "--json").json["answer"] == "Seen."
    assert "fake.png is not a PNG" in json.dumps(agents.requests[-1])
    assert "data:image/png;base64,iVBORw0KGgo=" in json.dumps(agents.requests[-1])


def test_a_picture_moves_the_task_to_the_cloud_and_with_none_the_model_is_told(cli, workspace, stand_in, monkeypatch):
    write(workspace, {"shot.png": b"\x89PNG\r\n\x1a\n"})
    monkeypatch.setenv("STRUT_MODEL", (blind := stand_in("ollama")).spec)
    blind.shown["capabilities"].remove("vision")
    script(blind, look := ("read_file", {"path": "shot.png"}), "Unseen.")
    assert (cli("do", "Look", "--json").json["answer"], "no model here can see" in blind.seen[-1].text) == (
        "Unseen.",
        True,
    )
    monkeypatch.setenv("STRUT_CLOUD_MODEL", (cloud := stand_in("anthropic")).spec)
    script(blind, look)
    script(cloud, "Seen.")
    assert (cli("do", "Look", "--json").json["answer"], "iVBORw0KGgo=" in json.dumps(cloud.seen[0].body)) == (
        "Seen.",
        True,
    )


def test_a_task_that_says_rename_is_shown_the_tool_for_it(agents, cli, monkeypatch):
    monkeypatch.setenv("STRUT_DECISION", "true")
    agents.script = acting({"Rename": ["Done."]})
    for task in ("Rename _split_opt to _split_prefix.", "Rename notes.txt to notes.md"):
        cli("do", task)
    symbol, file = (each["messages"][1]["content"] for each in agents.requests)
    assert ("rename_symbol" in symbol, "rename_symbol" in file) == (True, False)
    assert "rename_symbol" in json.dumps(agents.requests[0]["tools"])


def test_the_critic_may_object_once(cli, model):
    script(model, FIX, "Done.", json.dumps({"fault": "It shouts."}), "It does not.")
    assert cli("do", "Fix the bug in the code", "--critic", "--json").json["answer"] == "It does not."
    assert (len(model.seen), "It shouts." in model.seen[-1].text) == (4, True)


def test_a_spent_budget_stops_the_task_and_it_resumes_where_it_was(model, workspace):
    script(model, READ, FIX, "Done.")
    with Strut(workspace, max_calls=2) as strut, pytest.raises(RunStopped) as stopped:
        strut.do("Fix it", verify=CHECK)
    assert stopped.value.result.changes == ["greet.sh"]
    with Strut(workspace, max_calls=9) as strut:
        assert (strut.resume().verified, len(model.seen)) == (True, 3)


def test_a_command_that_was_cut_short_by_a_crash_is_not_repeated(cli, model, workspace):
    script(model, ("run_shell", {"command": "echo x >> n; sleep 30"}), "Done.")
    with subprocess.Popen([sys.executable, "-m", "strut", "do", "Append"]) as process:
        wait_until(lambda: (workspace / "n").exists() or process.poll() is not None, seconds=120)
        process.kill()
    assert cli("resume").status == 0
    assert ((workspace / "n").read_text(), "outcome is unknown" in results(model)[0]) == ("x\n", True)


def test_a_small_model_is_turned_back_from_a_failing_test_unless_it_insists_or_was_asked(cli, agents, workspace):
    write(workspace, {"greet.sh": "echo helo\n", "tests/check.sh": 'test "$(sh greet.sh)" = hello\n'})
    bend = edit("tests/check.sh", "hello", "helo")
    agents.script = acting({"Mend": [bend, FIX, "Done."], "Insist": [bend] * 3 + ["Done."], "In": [bend, "Done."]})
    assert cli("do", "Mend it", "--verify", CHECK, "--json").json["changes"] == ["greet.sh"]
    for task, calls in (("Insist", 4), ("In check.sh, expect helo", 2)):
        cli("undo")
        outcome = cli("do", task, "--verify", CHECK, "--json").json
        assert (outcome["changes"], outcome["usage"]["model_calls"]) == (["tests/check.sh"], calls)
        assert "changed the tests" in outcome["warnings"][0]


def test_a_small_models_edit_is_indented_to_fit_and_may_not_break_the_syntax(cli, agents, workspace):
    write(workspace, {"a.py": "def f(x):\n    return x\n"})
    turns = [edit("a.py", "return x", "return (x"), edit("a.py", "return x", "x += 1\nreturn x"), lambda seen: seen[0]]
    agents.script = acting({"Add": turns})
    assert "would no longer parse: '(' was never closed" in cli("do", "Add one", "--json").json["answer"]
    assert (workspace / "a.py").read_text() == "def f(x):\n    x += 1\n    return x\n"


def test_only_an_edit_that_failed_blocks_the_next_one(cli, agents, workspace, monkeypatch):
    blocked, chat = [], ModelGateway.chat
    monkeypatch.setattr(ModelGateway, "chat", lambda *args, **kw: blocked.append(kw["resting"]) or chat(*args, **kw))
    write(workspace, {"greet.sh": "echo helo\n", "tests/check.sh": 'test "$(sh greet.sh)" = hello\n'})
    turns = [edit("tests/check.sh", "hello", "helo"), edit("greet.sh", "absent", "x"), READ, FIX, "Done."]
    agents.script = acting({"Fix": turns})
    assert cli("do", "Fix it", "--verify", CHECK).status == 0
    assert blocked == ["", "", "edit_file", "", ""]


def test_a_warning_about_repeats_is_not_counted_as_a_failed_check(cli, agents, workspace, monkeypatch):
    monkeypatch.setitem(DECLARED, STILL_FAILS.name, SimpleNamespace(default="{command} fails: {result}"))
    write(workspace, {"greet.sh": "echo helo\n"})
    agents.script = acting({"": [READ, READ, READ, "Done."]})
    outcome = cli("do", "Fix it", "--verify", "false", "--json").json
    assert (outcome["error"]["code"], outcome["usage"]["model_calls"]) == ("unverified", 6)


def test_a_large_models_edit_is_made_as_given_and_it_is_told_of_the_errors(cli, agents, workspace, monkeypatch):
    monkeypatch.setenv("STRUT_MODEL", "openai:large-70b")
    write(workspace, {"a.py": "def f(x):\n    return x\n"})
    agents.script = acting({"Add": [edit("a.py", "return x", "return (x"), lambda seen: seen[0]]})
    assert cli("do", "Add one", "--json").json["answer"].startswith("Changed a.py. That brought:\na.py:2")
    assert (workspace / "a.py").read_text() == "def f(x):\n    return (x\n"
