"""The reranker, the entailment model and the span finder, as downloaded and converted."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strut.base.progress import ignore
from strut.models.encoders.entailment import EntailmentModel
from strut.models.encoders.reranker import Reranker
from strut.models.encoders.spans import SpanFinder
from tests.conftest import MODELS

MOVED = "The team moved the service from MySQL to Postgres in March."


def test_the_reranker_gives_its_publishers_scores():
    """The two logits, 8.607 and -4.320, are from the model's card."""
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = Reranker.load(MODELS, ignore).scores("How many people live in Berlin?", [*passages, "word " * 1000])
    assert [22 * (score - 0.5) for score in scores[:2]] == pytest.approx([8.607, -4.320], abs=0.25)


def test_entailment_tells_support_from_contradiction_and_silence():
    claims = ["The service now uses Postgres.", "The team has six members.", "The service has never used MySQL."]
    verdicts = EntailmentModel.load(MODELS, ignore).judge([(MOVED, claim) for claim in claims])
    assert min(verdicts[0].entailment, verdicts[1].neutral, verdicts[2].contradiction) > 0.9


def test_a_claim_is_never_judged_by_its_beginning_alone():
    model = EntailmentModel.load(MODELS, ignore)
    assert model.judge([(MOVED, MOVED * 60 + " It then went back."), ("", MOVED), (MOVED, " ")]) == [(0, 1, 0)] * 3


def test_a_span_is_found_deep_in_a_long_passage_and_only_where_there_is_an_answer():
    long = "Le café ☕ est prêt,\r\n    and </s> is a tag. " * 30 + "The backup\n  runs at\t02:30 UTC. Tea is at four."
    best, *others = SpanFinder.load(MODELS, ignore).find("When does the backup run?", [MOVED, " \n", long])
    assert (best.passage, best.text, long[best.start : best.end]) == (2, "02:30 UTC", "02:30 UTC")
    assert best.score > 3
    assert [(span.passage, span.score < 0) for span in others] == [(0, True)]


@settings(max_examples=25)
@given(st.text(max_size=30), st.text(max_size=30))
def test_spans_are_places_in_the_passage_and_never_overlap(question, passage):
    spans = SpanFinder.load(MODELS, ignore).find(question, [passage], per_passage=3)
    assert bool(spans) == bool(passage.strip())
    assert all(span.text == passage[span.start : span.end] == span.text.strip() != "" for span in spans)
    places = [place for span in spans for place in range(span.start, span.end)]
    assert len(places) == len(set(places))
