"""A workspace as commit 00a835b stored it opens whole. `make.py` says how it was made.

Only the command line is used here, so that the test holds whatever becomes of the modules.
"""

import json
import time
from pathlib import Path

import pytest

from tests.release import dumps, model
from tests.support.files import write

STORED = Path(__file__).parent / "00a835b"


@pytest.fixture(autouse=True)
def printed(workspace, tmp_path, server, sandboxed):
    """Puts the workspace and the user's folder back, and returns what the release printed."""
    for name in ("project", "config"):
        dumps.restore(STORED / name, tmp_path / name, tmp_path)
    # This file's time tells the killed command's changes from later ones.
    (workspace / ".strut/crashed").touch()
    server.script, server.relevant = model.script, "Trade-offs"
    return json.loads((STORED / "printed.json").read_text().replace(dumps.PLACEHOLDER, str(tmp_path)))


@pytest.fixture
def runs(printed):
    return {name: each["run"] for name, each in printed["runs"].items()}


@pytest.fixture
def ok(cli):
    def call(*arguments):
        result = cli(*arguments, "--json")
        assert result.status == 0, result.out + result.err
        return result.json

    return call


def without_additions(new, old):
    """A later release may add members to any object."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: without_additions(new[name], old[name]) for name in old if name in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_additions, new, old))
    return new


def texts(workspace, *names):
    return [file.read_text() if (file := workspace / name).exists() else None for name in names]


@pytest.mark.parametrize("command", ["runs", "replay", "conversations", "cite", "catalog", "plan", "evolve", "trade"])
def test_what_only_reads_prints_what_the_release_printed(command, printed, ok, server):
    old = {line: each for line, each in printed["commands"].items() if line.split()[0] == command}
    assert old
    assert without_additions({line: ok(*line.split()) for line in old}, old) == old
    assert not server.requests


def test_a_citation_of_a_file_since_edited_opens_before_and_after_indexing(printed, ok):
    (citation,) = printed["runs"]["ask"]["citations"]
    before = ok("cite", citation["chash"])
    ok("index")
    assert ok("cite", citation["chash"]) == before
    assert (before["stale"], before["document"], "holds 10 entries" in before["text"]) == (True, "cache.md", True)


def test_an_old_answer_makes_a_report(runs, ok, tmp_path):
    ok("replay", runs["ask"], "--html", tmp_path / "report.html")
    assert "The cache holds 10 entries" in (tmp_path / "report.html").read_text()


def test_search_works_as_the_first_command(ok):
    assert "holds 99 entries" in ok("search", "how many entries the cache holds")["hits"][0]["text"]


def test_indexing_another_folder_first_leaves_the_old_corpus_searchable(ok, workspace):
    ok("index", write(workspace / "more", {"birds.md": "A heron stands in the pond."}))
    assert ok("search", "tomatoes")["hits"][0]["document"] == "garden.txt"


def test_links_and_extracted_aspects_outlive_indexing(ok, server):
    ok("index")
    assert [(link["to"], link["type"], link["by"]) for link in ok("catalog", "links", "cache.md")["links"]] == [
        ("retries.md", "supersedes", "user")
    ]
    assert [each["document"] for each in ok("catalog", "list", "--where", "field=garden")["documents"]] == [
        "garden.txt"
    ]
    assert not server.requests


def test_a_stopped_question_resumes_without_paying_again(printed, runs, ok, server):
    whole, paid = (printed["runs"][name]["usage"]["model_calls"] for name in ("summary", "stopped ask"))
    answer = ok("resume", runs["stopped ask"], "--max-calls", 50)
    assert 0 < len(server.requests) <= whole - paid
    assert answer["usage"]["model_calls"] == paid + len(server.requests)
    assert "Retries add latency" in answer["answer"]
    assert all(each["quote"] in ok("cite", each["chash"])["text"] for each in answer["citations"])


def test_a_stopped_task_resumes_without_paying_again_and_is_undone_whole(runs, ok, server, workspace):
    names = ["one.txt", "three.txt", "two.txt"]
    outcome = ok("resume", runs["stopped do"], "--max-calls", 50)
    assert (outcome["answer"], sorted(outcome["changes"])) == ("All three are written.", names)
    assert (len(server.requests), outcome["usage"]["model_calls"]) == (2, 4)
    assert texts(workspace, *names) == ["one\n", "three\n", "two\n"]
    ok("undo", runs["stopped do"])
    assert texts(workspace, *names) == [None, None, None]


def test_a_conversation_goes_on(ok, server):
    assert ok("do", "Which word was it?", "--continue")["answer"] == "The word was heron."
    assert "I have noted the word heron." in [message["content"] for message in server.requests[-1]["messages"]]


def test_a_task_a_command_and_an_undo_are_undone(runs, ok, workspace):
    ok("undo", runs["do"])
    assert texts(workspace, "limits.txt", "log.txt") == ["limit = 1\n", None]
    ok("undo", runs["exec"])
    assert texts(workspace, "old.txt", "out") == ["deleted by a command\n", None]
    assert texts(workspace, "draft.txt") == ["first draft\n"]
    ok("undo", runs["undo"])
    assert texts(workspace, "draft.txt") == ["second draft\n"]


def test_a_killed_command_is_undone_and_later_work_stays(runs, cli, workspace):
    time.sleep(0.05)
    write(workspace, {"mine.txt": "written after the crash\n"})
    assert cli("undo", "--yes", "--json").json["undone"] == runs["killed"]
    assert texts(workspace, "half.txt", "scrap.txt", "mine.txt") == [
        None,
        "deleted by the command that was killed\n",
        "written after the crash\n",
    ]


def test_a_killed_command_is_not_repeated_unasked(runs, cli):
    assert cli("resume", runs["killed"], "--json").json["error"]["code"] == "unknown_outcome"


def test_the_saved_plan_runs_and_keeps_its_record(ok):
    (plan,) = [each for each in ok("plan", "list")["plans"] if each["name"] == "by-field"]
    assert (plan["uses"], plan["failures"], plan["error"]) == (1, 0, None)
    counts = {row["key_value"]: row["value"] for row in ok("plan", "run", "by-field")["rows"]}
    assert (counts["garden"], counts["software"]) == (1, 1)


def test_the_users_agent_counts_until_trust_is_revoked(ok):
    def instructions():
        return [each["instructions"] for each in ok("agents")["agents"] if each["name"] == "scribe"]

    assert instructions() == ["Be brief."]
    ok("trust", "--revoke")
    assert instructions() == []


def test_the_promoted_harness_holds_and_is_rolled_back(ok):
    def values():
        return [entry["value"] for entry in ok("evolve", "harness", "search.vector_share")["entries"]]

    assert values() == [0.1]
    ok("evolve", "rollback")
    assert values() == [1.0]


def test_the_paper_position_is_held_and_can_be_closed(ok, tmp_path):
    order = {"symbol": "ACME", "side": "sell", "quantity": 2}
    write(tmp_path, {"prices.csv": "symbol,price\nACME,110\n", "order.json": json.dumps(order)})
    prices = ["--prices", tmp_path / "prices.csv"]
    (position,) = ok("trade", "status", *prices)["positions"]
    assert (position["symbol"], float(position["quantity"]), float(position["stop"])) == ("ACME", 2, 90)
    assert ok("trade", "propose", tmp_path / "order.json", *prices)["status"] == "filled"
    assert ok("trade", "status", *prices)["positions"] == []
