import pytest

from strut.base.errors import InputError
from strut.tools.edit_repair import replace_with_repair
from strut.workspace.editable_text import EditableText

CLASS = "class A:\r\n    def f(self):\r\n        a = 1\r\n        return a\r\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        a = 1", "        a = 1\n        a += 1"),
        ("a = 1", "a = 1\na += 1"),
        ("        a = 1", "a = 1\n        a += 1"),
        ("a = 1\nreturn a", "a = 1\na += 1\nreturn a"),
        ("\ta = 1\n\treturn a\n", "\ta = 1\n\ta += 1\n\treturn a\n"),
    ],
)
def test_however_it_is_indented_the_edit_is_the_same(old, new):
    wanted = CLASS.replace("a = 1\r\n", "a = 1\r\n        a += 1\r\n")
    assert replace_with_repair("a.py", EditableText(CLASS), old, new) == wanted.encode()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x = [1]"),
        ("a.json", "[1]"),
        ("a.toml", "x = [1]"),
        ("a.js", "f([1]);"),
        ("a.rs", "fn f() { g([1]); }"),
    ],
)
def test_an_edit_that_breaks_the_syntax_is_refused(name, text):
    with pytest.raises(InputError, match="no longer parse"):
        replace_with_repair(name, EditableText(text), "1]", "1")
    assert b"[2]" in replace_with_repair(name, EditableText(text), "1]", "2]")


@pytest.mark.parametrize("name", ["a.py", "a.txt"])
def test_a_file_that_never_parsed_can_still_be_edited(name):
    assert replace_with_repair(name, EditableText("x = (1"), "1", "2") == b"x = (2"


def test_lines_that_are_each_off_by_their_own_amount_keep_the_indentation_of_the_file():
    text, old = '{\n  "a": {\n    "b": 1\n  },\n  "c": 2\n}\n', '"a": {\n    "b": 1\n}'
    assert (
        replace_with_repair("a.json", EditableText(text), old, old.replace("1", "3")) == text.replace("1", "3").encode()
    )


@pytest.mark.parametrize(("padding", "way"), [("", "Use write_file"), ("\n" * 2000, "Give the whole function")])
def test_a_misplaced_edit_is_told_a_way_out(padding, way):
    with pytest.raises(InputError, match=way):
        replace_with_repair("a.py", EditableText(f"x = [1]{padding}"), "1", "if a:")


def test_a_new_function_may_not_take_the_place_of_another_though_one_may_be_renamed():
    area = "def area(width, height):\n    return width * height\n"
    with pytest.raises(InputError, match="would remove area"):
        replace_with_repair("a.py", EditableText(area), area, "def greet(name):\n    print('Hello', name)\n")
    for old in (area, "area"):
        assert b"def size(" in replace_with_repair("a.py", EditableText(area), old, old.replace("area", "size"))


def test_lines_that_were_skipped_in_copying_stay_unless_they_are_beside_the_change():
    def table(letters):
        return "\n".join(["A = [", *(f"    '{each}'," for each in letters), "]"])

    text = EditableText.of(table("abcdefgh").encode())
    assert replace_with_repair("a.py", text, table("abdefgh"), table("abdefghz")) == table("abcdefghz").encode()
    with pytest.raises(InputError, match="old is not in it"):
        replace_with_repair("a.py", text, table("abdefgh"), table("azdefgh"))


def test_an_edit_that_is_sent_again_is_told_that_it_was_made():
    with pytest.raises(InputError, match="and new is"):
        replace_with_repair("a.py", EditableText.of(b"LIMIT = 30\n"), "LIMIT = 20", "LIMIT = 30")
