"""The rules that are peculiar to a vendor. A stand-in fails its test if any request breaks one."""

import json
import math
import random
import subprocess
import sys
from contextlib import suppress

import pytest

from strut.base.errors import ModelError
from strut.base.folders import user_config
from strut.base.progress import Notice
from strut.base.secrets import KEY_VARIABLES
from strut.models.llm.json_schemas import object_schema
from strut.models.llm.messages import Image, Message, ToolSpec
from strut.models.llm.providers.hosted.services import SERVICES
from tests.support.files import write
from tests.support.model_server import Fault
from tests.support.runs import using
from tests.support.stand_ins import KEY, Raw, Say, as_json, walk

READ = ToolSpec(name="read_file", description="Read a file.", parameters=object_schema(path={"type": "string"}))
LIST = READ.but(name="list_files")
OPENING = [Message(role="system", content="Be brief."), Message(role="user", content="What is in the files?")]
CALLS = Say("\nLet me see. \n", calls=[("read_file", '{"path": "a"}'), ("read_file", '{"path": "b"}')])
REASONERS = ["anthropic", "google", "gpt", "gemini-chat", "deepseek", "groq", "openrouter", "gpt-oss"]
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
STALE = Fault(400, "Invalid `signature` in `thinking` block.")


@pytest.fixture
def turn(context):
    """Adds the model's reply and its calls' results. Each turn is a new process, and has been through JSON."""

    def take(history, spec, tools=(READ,), **settings):
        reply = using(lambda gateway: gateway.chat(history, tools, context, max_tokens=4000), spec, **settings)
        reply = Message.model_validate_json(reply.model_dump_json())
        return [*history, reply, *(Message(role="tool", content="text", answers=call) for call in reply.tool_calls)]

    return take


def returned(seen):
    """How many of the earlier replies came back with their reasoning."""
    messages = seen.body.get("messages") or seen.body.get("contents") or seen.body["input"]
    texts = [as_json(message) for message in messages]
    return sum(
        CALLS.thought in text or '"encrypted_content"' in text or ('"extra_content"' in text and "skip_" not in text)
        for text in texts
    )


@pytest.mark.parametrize("kind", REASONERS)
def test_every_earlier_reply_goes_back_with_its_reasoning(stand_in, turn, kind):
    server = stand_in(kind)
    server.replies = [CALLS, CALLS, Say("Done.")]
    history = turn(turn(turn(OPENING, server.spec), server.spec), server.spec)
    assert [len(message.tool_calls) for message in history if message.role == "assistant"] == [2, 2, 0]
    assert list(map(returned, server.seen)) == [0, 1, 2]


CHANGES = {
    "new instructions": lambda history: ([history[0].but(content="Indent with tabs."), *history[1:]], [READ]),
    "more tools": lambda history: (history, [READ, LIST]),
    "compaction": lambda history: ([history[0], Message(role="user", content="In short."), *history[5:]], [READ]),
    "a shortened result": lambda history: ([*history[:3], history[3].but(content="[cut]"), *history[4:]], [READ]),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", ["anthropic", "openrouter"])
def test_claude_gets_back_only_what_was_signed_for_this_conversation(stand_in, turn, kind, change):
    server = stand_in(kind)
    server.replies = [CALLS]
    history, tools = CHANGES[change](turn(turn(OPENING, server.spec), server.spec))
    turn(turn(history, server.spec, tools), server.spec, tools)
    before_the_change = change == "a shortened result"
    assert list(map(returned, server.seen[2:])) == [before_the_change, before_the_change + 1]


@pytest.mark.parametrize("kind", ["google", "gpt", "gemini-chat", "deepseek"])
def test_the_others_get_their_reasoning_back_after_compaction_too(stand_in, turn, kind):
    server = stand_in(kind)
    server.replies = [CALLS]
    turn(CHANGES["compaction"](turn(turn(OPENING, server.spec), server.spec))[0], server.spec, [READ, LIST])
    assert returned(server.seen[-1]) == 1


@pytest.mark.parametrize("kind", ["anthropic", "gemini-chat", "deepseek"])
def test_a_task_outlives_resuming_new_notes_and_compaction(stand_in, cli, workspace, monkeypatch, kind):
    def reading(number):
        return Say("Next.", calls=[("read_file", json.dumps({"path": f"{number}.txt"}))])

    def play(*turns):
        """Returns how much reasoning went back in each request. Only a summary is asked for without tools."""
        turns, counts = list(turns), []
        server.replies = [
            lambda seen: (counts.append(returned(seen)), turns.pop(0))[1] if seen.tools else Say("Notes.")
        ]
        return counts

    server, is_claude = stand_in(kind), kind == "anthropic"
    write(workspace, {f"{number}.txt": f"word {number}\n" * 500 for number in range(8)} | {"AGENTS.md": "Use tabs."})
    monkeypatch.setenv("STRUT_MODEL", server.spec)
    counts = play(reading(0), reading(1), Say("Read."))
    assert cli("do", "Read the files", "--max-calls", 1).status != 0
    assert (cli("resume", "--max-calls", 9).status, counts) == (0, [0, 1, 2])
    write(workspace, {"AGENTS.md": "Use spaces."})
    counts = play(reading(2), Say("Read."))
    assert cli("do", "Read on", "--continue").status == 0
    assert counts == ([0, 1] if is_claude else [2 + (kind == "deepseek"), 3 + (kind == "deepseek")])
    write(user_config().parent, {"config.toml": f'[models."{server.spec}"]\nwindow = 16000'})
    counts = play(*map(reading, range(3, 8)), Say("Read."))
    result = cli("do", "Read the rest", "--continue")
    assert (result.status, "summarized" in result.err, counts[-1] > 0) == (0, True, True)


def test_a_conversation_passes_from_each_model_to_the_next_without_their_reasoning(stand_in, turn):
    released = Message(role="assistant", content="Hello.", thinking=({"type": "thinking", "thinking": CALLS.thought},))
    history = [*OPENING, released, OPENING[1]]
    for kind in ["deepseek", "anthropic", "gemini-chat", "gpt", "google", "mistral", "gpt-oss", "groq", "openrouter"]:
        server = stand_in(kind)
        server.replies = [CALLS]
        history = turn(history, server.spec)
        assert returned(server.seen[0]) == 0
    server = stand_in("deepseek")
    turn(history, server.spec)
    assert returned(server.seen[0]) == 1


@pytest.mark.parametrize("reply", [Say(f"Use {TOKEN}", CALLS.calls), Say(calls=CALLS.calls, thought=f"Use {TOKEN}")])
@pytest.mark.parametrize("kind", ["anthropic", "deepseek", "gpt-oss"])
def test_a_secret_in_a_reply_is_masked_and_no_signature_is_sent_that_covered_it(stand_in, turn, context, kind, reply):
    server = stand_in(kind)
    server.replies = [reply, CALLS]
    history = turn(turn(turn(OPENING, server.spec), server.spec), server.spec)
    assert TOKEN not in f"{history} {context.run.state.calls} {server.seen[-1].text}"
    assert returned(server.seen[-1]) == 1 + (kind != "anthropic" and reply.thought == CALLS.thought)


def test_reasoning_that_is_refused_all_the_same_is_left_out_from_then_on(stand_in, turn, context):
    server = stand_in("anthropic")
    server.replies = [CALLS, lambda seen: STALE if returned(seen) else Say("Done.")]
    history = turn(OPENING, server.spec)

    async def twice(gateway):
        return [(await gateway.chat(history, [READ], context, max_tokens=9)).content for _ in range(2)]

    assert using(twice, server.spec) == ["Done."] * 2
    assert list(map(returned, server.seen)) == [0, 1, 0, 0]


def test_a_claude_that_thinks_within_a_budget_stops_when_its_turn_has_lost_its_reasoning(stand_in, turn):
    server, spec = stand_in("anthropic"), "anthropic:claude-haiku-4-5"
    server.replies = [CALLS]
    history = turn(turn(OPENING, spec, reasoning="high"), spec, reasoning="high")
    history = turn(history, spec, [READ, LIST], reasoning="high")
    turn([*history, Message(role="user", content="Go on.")], spec, [READ, LIST], reasoning="high")
    assert [seen.body.get("thinking", {}).get("type") for seen in server.seen] == [
        "enabled",
        "enabled",
        None,
        "enabled",
    ]


@pytest.mark.parametrize("spec", ["mistral:magistral-medium-latest", "openai:magistral-medium-latest"])
def test_mistrals_list_of_content_is_read_and_its_reasoning_is_journaled(stand_in, turn, spec):
    stand_in("mistral").replies = [CALLS, Say("Done.")]
    history = turn(turn(OPENING, spec), spec)
    assert (history[2].content, history[-1].content) == ("Let me see.", "Done.")
    assert history[2].reasoning == CALLS.thought


def test_deepseek_gets_its_reasoning_back_through_openai_too(stand_in, turn):
    server = stand_in("deepseek")
    server.replies = [CALLS]
    turn(turn(turn(OPENING, "openai:other"), "openai:deepseek-reasoner"), "openai:deepseek-reasoner")
    assert [each["reasoning_content"] for each in server.replies_in(server.seen[-1].body)] == ["", CALLS.thought]


def test_a_server_that_gives_reasoning_but_refuses_it_back_is_spoken_to_without(stand_in, turn):
    server = stand_in("deepseek")
    refusal = Fault(400, "'messages.2' : property 'reasoning_content' is unsupported")
    server.read = lambda *request: super(type(server), server).read(*request)
    server.replies = [CALLS, lambda seen: refusal if returned(seen) else Say("Done.")]
    assert turn(turn(OPENING, "openai:m"), "openai:m")[-1].content == "Done."


@pytest.mark.parametrize(
    ("name", "has_responses", "refusals"), [("gpt-5.6-sol", True, 0), ("ours", True, 2), ("gpt-5.6-sol", False, 1)]
)
def test_a_current_gpt_gets_native_tools(stand_in, turn, name, has_responses, refusals):
    server = stand_in("gpt")
    server.has_responses, server.replies = has_responses, [CALLS]
    assert len(turn(OPENING, f"openai:{name}")[2].tool_calls) == 2
    assert (server.seen[0].tools, "input" in server.seen[0].body) == (["read_file"], has_responses)
    assert len(server.violations) == refusals
    server.violations.clear()


def test_the_responses_api_carries_a_picture_and_tells_of_a_cut_reply(stand_in, turn):
    server = stand_in("gpt")
    server.replies = [Say("", calls=[("read_file", '{"path": "a.png"}')]), Say("", cut=True), Say("A cat.")]
    *history, result = turn(OPENING, server.spec)
    picture = result.but(images=(Image(media_type="image/png", base64="iVBORw0KGgo="),))
    assert (turn([*history, picture], server.spec)[-1].content, server.seen[-1].images) == ("A cat.", 1)


def test_a_model_that_refuses_tools_is_not_given_json_actions_in_silence(stand_in, turn, context):
    server, news = stand_in("openai"), []
    server.replies, context.run.watch = [Fault(400, "m does not support tools"), Say("Done.")], news.append
    turn(OPENING, server.spec)
    assert any("refuses tools" in each.text for each in news if isinstance(each, Notice))


@pytest.mark.parametrize(("name", "refusals"), [("gpt-5", 0), ("gpt-5-mini", 0), ("ours", 3)])
def test_the_first_gpt_5_models_give_a_verdict_without_odds(stand_in, context, name, refusals):
    server = stand_in("gpt")
    server.replies = [Say('{"answer": "yes"}')]
    assert using(lambda gateway: gateway.judge("Is it?", "text", context), f"openai:{name}") == 1
    assert len(server.violations) == refusals
    server.violations.clear()


def test_a_service_with_a_row_gives_odds_where_it_has_them(stand_in, context):
    server = stand_in("deepseek")
    server.replies = [Say("yes", odds={"yes": math.log(0.6), "no": math.log(0.2)})]
    assert using(lambda gateway: gateway.judge("Is it?", "a", context), "deepseek:deepseek-chat") == pytest.approx(0.75)
    stand_in("groq").replies = [Say('{"answer": "no"}')]
    assert using(lambda gateway: gateway.judge("Is it?", "a", context), "groq:llama-3.3-70b-versatile") == 0


@pytest.mark.parametrize(
    ("kind", "message", "passes"),
    [
        ("groq", "Rate limit reached. Please try again in 20ms. Upgrade at https://example.com/settings/billing", True),
        (
            "google",
            "You exceeded your current quota, check your plan and billing details. Please retry in 0.02s.",
            True,
        ),
        ("groq", "Rate limit reached on tokens per day. Please try again in 7m12.5s.", False),
        ("openai", "You exceeded your current quota, check your billing details. (insufficient_quota)", False),
    ],
)
def test_a_rate_limit_that_passes_is_waited_for_whatever_it_says_of_billing(stand_in, turn, kind, message, passes):
    server = stand_in(kind)
    server.replies = [Fault(429, message), Say("Done.")]
    if passes:
        assert turn(OPENING, server.spec)[-1].content == "Done."
    else:
        with pytest.raises(ModelError, match="429"):
            turn(OPENING, server.spec)


@pytest.mark.parametrize("kind", ["anthropic", "gpt"])
@pytest.mark.parametrize("keyword", ["anyOf", "oneOf", "allOf"])
def test_a_tool_with_alternatives_at_the_top_of_its_schema_is_offered(stand_in, turn, kind, keyword):
    server = stand_in(kind)
    by_path = object_schema(path={"type": "string"}, mode={"const": "path"})
    forms = {keyword: [{"$ref": "#/$defs/ByPath"}, object_schema(id={"type": "integer"}, mode={"const": "id"})]}
    turn(OPENING, server.spec, [READ.but(parameters=forms | {"$defs": {"ByPath": by_path}})])
    (tool,) = server.seen[0].body["tools"]
    schema = tool.get("input_schema") or tool["parameters"]
    assert set(schema["properties"]) == {"path", "id", "mode"}
    assert set(schema["required"]) == ({"path", "id", "mode"} if keyword == "allOf" else {"mode"})


@pytest.mark.parametrize(
    ("name", "prices", "usd"),
    [("claude-sonnet-5-6", {}, None), ("claude-of-next-year", {}, 1710e-6), ("claude-x", (10, 50, 1), 1140e-6)],
)
def test_cached_tokens_cost_less_whether_the_price_is_listed_assumed_or_given(stand_in, context, name, prices, usd):
    stand_in("anthropic")

    async def price(gateway):
        await gateway.chat(OPENING, (), context, max_tokens=9)
        return (await gateway.profile(context)).price

    found = using(price, f"anthropic:{name}", prices={f"anthropic:{name}": prices})
    assert context.run.state.usage.usd < found.cost(100, 10, (0, 0))
    assert context.run.state.usage.usd == pytest.approx(usd) if usd else not found.assumed


def test_usage_is_counted_once_and_a_reported_cost_is_taken(stand_in, turn, context):
    turn(OPENING, stand_in("gemini-chat").spec)
    assert (context.run.state.usage.input_tokens, context.run.state.usage.output_tokens) == (100, 10)
    before = context.run.state.usage.usd
    turn(OPENING, stand_in("openrouter").spec)
    assert context.run.state.usage.usd - before == pytest.approx(0.25)


def piece(arguments, **identity):
    return identity | {"function": {"name": "f", "arguments": arguments}}


@pytest.mark.parametrize(
    "calls",
    [
        [piece('{"n": 1}', index=0, id="a"), piece('{"n": 2}', index=0, id="b")],
        [piece('{"n": 1}', index=0, id=""), piece('{"n": 2}', index=0, id="")],
        [piece({"n": 1}, id="a"), piece({"n": 2}, id="b")],
        [piece('{"n": ', index=0, id="a"), piece('{"n": 2}', index=1, id="b"), piece("1}", index=0, id="a")],
    ],
    ids=["one index", "one index and no ids", "no index", "interleaved, with the name repeated"],
)
def test_parallel_calls_stay_apart_however_they_are_numbered(stand_in, turn, calls):
    server = stand_in("openai")
    server.deltas = lambda say, seen: [{"tool_calls": [call]} for call in calls]
    assert [(call.name, call.arguments) for call in turn(OPENING, server.spec)[2].tool_calls] == [
        ("f", {"n": 1}),
        ("f", {"n": 2}),
    ]


@pytest.mark.parametrize("kind", ["openai", "anthropic", "google", "gpt", "openrouter"])
def test_a_reply_with_any_one_member_spoiled_is_read_or_is_an_error_of_the_model(stand_in, context, kind):
    def spoiled(seen):
        lines = "".join(server.write(CALLS, seen)).split("\n")
        at = chance.choice([at for at, line in enumerate(lines) if line.startswith("data: {")])
        event = json.loads(lines[at].removeprefix("data: "))
        owner = chance.choice([part for part in walk(event) if part])
        owner[chance.choice(list(owner))] = chance.choice([None, 7, "x", [], {}, [None], {"a": 1}, -1.5])
        lines[at] = f"data: {json.dumps(event)}"
        return Raw(["\n".join(lines).encode()])

    async def ask(gateway):
        for _ in range(15):
            with suppress(ModelError):
                await gateway.chat(OPENING, [READ], context, max_tokens=50)

    server, chance = stand_in(kind), random.Random(0)
    server.replies = [spoiled]
    using(ask, server.spec)
    assert 0 < context.run.state.usage.model_calls <= len(server.seen)


def test_anthropics_api_may_be_answered_in_one_piece(stand_in, turn):
    blocks = [{"type": "text", "text": "Look."}, {"type": "tool_use", "id": "a", "name": "f", "input": {"n": 1}}]
    message = json.dumps({"type": "message", "content": blocks, "stop_reason": "tool_use"}).encode()
    stand_in("anthropic").replies = [Raw([message], headers={"Content-Type": "application/json"})]
    reply = turn(OPENING, "anthropic:m")[2]
    assert (reply.content, reply.tool_calls[0].arguments) == ("Look.", {"n": 1})


@pytest.mark.parametrize("kind", ["ollama", "gpt"])
def test_a_command_uses_one_connection_and_prints_nothing_of_the_librarys(stand_in, workspace, kind):
    server = stand_in(kind)
    server.keeps_connections = True
    write(workspace, {"a": "one", "b": "two"})
    server.replies = [CALLS, CALLS, Say("Done.")]
    script = "import sys; from strut import Strut\nwith Strut('.', model=sys.argv[1], decision=False) as strut: strut.do('Look')"
    done = subprocess.run([sys.executable, "-c", script, server.spec], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr, len(server.seen), len(server.clients)) == (0, "", 3, 1)


LEVELS = {
    "anthropic": lambda body: body.get("output_config", {}).get("effort"),
    "gpt": lambda body: body.get("reasoning", {}).get("effort"),
    "google": lambda body: next(
        (
            value.lower()
            for part in walk(body)
            for name, value in part.items()
            if name in {"thinkingLevel", "thinking_level"}
        ),
        None,
    ),
    "openai": lambda body: body.get("reasoning_effort"),
    "groq": lambda body: body.get("reasoning_effort"),
    "openrouter": lambda body: body.get("reasoning", {}).get("effort"),
    "gpt-oss": lambda body: body["think"],
    "claude-cli": lambda body: dict(zip(body["arguments"], body["arguments"][1:], strict=False)).get("--effort"),
}


@pytest.mark.parametrize(
    ("kind", "unset", "off"),
    [
        ("anthropic", None, None),
        ("gpt", None, "none"),
        ("google", None, "low"),
        ("openai", None, "none"),
        ("groq", None, "low"),
        ("openrouter", None, "minimal"),
        ("gpt-oss", "low", "low"),
        ("claude-cli", None, None),
    ],
)
def test_the_reasoning_setting_reaches_each_provider(stand_in, turn, kind, unset, off):
    server = stand_in(kind)
    for level in (None, "off", "high"):
        turn(OPENING, server.spec, reasoning=level)
    assert [LEVELS[kind](seen.body) for seen in server.seen] == [unset, off, "high"]


def test_ollamas_mlx_runner_gets_the_schema_in_the_prompt_and_its_other_runner_does_not(stand_in, context):
    server, schema = stand_in("gpt-oss"), object_schema(zebras={"type": "integer"})
    server.replies = [Say('{"zebras": 1}')]
    using(lambda gateway: gateway.structured("Count.", "one", schema, context, max_tokens=9), server.spec)
    server = stand_in("ollama")
    server.shown["details"], server.replies = {"format": "gguf"}, [Say('{"zebras": 1}')]
    using(lambda gateway: gateway.structured("Count.", "two", schema, context, max_tokens=9), server.spec)
    assert "zebras" not in server.seen[0].text


@pytest.mark.parametrize(("name", "is_shown"), [("qwen3", True), ("claude-sonnet-5-5", False)])
def test_a_local_model_on_anthropics_api_is_shown_the_schema(stand_in, context, name, is_shown):
    server, schema = stand_in("anthropic"), object_schema(zebras={"type": "integer"})
    using(lambda gateway: gateway.structured("Count.", "one", schema, context, max_tokens=9), f"anthropic:{name}")
    assert ("zebras" in server.seen[0].text) == is_shown


def without(*names):
    return lambda body: [part.pop(name, None) for part in list(walk(body)) for name in names]


@pytest.mark.parametrize(
    ("kind", "tamper", "rule"),
    [
        ("anthropic", lambda body: body.update(system="Other."), "bound to a different"),
        ("anthropic", lambda body: body["tools"][0].update(description="Other."), "bound to a different"),
        ("anthropic", lambda body: body["messages"][0]["content"][0].update(text="Other."), "bound to a different"),
        (
            "anthropic",
            lambda body: body["messages"][1]["content"].sort(key=lambda block: block["type"] != "thinking"),
            "bound",
        ),
        ("openrouter", lambda body: body["messages"][0].update(content="Other."), "bound to a different"),
        ("google", without("thoughtSignature"), "missing a thought_signature"),
        ("gemini-chat", without("extra_content"), "missing a thought_signature"),
        ("deepseek", without("reasoning_content"), "must be passed back"),
        ("gpt", without("encrypted_content"), "not persisted"),
        ("mistral", lambda body: body["messages"][2].update(reasoning="Hm."), "Extra inputs"),
        ("groq", lambda body: body["messages"][2].update(reasoning_content="Hm."), "unsupported"),
        ("gpt-oss", lambda body: body.update(think=False), "default level"),
        ("anthropic", lambda body: body["tools"][0]["input_schema"].update(anyOf=[]), "top level"),
    ],
)
def test_each_rule_can_fail(stand_in, turn, kind, tamper, rule):
    server = stand_in(kind)
    server.replies = [CALLS]
    history = turn(OPENING, server.spec)
    server.tamper = tamper
    with suppress(ModelError):
        turn(history, server.spec)
    assert rule in server.violations[0]
    server.violations.clear()


@pytest.mark.parametrize("kind", sorted(SERVICES.keys() - {"openai", "anthropic", "google"}))
def test_each_service_is_cloud_and_is_sent_its_own_key_alone(stand_in, turn, context, monkeypatch, kind):
    service, server, headers = SERVICES[kind], stand_in("gpt" if kind == "meta" else "openai"), []
    monkeypatch.setenv(service.url_variable, f"{server.url}/v1")
    monkeypatch.setenv(service.keys[-1], "its-own-key-0123456789")
    monkeypatch.setenv("OPENAI_ORG_ID", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private")
    server.read = lambda exchange, body, read=server.read: (
        headers.append(str(exchange.headers)),
        read(exchange, body),
    )[1]
    server.tamper, server.replies, spec = without("temperature"), [CALLS, Say("Done.")], f"{kind}:maker/model"
    assert turn(turn(OPENING, spec), spec)[-1].content == "Done."
    assert ("Bearer its-own-key" in headers[0], "private" in headers[0], KEY in headers[0]) == (True, False, False)
    assert using(lambda gateway: gateway.profile(context), spec).destination == service.name


def test_every_services_key_is_masked():
    assert {key for service in SERVICES.values() for key in service.keys} <= set(KEY_VARIABLES)
