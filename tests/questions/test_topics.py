import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.base.config.harness import Harness
from strut.questions.topic_rules import topics_of as read


@pytest.mark.parametrize(
    ("question", "topics", "aspect", "scoped"),
    [
        (
            "Across Acme's ADRs on caching and job queues, what tradeoffs are named?",
            ["caching", "job queues"],
            "tradeoff",
            True,
        ),
        (
            "What risks do the notes about backups, restores or failover mention?",
            ["backups", "restores", "failover"],
            "risk",
            True,
        ),
        ("What are the drawbacks of sharding?", ["sharding"], "drawback", False),
        ("List the open questions.", [], "left open", True),
        ("In the specs on login, which ciphers are allowed?", ["login"], None, False),
        ("Which port does the server use?", [], None, False),
        ("Wie groß ist der Cache?", [], None, False),
    ],
)
def test_a_question_is_split_into_topics_and_an_aspect(question, topics, aspect, scoped):
    reading = read(question, Harness())
    assert (reading.topics, bool(reading.meaning and not reading.subjects)) == (topics, scoped)
    assert aspect in reading.meaning if aspect else reading.meaning is None


def test_each_side_of_a_comparison_gets_a_query():
    assert read("Compare eager loading and lazy loading", Harness()).queries[1:] == ["eager loading", "lazy loading"]


@given(
    st.lists(st.sampled_from(["the", "notes", "on", "what", "risks", "and", ",", "?", "x", "$y", "{z}"]), min_size=1)
)
def test_every_question_gives_something_to_search_for(words):
    queries = read(" ".join(words), Harness()).queries
    assert queries
    assert all(query.strip() for query in queries)
