"""A vendor's model is of the cloud tier even behind a proxy on loopback. Open weights served there are local."""

import asyncio

import pytest

from strut.base.config.settings import Settings
from strut.base.errors import InputError
from strut.models.decisions.decision_types import DecisionsOff
from strut.models.llm.model_pool import ModelPool
from strut.models.llm.model_selection import CandidateModel, Needs, route
from tests.support.runs import using
from tests.support.stand_ins import Say

ASSUMED = 15


def profile(spec, context):
    return using(lambda gateway: gateway.profile(context), spec)


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("name", "destination", "usd_a_million"),
    [
        ("claude-sonnet-4-5", "Anthropic", 3),
        ("Claude-Sonnet-4.5", "Anthropic", 3),
        ("claude-sonnet-4-5[1m]", "Anthropic", 3),
        ("anthropic/claude-sonnet-4-5", "Anthropic", 3),
        ("team-claude-haiku-4-5", "Anthropic", 1),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "Anthropic", 3),
        ("openrouter/anthropic/claude-sonnet-4.5", "OpenRouter", 3),
        ("claude-of-next-year", "Anthropic", ASSUMED),
        ("sonnet", "Anthropic", ASSUMED),
        ("gpt-4o", "OpenAI", 2.5),
        ("openai/gpt-5-mini", "OpenAI", 0.25),
        ("gpt-19", "OpenAI", ASSUMED),
        ("o4-mini", "OpenAI", 1.1),
        ("azure/our-deployment", "Microsoft Azure", ASSUMED),
        ("gemini-2.5-pro", "Google", None),
        ("models/gemini-2.5-flash", "Google", None),
        ("google/gemini-2.5-flash", "Google", None),
        ("grok-3", "xAI", None),
        ("deepseek/deepseek-chat", "DeepSeek", None),
        ("mistral-large-latest", "Mistral", None),
        ("qwen3-max", "Alibaba", ASSUMED),
        ("groq/llama-3.3-70b-versatile", "Groq", 0.59),
        ("gpt-oss:120b-cloud", "ollama.com", ASSUMED),
        ("ollama/glm-4.6:cloud", "ollama.com", ASSUMED),
    ],
)
def test_a_hosted_model_is_cloud_large_and_priced(stand_in, context, protocol, name, destination, usd_a_million):
    stand_in(protocol)
    found = profile(f"{protocol}:{name}", context)
    price = found.price.cost(1000, 0, (0, 0)) * 1000
    assert (found.destination, found.small, price > 0) == (destination, False, True)
    assert found.price.assumed == (usd_a_million == ASSUMED)
    assert usd_a_million is None or price == pytest.approx(usd_a_million)


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "name",
    """gpt-oss gpt-oss:20b openai/gpt-oss-120b gpt2 gpt-j gpt4all-falcon google/gemma-3-27b-it gemma3 llama3.3 mistral
    mistral:latest meta-llama/Llama-3.1-8B deepseek/deepseek-r1-0528-qwen3-8b DeepSeek-V3 Kimi-K2 olmo3 phi4 mine
    Qwen3-14B-Claude-4.5-Opus-Distill claude-3.7-sonnet-reasoning-gemma3-12B qwen3-claude-sonnet claude-distilled
    /models/gemini-style.Q4_K_M.gguf Marco-o1-7B gpt4-x-alpaca-13b cloudy-7b""".split(),
)
def test_open_weights_on_loopback_are_local_and_free(stand_in, context, protocol, name):
    stand_in(protocol)
    found = profile(f"{protocol}:{name}", context)
    assert (found.destination, found.price.cost(1000, 1000, (0, 0))) == (None, 0)


@pytest.mark.parametrize(
    ("name", "details", "destination"),
    [
        ("claude-sonnet-4-5", {}, "Anthropic"),
        ("claude-sonnet-4-5", {"parameter_size": "30.5B"}, None),
        ("gpt-oss:120b-cloud", {"parameter_size": "116.8B"}, "ollama.com"),
    ],
)
def test_ollama_tells_a_renamed_local_model_by_its_parameters(stand_in, context, cli, name, details, destination):
    served = stand_in("ollama")
    served.models.append({"name": name, "details": details})
    served.shown["details"] = details
    found = profile(f"ollama:{name}", context)
    assert (found.destination, found.small) == (destination, False)
    assert (found.price.cost(1000, 0, (0, 0)) > 0) == bool(destination)
    (row,) = [line for line in cli("models", "list").out.splitlines() if f"ollama:{name}" in line]
    assert ("cloud" if destination else "local") in row.split()


def test_a_run_through_a_proxy_says_so_and_is_charged(stand_in, cli, notes):
    stand_in("openai").replies = [Say("{}")]
    result = cli("ask", "How large is the cache?", notes, "--model", "openai:claude-sonnet-4-5", "--json")
    assert "Sending your text to Anthropic" in result.err
    usage = result.json["usage"]
    assert usage["usd"] == pytest.approx((3 * usage["input_tokens"] + 15 * usage["output_tokens"]) / 1e6)
    assert usage["usd"] > 0


def test_a_proxied_spare_is_not_chosen_for_its_window(stand_in, context):
    stand_in("openai")
    main = CandidateModel("main", "main", using(lambda gateway: gateway.profile(context), window=100))
    spare = CandidateModel("spare", "spare", profile("openai:gemini-2.5-flash", context))
    assert route([main, spare], Needs(tokens=1000), 2, context.harness).spec == "main"


def test_decisions_are_off_behind_a_proxy_and_never_go_through_one(stand_in, context):
    stand_in("openai")
    plane = ModelPool(Settings(decision_model="systemone:claude-haiku-4-5"), embedder=None)
    with pytest.raises(DecisionsOff, match="cloud tier"):
        asyncio.run(asyncio.run(plane.decisions("openai:claude-sonnet-4-5")).decide("A task", {}, context))
    with pytest.raises(InputError, match="on this machine only"):
        asyncio.run(plane.decisions("openai:gpt-oss"))
