import asyncio
import json

import pytest

from strut import Strut
from strut.base.budget import Limits
from strut.base.errors import DownloadError
from strut.base.progress import ignore
from strut.evidence.entailer import Entailer
from strut.evidence.verification.sentence_parsing import same_claim
from strut.evidence.verification.statements import Claimed, StatementChecker
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext, Run
from tests.support.model_server import asked_for, prompt
from tests.support.rows import CACHE, row
from tests.support.runs import started


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        (CACHE, CACHE),
        (CACHE, "The cache holds 10 entries [1]."),
        ("**Uploads** stop at 1,000 files.", "Uploads stop at 1,000 files"),
        ("缓存不安全。", "缓存不安全。"),
    ],
)
def test_the_sources_own_sentence_is_cited(check, source, statement):
    checked = check(statement, [1], [row(source)])
    assert (checked.kind, checked.citations) == ("cited", (f"chash:{source}",))


@pytest.mark.parametrize(
    ("source", "statement", "reason"),
    [
        (CACHE, "The cache holds 100 entries.", "figure 100"),
        (CACHE, "The cache holds a hundred entries.", "figure 100"),
        (CACHE, "The cache holds 1.0 entries.", "figure 1.0"),
        (CACHE, "It is safe to share between threads.", "say otherwise"),
        (CACHE, "The cache holds 10 entries and is safe to share between threads.", "say otherwise"),
        (CACHE, "The cache does not hold 10 entries.", "say otherwise"),
        (CACHE, "Penguins migrate over the ice in winter.", "its sources"),
        ("The call is unsafe.", "The call is safe.", "say otherwise"),
        ("The call is safe.", "The call is unsafe.", "say otherwise"),
        ("Reads are safe, but writes are not atomic.", "Reads are not safe, but writes are atomic.", "say otherwise"),
        ("It keeps 10 entries and 5 workers.", "It keeps 5 entries.", "say otherwise"),
        ("Each file is 10 MB.", "Each file is 10 GB.", "another"),
        (CACHE, 'The notes call it "a small and fast cache".', "do not have the words"),
        (CACHE, "The cache holds `max_entries` entries.", "mention max_entries"),
        (CACHE, "The cache is kept in Redis.", "mention Redis"),
        ("The offset is -5 degrees.", "The offset is 5 degrees.", "figure 5"),
        ("缓存不安全。", "缓存安全。", "say otherwise"),
    ],
)
def test_a_changed_figure_name_quotation_or_negation_is_unsupported(check, source, statement, reason):
    checked = check(statement, [1], [row(source)])
    assert (checked.kind, checked.citations) == ("unsupported", ())
    assert reason in checked.reason


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        ("The scheduler calls the worker.", "The worker calls the scheduler."),
        ("Batching increases latency.", "Batching decreases latency."),
        ("The index may lose recent writes.", "The index loses recent writes."),
        ("It holds at most 10 entries.", "It holds at least 10 entries."),
        ("Writes are lost if the disk fails.", "Writes are lost."),
        ("Nobody claims that the parser handles nested tables.", "The parser handles nested tables."),
        ("We have 5 days to estimate a fix and 30 to make it.", "We have 5 days to fix it."),
        ("Many in the community wanted the change.", "The community wrote the proposal."),
        ("HTTP uses port 80 and HTTPS uses port 443.", "HTTP uses port 443."),
    ],
)
def test_the_same_words_with_another_meaning_are_unsupported(check, source, statement):
    assert check(statement, [1], [row(source)]).kind == "unsupported"


def test_the_number_of_a_document_counts_nothing(check):
    source = row("RFC 12 defines frames, and RFC 14 uses them.")
    assert check("Frames are defined in RFC 12.", [1], [source]).kind == "inferred"


@pytest.mark.parametrize(
    ("numbers", "reason"),
    [([], "cites nothing"), ([7], "number 7 of 2"), ([1, 7], "number 7"), ([0], "number 0"), ([-1], "-1")],
)
def test_a_true_statement_with_no_valid_citation_is_unsupported(check, numbers, reason):
    checked = check("The cache holds 10 entries.", numbers, [row(CACHE), row(CACHE + " ")])
    assert checked.kind == "unsupported"
    assert reason in checked.reason


def test_a_synthesis_is_inferred_unless_it_adds_something(check):
    rows = [row("Retries add 2 seconds of latency."), row("The cache needs no server, but costs memory.")]
    assert len(check("Both spend resources to spare the user.", [1, 2], rows).citations) == 2
    assert check("Both are meant to improve security.", [1, 2], rows).kind == "unsupported"
    assert check("Both spend 30% more resources.", [1, 2], rows).kind == "unsupported"


def test_a_name_from_the_question_must_be_in_the_sources(check):
    rows = [row("Uploads go through a queue."), row("The queue is bounded.")]
    assert "mention Kafka" in check("Kafka is the queue for uploads.", [1, 2], rows, ["Kafka"]).reason
    assert check("A bounded queue takes the uploads.", [1, 2], rows, ["Kafka"]).kind == "inferred"


def test_a_figure_in_a_heading_cannot_stand_in_for_the_sentences(check):
    assert check("The cache holds 100 entries.", [1], [row(CACHE, section=["Top 100 tips"])]).kind == "unsupported"


def test_rows_that_differ_in_a_figure_are_not_repeats():
    assert same_claim("The limit is 10 files.", "Limit: 10 files")
    assert not same_claim("The limit is 10 files.", "The limit is 20 files.")


FINDINGS = [row(f"The {part} test failed on Monday.") for part in ("login", "search", "export", "billing", "upload")]
RETRY = """def fetch(url):
    try:
        return session.get(url)
    except ConnectionError:
        return None"""


@pytest.mark.parametrize(
    ("rows", "true", "false"),
    [
        (
            [row("Only a reader with the same salt can load it.", section=["Tokens"])],
            "A token signed with one salt does not load with another.",
            "A token signed with one salt loads with another.",
        ),
        (FINDINGS, "All five tests failed on Monday.", "All six tests failed on Monday."),
        (
            [row("The cache has five workers."), row("The queue is bounded.")],
            "The cache has 5 workers, and the queue has a bound.",
            "The cache has two workers, and the queue has a bound.",
        ),
        (
            [row("It was released in 2019.", title="Falcon")],
            "Falcon came out in 2019.",
            "Falcon was withdrawn in 2019.",
        ),
        (
            [row("Ada Moss wrote Falcon."), row("Ada Moss was born in Leeds.")],
            "The author of Falcon was born in Leeds.",
            "Falcon was written in Leeds.",
        ),
        (
            [row("Visitors may not:", "a) park in the yard;", "b) photograph the machines.")],
            "Photographing the machines is forbidden.",
            "Visitors may photograph the machines.",
        ),
        (
            [row("Use a subprocess: it frees memory, but starts slowly.", section=["Rejected ideas"])],
            "A subprocess is slow to start.",
            "The design uses a subprocess to free memory.",
        ),
        (
            [row(RETRY, kind="code")],
            "`fetch` returns None if the connection fails.",
            "`fetch` tries again if the connection fails.",
        ),
    ],
)
def test_a_statement_is_judged_by_its_meaning(check, rows, true, false):
    numbers = range(1, len(rows) + 1)
    assert [check(text, numbers, rows).kind for text in (true, false)] == ["inferred", "unsupported"]


def test_only_the_lines_that_support_a_statement_are_cited(check):
    passage = row("Backups run at night.", "Logs are kept for a week.", "The office closes at six.")
    assert check("We keep logs for one week.", [1], [passage]).citations == ("chash:Logs are kept for a week.",)


def test_a_true_statement_that_names_the_wrong_passage_gets_the_right_one(check):
    rows = [row("Backups run at night."), row("Logs are kept for a week.")]
    assert check("We keep logs for one week.", [1], rows).citations == ("chash:Logs are kept for a week.",)


def test_a_theme_need_not_be_proved_but_must_not_be_contradicted(check):
    rows = [row("Indexing is turned off during uploads, to make them faster."), row("Uploads go in large batches.")]
    themes = ["Throughput is a recurring concern.", "The design gives up upload speed to keep the index current."]
    assert [check(theme, [1, 2], rows, is_theme=True).kind for theme in themes] == ["inferred", "unsupported"]


def test_a_resumed_run_takes_the_scores_from_its_journal(knowledge, journal, monkeypatch):
    def checked(run):
        claims = [Claimed(text, [row(CACHE)]) for text in ("It has room for ten entries.", "Threads can share it.")]
        return asyncio.run(StatementChecker(Entailer(knowledge)).check(claims, CallContext.of(run)))

    with Run.start(journal, started(), ignore) as run:
        first = checked(run)
    monkeypatch.delattr(KnowledgeBase, "entailment")
    with Run.resume(journal, run.state.run, "none", Limits(), ignore) as resumed:
        assert checked(resumed) == first
    assert [result.statement.kind for result in first] == ["inferred", "unsupported"]


def generated(workspace, server, statements, verdicts):
    def script(request):
        if asked_for(request) == ["verdicts"]:
            return verdicts and json.dumps({"verdicts": verdicts})
        return json.dumps({"statements": [{"text": text, "findings": [1]} for text in statements]})

    server.script = script
    with Strut(workspace, model="openai:large-70b") as strut:
        return strut.tool("generate", {"template": "Report.", "context": [CACHE]})["statements"]


def verdict(number, problem=""):
    return {"statement": number, "problem": problem, "supported": not problem, "lines": [1]}


def test_a_large_model_settles_the_doubts_in_one_call_and_no_invented_figure(workspace, server):
    texts = ["The cache holds ten entries.", "It holds 750 entries.", "The design is modest.", "Entries expire."]
    statements = generated(workspace, server, texts, [verdict(1), verdict(2, "No line speaks of expiry.")])
    assert [statement["kind"] for statement in statements] == ["inferred", "unsupported", "inferred", "unsupported"]
    assert statements[3]["reason"] == "No line speaks of expiry"
    assert [text in prompt(server.requests[1]) for text in texts] == [False, False, True, True]
    assert len(server.requests) == 2


def test_a_doubt_that_gets_no_verdict_stays_unsupported(workspace, server):
    assert generated(workspace, server, ["Entries expire."], "")[0]["kind"] == "unsupported"


def test_a_large_model_checks_alone_if_the_encoder_cannot_be_fetched(workspace, server, monkeypatch):
    def offline(self, report):
        raise DownloadError("There is no network.")

    monkeypatch.setattr(KnowledgeBase, "entailment", offline)
    assert generated(workspace, server, ["The cache holds ten entries."], [verdict(1)])[0]["kind"] == "inferred"


def test_a_statement_that_fails_on_the_row_it_was_matched_to_is_tried_on_one_that_is_as_alike(check):
    rows = [
        row(f"item: Cereal; priority: {speed}; shipping_cost: {cost}")
        for speed, cost in (("slow, or next-day", "8-11"), ("next-day", "11"))
    ]
    checked = check("Shipping cost for cereal next-day is 11.", [1], rows)
    assert checked.citations == (rows[1].sources[0].chash,)


def test_a_line_that_shares_only_a_stray_word_is_not_cited(check):
    rows = [row("Hot spots developed when the store was first used."), row("We have chosen a chunk size of 64 MB.")]
    assert check("The chunk size used is 64 MB.", [1, 2], rows).citations == (rows[1].sources[0].chash,)
