"""What is peculiar to one provider. The rest is in the conformance suite."""

import asyncio
import json

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.base.errors import ContextOverflow, ModelError
from strut.models.llm.messages import Message
from strut.models.llm.providers import ollama
from strut.models.llm.providers.streams import json_lines, server_sent_events
from tests.support.runs import using
from tests.support.stand_ins import EVENTS, Say


def say(text, context, spec, **settings):
    messages = [Message(role="user", content=text)]
    return using(lambda gateway: gateway.chat(messages, (), context, max_tokens=9), spec, **settings)


def profile(spec, context, **settings):
    return using(lambda gateway: gateway.profile(context), spec, **settings)


@given(
    st.lists(st.dictionaries(st.text(), st.text()), min_size=1, max_size=4),
    st.sampled_from(["{}\n", "data: {}\n\n", "event: x\r\ndata:{}\r\n\r\n"]),
    st.lists(st.integers(0, 200)),
)
def test_a_stream_gives_the_same_values_wherever_it_is_split(sent, frame, cuts):
    data = "".join(frame.format(json.dumps(value, ensure_ascii=False)) for value in sent).encode()

    async def pieces():
        for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
            yield data[start:end]

    async def read():
        response = httpx2.Response(200, headers={"Content-Type": EVENTS}, request=httpx2.Request("GET", "/"))
        values = server_sent_events(pieces(), response) if "data:" in frame else json_lines(pieces())
        return [value async for value in values]

    assert asyncio.run(read()) == sent


@pytest.mark.parametrize(
    ("value", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        ("0.0.0.0", "http://0.0.0.0:11434"),
        ("::1", "http://[::1]:11434"),
        ("box/llm", "http://box:11434/llm"),
        ("https://box", "https://box"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, value, address):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert ollama.transport(1).address == address


def test_ollamas_window_holds_the_prompt_and_doubles_on_overflow_up_to_the_limit(stand_in, context):
    served = stand_in("ollama")
    say("word " * 6000, context, "ollama:m")
    served.replies = [served.overflow]
    with pytest.raises(ContextOverflow):
        say("short", context, "ollama:m")
    assert [seen.body["options"]["num_ctx"] for seen in served.seen][:4] == [16384, 8192, 16384, 32768]


@pytest.mark.parametrize(
    ("name", "shown"), [("big:120b-cloud", {}), ("mine", {"remote_host": "https://ollama.com:443"})]
)
def test_ollamas_cloud_models_are_cloud_under_any_name(stand_in, context, name, shown):
    served = stand_in("ollama")
    served.models.append({"name": name})
    assert profile("ollama:m", context).destination is None
    served.shown |= shown
    assert profile(f"ollama:{name}", context).destination == "ollama.com"


def test_a_model_that_ollama_lacks_comes_with_the_command_that_gets_it(stand_in, context):
    stand_in("ollama")
    with pytest.raises(ModelError, match="strut models pull ollama:other"):
        say("hello", context, "ollama:other")


@pytest.mark.parametrize(
    ("address", "name", "destination", "usd"),
    [
        ("http://localhost:9/v1", "gpt-oss:20b", None, 0),
        ("http://localhost:9/v1", "mine", None, 0),
        ("http://localhost:9/v1", "big:cloud", "ollama.com", 90),
        ("http://localhost:9/v1", "gpt-4o-mini", "OpenAI", 0.75),
        ("http://box.invalid/v1", "mine", "box.invalid", 90),
    ],
)
def test_where_a_model_runs_and_what_it_costs(monkeypatch, context, address, name, destination, usd):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    found = profile(f"openai:{name}", context)
    assert (found.destination, found.price.cost(10**6, 10**6, (0, 0))) == (destination, pytest.approx(usd))
    assert profile(f"openai:{name}", context, prices={f"openai:{name}": (1, 2)}).price.cost(10**6, 10**6, (0, 0)) == 3


def test_anthropics_cached_tokens_are_priced_apart(stand_in, context):
    say("hello", context, stand_in("anthropic").spec)
    assert context.run.state.usage.usd == pytest.approx((60 * 3 + 40 * 0.3 + 10 * 15) / 1e6)


def test_claude_gets_the_prompt_on_standard_input_and_no_other_vendors_key(stand_in, context, monkeypatch):
    program = stand_in("claude-cli")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other-0123456789")
    program.replies = [Say("fine")]
    say(secret := "--help $(private) " * 20_000, context, "claude-cli")
    (seen,) = program.seen
    assert seen.text == secret
    assert "private" not in str(seen.body["arguments"])
    assert "OPENAI_API_KEY" not in seen.body["variables"]
    assert context.run.state.usage.usd == 0.002
