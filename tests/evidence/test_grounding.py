import pytest

from strut.evidence.operator_rows import Row, Source
from strut.evidence.verification.grounding import check, same_claim


def row(quote, section=()):
    place = {"corpus": "c", "document": "a.md", "path": "a.md", "title": "Design", "lines": (1, 1)}
    return Row(sources=(Source(chash=f"chash:{quote}", section=section, quote=quote, **place),))


CACHE = "The cache holds 10 entries. It is not safe to share between threads."


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        (CACHE, CACHE),
        (CACHE, "The cache holds 10 entries [1]."),
        ("**Uploads** stop at 1,000 files.", "Uploads stop at 1,000 files"),
        ("缓存不安全。", "缓存不安全。"),
    ],
)
def test_the_sources_own_sentence_is_cited(source, statement):
    checked = check(statement, [1], [row(source)])
    assert (checked.kind, checked.citations) == ("cited", (f"chash:{source}",))


@pytest.mark.parametrize(
    ("source", "statement", "reason"),
    [
        (CACHE, "The cache holds 100 entries.", "figure 100"),
        (CACHE, "The cache holds a hundred entries.", "figure 100"),
        (CACHE, "The cache holds 1.0 entries.", "figure 1.0"),
        (CACHE, "It is safe to share between threads.", "negation"),
        (CACHE, "The cache is safe.", "negation"),
        (CACHE, "The cache holds 10 entries and is safe to share between threads.", "negation"),
        (CACHE, "The cache does not hold 10 entries.", "negation"),
        (CACHE, "Penguins migrate over the ice in winter.", "does not speak"),
        ("The call is unsafe.", "The call is safe.", "negation"),
        ("The call is safe.", "The call is unsafe.", "negation"),
        ("Reads are safe, but writes are not atomic.", "Reads are not safe, but writes are atomic.", "negation"),
        ("It keeps 10 entries and 5 workers.", "It keeps 5 entries.", "another figure"),
        ("Each file is 10 MB.", "Each file is 10 GB.", "another"),
        ("The offset is -5 degrees.", "The offset is 5 degrees.", "figure 5"),
        ("缓存不安全。", "缓存安全。", "negation"),
    ],
)
def test_a_changed_figure_or_negation_is_unsupported(source, statement, reason):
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
        ("HTTP uses port 80 and HTTPS uses port 443.", "HTTP uses port 443."),
    ],
)
def test_the_same_words_with_another_meaning_are_never_cited(source, statement):
    assert check(statement, [1], [row(source)]).kind != "cited"


def test_the_number_of_a_document_counts_nothing():
    source = row("RFC 12 has frames, and RFC 14 uses them.")
    assert check("RFC 12 uses frames.", [1], [source]).kind == "inferred"


@pytest.mark.parametrize(
    ("numbers", "reason"),
    [([], "cites nothing"), ([7], "number 7 of 2"), ([1, 7], "number 7"), ([0], "number 0"), ([-1], "-1")],
)
def test_a_true_statement_with_no_valid_citation_is_unsupported(numbers, reason):
    checked = check("The cache holds 10 entries.", numbers, [row(CACHE), row(CACHE + " ")])
    assert checked.kind == "unsupported"
    assert reason in checked.reason


def test_a_synthesis_is_inferred_unless_it_adds_a_figure():
    rows = [row("Retries add 2 seconds of latency."), row("The cache needs no server, but costs memory.")]
    assert check("Both spend resources to spare the user.", [1, 2], rows).kind == "inferred"
    assert len(check("Both spend resources, such as 2 seconds.", [1, 2], rows).citations) == 2
    assert check("Both spend 30% more resources.", [1, 2], rows).kind == "unsupported"


def test_a_negation_about_something_else_is_no_objection():
    rows = [row("Not all models have good GPU support."), row("Chunks are kept for consistency with the vector store.")]
    assert check("The risks include inconsistent results and models that run slowly.", [1, 2], rows).kind == "inferred"


def test_a_name_from_the_question_must_be_in_the_sources():
    rows = [row("Uploads go through a queue."), row("The queue is bounded.")]
    assert "mention Kafka" in check("Kafka is the queue for uploads.", [1, 2], rows, ["Kafka"]).reason
    assert check("A bounded queue takes the uploads.", [1, 2], rows, ["Kafka"]).kind == "inferred"


def test_a_figure_in_a_heading_cannot_stand_in_for_the_sentences():
    assert check("The cache holds 100 entries.", [1], [row(CACHE, ["Top 100 tips"])]).kind == "unsupported"


def test_rows_that_differ_in_a_figure_are_not_repeats():
    assert same_claim("The limit is 10 files.", "Limit: 10 files")
    assert not same_claim("The limit is 10 files.", "The limit is 20 files.")
