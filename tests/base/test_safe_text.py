from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from strut.base.safe_text import escape_markdown, one_line, printable


@given(st.text("ab1 *_`[]()<>&#;!\\~-+.=|\n", min_size=1).filter(str.strip))
@example("12. twelve")
@example("1)")
@example("&amp; <b>x</b> ![i](http://x)")
def test_escaped_text_renders_as_itself(text):
    opening, inline, _ = MarkdownIt("commonmark").enable("strikethrough").parse(escape_markdown(text))
    assert opening.type == "paragraph_open"
    assert [(child.type, child.content) for child in inline.children] == [("text", one_line(text))]


def test_terminal_controls_are_replaced():
    assert printable("a\x1b[2Jb\x9b\u202e\r\n\tc") == "a�[2Jb���\n\tc"
