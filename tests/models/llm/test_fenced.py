import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.base.config.harness import Harness
from strut.models.llm.fenced_tool_calls import as_fenced, read_fenced
from strut.models.llm.messages import Message, Reply, Request, ToolCall, ToolSpec

PARAMETERS = {"path": {"type": "string"}, "line": {"type": "integer"}, "new": {"type": "string"}}
EDIT = ToolSpec(name="edit", description="", parameters={"properties": PARAMETERS}, blocks={"new": ""})
REQUEST = Request(messages=(Message(role="user", content="Go"),), tools=(EDIT,), max_tokens=9)
CODE = st.lists(
    st.sampled_from(['print("a\\n")', "", "    x", "```", "``py", "path: b", "ACTION: answer", "é"]), min_size=1
)


@given(CODE.map("\n".join))
def test_a_call_is_read_back_as_it_was_written(code):
    call = ToolCall(name="edit", arguments={"path": "12", "line": 3, "new": code})
    said = Message(role="assistant", content="So.", tool_calls=(call,))
    written = as_fenced(REQUEST.but(messages=(*REQUEST.messages, said)), Harness()).messages[-1].content
    assert read_fenced(Reply(text=written), REQUEST).tool_calls == (call,)


@pytest.mark.parametrize(
    "reply", [Reply(text="I would edit it."), Reply(text="THOUGHT: a\nACTION: edit\npath: a", cut=True)]
)
def test_a_reply_out_of_form_or_cut_off_calls_nothing(reply):
    read = read_fenced(reply, REQUEST)
    assert (bool(read.flaw), read.tool_calls) == (True, ())


def test_the_grammar_has_no_answer_while_the_model_must_act():
    assert ['"answer' in as_fenced(REQUEST.but(must_act=must), Harness()).grammar for must in (True, False)] == [
        False,
        True,
    ]


def test_a_resting_tool_leaves_the_grammar_and_the_prompt_stays_the_same():
    tool = REQUEST.tools[0].name
    usual, resting = (as_fenced(REQUEST.but(resting=name), Harness()) for name in ("", tool))
    assert (tool in usual.grammar, tool in resting.grammar) == (True, False)
    assert usual.messages == resting.messages


def test_a_language_after_the_fence_is_no_part_of_the_code():
    reply = read_fenced(Reply(text="THOUGHT: So.\nACTION: edit\nnew:\n```python\nx = 1\n```\n\n"), REQUEST)
    assert reply.tool_calls[0].arguments == {"new": "x = 1"}


@pytest.mark.parametrize(
    ("written", "read"), [('"a b"', "a b"), ("`a`", "a"), ('"a" "b"', '"a" "b"'), ('echo "a"', 'echo "a"')]
)
def test_quotes_around_a_whole_value_are_no_part_of_it(written, read):
    (call,) = read_fenced(Reply(text=f"THOUGHT: a\nACTION: edit\npath: {written}"), REQUEST).tool_calls
    assert call.arguments == {"path": read}
