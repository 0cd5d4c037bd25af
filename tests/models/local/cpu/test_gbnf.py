import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer

from strut.base.config.harness import Harness
from strut.models.llm.copied_lines import MOST_LINES
from strut.models.llm.fenced_tool_calls import as_fenced
from strut.models.llm.json_schemas import object_schema
from strut.models.llm.messages import Request, ToolSpec
from strut.models.local.cpu.gbnf import to_lark

BYTES = LLTokenizer("byte")
NESTED = 'root ::= term (" " [-+/] " " term)* " "? "!"\nterm ::= [0-9]+ "0" | "(" root ")"'


def accepts(grammar, text):
    matcher = LLMatcher(BYTES, to_lark(grammar), log_level=0)
    assert matcher.get_error() == ""
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@pytest.mark.parametrize(
    ("grammar", "good", "bad"),
    [
        ('root ::= [a-z]+ "s"', ["cats", "ss"], ["cat", "s"]),
        ('root ::= "a" .+', ["a\nb", "aé"], ["a"]),
        (r'root ::= [^/\]\n"]{2} [+-]? [\x41-\u0043^&&~]*', ["ab", "é#-AC^&"], ["a/", "a]", "a", "abD"]),
        (
            '# a comment\nroot ::= my-Rule{1,2} my_rule{2,} # "x"\nmy-Rule ::= "#"\nmy_rule ::= "::="',
            ["##::=::="],
            ["#::="],
        ),
        ('root ::= ( | "a") (\n  "b" |\n  "" ) ("c" | )', ["", "ab", "c"], ["ba"]),
        (r'root ::= "\"\\\t\u00e9\U0001F600" start' + '\nstart ::= "/"{ 0, 1 }', ['"\\\té😀/'], ["/"]),
        (NESTED, ["10!", "10 + (200 / 30 !) !"], ["1!", "(10!!", "10 +!"]),
    ],
)
def test_a_grammar_keeps_its_meaning(grammar, good, bad):
    assert [text for text in good + bad if accepts(grammar, text)] == good


@settings(max_examples=40)
@given(st.text(min_size=1, max_size=12))
def test_any_quoted_text_is_matched_exactly(text):
    for grammar in ("root ::= %s", 'root ::= %s | "(" root ")"'):
        assert accepts(grammar % json.dumps(text, ensure_ascii=False), text)
        assert not accepts(grammar % json.dumps(text, ensure_ascii=False), text + "x")


def test_the_agents_grammar_takes_a_block_that_holds_a_fence():
    parameters = object_schema(path={"type": "string"}, text={"type": "string"})
    tool = ToolSpec(name="write", description="", parameters=parameters, blocks={"text": "\n"})
    grammar = as_fenced(Request.of("", "", max_tokens=1, tools=(tool,)), Harness()).grammar
    start = "THOUGHT: Write it.\nACTION: write\npath: a.md\ntext:\n"
    assert accepts(grammar, start + "````md\n```\ncode\n```\n````\n")
    assert not accepts(grammar, start + "```\ncode\n")


def test_an_edit_copies_whole_lines_in_their_order_from_a_file_that_is_known():
    lines = [f'    say("é", {number})\\' if number % 7 else "" for number in range(1, MOST_LINES)]
    parameters = object_schema(path={"type": "string"}, old={"type": "string"})
    known = {"src/a.py": "\n".join(lines), "src/b.py": "b\n", "fenced.md": "```"}
    tool = ToolSpec(name="edit", description="", parameters=parameters, blocks={"old": ""}, copies={"old": known})
    grammar = as_fenced(Request.of("", "", max_tokens=1, tools=(tool,)), Harness()).grammar

    def allows(path, *old):
        return accepts(
            grammar, "\n".join(["THOUGHT: Edit.\nACTION: edit", f"path: {path}", "old:", "```py", *old, "```"])
        )

    assert all([allows("src/a.py", *lines[4:9]), allows("src/a.py", lines[-2]), allows("src/b.py", "b")])
    assert not any(allows("src/a.py", *old) for old in ([lines[0], lines[2]], [lines[0].strip()], ["b"], []))
    assert all(allows(path, "anything") for path in ("src/a", "src/a.pyi", "src/c.py", "fenced.md"))
