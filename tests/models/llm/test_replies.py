import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.models.llm.json_schemas import object_schema
from strut.models.llm.reply_parsing import BadReply, Token, odds_of, parse_json, parse_label

SCHEMA = object_schema(a={"type": "number"})
LABELS = ("yes", "no")


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1}',
        '<think>{"a":0}</think>\n```json\n{"a":1}\n```',
        'maybe {"a":0}</think>{"a":1}',
        'For {braces} like {"b": 2}, the answer is {"a": 1}. Done {',
        '{"a": 1}\n<think>or {"a": 0}',
    ],
)
def test_the_answer_is_found_among_thinking_and_prose(text):
    assert parse_json(text, SCHEMA) == {"a": 1}


@pytest.mark.parametrize(
    "text",
    [
        "",
        '{"a":',
        '<think>{"a":0}',
        '<think>{"a":0}</think>{"a":',
        '{"a": "1"}',
        '{"x": {"a": 0}, "a":',
        '{"a": NaN}',
        '{"a":' * 5000,
    ],
    ids=range(8),
)
def test_a_cut_or_wrong_reply_is_never_taken_for_an_answer(text):
    with pytest.raises(BadReply):
        parse_json(text, SCHEMA)


@given(st.text() | st.just("</think> x"), st.data())
def test_a_whole_reply_parses_and_no_part_of_it_does(value, data):
    schema, text = object_schema(a={"type": "string"}), json.dumps({"a": value})
    assert parse_json(text, schema) == {"a": value}
    with pytest.raises(BadReply):
        parse_json(text[: data.draw(st.integers(0, len(text) - 1))], schema)


def test_a_verdict_is_a_whole_word():
    assert [parse_label(text, LABELS) for text in ("Yes.", "**no**", "<think>yes</think> No")] == ["yes", "no", "no"]
    with pytest.raises(BadReply):
        parse_label("Notably, yes", LABELS)


def test_odds_weigh_every_spelling_and_abstain_when_neither_word_is_likely():
    spread = Token("The", [("Yes", -1), (" yes", -1), ("No", -1), ("The", -0.1)])
    assert odds_of(LABELS, [spread]) == pytest.approx({"yes": 2 / 3, "no": 1 / 3})
    assert odds_of(LABELS, [Token("The", [("The", -0.01), ("Yes", -9)])]) is None
