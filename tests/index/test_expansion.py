"""A small file that would cost much is refused with its cause, and an honest large one is read."""

import gzip
import json
import random

import pytest
import yaml

from strut.base import limited_process
from strut.base.errors import InputError
from strut.base.yaml_loaders import SafeLoader, TextLoader
from strut.code.syntax.syntax_errors import find_syntax_errors
from strut.evolution.eval.suite import read_suite
from strut.index import readers
from strut.index.ingest.parse import read_documents
from strut.index.readers import markdown
from strut.plans.yaml_files import load_mapping
from tests.support import expanding
from tests.support.documents import book, open_document
from tests.support.expanding import docx, page_of_text, paragraph, pdf, stream
from tests.support.files import write
from tests.support.http import LoopbackServer

YAML = {
    "lists": (expanding.aliases(), "aliases that expand"),
    "merges": (expanding.merges(), "aliases that expand"),
    "strings": (expanding.long_aliases(), "aliases that expand"),
    "cycle": ("a: &a [*a]\n", "alias inside its own anchor"),
    "brackets": (f"a: {'[' * 5000}{']' * 5000}\n", "nested too deeply"),
    "dashes": (f"a:\n{'- ' * 5000}b\n", "nested too deeply"),
    "chain": ("a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(200)), "nested too deeply"),
}
TOML = {
    "key": f"a{'.a' * 40_000} = 1",
    "quoted": "[a" + ' . "a"' * 9000 + "]",
    "array": f"a = {'[' * 5000}{']' * 5000}",
    "tables": "a = " + f"{{a{'.a' * 90} = " * 90 + "1" + "}" * 90,
}


def read(name, data):
    problems = []
    return list(read_documents(name, data if isinstance(data, bytes) else data.encode(), problems)), problems


def word_table(header, rows):
    first, *rest = (f"<w:tc>{paragraph(text)}</w:tc>" * 2 for text in (header, *rows))
    body = "".join(f"<w:tr>{cells}</w:tr>" for cells in rest)
    return f"<w:tbl><w:tr><w:trPr><w:tblHeader/></w:trPr>{first}</w:tr>{body}</w:tbl>"


def repeated_cells():
    cell = '<table-cell number-columns-repeated="99"><p>x</p></table-cell>'
    return open_document(f'<table><table-row number-rows-repeated="99">{cell * 500}</table-row></table>')


@pytest.mark.parametrize("kind", YAML)
def test_yaml_that_expands_is_refused_wherever_it_is_read(kind, tmp_path):
    text, cause = YAML[kind]
    for name in ("a.md", "a.rst", "a.txt"):
        documents, (problem,) = read(name, f"---\n{text}---\nHello.\n")
        assert (documents, cause in problem) == ([], True)
    with pytest.raises(InputError, match=f"plan.yml .*{cause}"):
        load_mapping(text, "plan.yml", "a plan", 1)
    with pytest.raises(InputError, match=f"suite.yml .*{cause}"):
        read_suite(write(tmp_path, {"suite.yml": text}) / "suite.yml")


def test_ordinary_yaml_is_read_as_the_library_reads_it():
    text = "base: &base {a: no, b: 1.10, c: 2024-01-02, d: ~}\nmore: {<<: *base, e: !!str 3}\nsame: *base\nf: =x\ng:"
    assert yaml.load(text, SafeLoader) == yaml.safe_load(text)
    text += "\nh: !custom [1]\ni: !!python/object:os.system {j: !!int k}"
    assert yaml.load(text, TextLoader) == yaml.load(text, yaml.BaseLoader)


@pytest.mark.parametrize("kind", TOML)
def test_toml_that_nests_too_deeply_is_refused(kind):
    documents, (problem,) = read("a.md", f"+++\nx = 1\n{TOML[kind]}\n+++\nHello.\n")
    assert (documents, "nested too deeply" in problem) == ([], True)
    assert "nested too deeply" in find_syntax_errors("a.toml", TOML[kind])[0].message


@pytest.mark.parametrize("kind", TOML)
def test_settings_that_nest_too_deeply_are_refused(kind, cli, tmp_path):
    write(tmp_path, {"config/strut/config.toml": TOML[kind]})
    assert "nested too deeply" in cli("search", "x").error


FILES = {
    "text.docx": (lambda: docx(paragraph("a " * 4_000_000)), "200 times"),
    "header.docx": (lambda: docx(word_table("word " * 20_000, "x" * 5000)), "200 times"),
    "entities.docx": (expanding.entities, "entities"),
    "deep.docx": (lambda: docx("<w:x>" * 5000 + "</w:x>" * 5000), "nested too deeply"),
    "parts.epub": (lambda: book({f"{number}.html": " " * 9_000_000 for number in range(3)}), "200 times its size"),
    "cells.odt": (repeated_cells, "200 times its size"),
    "macros.tex": (lambda: "\\def\\a{" + "\\a" * 9 + "}\\a", "20 times"),
    "attributes.adoc": (lambda: f":a: {'word ' * 99}\n\n" + "{a}" * 9000, "20 times"),
    "stream.pdf": (lambda: pdf(stream([page_of_text(), *[b" " * 10**6] * 200], times=2)), "MB of memory"),
    "forms.pdf": (expanding.nested_forms, "reading it"),
    "pages.pdf": (lambda: pdf(stream([page_of_text()]), pages=9999), "30 times"),
    "few_pages.pdf": (lambda: pdf(stream([page_of_text()]), pages=99), "30 times"),
    "cells.html": (lambda: "<table><tr>" + "<td colspan=100 rowspan=100>x" * 300 + "<tr><td>y" * 99, "20 times"),
    "spans.html": (lambda: "<table><tr><th colspan=99 rowspan=99>" + "word " * 9000 + "<tr><td>x" * 99, "20 times"),
    "header.html": (lambda: "<table><tr><th>" + "word " * 199 + "<tr><td>x" * 9000, "20 times"),
    "header.csv": (lambda: f"id,{'word ' * 9000}\n" + "1,2\n" * 4000, "300 times"),
    "deep.ipynb": (lambda: '{"cells":' + "[" * 9000 + "]" * 9000 + "}", "nested too deeply"),
    "deep.jsonl": (lambda: '{"a":' * 9000 + "1" + "}" * 9000, "nested too deeply"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_small_file_that_expands_is_refused(name, monkeypatch):
    # A process that an earlier test left idle may already hold as much as this lowered limit.
    limited_process._stop_idle()
    monkeypatch.setattr(readers, "FREE_MEGABYTES", 150)
    make, cause = FILES[name]
    data = make()
    assert len(data) < 100_000
    documents, (problem,) = read(name, data)
    assert (documents, cause in problem) == ([], True), problem


def test_markdown_that_is_slow_to_parse_is_stopped(monkeypatch):
    monkeypatch.setattr(markdown, "FREE_SECONDS", 0.1)
    monkeypatch.setattr(markdown, "SECONDS_PER_MEGABYTE", 0)
    assert "takes more than the limit" in read("a.md", "> " * 19 + "a\n" + "b\n" * 45_000)[1][0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yml", "- " * 300 + "a\n"),
        ("a.yml", "".join(f"{' ' * depth}a:\n{' ' * depth}-\n" for depth in range(150))),
        ("a.py", "".join(f"{' ' * depth}if a:\n" for depth in range(600)) + " " * 600 + "'x'\n"),
    ],
    ids=["dashes", "lists in maps", "python"],
)
def test_code_that_would_crash_its_grammar_is_still_indexed_and_stops_no_tool(name, text, strut, workspace):
    (document,), (problem,) = read(name, text)
    assert (document.text, "nested too deeply" in problem) == (text, True)
    write(workspace, {name: text, "b.py": "def ring():\n    pass\n"})
    assert "ring" in str(strut.code.map())


def test_honest_large_files_are_read_whole():
    rng = random.Random(0)
    lines = [f"Item {number} weighs {rng.random()} kg." for number in range(5000)]
    files = {
        "a.md": "| Item |\n|-|\n" + "".join(f"| {line} |\n" for line in lines),
        "a.html": "<table><tr><th>Item" + "".join(f"<tr><td colspan=9999>{line}</td></tr>" for line in lines),
        "a.docx": docx("".join(paragraph(f"{line} {'The same again. ' * 20}") for line in lines)),
    }
    for name, data in files.items():
        (document,), problems = read(name, data)
        assert (problems, document.text.count("weighs")) == ([], len(lines))
    survey = ",".join(f"{number} {'How much do you agree? ' * 15}" for number in range(9)) + "\n1,2,3,4,5,1,2,3,4" * 500
    assert len(read("a.csv", survey)[0]) == 500


def test_the_other_files_go_on_and_a_refused_one_is_not_read_again(cli, workspace, monkeypatch):
    monkeypatch.setattr(readers, "FREE_MEGABYTES", 150)
    files = {"a.pdf": FILES["stream.pdf"][0](), "b.docx": docx(paragraph("Bells ring.")), "z.md": "A good file."}
    write(workspace / "d", files | {"c.md": f"---\n{expanding.aliases()}---\nHello."})
    first = cli("index", "d", "--json").json
    assert (first["added"], [each["path"] for each in first["skipped"]]) == (2, ["a.pdf", "c.md"])
    monkeypatch.setattr(readers.Format, "read", None)
    (workspace / "d/a.pdf").touch()
    assert cli("index", "d", "--json").json["skipped"] == first["skipped"]


def test_a_docsets_page_that_is_past_a_limit_is_named_and_the_rest_is_added(cli, tmp_path):
    pages = {
        "deep": "<div>" * 3000,
        "wide": "<table>" + "<tr><td colspan=1000>x</td></tr>" * 500,
        "good": "<p>Ring.</p>",
    }
    index = {"entries": [{"name": name, "path": name} for name in pages]}
    folder = write(tmp_path / "bell", {"index.json": json.dumps(index), "db.json": json.dumps(pages)})
    result = cli("docs", "add", folder)
    assert "deep is left out: nested too deeply" in result.err
    assert "wide is left out: its text expands" in result.err
    assert "1 page. The pages of 2 more entries are missing" in result.out


@pytest.mark.parametrize(("times", "cause"), [(1, "100 times its size"), (2, "more than once")])
def test_a_download_that_expands_is_refused(times, cause, cli, monkeypatch):
    class Site(LoopbackServer):
        def handle(self, exchange):
            body = b" " * 30_000_000
            for _ in range(times):
                body = gzip.compress(body)
            exchange.begin(200, {"Content-Length": len(body), "Content-Encoding": ", ".join(["gzip"] * times)})
            exchange.wfile.write(body)

    with Site() as site:
        monkeypatch.setenv("STRUT_DEVDOCS_URL", site.url)
        assert cause in cli("docs", "add", "bell").error
