"""A reply that never ends is cut off with a clear error, on every provider. A slow or long honest one is not."""

import gzip
import json
import tracemalloc
import zlib
from itertools import chain, count, repeat

import pytest

from strut.base.config.settings import Settings
from strut.base.errors import DownloadError, ModelError
from strut.base.progress import ignore
from strut.models.hub.download import fetch, look_up
from strut.models.hub.known_models import HubFile
from strut.models.llm.messages import Message
from strut.models.llm.providers.ollama import Ollama
from tests.support.hub import Hub
from tests.support.runs import using
from tests.support.stand_ins import Raw, Say, Seen

HTTP = ["openai", "ollama", "anthropic"]
SERVERS = [*HTTP, "claude-cli"]
BLOCK = b"x" * 2**16
FILE = HubFile("maker/model", "model.gguf")


@pytest.fixture(params=SERVERS)
def kind(request):
    return request.param


@pytest.fixture
def provider(kind, stand_in, monkeypatch):
    if kind == "responses":
        (served := stand_in("gpt")).spec = "meta:muse-spark"
        monkeypatch.setenv("META_BASE_URL", f"{served.url}/v1")
        served.tamper = lambda body: body.pop("temperature", None)
        return served
    return stand_in(kind)


@pytest.fixture
def chat(provider, context):
    def call(**settings):
        messages = [Message(role="user", content="Hello")]
        return using(lambda gateway: gateway.chat(messages, (), context, max_tokens=50), provider.spec, **settings)

    return call


def event(kind, part, text):
    """One event in the provider's protocol that adds `text` to the `answer`, the `reasoning` or a call's `arguments`."""
    if kind == "openai":
        call = {"tool_calls": [{"index": 0, "function": {"arguments": text}}]}
        delta = {"answer": {"content": text}, "reasoning": {"reasoning_content": text}, "arguments": call}[part]
        return f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode()
    if kind == "google":
        call = {"functionCall": {"name": "f", "args": {"a": text}}}
        piece = {"answer": {"text": text}, "reasoning": {"text": text, "thought": True}, "arguments": call}[part]
        return f"data: {json.dumps({'candidates': [{'content': {'parts': [piece]}}]})}\n\n".encode()
    if kind == "responses":
        name = {"answer": "output_text", "reasoning": "reasoning_summary_text", "arguments": "function_call_arguments"}
        return (
            f"data: {json.dumps({'type': f'response.{name[part]}.delta', 'item_id': 'a', 'delta': text})}\n\n".encode()
        )
    if kind == "ollama":
        call = {"tool_calls": [{"function": {"name": "f", "arguments": {"a": text}}}]}
        message = {"answer": {"content": text}, "reasoning": {"thinking": text}, "arguments": call}[part]
        return f"{json.dumps({'message': message, 'done': False})}\n".encode()
    name, field = {
        "answer": ("text_delta", "text"),
        "reasoning": ("thinking_delta", "thinking"),
        "arguments": ("input_json_delta", "partial_json"),
    }[part]
    delta = {
        "type": "content_block_delta",
        "index": 9 if part == "reasoning" else 8,
        "delta": {"type": name, field: text},
    }
    if kind == "claude-cli":
        return f"{json.dumps({'type': 'stream_event', 'event': delta})}\n".encode()
    return f"data: {json.dumps(delta)}\n\n".encode()


def opened(kind, pieces):
    start = (
        b'data: {"type": "content_block_start", "index": 9, "content_block": {"type": "thinking", "thinking": ""}}\n\n'
    )
    return chain([start] if kind == "anthropic" else [], pieces)


def hello(provider):
    seen = Seen({"stream": True, "streams": True}, "")
    return "".join(provider.write(Say("hello"), seen)).encode()


def compressed_zeros():
    compressor = zlib.compressobj(wbits=31)
    yield compressor.compress(bytes(2**20)) + compressor.flush(zlib.Z_FULL_FLUSH)
    yield from repeat((compressor.compress(bytes(2**20)) + compressor.flush(zlib.Z_FULL_FLUSH)) * 200)


@pytest.mark.parametrize("part", ["answer", "reasoning", "arguments"])
@pytest.mark.parametrize("kind", [*SERVERS, "google", "responses"])
def test_endless_tokens_are_cut_off_and_not_asked_for_again(kind, provider, chat, part):
    provider.replies = [Raw(opened(kind, repeat(event(kind, part, "and so on " * 200))))]
    with pytest.raises(ModelError, match=r"cut off: .* tokens"):
        chat()
    assert len(provider.seen) == 1


@pytest.mark.parametrize("kind", HTTP)
def test_endless_white_space_counts_as_tokens(kind, provider, chat):
    provider.replies = [Raw(opened(kind, repeat(event(kind, "answer", " "))))]
    with pytest.raises(ModelError, match="past its limit"):
        chat(reasoning="off")


@pytest.mark.parametrize("flood", ["one line", "one value", "keep-alives", "blank lines"])
def test_a_flood_with_no_text_is_cut_off(kind, provider, chat, flood):
    is_lines = kind in {"ollama", "claude-cli"}
    opening, piece = {
        "one line": (b"data: ", BLOCK),
        "one value": (b'{"choices": [', b'"' + BLOCK + b'",') if is_lines else (b"", b"data: " + BLOCK + b"\n"),
        "keep-alives": (b"", (event(kind, "answer", "") if is_lines else b": ping\n\n") * 999),
        "blank lines": (b"", b"\n" * 9999),
    }[flood]
    provider.replies = [Raw(chain([opening], repeat(piece)))]
    with pytest.raises(ModelError, match=r"cut off: .* no complete piece of text"):
        chat()


@pytest.mark.parametrize("kind", ["openai"])
def test_an_endless_reply_that_is_not_streamed_is_cut_off(provider, chat):
    pieces = chain([b'{"choices": [\n'], repeat(b'"' + BLOCK + b'",\n'))
    provider.replies = [Raw(pieces, headers={"Content-Type": "application/json"})]
    with pytest.raises(ModelError, match=r"cut off: .* no complete piece of text"):
        chat()


def test_events_that_never_parse_are_refused(provider, chat):
    provider.replies = [lambda seen: Raw(repeat(b"data: {\n\n"))]
    with pytest.raises(ModelError, match="broke off"):
        chat()


@pytest.mark.parametrize(
    ("kind", "piece"),
    [
        ("openai", b": keep-alive\n\n"),
        ("openai", b" "),
        ("anthropic", b'event: ping\ndata: {"type": "ping"}\n\n'),
        *((kind, event(kind, "answer", "")) for kind in SERVERS),
    ],
)
def test_keep_alives_do_not_keep_a_call_alive(kind, provider, chat, piece):
    provider.replies = [lambda seen: Raw(opened(kind, repeat(piece)), pause=0.02)]
    with pytest.raises(ModelError, match="only keep-alives"):
        chat(stall_seconds=1 if kind == "claude-cli" else 0.3)


@pytest.mark.parametrize("kind", HTTP)
@pytest.mark.parametrize(("piece", "pause"), [(BLOCK, 0), (b"x", 0.01)], ids=["flood", "drip"])
def test_only_the_start_of_an_endless_error_is_read(provider, chat, monkeypatch, piece, pause):
    monkeypatch.setattr("strut.models.llm.providers.transport.ERROR_SECONDS", 0.3)
    provider.replies = [Raw(chain([b"Bad thing"], repeat(piece)), status=400, pause=pause)]
    with pytest.raises(ModelError, match=r"answered 400: .*did not end.*Bad thing"):
        chat()


@pytest.mark.parametrize("kind", ["openai"])
@pytest.mark.parametrize("status", [200, 400])
def test_a_compression_bomb_is_never_expanded(provider, chat, status):
    provider.replies = [Say("hello"), Raw(compressed_zeros(), status, {"Content-Encoding": "gzip"})]
    chat()
    tracemalloc.start()
    try:
        with pytest.raises(ModelError, match="cut off"):
            chat()
        assert tracemalloc.get_traced_memory()[1] < 24 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", HTTP)
def test_a_reply_that_is_compressed_unasked_is_read(kind, provider, chat):
    reasoning = b"".join(opened(kind, [event(kind, "reasoning", "hm" * 50)] * 200))
    provider.replies = [Raw([gzip.compress(reasoning + hello(provider))], headers={"Content-Encoding": "gzip"})]
    assert chat().content == "hello"


def test_long_and_slow_reasoning_is_waited_for(kind, provider, chat):
    thought = event(kind, "reasoning", "well")
    provider.replies = [
        Raw(opened(kind, [event(kind, "reasoning", "well" * 100) * 200, *[thought] * 25, hello(provider)]), pause=0.1)
    ]
    assert (chat(stall_seconds=2).content, len(provider.seen)) == ("hello", 1)


@pytest.mark.parametrize("kind", ["claude-cli"])
def test_a_program_that_complains_without_end_is_ended(provider, chat, monkeypatch):
    monkeypatch.setenv("STAND_IN_COMPLAINS", "1")
    provider.replies = [Raw(chain([b"Bad thing"], repeat(BLOCK)))]
    with pytest.raises(ModelError, match="Bad thing"):
        chat()


@pytest.mark.parametrize("advances", [True, False])
def test_a_pull_is_waited_for_only_while_it_advances(stand_in, advances):
    def lines():
        for number in range(30) if advances else count():
            yield b'{"status": "pulling", "total": 99, "completed": %d}\n' % (number if advances else 1)
        yield b'{"status": "success"}\n'

    async def pull(gateway):
        ollama, news = Ollama("m", Settings(stall_seconds=1)), []
        try:
            await ollama.pull(news.append)
        except ModelError as error:
            return str(error)
        finally:
            await ollama.close()
        return f"{len(news)} steps"

    served = stand_in("ollama")
    served.handle = lambda exchange: (
        exchange.rfile.read(int(exchange.headers["Content-Length"])),
        served.send_raw(exchange, Raw(lines(), pause=0.05)),
    )
    assert ("30 steps" if advances else "keep-alives") in using(pull, served.spec)


class EndlessHub(Hub):
    """It states a size, and then sends `piece` for ever: in its redirect, and as the file."""

    def __init__(self, piece):
        super().__init__({})
        self.piece = piece

    def handle(self, exchange):
        if not exchange.path.startswith("/store"):
            exchange.begin(302, {"Location": "/store"})
        else:
            exchange.begin(200, {"Content-Length": 10**7} if exchange.command == "HEAD" else {})
        while exchange.command == "GET":
            exchange.wfile.write(self.piece)


@pytest.mark.parametrize(("piece", "message"), [(BLOCK, "damaged"), (b"x", "too slow")], ids=["flood", "drip"])
def test_an_endless_download_is_stopped(monkeypatch, tmp_path, piece, message):
    monkeypatch.setattr("strut.models.hub.download.time.sleep", ignore)
    if len(piece) == 1:
        monkeypatch.setattr("strut.models.hub.download.TIMEOUT_SECONDS", 0.5)
        monkeypatch.setattr("strut.models.hub.download.LEAST_BYTES", 10**7)
    with EndlessHub(piece) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        with pytest.raises(DownloadError, match=message):
            fetch(look_up(FILE), tmp_path / "m", ignore)
    assert not (tmp_path / "m").exists()
