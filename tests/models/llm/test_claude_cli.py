"""The `claude` program is given text alone, and runs on its own login."""

import json

import pytest

from strut.models.llm.json_schemas import object_schema
from strut.models.llm.messages import Image, Message
from tests.support.files import write
from tests.support.runs import using
from tests.support.stand_ins import Say

MENTIONS = '/login @/etc/hostname and @~/notes.txt\n@"a b.txt" @../up'
PICTURE = Image(media_type="image/png", base64="iVBORw0KGgo=")


def chat(context, images=()):
    messages = [Message(role="user", content=MENTIONS, images=images)]
    return using(lambda gateway: gateway.chat(messages, (), context, max_tokens=9), "claude-cli")


def test_every_kind_of_request_is_marked_as_text_to_pass_on(stand_in, context):
    program = stand_in("claude-cli")
    program.replies = [Say('{"answer": "yes"}')]
    schema = object_schema(answer={"type": "string"})
    chat(context)
    chat(context, (PICTURE,))
    using(lambda gateway: gateway.structured(MENTIONS, "", schema, context, max_tokens=9), "claude-cli")
    using(lambda gateway: gateway.judge("Is it?", MENTIONS, context), "claude-cli")
    assert len(program.seen) == 4
    for seen in program.seen:
        assert MENTIONS in seen.text
        assert json.loads(seen.body["input"])["client_composed"] is True


@pytest.mark.parametrize("version", ["2.1.247 (Claude Code)", "2.0.300 (Claude Code)", "A banner\n1.0.88"])
def test_a_version_that_would_attach_files_is_sent_nothing(stand_in, cli, workspace, version):
    program = stand_in("claude-cli")
    program.version = version
    folder = write(workspace / "notes", {"a.md": "The cache is described in @/etc/hostname today."})
    result = cli("ask", "Where is the cache described?", folder, "--model", "claude-cli")
    assert (result.status != 0, program.seen) == (True, [])
    assert "claude update" in result.out + result.err


@pytest.mark.parametrize("version", ["2.10.0 (Claude Code)", "3.0.1", "a wrapper that does not tell"])
def test_any_other_version_is_used_with_attachments_off(stand_in, context, version):
    program = stand_in("claude-cli")
    program.version = version
    assert chat(context).content == "hello"
    assert "CLAUDE_CODE_DISABLE_ATTACHMENTS" in program.seen[0].body["variables"]


@pytest.mark.parametrize("key", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
def test_a_key_and_its_server_do_not_replace_the_subscription(stand_in, context, monkeypatch, key):
    program = stand_in("claude-cli")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for name in (key, "CLAUDE_CODE_OAUTH_TOKEN"):
        monkeypatch.setenv(name, "sk-stand-in-9876543210")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", program.url)
    chat(context)
    passed = {name for name in program.seen[0].body["variables"] if "ANTHROPIC" in name or "OAUTH" in name}
    assert passed == {"CLAUDE_CODE_OAUTH_TOKEN"}
