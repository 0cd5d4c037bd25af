"""Markdown, reStructuredText, AsciiDoc, Org and LaTeX."""

import pytest

from strut.index.ingest.chunking import chunk
from strut.index.text.strip_markup import plain
from tests.support.documents import cited, read, texts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("10<sup>6</sup> of H<sub>2</sub>O", "10⁶ of H₂O"),
        ("10\\ :sup:`6` of H\\ :subscript:`2`\\ O", "10⁶ of H₂O"),
        ("~~40~~ 55, <del>4</del><ins>5</ins>", "[deleted: 40] 55, [deleted: 4] 5"),
        ("In 2019[^3], a&nbsp;<kbd>b</kbd><br>c &le; 1", "In 2019, a b c ≤ 1"),
        ("[^3]: Net.", "[Footnote 3] Net."),
        ("`<sup>6</sup>`, List<b>, ~5 to ~6, [^a-z] and [^0]+", "`<sup>6</sup>`, List<b>, ~5 to ~6, [^a-z] and [^0]+"),
        (".. versionadded:: 3.2\n   Timeouts.", "Added in version 3.2. Timeouts."),
    ],
)
def test_inline_markup_keeps_its_meaning(text, words):
    assert plain(text) == words


def test_struck_sentences_are_never_quoted_without_their_marks():
    (document,), _ = read("a.md", f"New rule. ~~{'It was forty. ' * 40}Gone.~~ Done.")
    quotes = [piece.text[excerpt.start : excerpt.end] for piece in chunk(document) for excerpt in piece.excerpts]
    assert {quote.count("~~") for quote in quotes if "forty" in quote} == {2}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "One.\n\n<!-- secret\n\n# secret\n-->\n\nTwo<!-- secret -->."),
        ("a.md", "One.\n\n[//]: # (secret)\n\n\n\n\nTwo{/* secret */}."),
        ("a.rst", "One.\n\n.. secret\n   secret\n\n   secret\n\nTwo."),
        ("a.adoc", "One.\n// secret\n\n////\nsecret\n////\n\nTwo."),
        ("a.org", "One.\n# secret\n#+begin_comment\nsecret\n#+end_comment\n* COMMENT secret\n* A\nTwo."),
        ("a.tex", "One. % secret\n\n\\iffalse secret\n\\fi\\begin{comment}\nsecret\n\\end{comment}\n\nTwo."),
    ],
)
def test_what_is_commented_out_is_not_in_the_document_and_lines_stay_true(name, text):
    assert "secret" not in read(name, text)[0][0].text
    assert {words: block.lines[0] for words, block in cited(name, text).items()} == {"One.": 1, "Two.": 8}


def test_html_inside_markdown_is_read_as_html():
    text = '<h1 align="center">Tool</h1>\n\n<table>\n<tr><th>Plan<th>Seats\n\n<tr><td>Pro<td>10<sup>3</sup>\n</table>\n\nEnd.'
    assert {words: block.lines[0] for words, block in cited("a.md", text).items()} == {
        "Plan: Pro; Seats: 10³": 6,
        "End.": 9,
    }
    assert read("a.md", text)[0][0].title == "Tool"


TABLES = {
    "a.md": "| Chip | Cost | Note |\n|-|-|-|\n| **Old** | | 6% |\n",
    "a.rst": "====  ====  ====\nChip  Cost  Note\n====  ====  ====\nOld         6%\n====  ====  ====\n",
    "b.rst": ".. csv-table::\n   :header: Chip, Cost, Note\n\n   Old, , 6%\n",
    "c.rst": ".. list-table::\n   :header-rows: 1\n\n   * - Chip\n     - Cost\n     - Note\n   * - Old\n     -\n     - 6%\n",
    "a.adoc": '[cols="3*", options="header"]\n|===\n|Chip\n|Cost\n|Note\n|Old | |6%\n|===\n',
    "a.org": "| Chip | Cost | Note |\n|---+---+---|\n| Old | | 6% |\n",
    "a.tex": "\\begin{tabular}{lll}\\toprule Chip & Cost & Note \\\\ \\midrule Old & & 6\\% \\\\ \\bottomrule\\end{tabular}",
}


TABLES["b.tex"] = (
    "\\begin{longtable}[]{lll}\\toprule\\noalign{} Chip & Cost & Note \\\\ \\midrule\\endhead Old & & 6\\% \\\\ \\end{longtable}"
)


@pytest.mark.parametrize("name", TABLES)
def test_a_table_keeps_each_cell_under_its_header(name):
    (grid,) = read(name, TABLES[name])[0][0].grids
    assert (grid.header, [row.cells for row in grid.rows]) == (["Chip", "Cost", "Note"], [["Old", "", "6%"]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.rst",
            "+-------+------+\n| Depot | Item |\n+=======+======+\n| North | rope |\n"
            "|       +------+\n|       | net  |\n+-------+------+\n",
        ),
        ("a.adoc", "|===\n|Depot |Item\n\n.2+|North |rope\n|net\n|===\n"),
        ("a.tex", "\\begin{tabular}{ll}Depot & Item\\\\\\hline\\multirow{2}{*}{North} & rope\\\\ & net\\end{tabular}"),
    ],
)
def test_a_cell_that_spans_rows_names_each(name, text):
    assert texts(name, text) == ["Depot: North; Item: rope", "Depot: North; Item: net"]


def test_the_first_pair_of_a_markdown_table_of_labels_and_values_is_no_header():
    (grid,) = read("a.md", "| **Owner** | Ada |\n|-|-|\n| **Town** | Oslo |\n")[0][0].grids
    assert (grid.header, [row.cells for row in grid.rows]) == ([], [["Owner", "Ada"], ["Town", "Oslo"]])


def test_restructuredtext_directives_leave_their_meaning_and_no_markup():
    text = """.. |name| replace:: Tern
.. _use:

.. hint:: Start |name| first.

.. code-block:: sh
   :linenos:

   tern up

.. warning::

   It is slow.

.. function:: stop(now)

   Ends it.

.. note::
"""
    assert {words: (block.kind, block.leads) for words, block in cited("a.rst", text).items()} == {
        "Start Tern first.": ("prose", ("Hint",)),
        "tern up": ("code", ()),
        "It is slow.": ("prose", ("Warning",)),
        "stop(now)": ("code", ()),
        "Ends it.": ("prose", ("stop(now)",)),
    }
    assert ".." not in read("a.rst", text)[0][0].text


STRUCTURED = {
    "a.adoc": "= Shed\n:n: 10\n\n== Door\n\nIt lasts {n}^6^ https://a.example[days], not [.line-through]#9#.\n\n"
    ". Lift\n. Pull\n\n----\n== x\n----\n",
    "a.org": "#+title: Shed\n\n\n* Door\n\nIt lasts 10^{6} [[https://a.example][days]], not +9+.\n\n"
    "1. Lift\n2. Pull\n#+begin_src sh\n== x\n#+end_src\n",
    "a.tex": "\\documentclass{article}\\title{Shed}\n\\newcommand{\\lasts}[1]{lasts $10^{#1}$}\\def\\be{\\begin{enumerate}}\n"
    "\\begin{document}\n\\section{Door}\\label{a}\n\nIt \\lasts{6} \\href{https://a.example}{days}, not \\sout{9}.\n"
    "\\be\\item Lift\n\\item Pull\\end{enumerate}\n\\begin{verbatim}\n== x\n\\end{verbatim}\\end{document}",
}


@pytest.mark.parametrize("name", STRUCTURED)
def test_titles_headings_lists_and_listings_are_read(name):
    (document,), _ = read(name, STRUCTURED[name])
    found, sentence = cited(name, STRUCTURED[name]), "It lasts 10⁶ days, not [deleted: 9]."
    assert (document.title, list(document.hyperlinks)) == ("Shed", ["https://a.example"])
    assert list(found) == [sentence, "1. Lift", "2. Pull", "== x"]
    assert (found[sentence].headings, found[sentence].lines, found["== x"].kind) == (("Door",), (6, 6), "code")


def test_a_latex_formula_stays_as_written_unless_it_has_only_symbols():
    assert texts("a.tex", r"$\frac{1}{2}$ of $3\times10^{-4}$ by M\"uller, \SI{1}{2}") == [
        r"$\frac{1}{2}$ of 3×10⁻⁴ by Müller, 1 2"
    ]


def test_an_org_outlines_leaves_and_tasks_can_be_cited():
    assert texts("a.org", "* Garden\n** TODO Buy seeds\n** The hose leaks\n* Shed\nDry.") == [
        *("TODO Buy seeds", "The hose leaks", "Dry.")
    ]


CONVERTED = [
    ("a.org", "It is +50+_45_ mg of ^{14}C, or \\(h_{1}\\).", ["It is [deleted: 50] 45 mg of ¹⁴C, or \\(h_{1}\\)."]),
    ("a.org", "1. [@5] Clear it.\n:CUSTOM_ID: works", ["5. Clear it."]),
    ("a.adoc", "It is [line-through]*50*+++45+++ mg.", ["It is [deleted: 50] 45 mg."]),
    ("a.adoc", "[upperroman, start=5]\n. Clear it.\n. Plant it.", ["V. Clear it.", "VI. Plant it."]),
    ("a.adoc", "Spate::\n  A sudden flood.", ["Spate: A sudden flood."]),
    ("a.tex", r"\hypertarget{x}{It is} \sout{50}\uline{45} \textless{} 60.", ["It is [deleted: 50] 45 < 60."]),
    ("a.tex", r"\begin{enumerate}[label=(\alph*), start=3]\item Pay.\end{enumerate}", ["(c) Pay."]),
    ("a.tex", r"\begin{itemize}\item Pay.\item 40 oars.\end{itemize}", ["Pay.", "40 oars."]),
    ("a.tex", r"\begin{enumerate}[i)]\item Pay.\end{enumerate}", ["i) Pay."]),
    (
        "a.tex",
        r"\begin{enumerate}\def\labelenumi{\Roman{enumi}.}\setcounter{enumi}{4}\item Pay.\end{enumerate}",
        ["V. Pay."],
    ),
    (
        "a.tex",
        r"\begin{longtable}{ll}\caption{Fish}\\ Reach & Eels \\ \midrule\endfirsthead Reach & Eels \\ \endhead "
        r"Continued & \\ \endfoot \endlastfoot Weir & 35 \\ Pool & 140 \\ \end{longtable}",
        ["Fish", "Reach: Weir; Eels: 35", "Reach: Pool; Eels: 140"],
    ),
]


@pytest.mark.parametrize(("name", "text", "expected"), CONVERTED)
def test_markup_that_converters_write_keeps_its_meaning(name, text, expected):
    assert texts(name, text) == expected
