import pytest

from strut.evidence.operator_rows import Row
from strut.evidence.verification.figures_and_names import Facts
from strut.evidence.verification.sentence_parsing import parse
from strut.index.text.notation import struck, subscript, superscript
from strut.index.text.terms import terms


@pytest.mark.parametrize(
    ("write", "text", "written"),
    [
        (superscript, "6", "⁶"),
        (superscript, "−12 ", "⁻¹² "),
        (superscript, "2.5", "^(2.5)"),
        (superscript, "1,2", "^(1,2)"),
        (superscript, " a", " ^a"),
        (superscript, "th", "th"),
        (superscript, "®", "®"),
        (subscript, "2", "₂"),
        (subscript, "max", "_(max)"),
        (struck, "40 ", "[deleted: 40] "),
        (struck, " It is free. It is fast.", " [deleted: It is free.] [deleted: It is fast.]"),
        (struck, " ", " "),
    ],
)
def test_raised_lowered_and_struck_text_is_marked(write, text, written):
    assert write(text) == written


@pytest.mark.parametrize(
    ("text", "figures"),
    [("10⁶ cycles", ("10", "6")), ("10^6 cycles", ("10", "6")), ("in 2019³", ("2019", "3")), ("1½", ("1", "1", "2"))],
)
def test_a_raised_figure_never_joins_the_one_before_it(text, figures):
    assert parse(text).figures == figures


def test_search_finds_a_word_before_its_footnote_mark_and_a_formula_as_it_is_typed():
    assert {"smith", "2019"} <= set(terms("Smith¹² in 2019³"))
    assert terms("CO₂ per km²") == terms("CO2 per km2")


def test_a_struck_figure_supports_no_statement():
    facts = Facts([Row(text="The fee is [deleted: 40] 55 euros.")])
    assert "only as deleted" in facts.objection("The fee is 40 euros.").reason
    assert facts.objection("The fee is 55 euros.") is None
    assert facts.objection("The fee is [deleted: 40] 55 euros.") is None
