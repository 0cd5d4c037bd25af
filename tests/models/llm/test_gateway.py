import math
from dataclasses import replace

import pytest

from strut.base.errors import ContextOverflow, ModelError
from strut.models.llm.json_schemas import object_schema
from tests.support.model_server import Fault
from tests.support.runs import using

SCHEMA = object_schema(a={"type": "integer"})
CUT = {"message": {"content": '{"a":'}, "finish_reason": "length"}


def ask(context, spec="openai:m"):
    return using(lambda gateway: gateway.structured("Count.", "one", SCHEMA, context, max_tokens=10), spec)


def in_turn(server, *replies):
    server.script = lambda request: replies[min(len(server.requests), len(replies)) - 1]


def test_a_cut_reply_is_retried_with_more_room(server, context):
    in_turn(server, CUT, '<think>{"a":0}</think>```json\n{"a":1}\n```')
    assert ask(context) == {"a": 1}
    assert server.requests[1]["max_tokens"] > server.requests[0]["max_tokens"]


def test_a_reply_that_stays_cut_is_unknown_and_is_not_reused(server, context):
    in_turn(server, CUT, CUT, '{"a": 1}')
    assert ask(context) is None
    assert ask(context) == {"a": 1}


def test_a_valid_reply_is_reused_only_for_the_same_model(server, context):
    server.script = lambda request: f'{{"a": {len(server.requests)}}}'
    answers = [ask(context), ask(context), ask(context, "openai:other"), ask(replace(context, reuse_replies=False))]
    assert [answer["a"] for answer in answers] == [1, 1, 2, 3]


def test_missing_usage_is_estimated_and_missing_odds_are_the_word(server, context):
    server.usage = None
    assert using(lambda gateway: gateway.judge("Is it?", "text", context)) == 1
    assert context.run.state.usage.input_tokens > 0


def test_a_model_that_begins_a_sentence_is_told_which_words_are_answers(server, context):
    in_turn(server, "This document is", "Yes")
    assert using(lambda gateway: gateway.judge("Is it?", "text", context)) == 1
    assert "the answer must be yes or no" in server.requests[1]["messages"][-1]["content"]


def test_odds_are_read_at_the_verdict(server, context):
    odds = [{"token": "yes", "logprob": math.log(0.6)}, {"token": "no", "logprob": math.log(0.2)}]
    tokens = [{"token": '{"answer": "', "top_logprobs": []}, {"token": "yes", "top_logprobs": odds}]
    in_turn(server, {"message": {"content": '{"answer": "yes"}'}, "logprobs": {"content": tokens}})
    assert using(lambda gateway: gateway.judge("Is it?", "text", context)) == pytest.approx(0.75)


def test_room_to_think_is_given_up_when_the_window_cannot_hold_it(server, context):
    server.script = lambda request: Fault(400, "maximum context length") if request["max_tokens"] > 500 else '{"a": 1}'
    assert ask(context) == {"a": 1}


def test_a_busy_server_is_tried_again(server, context):
    in_turn(server, Fault(429, "slow down", {"Retry-After": "0"}), Fault(503, "loading"), '{"a": 1}')
    assert ask(context) == {"a": 1}


def test_a_server_that_rejects_an_option_is_spoken_to_without_it(server, context):
    def strict(request):
        if "max_tokens" in request:
            return Fault(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return Fault(400, "'temperature' does not support 0") if "temperature" in request else '{"a": 1}'

    server.script = strict
    assert ask(context) == {"a": 1}


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        (Fault(400, "This model's maximum context length is 4096 tokens"), ContextOverflow, "400"),
        (Fault(400, "request exceeds the available context size"), ContextOverflow, "400"),
        (Fault(404, "model not found"), ModelError, "404: model not found"),
        (Fault(429, "quota", {"Retry-After": "86400"}), ModelError, "429"),
        ({"message": None}, ModelError, "not answer in its protocol"),
    ],
)
def test_a_refusal_is_typed_and_not_simply_repeated(server, context, reply, kind, message):
    in_turn(server, reply)
    with pytest.raises(kind, match=message) as raised:
        ask(context)
    assert (raised.type is ContextOverflow) == (kind is ContextOverflow)
    assert len(server.requests) == (2 if kind is ContextOverflow else 1)
