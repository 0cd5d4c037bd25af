"""What a project and its user tell the agent beside the task: notes, skills and named files."""

import json
import subprocess

import pytest

from strut.agent.changed_tests import asks_for_tests
from strut.workspace.mentions import mentions_in
from tests.support.agents import acting, edit, planned, requests_of, results, shell, task_of, tools_of
from tests.support.files import write

SKILL = "---\nname: release\ndescription: How to cut a release.\n---\nRaise the number in VERSION first.\n"


def sent(agents, at=-1):
    return json.dumps([request for request in agents.requests if "tools" in request][at]["messages"])


def test_a_folders_notes_are_shown_once_when_work_reaches_it(agents, workspace, cli):
    files = {"CLAUDE.md": "ROOT", "a/AGENTS.md": "OUTER", "a/CLAUDE.md": "UNUSED", "a/b/CLAUDE.md": "INNER"}
    write(workspace, files | {"a/b/x.txt": "1", "c/AGENTS.md": "BY_COMMAND", "d/AGENTS.md": "ELSEWHERE"})
    turns = [("read_file", {"path": "a/b/x.txt"}), edit("a/b/x.txt", "1", "2"), shell("touch c/new"), "Done."]
    agents.script = acting({"Change": turns})
    assert cli("do", "Change it").status == 0
    words = ("ROOT", "OUTER", "INNER", "BY_COMMAND", "UNUSED", "ELSEWHERE")
    assert [sent(agents, 0).count(word) for word in words] == [1, 0, 0, 0, 0, 0]
    assert [sent(agents).count(word) for word in words] == [1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("package", ["web/node_modules/left-pad", "web/py/lib/pad"])
def test_an_installed_packages_notes_are_not_given_as_the_projects(agents, workspace, cli, package):
    write(workspace, {"web/AGENTS.md": "OURS", "web/py/pyvenv.cfg": ""})
    write(workspace / package, {"CLAUDE.md": "THEIRS", "x.txt": "READ"})
    agents.script = acting({"Look": [("read_file", {"path": f"{package}/x.txt"}), "Done."]})
    cli("do", "Look")
    assert [word in sent(agents) for word in ("READ", "OURS", "THEIRS")] == [True, True, False]


def test_the_notes_of_the_folder_that_the_user_is_in_come_first(agents, workspace, cli, monkeypatch):
    write(workspace, {"web/AGENTS.md": "OUTER", "web/src/x.txt": "NAMED"})
    monkeypatch.chdir(workspace / "web/src")
    agents.script = acting({"Look": ["Done."]})
    cli("do", "Look at @x.txt")
    assert all(words in sent(agents, 0) for words in ("OUTER", "The user is in web/src.", "NAMED"))


def test_named_files_are_attached_and_hidden_ones_are_not(agents, workspace, cli, tmp_path):
    write(workspace, {"a b.txt": "ONE\nTWO\nTHREE\n", "dir/deep/c.txt": "INSIDE", "w.txt": "OLD", ".env": "KEY=HIDDEN"})
    write(tmp_path, {"out.txt": "OUTSIDE"})
    agents.script = acting({"Use": [("write_file", {"path": "w.txt", "content": "new"}), "Done."]})
    result = cli("do", r"Use @a\ b.txt:2, @dir/ and @w.txt's text, not @.env, @../out.txt or @property.")
    words = ("TWO", "OLD", "dir/deep/c.txt", "THREE", "INSIDE", "HIDDEN", "OUTSIDE")
    assert [word in sent(agents, 0) for word in words] == [True] * 3 + [False] * 4
    assert (result.err.count("was not attached"), (workspace / "w.txt").read_text()) == (2, "new")


def test_only_a_path_that_exists_is_a_mention(tmp_path):
    write(tmp_path, {"a.py": "", "b c.py": "", "example.com": ""})
    text = 'me@example.com (@a.py#L3-L9) @"b c.py" @a.py? @. @/ @nothing @' + "x" * 400 + " @\0"
    assert [(own.written, own.lines) for own in mentions_in(text, tmp_path)] == [
        ("@a.py#L3-L9", (3, 9)),
        ("@b c.py", None),
        ("@a.py", None),
    ]


def test_a_skill_is_described_at_first_and_loaded_on_demand(agents, workspace, cli, monkeypatch, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    monkeypatch.setenv("HOME", str(home := tmp_path / "own"))
    write(workspace / ".agents/skills", {"release/SKILL.md": SKILL, "bad/SKILL.md": "No front matter."})
    mine = "\ufeff---\r\ndescription: Use when: asked for MINE\r\n---\r\nSee more.md."
    write(home, {".agents/skills/mine/SKILL.md": mine, ".agents/skills/mine/more.md": "MORE", "private": "PRIVATE"})
    calls = [
        {"name": "release"},
        {"name": "mine"},
        *({"name": "mine", "file": file} for file in ("more.md", "../../../private")),
    ]
    agents.script = acting({"Cut": [*(("skill", call) for call in calls), "Done."]})
    assert "The skill bad can't be used" in cli("do", "Cut a release").err
    assert [words in sent(agents, 0) for words in ("How to cut", "asked for MINE", "VERSION")] == [True, True, False]
    release, mine, more, private = results(agents.requests[-1])
    assert (release, "Its files: more.md" in mine, more) == ("Raise the number in VERSION first.", True, "MORE")
    assert private.startswith("Error")


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_skill_that_came_with_a_clone_waits_for_trust_in_its_content(agents, workspace, cli, is_linked):
    file = write(workspace / ("kept" if is_linked else ".agents/skills/release"), {"SKILL.md": SKILL}) / "SKILL.md"
    if is_linked:
        (workspace / ".agents/skills").mkdir(parents=True)
        (workspace / ".agents/skills/release").symlink_to("../../kept")
    subprocess.run("git init -q && git add -A", shell=True, check=True)
    agents.script = acting({"Go": ["Done."]})

    def is_offered():
        is_named = "strut trust" in cli("do", "Go").err
        assert ("skill" in tools_of(agents.requests[-1])) == ("How to cut" in sent(agents)) != is_named
        return not is_named

    assert not is_offered()
    assert cli("trust", "--json").json["trusted"] == [".agents/skills/release/SKILL.md"]
    assert is_offered()
    file.write_text(f"{SKILL}And push.")
    assert not is_offered()


def test_each_step_of_a_plan_gets_only_its_own_hint(agents, workspace, cli):
    steps = [planned("Rename total to amount"), planned("Add a helper")]
    agents.script = acting({"Rename": ["Done."], "Add": ["Done."]}, [steps])
    write(workspace, {"a.txt": "ATTACHED"})
    cli("do", "First rename total to amount, then add a helper to @a.txt", "--strategy", "plan_execute")
    assert "ATTACHED" in json.dumps(agents.requests[0])
    assert ["rename_symbol" in task_of(requests_of(agents, start)[0]) for start in ("Rename", "Add")] == [True, False]


@pytest.mark.parametrize(
    ("task", "changed", "is_flagged"),
    [
        ("Add a test for it", "tests/test_old.py", False),
        ("Fix the bug", "tests/test_new.py", False),
        ("Fix the bug", "tests/conftest.py", True),
        ("Fix the failing test", "tests/test_old.py", True),
    ],
)
def test_changed_tests_are_flagged_only_if_nobody_asked(agents, workspace, cli, task, changed, is_flagged):
    write(workspace, {"tests/test_old.py": "old\n"})
    agents.script = acting({"": [shell(f"echo new > {changed}"), "Done."]})
    assert bool(cli("do", task, "--verify", "true", "--json").json["warnings"]) == is_flagged


def test_asking_for_tests_is_told_from_speaking_of_them():
    asking = """Write unit tests for the parser|Add a --json flag, with tests|implement retries and test it|Cover this with a
        regression test|Port the specs to minitest|update the tests for the new name|Increase the coverage of cart.py|
        The test is wrong: correct it|Add a helper and a test|the parser needs more doctests"""
    speaking = """Fix the failing test|Make the tests pass|Add a flag and make the tests pass|Fix it and run the tests|Fix it,
        but don't change the tests|Change the code so that the tests pass|Speed it up without changing any test|
        Update the parser and keep the existing tests green|Remove the bug and the test passes|Why does test_add fail?"""
    assert [task for task in asking.split("|") if not asks_for_tests(task)] == []
    assert [task for task in speaking.split("|") if asks_for_tests(task)] == []
