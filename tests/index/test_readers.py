import io
import json
import zipfile
from pathlib import PurePath

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.index.catalog.document_metadata import aspects_of
from strut.index.ingest.parse import read_documents
from strut.index.readers import code
from tests.support.files import write
from tests.support.pdfs import pdf


def read(name, data):
    problems = []
    return list(read_documents(name, data if isinstance(data, bytes) else data.encode(), problems)), problems


def blocks(name, data, kinds=("prose", "row", "code")):
    (document,), _ = read(name, data)
    return [
        (block.headings, document.text[block.start : block.end]) for block in document.blocks if block.kind in kinds
    ]


TABLE = [["Method", "Accuracy", "Time"], ["Baseline", "71.2", "10"], ["Ours", "84.5", "12"]]


def test_html_gives_what_a_reader_sees_at_the_files_lines():
    page = """<html><head><title>Tab</title><style>p {}</style><script>if (a < b) x()</script></head>
<body><nav><a href="home.html">Home</a></nav><h1>Guide</h1>
<h2>Setup</h2><p>Fish &amp; <b>chi</b>ps,
<a href="more.html">twice</a>.<p>Unclosed.
<pre>a
  b</pre><table><caption>Sizes</caption><tr><th>Name<th>Size
<tr><td rowspan=2>box<td>1
<tr><td>2</table>"""
    (document,), _ = read("a.html", page)
    assert (document.title, document.hyperlinks, document.blocks[2].lines) == ("Guide", ["more.html"], (3, 4))
    assert [text for _, text in blocks("a.html", page)] == [
        *("Fish & chips, twice.", "Unclosed.", "a\n  b", "Sizes", "Name: box; Size: 1", "Name: box; Size: 2")
    ]


def test_a_heading_may_be_underlined_with_dots_and_an_ellipsis_is_no_underline():
    assert blocks("a.rst", "Title\n=====\n\nRecap\n.....\n\nIt goes on\n...\n")[-1] == (("Recap",), "It goes on\n...")


def test_html_is_decoded_as_it_declares():
    assert blocks("a.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2")) == [((), "Łódź")]


def word_document():
    document = docx.Document()
    document.add_heading("Plan", 0)
    document.add_paragraph("Status: Final")
    document.add_heading("Costs", 1)
    document.add_paragraph("It is cheap.")
    document.add_paragraph("Table 1: Results", style="Caption")
    for cell, text in zip(document.add_table(3, 3)._cells, [text for row in TABLE for text in row], strict=True):
        cell.text = text
    document.save(output := io.BytesIO())
    return output.getvalue()


def test_word_keeps_headings_tables_and_header_fields():
    (document,), _ = read("a.docx", word_document())
    assert (document.title, aspects_of(document)["status"]) == ("Plan", "Final")
    assert blocks("a.docx", word_document())[1] == (("Costs",), "It is cheap.")
    assert blocks("a.docx", word_document())[-1] == (
        ("Costs", "Table 1: Results"),
        "Method: Ours; Accuracy: 84.5; Time: 12",
    )


def test_a_word_file_that_unpacks_past_the_limit_is_refused():
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(101_000_000))
    assert "limit of 100 MB" in read("a.docx", output.getvalue())[1][0]


NOTEBOOK = json.dumps(
    {
        "cells": [
            {"cell_type": "markdown", "source": ["# Trial\n", "## Fit\n", "We fit a line."]},
            {
                "cell_type": "code",
                "outputs": [{"data": {"image/png": "AAAA", "text/plain": ["0.93"]}}],
                "source": ["fit()"],
            },
        ]
    },
    indent=1,
)


def test_a_notebook_gives_its_cells_and_printed_text_at_the_files_lines():
    assert blocks("a.ipynb", NOTEBOOK) == [(("Fit",), "We fit a line."), (("Fit",), "fit()"), (("Fit",), "0.93")]
    (document,), _ = read("a.ipynb", NOTEBOOK)
    for block in document.blocks[:-1]:
        assert document.text[block.start : block.end].lstrip("# ") in NOTEBOOK.split("\n")[block.lines[0] - 1]


def test_restructuredtext_tells_code_from_prose():
    text = "Guide\n=====\n\n:Status: Draft\n\nUse\n---\n\nRun this::\n\n    Owner: nobody\n\nSee :doc:`other`.\n"
    (document,), _ = read("a.rst", text)
    assert blocks("a.rst", text, ["code"]) == [(("Use",), "Owner: nobody")]
    assert (aspects_of(document), document.hyperlinks) == ({"status": "Draft"}, ["other"])


PADDING = "x" * 700
CODE = {
    "py": "import a\n\n# About it.\n@cached\ndef first():\n    pass\n\nclass Box:\n    pad = '%s'\n\n    def size(self):\n        pass\n",
    "js": "// About it.\nexport const first = () => {\n}\nclass Box {\n  pad = '%s'\n  size() {}\n}\n",
    "ts": "// About it.\nexport function first(): void {}\nclass Box {\n  pad = '%s'\n  size(): number {}\n}\n",
    "java": '// About it.\ninterface first {}\nclass Box {\n  String pad = "%s";\n  int size() { return 1; }\n}\n',
    "cs": '// About it.\ninterface first {}\nclass Box {\n  string pad = "%s";\n  int size() { return 1; }\n}\n',
    "cpp": '// About it.\nint *first() { return 0; }\nclass Box {\n  char *pad = "%s";\n  int size() { return 1; }\n};\n',
    "rs": '/// About it.\n#[inline]\nfn first() {}\nimpl Box {\n  const P: &str = "%s";\n  fn size() {}\n}\n',
    "rb": "# About it.\ndef first\nend\nclass Box\n  PAD = '%s'\n  def size\n  end\nend\n",
    "php": "<?php\n// About it.\nfunction first() {}\nclass Box {\n  const P = '%s';\n  function size() {}\n}\n",
    "kt": '// About it.\nfun first() {}\nclass Box {\n  val pad = "%s"\n  fun size() {}\n}\n',
    "swift": '// About it.\nfunc first() {}\nclass Box {\n  let pad = "%s"\n  func size() {}\n}\n',
    "dart": "// About it.\nvoid first() {\n}\nclass Box {\n  var pad = '%s';\n  int size() {\n    return 1;\n  }\n}\n",
    "go": "package p\n// About it.\nfunc first() {}\n",
    "c": "// About it.\nstatic int first(void) { return 0; }\n",
    "sh": "# About it.\nfirst() {\n  true\n}\n",
}


@pytest.mark.parametrize("suffix", CODE)
def test_code_is_cut_at_definitions_with_their_comments(suffix):
    source = CODE[suffix].replace("%s", PADDING)
    found = blocks(f"a.{suffix}", source)
    assert "About it" in dict(found)[("first",)]
    assert "Box" not in source or any(names == ("Box", "size") and "size" in text for names, text in found)
    assert "".join("".join(text for _, text in found).split()) == "".join(source.split())


def test_code_that_stalls_its_grammar_is_still_read(monkeypatch):
    monkeypatch.setattr("strut.code.syntax.languages.SECONDS_PER_FILE", 0)
    monkeypatch.setattr("strut.code.syntax.languages.SHORT_LINES", 0)
    monkeypatch.setattr("strut.code.syntax.languages.is_limited", lambda: True)
    problem, document = code.read(b"def f():\n    pass\n", PurePath("a.py"))
    assert (len(document.blocks), "too slow" in problem.reason) == (1, True)


def test_each_line_of_json_is_a_document_and_a_bad_line_stops_nothing():
    lines = [
        '{"_id": 7, "title": "T", "text": "caf\\ud800e", "metadata": {"year": 2020}}',
        "{oops",
        "[1]",
        '{"id": 7, "n": 1}',
        '{"a": 1}',
    ]
    documents, problems = read("d/a.jsonl", "\n".join(lines))
    assert [(each.name, each.text, each.blocks[0].lines) for each in documents] == [
        *[("7", "caf�e", (1, 1)), ("7#2", "n: 1", (4, 4)), ("d/a.jsonl#3", "a: 1", (5, 5))]
    ]
    assert aspects_of(documents[0])["year"] == "2020"
    assert [problem[:6] for problem in problems] == ["line 2", "line 3"]


@pytest.mark.parametrize(
    "saved",
    [
        'id,text,price,day\n1,"red, ripe",1234.5,2024-02-01\n2,green,0.5,2024-02-25\n',
        "Fruit report;;;\r\n;;;\r\nid;text;price;day\r\n1;red, ripe;1.234,5;01.02.2024\r\n\r\n2;green;0,5;25.02.2024\r\n",
        "sep=;\nid;text;price;day\n1;red, ripe;1234,5;01/02/2024\n2;green;0,5;25/02/2024",
        'Exported today\n ID , Text , Price , Day\n1, "red, ripe", "1,234.50", 2/1/2024\n2,green,.5,2/25/2024\n',
        "id\ttext\tprice\tday\n1\tred, ripe\t$1,234.50\t1 Feb 2024\n2\tgreen\t$0.50\tFebruary 25, 2024\n".encode(
            "utf-16"
        ),
    ],
    ids=["clean", "german", "british", "american", "unicode text"],
)
def test_a_table_means_the_same_however_it_was_saved(strut, workspace, saved):
    (indexed,) = strut.index(write(workspace / "d", {"a.csv": saved}))
    assert (indexed.added, indexed.skipped) == (2, [])
    for where, name in {"price=1234.5": "1", "price<1": "2", "day=2024-02-01": "1", "day>2024-02-10": "2"}.items():
        assert [entry.document for entry in strut.catalog.documents(where=where)] == [name]
    assert strut.search("ripe")[0].text.startswith("red, ripe")


def test_what_surrounds_a_table_is_not_taken_for_records():
    documents, problems = read("a.csv", "```csv\nid,text,price,due\n,,$,\n1,pear,2,45323\nTotal,,2,\n```")
    assert ([each.name for each in documents], problems) == (["1"], [])


def test_json_lines_saved_as_an_array_are_read_all_the_same():
    documents, problems = read("a.jsonl", json.dumps([{"id": 1, "text": "a]"}, {"id": 2, "text": "b"}], indent=1))
    assert ([(each.text, each.blocks[0].lines[0]) for each in documents], problems) == ([("a]", 2), ("b", 6)], [])


def test_dates_that_could_be_read_two_ways_are_reported_and_not_guessed():
    documents, problems = read("a.csv", "id,day\n1,01/02/2024\n2,03/04/2024\n")
    assert "01/02/2024 may have the day or the month first" in problems[0]
    assert aspects_of(documents[0])["day"] == "01/02/2024"


SAMPLES = {
    "a.pdf": pdf([(50, 700, "Some text.")], pageCompression=0),
    "a.docx": word_document(),
    "a.ipynb": NOTEBOOK.encode(),
    "a.csv": b'id,text\n1,"a, b"\n',
    "a.html": b"<table><tr><td>a</table><p>b",
    "a.md": b"---\na: [1, 2]\n---\n# T\n- x",
    "a.py": b"def f():\n  return 1\n",
}


@given(st.sampled_from(sorted(SAMPLES)), st.floats(0, 1), st.integers(0, 50), st.binary(max_size=8))
def test_a_damaged_file_gives_documents_or_a_reason_and_never_an_error(name, where, length, junk):
    at = int(where * len(SAMPLES[name]))
    documents, problems = read(name, SAMPLES[name][:at] + junk + SAMPLES[name][at + length :])
    assert documents or problems


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.jsonl", '{"a":' * 100_000, "line 1"),
        ("a.ipynb", "[" * 100_000, "nested too deeply"),
        ("a.md", "---\na: " + "[" * 5000 + "\n---\n", "nested too deeply"),
        ("a.html", "<table><tr><td>" * 5000, "more than 30 deep"),
        ("a.js", "f(1);" * 100_000, "minified"),
    ],
    ids=range(5),
)
def test_input_past_a_limit_is_refused_with_the_reason(name, text, reason):
    assert reason in read(name, text)[1][0]


@pytest.mark.parametrize(
    "table",
    [
        ".. list-table::\n   :header-rows: 1\n\n   * - Chip\n     - Cost\n   * - Old\n     - 6%\n",
        "+------+------+\n| Chip | Cost |\n+======+======+\n| Old  | 6%   |\n+------+------+\n",
        "====  ====\nChip  Cost\n====  ====\nOld   6%\n====  ====\n",
    ],
)
def test_each_kind_of_restructuredtext_table_gives_its_rows_under_their_header(strut, workspace, table):
    folder = write(workspace / "docs", {"a.rst": f"Chips\n=====\n\n{table}"})
    assert strut.ask("What does the old chip cost?", folder).rows[0]["text"] == "Chip: Old; Cost: 6%"
