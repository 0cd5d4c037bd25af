import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut import StrutError
from strut.code.lsp.line_index import LineIndex
from strut.code.lsp.workspace_edits import apply_text_edits
from strut.workspace import Workspace
from strut.workspace.editable_text import EditableText
from tests.support.files import write

USE = ("b.py", 2, 14)
TEXT = st.text("ab 🐘合é\n\t", max_size=30)


def reach(strut):
    found = strut.code.hover(*USE)
    assert found.source == "lsp", found.notes
    return json.loads(found.results[0].text)


def sources(workspace):
    return {each.name: each.read_text() for each in workspace.glob("*.py")}


@given(TEXT, st.sampled_from(["utf-8", "utf-16", "utf-32"]), st.sampled_from(["\n", "\r\n"]))
def test_every_place_comes_back_from_a_servers_units(text, encoding, end):
    lines = LineIndex(raw := text.replace("\n", end), encoding)
    for number, line in enumerate(text.split("\n"), 1):
        for column, letter in enumerate(line, 1):
            assert lines.place(position := lines.position(number, column)) == (number, column)
            assert raw[lines.offset(position)] == letter


@given(TEXT, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.randoms())
def test_edits_in_any_order_change_only_what_they_name(text, end, encoding, random):
    own = EditableText.of(f"\n{text}".replace("\n", end).encode(encoding))
    lines = LineIndex(own.raw)
    edits = [
        {
            "range": {"start": lines.position(number, column), "end": lines.position(number, column + 1)},
            "newText": "x\ny",
        }
        for number, line in enumerate(text.split("\n"), 2)
        for column, letter in enumerate(line, 1)
        if letter == "a"
    ]
    random.shuffle(edits)
    assert apply_text_edits(lines, edits, own) == f"\n{text}".replace("a", "x\ny").replace("\n", end).encode(encoding)


def test_columns_count_characters_after_emoji_and_cjk(stood_in):
    found = stood_in().code.references(*USE)
    assert (found.source, [(each.path, each.line, each.column) for each in found.results]) == (
        "lsp",
        [("a.py", 1, 5), ("b.py", 1, 15), USE],
    )


@pytest.mark.parametrize(
    ("mode", "note"),
    [
        ("dead", "ended (cannot find the frobnicator)"),
        ("mute", "no answer in 1 seconds"),
        ("hung", "no answer in 1 seconds"),
        ("crashing", "ended (it broke)"),
        ("babbling", "not the Language Server Protocol"),
        ("odd", "can't read"),
    ],
)
def test_a_server_that_fails_leaves_the_answer_to_the_syntax_and_is_not_tried_again_at_once(stood_in, mode, note):
    news = []
    strut = stood_in(mode, {"timeout": 1 if "no answer" in note else 10}, watch=news.append)
    for _ in range(2):
        news.clear()
        found = strut.code.definition(*USE)
        assert (found.source, found.results[0].path) == ("syntax", "a.py")
        assert note in found.notes[0]
    assert not [each for each in news if "Starting" in str(each)]


def test_a_missing_server_says_how_to_get_one(stood_in):
    strut = stood_in(row={"command": "no-such-server"})
    assert "pipx install ty" in strut.code.symbols("a.py").notes[0]
    assert "pipx install ty" in {each.name: each.detail for each in strut.doctor()}["python server"]
    with pytest.raises(StrutError, match="pipx install ty"):
        strut.code.format("a.py")


def test_a_server_is_shared_starts_again_after_a_crash_and_ends_with_strut(stood_in, workspace):
    strut = stood_in("fragile")
    assert (born := reach(strut)["born"]) == reach(strut)["born"]
    (workspace / "crash").touch()
    assert reach(strut)["born"] > born
    survivors = ["pgrep", "-f", "server.txt fragile"]
    assert subprocess.run(survivors, capture_output=True, check=False).stdout
    strut.close()
    assert not subprocess.run(survivors, capture_output=True, check=False).stdout


def test_a_secret_that_is_made_or_saved_anew_is_hidden_from_a_server_that_was_running(stood_in, workspace):
    reach(strut := stood_in())
    for _ in range(2):
        (write(workspace, {"draft": "PASSWORD=hunter2"}) / "draft").rename(workspace / ".env")
        assert not (now := reach(strut))["secret"]
    assert reach(strut)["born"] == now["born"]


def test_in_the_sandbox_a_server_has_no_secret_and_can_change_nothing(stood_in, workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    write(workspace, {".env": "PASSWORD=hunter2"})
    assert not any(reach(stood_in())[each] for each in ("secret", "write", "key"))
    assert stood_in("secret").code.definition(*USE).results[0].text == ""


@pytest.mark.parametrize("why", ["the user's row", "no bubblewrap"])
def test_outside_the_sandbox_a_server_runs_only_with_trust(stood_in, monkeypatch, why):
    async def missing():
        return "bwrap is not installed"

    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    if why == "no bubblewrap":
        monkeypatch.setattr("strut.sandbox.bubblewrap.problem", missing)
    row = {"sandbox": why == "no bubblewrap"}
    strut = stood_in(row=row)
    assert "`strut trust`" in strut.code.hover(*USE).notes[0]
    strut.trust()
    assert [reach(stood_in(row=row))[each] for each in ("write", "key")] == [True, False]
    strut.trust(revoke=True)
    assert stood_in(row=row).code.hover(*USE).source == "syntax"


def test_an_edit_returns_only_the_diagnostics_that_it_brought(stood_in, workspace):
    write(workspace, {"c.py": "bad = 1\nx = 2\n"})
    edit = stood_in().tool
    assert edit("edit_file", {"path": "c.py", "old": "bad = 1", "new": "\nbad = 1"})["diagnostics"]["results"] == []
    (new,) = edit("edit_file", {"path": "c.py", "old": "2", "new": "bad"})["diagnostics"]["results"]
    assert (new["line"], new["column"], new["kind"], new["text"]) == (3, 5, "warning", "bad word")


def test_an_edit_does_not_wait_for_a_hung_server(stood_in, monkeypatch):
    monkeypatch.setattr("strut.code.navigator.SECONDS_AROUND_AN_EDIT", 0.2)
    brought = stood_in("mute", {"timeout": 600}).tool("edit_file", {"path": "a.py", "old": "1", "new": "(1"})[
        "diagnostics"
    ]
    assert (brought["source"], brought["results"][0]["line"]) == ("syntax", 2)


@pytest.mark.parametrize(
    ("target", "why"), [("../outside.py", "outside the workspace"), (".git/hooks/x", "read-only"), (".env", "secrets")]
)
def test_a_rename_that_would_touch_a_forbidden_file_changes_none(stood_in, workspace, target, why):
    before = sources(workspace)
    with pytest.raises(StrutError, match=why):
        stood_in(f"also:{target}").code.rename(*USE, "sum_up")
    assert sources(workspace) == before


def test_rules_and_approvals_see_every_file_of_a_rename(stood_in, workspace):
    before, asked = sources(workspace), []
    with pytest.raises(StrutError, match="rule 1"):
        stood_in(rules=[{"action": "deny", "match": "a.py"}]).code.rename(*USE, "sum_up")

    def meddle(approval):
        asked.append(approval.detail)
        write(workspace, {"b.py": "mine\n"})
        return True

    with pytest.raises(StrutError, match=r"b\.py has changed since"):
        stood_in(profile="production", approve=meddle).code.rename(*USE, "sum_up")
    assert "+def sum_up():" in asked[0]
    assert "+from a import sum_up" in asked[0]
    assert sources(workspace) == before | {"b.py": "mine\n"}


def test_a_rename_that_fails_half_way_is_taken_back(stood_in, workspace, monkeypatch):
    before, apply = sources(workspace), Workspace.apply

    def full(self, change):
        if change.name == "b.py":
            raise OSError(28, "No space left on device")
        apply(self, change)

    monkeypatch.setattr(Workspace, "apply", full)
    with pytest.raises(StrutError, match="No space"):
        stood_in().code.rename(*USE, "sum_up")
    assert sources(workspace) == before


def test_a_wrong_row_is_named(cli, workspace):
    write(workspace, {".strut/config.toml": "[lsp.pyton]\ncommand = 'x'\n", "a.py": ""})
    cli("trust")
    assert "names pyton, but the languages are python" in cli("code", "symbols", "a.py").error
