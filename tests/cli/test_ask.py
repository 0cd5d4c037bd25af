import hashlib
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.http import unserved_url
from tests.support.model_server import Fault, replying

SURVEY = "Across the notes on caching and retries, what trade-offs are called out?"
# For counting calls. The steps for two topics may judge one sentence, and timing decides whether the cache saves a call.
WITHOUT_TOPICS = "What trade-offs do the notes name?"
LOOKUP = "How many entries does the cache hold?"


@pytest.fixture
def ask(cli, notes):
    return lambda question, *options, model="openai:small-3b": cli("ask", question, notes, "--model", model, *options)


def of_kind(answer, kind):
    return [statement["text"] for statement in answer["statements"] if statement["kind"] == kind]


def test_a_small_models_survey_gives_ranked_findings_from_the_documents_on_its_topics(ask, server):
    server.relevant = "in return|price of|but spare|raised beds"
    answer = ask(SURVEY, "--json").json
    assert answer["status"] == "completed"
    tools = [step["tool"] for step in answer["plan"]["steps"]]
    assert tools == ["research", *["search", "extract"] * 3, "rank", "answer"]
    assert sorted((row["document"], row["lines"][0], row["section"]) for row in answer["rows"]) == [
        ("cache.md", 15, ["Trade-offs"]),
        ("cache.md", 16, ["Trade-offs"]),
        ("retries.md", 9, ["Trade-offs"]),
    ]
    assert {statement["heading"] for statement in answer["statements"] if statement["kind"] == "cited"} == {"Costs"}
    assert answer["usage"]["model_calls"] == len(server.requests)


def test_every_citation_resolves_hashes_and_stands_at_its_lines(ask, cli, server):
    citations = ask(SURVEY, "--json").json["citations"]
    assert len(citations) > 3
    for citation in citations:
        _, digest, span = citation["chash"].split(":")
        start, end = map(int, span.split("-"))
        text = cli("cite", citation["chash"], "--json").json["text"]
        assert hashlib.sha256(text.encode()).hexdigest() == digest
        assert text[start:end] == citation["quote"]
        first, last = citation["lines"]
        assert citation["quote"] in "\n".join(Path(citation["path"]).read_text().split("\n")[first - 1 : last])


def test_a_person_sees_the_plan_then_the_answer_then_numbered_sources(ask, server):
    server.script = replying(words="The cache holds 10 entries.")
    result = ask(LOOKUP)
    assert result.err.index("Plan lookup") < result.err.index("Round 1: retrieve → answer") < result.err.index("Found ")
    assert result.out.startswith("“The cache holds 10 entries.” [1]")
    assert "[1] notes/cache.md:5" in result.out


def test_a_rejected_alternative_is_not_reported_as_the_decision(ask, server):
    server.relevant = "lives in Redis"
    assert ask("Where does the cache live?").out.startswith("Under “Rejected alternatives”: “The cache lives in Redis")


def test_with_no_model_the_answer_is_source_sentences_and_says_so(ask):
    answer = ask(SURVEY, "--json", model="none").json
    assert (answer["found"], "No language model was used" in answer["answer"]) == ("partly", True)
    assert {row["section"][0] for row in answer["rows"]} == {"Trade-offs"}
    assert {row["document"] for row in answer["rows"]} == {"cache.md", "retries.md"}
    assert answer["usage"]["model_calls"] == 0


@pytest.mark.parametrize("model", ["none", "openai:small-3b"])
def test_a_corpus_that_holds_no_answer_says_so(ask, server, model):
    server.relevant = "Mongolia is"
    answer = ask("What is the capital of Mongolia?", "--json", model=model).json
    assert (answer["status"], answer["citations"]) == ("completed", [])
    assert answer["answer"].startswith("No answer")
    assert "“Mongolia”" in answer["answer"]


def test_asking_again_costs_nothing_until_a_source_changes(ask, server, notes):
    first = ask(SURVEY, "--json").json
    again = ask(SURVEY, "--json").json
    assert (again["answer"], again["usage"]["model_calls"]) == (first["answer"], 0)
    assert len(server.requests) == first["usage"]["model_calls"]
    write(notes, {"retries.md": "# Retry policy\n\n## Trade-offs\n\nJitter costs a little delay, for less load.\n"})
    assert "Jitter" in ask(SURVEY).out
    assert ask(SURVEY, "--json", "--no-cache").json["usage"]["model_calls"] > 3


def test_more_effort_reads_more(ask, server, notes):
    write(notes, {f"cache{n}.md": f"# Cache {n}\n\nThis cache holds {n} entries." for n in range(60)})
    server.relevant = "no such words"
    read = [ask(LOOKUP, "--json", "--effort", effort).json["coverage"] for effort in ("quick", "normal", "thorough")]
    amounts = [coverage["read_whole"] + coverage["read_partly"] for coverage in read]
    assert amounts[0] < amounts[1] < amounts[2]
    assert read[0]["total"] == 63


def test_passages_that_overflow_the_window_are_left_unread_and_counted_so(ask, server):
    def small_window(request):
        return Fault(400, "prompt is too long") if request["messages"][1]["content"].count("\n## ") > 1 else None

    server.relevant, server.script = "10 entries", small_window
    answer = ask(LOOKUP, "--json").json
    assert "10 entries" in answer["short_answer"]
    assert (answer["coverage"]["read_whole"], answer["coverage"]["read_partly"]) == (0, 1)


def test_unusable_replies_are_reported_as_unknown_and_never_as_verdicts(ask, server):
    server.script = lambda request: '{"answer":'
    answer = ask(SURVEY, "--json").json
    assert (answer["status"], answer["rows"]) == ("completed", [])
    assert answer["coverage"]["unknown"] > 0
    assert "no usable verdict" in answer["answer"]


def test_markup_and_terminal_codes_in_documents_stay_text(cli, workspace):
    folder = write(workspace / "odd", {"[bold].md": "The cache holds \x1b[31m10 <b>entries</b> [/tmp/a]."})
    for result in (cli("ask", LOOKUP, folder, "--model", "none"), cli("search", "cache")):
        assert "/tmp/a" in result.out
        assert "\x1b" not in result.out + result.err
    assert r"\<b>entries" in cli("ask", LOOKUP, "--model", "none").out


def test_a_key_that_the_server_echoes_is_neither_shown_nor_stored(ask, server, workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-test-0123456789")
    server.script = lambda request: Fault(401, f"Incorrect API key: {key}")
    result = ask(LOOKUP, "--json", "--debug")
    assert server.headers[0]["Authorization"] == f"Bearer {key}"
    assert "Check the API key" in result.json["error"]["message"]
    assert key not in result.out + result.err
    assert not any(key.encode() in file.read_bytes() for file in (workspace / ".strut").glob("*.db*"))


def test_a_local_server_is_reached_directly_whatever_the_proxy(ask, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", unserved_url())
    monkeypatch.setenv("NO_PROXY", "")
    assert ask(LOOKUP).status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([LOOKUP, "nowhere"], "no folder or file nowhere"),
        ([LOOKUP, "empty"], "nothing to read"),
        ([LOOKUP], "Nothing is indexed"),
        (["  ", "notes"], "empty"),
        (["x" * 5000, "notes"], "at most 4000"),
        ([LOOKUP, "notes", "--model", "gpt"], "names no model"),
        ([LOOKUP, "notes", "--model", "embedded:gone.gguf"], "no model file"),
        ([LOOKUP, "notes", "--model", "openai:gpt"], "OPENAI_API_KEY"),
        ([LOOKUP, "notes", "--effort", "some"], "--effort"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing_behind(cli, notes, workspace, arguments, message):
    (workspace / "empty").mkdir()
    result = cli("ask", *arguments, "--json")
    assert (result.status, result.json["status"]) == (2, "failed")
    assert message in result.error
    assert "no interrupted run" in cli("resume").error
    assert "Nothing is indexed" in cli("search", "x").error


def test_an_unreachable_server_is_one_line_and_the_run_resumes_when_it_is_back(ask, cli, server, monkeypatch):
    with monkeypatch.context() as down:
        down.setenv("OPENAI_BASE_URL", unserved_url())
        failed = ask(SURVEY, "--json")
    assert (failed.status, failed.json["status"]) == (1, "failed")
    assert "No answer from the model server" in failed.error
    resumed = cli("resume", "--json").json
    assert (resumed["run"], resumed["status"]) == (failed.json["run"], "completed")


def test_a_run_stops_at_its_time_limit_and_resumes(ask, cli, server):
    release = threading.Event()
    server.script = lambda request: (release.wait(30), None)[1]
    stopped = ask(SURVEY, "--json", "--max-seconds", 1)
    release.set()
    assert (stopped.status, stopped.json["status"]) == (1, "timeout")
    assert cli("resume", "--max-seconds", 600, "--json").json["status"] == "completed"


def test_an_exhausted_budget_stops_with_what_it_has_and_resumes_with_more(ask, cli, server):
    needed = ask(WITHOUT_TOPICS, "--json").json["usage"]["model_calls"]
    stopped = ask(WITHOUT_TOPICS, "--json", "--no-cache", "--max-calls", needed - 1)
    assert (stopped.status, stopped.json["status"]) == (1, "budget_exhausted")
    assert stopped.json["rows"]
    assert cli("resume", "--json").json["status"] == "budget_exhausted"
    assert cli("resume", "--max-calls", needed, "--json").json["status"] == "completed"
    assert len(server.requests) == 2 * needed


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_question_resumes_without_paying_twice(ask, cli, server, notes, stop):
    unbroken = ask(WITHOUT_TOPICS, "--json").json
    reached, release = threading.Event(), threading.Event()
    server.requests.clear()
    server.script = lambda request: (reached.set(), release.wait(30), None)[2] if len(server.requests) > 4 else None
    command = [
        sys.executable,
        "-m",
        "strut",
        "ask",
        WITHOUT_TOPICS,
        notes,
        "--model",
        "openai:small-3b",
        "--no-cache",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert reached.wait(30)
        assert "no interrupted run" in cli("resume").error
        process.send_signal(stop)
        out, err = process.communicate(timeout=20)
    if stop == signal.SIGINT:
        assert (process.returncode, json.loads(out)["status"]) == (130, "cancelled")
        assert err.splitlines()[-1].startswith("strut: Interrupted. Continue with `strut resume ")
        assert "Traceback" not in err
    answered = server.requests[:4]
    release.set()
    resumed = cli("resume", "--json").json
    assert (resumed["answer"], resumed["usage"]) == (unbroken["answer"], unbroken["usage"])
    assert all(server.requests.count(request) == 1 for request in answered)
