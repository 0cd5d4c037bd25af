from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from strut.acp.markdown import inert
from strut.acp.tool_calls import diffs, started, to_approve
from strut.acp.updates import RunUpdates
from strut.base.progress import Approval, Draft
from strut.journal.events import CallStarted, MessageAdded

PIECES = ["![a](http://x/y)", "![a][r]", "\n\n[r]: http://x", "<img src=x>", "`", "``", "```\n", "\\", "\n", "> ", "a"]


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_a_reply_renders_no_image_and_no_html(pieces):
    text = "".join(pieces)
    for shown in (inert(text), started("1", "grep", {"pattern": text}, Path("/project")).title):
        assert "<img" not in MarkdownIt("commonmark").render(shown)


@pytest.mark.parametrize("text", ["Use `vec![1]` or `List<T>`.", "```rust\nvec![1]; <b>\n```", "If a < b, **stop**!"])
def test_code_and_plain_prose_are_left_alone(text):
    assert inert(text) == text


def test_a_reply_is_streamed_by_paragraphs_and_never_twice(context):
    run, updates = context.run, RunUpdates(Path("/project"), context.run.state)

    def sent(*events):
        chunks = []
        for event in events:
            chunks += (
                updates.draft(event) if isinstance(event, Draft) else run.emit(event) and updates.advance(run.state)
            )
        return [chunk.content.text for chunk in chunks]

    summary = CallStarted(call=":a:1", kind="model", request={"messages": []}, idempotent=True)
    assert sent(summary, Draft("", "A summary.\n\nFor the")) == []
    reply = CallStarted(call=":b:1", kind="model", request={"messages": 2, "tools": 5}, idempotent=True)
    assert sent(reply, Draft("", "One"), Draft("child", "Its.\n\nOwn"), Draft("", "THOUGHT: Hm.\n\nSo")) == []
    assert sent(Draft("", "One.\n\nTw"), Draft("", "One.\n\nTwo.\n\nTh")) == ["One.", "\n\nTwo."]
    whole = MessageAdded(message={"role": "assistant", "content": "One.\n\nTwo.\n\nThree."})
    assert sent(whole) == ["\n\nThree.\n\n"]


def test_a_deleted_file_is_a_diff_and_what_is_no_diff_is_shown_as_it_is():
    (deleted,) = diffs("--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n--- a rule", Path("/project"))
    assert (deleted.path, deleted.old_text, deleted.new_text) == ("/project/old.txt", "-- a rule\n", "")
    (other,) = diffs("--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-cut", Path("/project"))
    assert other.content.text == "```\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-cut\n```"


def test_an_approval_has_all_of_an_edit_in_one_diff_and_all_of_a_command_in_its_title():
    diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n@@ -90 +90 @@\n-y\n+z"
    (edit,) = to_approve("1", Approval("Allow?", diff), "edit", Path("/project")).content
    assert (edit.old_text, edit.new_text) == ("a\n⋯\ny\n", "b\n⋯\nz\n")
    command = f"ls # {'a' * 500}\nrm -r src"
    assert to_approve("2", Approval("Allow?", command), "execute", Path("/project")).title.endswith("a ⏎ rm -r src")
