"""What every provider must do, each against a stand-in that enforces its protocol."""

import asyncio
import json
import math
import threading
import time

import pytest

from strut.base.concurrency import gather_all
from strut.base.errors import ContextOverflow, ModelError
from strut.base.progress import Draft
from strut.journal import Journal
from strut.models.llm.json_schemas import list_schema, object_schema
from strut.models.llm.messages import Image, Message, ToolSpec
from tests.support.files import write
from tests.support.model_server import Fault
from tests.support.processes import is_running, wait_until
from tests.support.runs import using
from tests.support.stand_ins import KEY, Say, loosely
from tests.support.vendors import STAND_INS

COUNT = object_schema(a={"type": "integer", "minimum": 1})
READ = ToolSpec(
    name="read_file",
    description="Read a file.",
    parameters={
        "type": "object",
        "properties": {"path": {"type": "string"}, "end": {"type": "integer"}},
        "required": ["path"],
    },
)
OPENING = [Message(role="system", content="Be brief."), Message(role="user", content="What is in a.txt?")]
PICTURE = Image(media_type="image/png", base64="iVBORw0KGgo=")
AWKWARD = 'Größe 大小 🐘 \u2028 "data: [DONE]"\n\nends here.'
CALL = '{"name": "read_file", "arguments": {"path": "a.txt"}}'
SERVERS = ("openai", "ollama", "anthropic", "google", "claude-cli")


@pytest.fixture(params=STAND_INS)
def provider(request, stand_in):
    return stand_in(request.param)


def only(*kinds):
    return pytest.mark.parametrize("provider", kinds, indirect=True)


@pytest.fixture
def chat(provider, context):
    def call(messages=OPENING, tools=(), **settings):
        return using(lambda gateway: gateway.chat(messages, tools, context, max_tokens=50), provider.spec, **settings)

    return call


@pytest.fixture
def count(provider, context):
    def call(schema=COUNT):
        return using(lambda gateway: gateway.structured("Count.", "one", schema, context, max_tokens=10), provider.spec)

    return call


def calling(provider, *arguments):
    if provider.native_tools:
        return Say(calls=[("read_file", each) for each in arguments])
    if provider.fenced:
        given = loosely(arguments[0])
        is_whole = isinstance(given, dict)
        return Say(f"THOUGHT: Look.\nACTION: read_file\npath: {given['path'] if is_whole else ''}", cut=not is_whole)
    return Say(f'{{"action": {{"tool": "read_file", "arguments": {arguments[0]}}}}}')


@pytest.mark.parametrize("split", [1, 3, 2**20])
def test_text_arrives_whole_however_the_stream_is_split(provider, chat, context, split):
    provider.replies, provider.split, news = [Say(AWKWARD)], split, []
    context.run.watch = news.append
    assert chat().content == AWKWARD
    drafts = [each.text for each in news if isinstance(each, Draft)]
    assert drafts
    assert all(AWKWARD.startswith(draft) for draft in drafts)
    usage = context.run.state.usage
    assert (usage.model_calls, usage.input_tokens, usage.output_tokens) == (1, 100, 10)
    assert "Be brief." in provider.seen[0].text


def test_a_schema_is_sent_and_still_checked_here(provider, count):
    provider.replies = [Say('{"a": 0}'), Say('{"a": 2}')]
    assert count() == {"a": 2}
    assert list(provider.seen[0].schema["properties"]) == ["a"]


def test_a_schema_with_optional_members_and_bounds_is_accepted(provider, count):
    provider.replies = [Say('{"maximum": [1]}')]
    members = {"maximum_of": {"type": "string"}, "list": list_schema({"type": "integer"}, 2)}
    assert count({"type": "object", "properties": members}) == {"maximum": [1]}


def test_thinking_and_fences_are_passed_over(provider, count):
    provider.replies = [Say('<think>{"a":7}</think>\n```json\n{"a":1}\n```')]
    assert count() == {"a": 1}


@pytest.mark.parametrize("reply", [Say('{"a":', cut=True), Say("")])
def test_a_cut_or_empty_reply_is_retried_and_then_unknown(provider, count, chat, reply):
    provider.replies = [reply]
    assert (count(), len(provider.seen), chat()) == (None, 2, None)


def test_a_reply_with_no_usage_and_no_odds_still_counts(provider, context):
    provider.replies = [Say('{"answer": "no"}', counted=False)]
    assert using(lambda gateway: gateway.judge("Is it?", "text", context), provider.spec) == 0
    assert context.run.state.usage.input_tokens > 0


@only("openai", "ollama", "embedded")
def test_a_verdict_has_its_odds(provider, context):
    provider.replies = [Say("yes", odds={"yes": math.log(0.6), " No": math.log(0.2), "the": -3})]
    assert using(lambda gateway: gateway.judge("Is it?", "text", context), provider.spec) == pytest.approx(0.75)


def test_a_tool_call_and_its_result_make_a_round_trip(provider, chat):
    provider.split = 5
    provider.replies = [calling(provider, '{"path": "ä.txt"}', '{"path": "b.txt"}')] * 2
    provider.replies.append(Say("THOUGHT: Done.\nACTION: answer\n" * provider.fenced + "It is empty."))
    history = list(OPENING)
    for _ in range(2):
        asked = chat(history, [READ])
        assert (asked.tool_calls[0].name, asked.tool_calls[0].arguments) == ("read_file", {"path": "ä.txt"})
        history += [asked, *(Message(role="tool", content="", answers=call) for call in asked.tool_calls)]
    ids = [call.id for message in history for call in message.tool_calls]
    assert len(set(ids)) == len(ids) == (4 if provider.native_tools else 2)
    assert chat(history, [READ]).content == "It is empty."
    assert provider.seen[0].tools == ["read_file"] * provider.native_tools
    assert provider.native_tools or "read_file" in json.dumps(
        provider.seen[0].schema or provider.seen[0].body["grammar"]
    )


def test_a_call_with_broken_arguments_is_asked_for_again(provider, chat):
    provider.replies = [calling(provider, '{"path": '), calling(provider, '{"path": "a"}')]
    assert [call.arguments for call in chat(tools=[READ]).tool_calls] == [{"path": "a"}]


@only(*SERVERS)
@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        (CALL, True),
        (f"```json\n{CALL}\n```", True),
        (f"<think>hm</think>Let me look.\n<tool_call>\n{CALL}\n</tool_call>", True),
        (f"You could send {CALL} to read it.", False),
        (f"A call looks like this:\n<tool_call>{CALL}</tool_call>", False),
        (f"Try\n```json\n{CALL}\n```\nand see.", False),
        ('Send {"action": {"tool": "read_file", "arguments": {"path": "a.txt"}}} to read it.', False),
        ('{"name": "Ada", "arguments": {}}', False),
    ],
)
def test_a_call_written_as_text_is_a_call_unless_it_is_quoted(provider, chat, text, is_call):
    provider.replies = [Say(text)]
    message = chat(tools=[READ])
    assert [call.arguments for call in message.tool_calls] == [{"path": "a.txt"}] * is_call
    assert is_call or message.content == text


@only("openai", "anthropic", "ollama")
def test_a_model_that_refuses_tools_is_given_a_schema_of_actions(provider, chat):
    action = Say('{"action": {"tool": "read_file", "arguments": {"path": "a"}}}')
    provider.replies = [lambda seen: Fault(400, "m does not support tools") if seen.tools else action]
    assert chat(tools=[READ]).tool_calls[0].arguments == {"path": "a"}


def test_an_image_is_sent_or_else_refused_and_never_dropped(provider, chat):
    looking = [Message(role="user", content="What is this?", images=(PICTURE,))]
    if provider.vision:
        assert (chat(looking).content, provider.seen[0].images) == ("hello", 1)
    else:
        with pytest.raises(ModelError, match="can't see images"):
            chat(looking)


@only(*SERVERS)
def test_a_tool_may_return_an_image(provider, chat):
    provider.replies = [calling(provider, '{"path": "a.png"}', '{"path": "b.png"}'), Say("A cat.")]
    asked = chat(tools=[READ])
    results = [Message(role="tool", content="a picture", images=(PICTURE,), answers=call) for call in asked.tool_calls]
    assert (chat([*OPENING, asked, *results], [READ]).content, provider.seen[1].images) == ("A cat.", len(results))


@only(*SERVERS)
@pytest.mark.parametrize(
    "mishap",
    [
        Fault(429, "slow down", {"Retry-After": "0"}),
        Fault(500, "oops"),
        Fault(529, "overloaded"),
        Say("a reply that is lost halfway", mishap="break_off"),
        Say("a reply that is lost halfway", mishap="error"),
    ],
)
def test_a_passing_failure_is_retried_and_a_lasting_one_is_reported(provider, chat, mishap):
    provider.replies = [mishap, mishap, Say("hello"), mishap]
    assert chat().content == "hello"
    with pytest.raises(ModelError, match=r"answered \d+|broke off"):
        chat()
    assert len(provider.seen) == 3 + 4


@only("openai", "ollama", "anthropic")
def test_retry_after_is_honoured_unless_it_is_long(provider, chat, monkeypatch):
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: (pauses.append(seconds), sleep(0))[1])
    provider.replies = [
        Fault(429, "wait", {"Retry-After": "7"}),
        Say("hello"),
        Fault(429, "wait", {"Retry-After": "900"}),
    ]
    assert (chat().content, max(pauses)) == ("hello", 7)
    with pytest.raises(ModelError, match="429"):
        chat()
    assert len(provider.seen) == 3


@only(*SERVERS)
def test_a_stall_is_retried_once(provider, chat):
    stall = Say("a reply that stops halfway", mishap="stall")
    provider.replies = [stall, Say("hello"), stall]
    assert chat(stall_seconds=1).content == "hello"
    with pytest.raises(ModelError, match="silent"):
        chat(stall_seconds=1)


@only(*SERVERS)
def test_a_call_that_is_cancelled_ends_without_waiting_for_the_server(provider, context):
    provider.replies = [Say("a reply that stops halfway", mishap="stall")]

    async def cancel(gateway):
        call = asyncio.create_task(gateway.chat(OPENING, (), context, max_tokens=50))
        await asyncio.to_thread(provider.reached.wait, 30)
        call.cancel()
        await asyncio.wait([call], timeout=10)
        return call.cancelled()

    assert using(cancel, provider.spec)
    if pid := provider.seen[0].body.get("pid"):
        assert wait_until(lambda: not is_running(pid))


def test_calls_run_side_by_side_up_to_the_bound(provider, context):
    pair = threading.Barrier(2)
    provider.replies = [lambda seen: (pair.wait(20), time.sleep(0.05), Say("hello"))[2]]
    using(
        lambda model: gather_all(model.chat(OPENING, (), context, max_tokens=9) for _ in range(6)),
        provider.spec,
        concurrency=2,
    )
    assert (len(provider.seen), provider.most_at_once) == (6, 2)


def test_overflow_is_typed(provider, chat):
    provider.replies = [provider.overflow]
    with pytest.raises(ContextOverflow):
        chat()


def test_a_long_line_is_split_until_it_fits_and_all_of_it_is_read(provider, cli, workspace):
    line = "".join(chr(0x4E00 + number) for number in range(1000))

    def small_window(seen):
        if sum(character >= "\u4e00" for character in seen.text) > 150:
            return provider.overflow
        return Say(
            json.dumps(
                {
                    "answer": "yes" if seen.text.count(line[-12:]) == 2 else "no",
                }
            )
        )

    provider.replies = [small_window]
    folder = write(workspace / "zh", {"a.md": line})
    cli("index", folder)
    arguments = json.dumps({"inputs": "a.md", "focus": f"contain {line[-12:]}", "query": line[-12:], "read": 10})
    picked = cli("tool", "extract", "--args", arguments, "--model", provider.spec, "--json").json
    assert picked["data"]["extractions"][0]["text"].endswith(line[-12:])


@only(*SERVERS)
def test_a_key_reaches_no_output_and_no_stored_file(provider, cli, notes, workspace):
    provider.replies = [Say(f"Your key is {KEY}."), Fault(401, f"Incorrect API key: {KEY}")]
    for command in (["ask", "How large is the cache?", notes], ["doctor"]):
        result = cli(*command, "--model", provider.spec, "--json", "--debug")
        assert "Check the API key" in result.out
        assert KEY not in result.out + result.err
    assert KEY not in str(Journal(workspace / ".strut").events(cli("resume", "--json").json["run"]))
    assert not any(KEY.encode() in file.read_bytes() for file in (workspace / ".strut").glob("*.db*"))
