import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut import StrutError
from strut.code.syntax.languages import LANGUAGES, language_of
from strut.code.syntax.parsed_file import ParsedFile
from strut.code.syntax.patterns import Pattern
from strut.code.syntax.symbols import symbols
from tests.support.crashes import crashing
from tests.support.files import write
from tests.support.samples import SAMPLES

PROGRAMS = [name for name in SAMPLES if name not in {"shop.yml", "Dockerfile"}]


def ends(name):
    """Where `total` is defined, and where it is used."""
    text = SAMPLES[name]
    starts = (text.index("total"), text.rindex("total"))
    return [(name, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)) for at in starts]


def places(found):
    assert found.source == "syntax"
    return [(each.path, each.line, each.column) for each in found.results]


def matched(pattern, text, name="a.py"):
    return [each.text for each in Pattern(pattern).matches(ParsedFile(language_of(name), text))]


def test_there_is_a_sample_of_every_language():
    assert {language_of(name).name for name in SAMPLES} == {each.name for each in LANGUAGES} - {"shell"}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_outline_definition_references_and_faults_in_each_language(name, encoding, end, strut, workspace):
    (workspace / name).write_bytes(SAMPLES[name].replace("\n", end).encode(encoding))
    defined, used = ends(name)
    outline = {each.name: each for each in strut.code.symbols(name).results}
    assert {"LIMIT", "total", "Cart"} <= outline.keys()
    assert "local" not in outline
    assert name in {"shop.c", "Dockerfile"} or outline["bill"].container == "Cart"
    assert places(strut.code.definition(*used)) == [defined]
    assert places(strut.code.references(*defined)) == [defined, used]
    assert name == "Dockerfile" or "Add them up" in strut.code.hover(*used).results[0].text
    assert places(strut.code.find("total($X)" if name in PROGRAMS else "total"))[-1] == used
    assert strut.code.diagnostics(name).results == []
    (workspace / name).write_bytes(f'{SAMPLES[name]})]"{{\n'.encode(encoding))
    assert strut.code.diagnostics(name).results[0].kind == "error"
    assert name == "shop.yml" or "total" in [each.name for each in strut.code.symbols(name).results]


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_call_pattern_finds_the_call_alone_and_the_map_has_the_definitions(name, strut, workspace):
    write(workspace, {name: SAMPLES[name]})
    assert [each.text for each in strut.code.find("total($$$)").results] in (["total(prices)"], ["total($prices)"])
    assert {"total", "Cart", "bill"} <= {each.name for each in strut.code.map().results}


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("f($A)", "f(1); f(1, 2); g.f(3); ff(4); f(\n  a + b,  # why\n)", ["f(1)", "f(\n  a + b,  # why\n)"]),
        ("f($$$, last)", "f(1, (2, last), last); f(last, 1)", ["f(1, (2, last), last)"]),
        ("$A == $A", "a.b == a.b; a == b", ["a.b == a.b"]),
        ("$X.get($_)", "a.b.get(1); 'c.get(2)'", ["a.b.get(1)"]),
        ("def $F($$$)", "async def f(a, b): pass", ["def f(a, b)"]),
        ("f($A)", "x = f'{f(1)}'", ["f(1)"]),
        ('f("a b")', 'f("a b"); f("ab")', ['f("a b")']),
        ("(function_definition name: (identifier) @name)", "def f(): pass", ["f"]),
    ],
)
def test_patterns(pattern, text, found):
    assert matched(pattern, text) == found


@given(
    st.text("$AB_(){}[],.f1 \"'@\n\\", max_size=12),
    st.sampled_from(sorted(SAMPLES)),
    st.integers(0, 300),
    st.text(max_size=5),
)
def test_no_pattern_and_no_damage_gives_anything_but_a_result_or_a_clear_error(pattern, name, cut, junk):
    text = SAMPLES[name][:cut] + junk + SAMPLES[name][cut + 3 :]
    assert all(each.first <= each.line for each in symbols(ParsedFile(language_of(name), text)))
    try:
        found = matched(pattern, text, name)
    except StrutError:
        return
    assert all(each in f"{text}\n" for each in found)


def test_a_parameter_hides_a_function_of_its_name(strut, workspace):
    write(workspace, {"a.py": "def size(): pass\n", "b.py": "def f(size):\n    return size\ndef g():\n    n = size\n"})
    assert places(strut.code.definition("b.py", 2, 12)) == [("b.py", 1, 7)]
    assert places(strut.code.definition("b.py", 4, 9)) == [("a.py", 1, 5)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("definition", "a.py:3:1"), "a.py has 2 lines, so there is no line 3"),
        (("definition", "a.py:0:1"), "no line 0"),
        (("hover", "a.py:1:99"), "has 5 characters, so there is no column 99"),
        (("references", "a.py:2:1"), "no name at a.py:2:1"),
        (("references", "a.py"), "neither FILE:LINE:COLUMN"),
        (("symbols", "b.py"), "no file b.py"),
        (("symbols", "a.txt"), "not in a language that Strut supports"),
        (("find", "$A"), "only placeholders"),
        (("find", "(no_such_node) @x"), "not a valid tree-sitter query"),
        (("rename", "a.py:1:1", "a b"), "not a name"),
    ],
)
def test_bad_input_is_named(cli, workspace, arguments, message):
    write(workspace, {"a.py": "x = 1\n\n", "a.txt": "x"})
    assert (result := cli("code", *arguments)).status == 2
    assert message in result.error


def test_with_no_server_only_a_unique_top_level_name_is_renamed(cli, workspace):
    files = {
        "a.py": "def total(): pass\nclass C:\n    def get(self): pass\n",
        "b.py": 'from a import total\n"🐘 total", total()\n',
    }
    write(workspace, files)
    assert "only a language server" in cli("code", "rename", "C.get", "fetch").error
    assert "already used, at a.py:2" in cli("code", "rename", "total", "C").error
    assert cli("code", "rename", "total", "class").status == 1
    assert cli("code", "rename", "total", "sum_up", "--json").json["changes"] == ["a.py", "b.py"]
    assert (workspace / "b.py").read_text() == 'from a import sum_up\n"🐘 total", sum_up()\n'
    assert cli("undo", "--json").json["restored"] == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("a.rb", "def ok?; end\nok? && ok\n", "ok?"),
        ("a.js", "const $el = 1;\n$el + el;\n", "$el"),
        ("a.sh", "my-f() { :; }\nmy-f; f\n", "my-f"),
    ],
)
def test_a_name_may_have_marks_in_it(strut, workspace, name, text, word):
    write(workspace, {name: text})
    assert [(each.name, each.line) for each in strut.code.references(name, 2, 2).results] == [(word, 1), (word, 2)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rb", "def total; end\nmethod(:total)\n"),
        ("a.js", "function total() {}\nbox.total;\n"),
        ("a.php", "<?php function total() {}\n$total = 1;\n"),
        ("a.py", "def total(): pass\nf(total=1)\n"),
    ],
)
def test_a_rename_by_name_stops_at_what_may_be_something_else(cli, workspace, name, text):
    write(workspace, {name: text})
    assert f"total at {name}:2" in cli("code", "rename", "total", "sum_up").error
    assert "nor a name" in cli("code", "rename", "Nope.total", "sum_up").error


def test_the_map_ranks_by_use_keeps_its_budget_and_parses_only_what_changed(strut, cli, workspace, monkeypatch):
    monkeypatch.setattr("strut.workspace.scan.TICK_NANOSECONDS", 0)
    users = {f"user{n}.py": f"def task_{n}():\n    return Engine()\n" for n in range(60)}
    write(
        workspace,
        users
        | {"z.py": "class Engine: pass\nclass Spare: pass\n", ".env": "x", "tests/test_z.py": "class Engine: pass\n"},
    )
    assert (drawn := cli("code", "map", "--tokens", 50).out).startswith("z.py\n 1 class Engine")
    assert len(drawn) <= 150
    assert "task_41" in cli("code", "map", "--tokens", 50, "task_41").out
    parsed = []
    monkeypatch.setattr("strut.code.symbol_cache.symbols", lambda source: parsed.append(source) or symbols(source))
    (workspace / "z.py").rename(workspace / "y.py")
    assert strut.code.map().results[0].path == "y.py"
    assert len(parsed) == 1


@pytest.mark.parametrize("kill", [(1, "after"), (2, "before"), (2, "after")])
def test_a_rename_that_a_crash_cuts_short_is_made_once_or_not_at_all(cli, workspace, kill):
    write(workspace, {"a.py": "def total(): pass\n", "b.py": "total()\n"})
    with crashing() as run:
        run("code", "rename", "total", "subtotal", kill=("strut.workspace.files:Workspace.apply", *kill))
    cli("tool", "write_file", "--args", '{"path": "c.txt", "content": ""}')
    assert (
        ("sub" in (workspace / "a.py").read_text())
        == ("sub" in (workspace / "b.py").read_text())
        == (kill == (2, "after"))
    )
    assert cli("resume", "--json").json["data"]["changes"] == ["a.py", "b.py"]
    assert [(workspace / name).read_text() for name in ("a.py", "b.py")] == ["def subtotal(): pass\n", "subtotal()\n"]


def test_a_model_must_name_the_symbol_and_may_be_wrong_about_its_line(strut, workspace):
    write(workspace, {"a.py": "def total(): pass\n"})
    assert strut._service.container.services.tools["rename_symbol"].parameters()["required"] == ["name", "new_name"]
    assert strut.tool("rename_symbol", {"name": "total", "new_name": "subtotal", "path": "a.py", "line": 5})[
        "changes"
    ] == ["a.py"]
