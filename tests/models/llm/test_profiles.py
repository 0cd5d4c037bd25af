"""What a model is taken for, and the room that its replies get."""

import json

import pytest

from strut.base.config.settings import ModelOverrides
from strut.models.llm.messages import Message
from tests.support.model_server import Fault
from tests.support.runs import using
from tests.support.stand_ins import Say

LARGE = """DeepSeek-V3 deepseek-ai/DeepSeek-R1-0528 Kimi-K2 moonshotai/Kimi-K2-Instruct-0905 Llama-3.1-70B_Q4_K_M.gguf
    /models/7b-tests/Qwen3-235B-A22B-UD-Q2_K_XL-00001-of-00002.gguf Mixtral-8x7B GLM-4.6 glm-4.5-air MiniMax-M2 gpt-oss
    Llama-4-Scout-17B-16E llama3.3 qwen3-coder-next Ling-1T Qwen3-30B-A3B gemma_27b_it Devstral-Small-2507""".split()
SMALL = """mine qwen3:8b Llama-3.2-3B_Q4_K_M.gguf DeepSeek-R1-Distill-Qwen-7B deepseek-r1-0528-qwen3-8b DeepSeek-V2-Lite
    deepseek-r1:latest glm-4-9b Qwen2.5-14B-Instruct-1M smollm2-135m phi-4-mini-4bit gemma-3n-E4B llama3.1""".split()


def profile(context, spec, **settings):
    return using(lambda gateway: gateway.profile(context), spec, **settings)


def test_a_local_model_is_large_by_its_parameters_or_its_family(server, context):
    assert [name for name in LARGE + SMALL if profile(context, f"openai:{name}").small] == SMALL


def test_a_tier_that_the_user_gives_decides_the_notice_and_the_price(server, context):
    aliased = profile(context, "openai:ours", models={"openai:ours": ModelOverrides(tier="cloud")})
    assert (bool(aliased.destination), aliased.price.assumed, aliased.small) == (True, True, False)
    tuned = profile(context, "openai:claude-ish", models={"openai:claude-ish": ModelOverrides(tier="local")})
    assert (tuned.destination, tuned.price.cost(1000, 1000, (0, 0))) == (None, 0)


def test_ollama_is_given_the_window_of_its_model(stand_in, context):
    served, messages = stand_in("ollama"), [Message(role="user", content="word " * 25_000)]
    models = {served.spec: ModelOverrides(window=100_000)}
    using(lambda gateway: gateway.chat(messages, (), context, max_tokens=9), served.spec, models=models)
    assert served.seen[0].body["options"]["num_ctx"] == 65_536


def limited(reply, thinking_tokens):
    """As a model that is stopped at `max_tokens`, at three characters a token."""
    needed = thinking_tokens + len(reply.text + "".join(arguments for _, arguments in reply.calls)) // 3
    return lambda seen: reply if needed <= seen.body["max_tokens"] else Say(cut=True)


def test_a_long_write_after_long_thought_fits_at_the_first_try(stand_in, cli, workspace):
    served, content = stand_in("openai"), 'print("a line")\n' * 2048
    writing = Say(calls=[("write_file", json.dumps({"path": "long.py", "content": content}))])
    served.replies = [limited(writing, 3000), Say("Done.")]
    assert cli("do", "Write it", "--model", "openai:Kimi-K2").status == 0
    assert ((workspace / "long.py").read_text(), len(served.seen)) == (content, 2)


def test_long_thought_fits_before_a_short_verdict(stand_in, context):
    served = stand_in("openai")
    served.replies = [limited(Say('{"answer": "yes"}'), 3000)]
    assert (using(lambda gateway: gateway.judge("Is it?", "text", context), served.spec), len(served.seen)) == (1, 1)


@pytest.mark.parametrize(
    ("refusal", "accepted"),
    [
        ("max_tokens is too large: {}. This model supports at most 8192 completion tokens.", 8192),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("This model's maximum context length is 9000 tokens. However, you requested {} tokens.", 4000),
    ],
)
def test_a_server_with_less_room_is_asked_for_less(stand_in, cli, refusal, accepted):
    def reply(seen):
        return Fault(400, refusal.format(asked)) if (asked := seen.body["max_tokens"]) > 8192 else Say("Done.")

    served = stand_in("openai")
    served.replies = [reply]
    assert cli("do", "Say done", "--model", "openai:Kimi-K2").status == 0
    assert served.seen[-1].body["max_tokens"] == accepted


@pytest.mark.parametrize("limit", [("--max-tokens", 12_000), ("--max-usd", 0.6)])
def test_a_small_budget_gives_up_room_before_it_refuses_a_call(stand_in, cli, limit):
    served = stand_in("openai")
    assert cli("do", "Say hello", "--model", "openai:gpt-19", *limit).status == 0
    assert 5000 <= served.seen[0].body["max_tokens"] < 12_000
