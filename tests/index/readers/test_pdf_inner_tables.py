import os
import random
import re

import pytest
from reportlab.platypus import Paragraph, Table

from tests.support.pdfs import cells, flowed, pdf, read

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
BOLD = [("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]
LEVEL = [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")]
GOODS = [["Goods", "Count"], ["oars", "12"], ["sails", "500"]]
INNER = ["Goods: oars; Count: 12", "Goods: sails; Count: 500"]
PADDINGS = {"apart": (8, 8), "close": (2.8, 2.8), "as in Word": (5.4, 0), "none": (0, 0)}


def table(rows, widths, padding=(6, 3), style=GRID + BOLD):
    sides = zip(("LEFT", "RIGHT", "TOP", "BOTTOM"), (padding[0], padding[0], padding[1], padding[1]), strict=True)
    return Table(rows, widths, style=[*style, *((f"{side}PADDING", (0, 0), (-1, -1), by) for side, by in sides)])


def sheds(north, south="empty", padding=(6, 3), width=200):
    rows = [["Shed", "Contents", "Rent"], ["North", north, "120"], ["South", south, "135"]]
    return read(flowed(table(rows, [80, width + 2 * padding[0], 60], padding)))


@pytest.mark.parametrize("padding", PADDINGS.values(), ids=PADDINGS)
def test_a_table_in_a_cell_follows_the_outer_one_with_its_own_names(padding):
    reading = sheds(table(GOODS, 100), padding=padding)
    assert reading.texts() == [
        "Shed: North; Contents: [Table]; Rent: 120",
        "Shed: South; Contents: empty; Rent: 135",
        "North, Contents",
        *INNER,
    ]
    assert [grid.header for grid in reading.document.grids] == [["Shed", "Contents", "Rent"], GOODS[0]]


@pytest.mark.parametrize("padding", PADDINGS.values(), ids=PADDINGS)
def test_like_tables_in_neighbouring_rows_stay_apart(padding):
    reading = sheds(table(GOODS, 100), table([GOODS[0], ["nets", "7"], ["rope", "31"]], 100), padding)
    assert reading.texts()[2:6] == ["North, Contents", *INNER, "South, Contents"]


@pytest.mark.parametrize("style", [GRID + BOLD, BOLD], ids=["ruled", "aligned"])
@pytest.mark.parametrize("padding", [(8, 8), (0, 0)])
def test_the_text_around_a_table_stays_in_its_cell(padding, style):
    inner = table(GOODS, 100, (12, 3), style)
    texts = sheds([Paragraph("Counted in May by the clerk:"), inner], padding=padding).texts()
    assert (texts[0], texts[-2:]) == ("Shed: North; Contents: Counted in May by the clerk: [Table]; Rent: 120", INNER)


def test_tables_nest_three_deep():
    sizes = table([["Size", "Number"], ["long", "5"], ["short", "7"]], 55)
    texts = sheds(table([GOODS[0], ["oars", sizes], GOODS[2]], [78, 122])).texts()
    assert texts[3:] == [
        "Goods: oars; Count: [Table]",
        INNER[1],
        "oars, Count",
        "Size: long; Number: 5",
        "Size: short; Number: 7",
    ]


def test_cells_between_two_merged_ones_are_no_table_of_their_own():
    rows = [["Shed", "Goods", "Count", "Rent"], ["North", "oars", "12", "120"], ["", "sails", "500", ""]]
    spans = [("SPAN", (column, 1), (column, 2)) for column in (0, 3)]
    assert read(flowed(table(rows, 80, style=GRID + BOLD + spans))).texts()[1] == f"Shed: North; {INNER[1]}; Rent: 120"


def test_with_no_rules_at_all_the_rows_get_no_names():
    outer = cells([["Shed", "Contents", "Rent"]], (50, 230, 400))
    north = [(50, 672, "North"), *cells(GOODS, (150, 280), top=686), (400, 672, "120")]
    texts = read(pdf([*outer, *north, *cells([["South", "empty", "135"]], (50, 150, 400), top=644)])).texts()
    assert texts[-1] == "South; empty; 135"


@pytest.mark.parametrize("inner_style", [BOLD, BOLD + LEVEL], ids=["bare", "lined"])
@pytest.mark.parametrize("place", ["TOP", "MIDDLE"])
@pytest.mark.parametrize("column", [1, 2])
def test_with_no_upright_rules_a_table_with_bold_names_keeps_them(column, place, inner_style):
    rows = [["Shed", "Rent"], ["North", "120"], ["South", "135"]]
    for row, cell in zip(rows, ["Contents", table(GOODS, 60, style=inner_style), "empty"], strict=True):
        row.insert(column, cell)
    style = [*BOLD, *LEVEL, ("VALIGN", (0, 0), (-1, -1), place)]
    texts = read(flowed(table(rows, 150, style=style))).texts()
    at = texts.index("North, Contents")
    assert texts[at + 1 : at + 3] == INNER


def test_the_lower_names_of_a_header_are_no_table_of_their_own():
    rows = [["Shed", "Contents", ""], ["", *GOODS[0]], ["North", *GOODS[1]], ["", *GOODS[2]]]
    style = [("FONT", (0, 0), (-1, 1), "Helvetica-Bold"), ("SPAN", (1, 0), (2, 0))]
    assert len(read(flowed(table(rows, 60, style=style))).document.grids) == 1


def test_a_table_without_rules_is_found_in_the_first_row_of_a_page():
    rows = [["North", table(GOODS, 100, (12, 3), BOLD), "120"], ["South", "empty", "135"]]
    assert read(flowed(table(rows, [80, 212, 60], style=GRID))).texts()[-2:] == INNER


def nested(rng, marks, width, depth, around=()):
    """Each figure's place in `marks` has the names that it must not be given."""
    count = rng.randint(2, 3)
    names = [f"Name{'abcdefgh'[depth]}{'xyz'[at]}" for at in range(count)]
    padding = rng.choice(list(PADDINGS.values()))

    def cell():
        if depth < 2 and width / count > 130 and rng.random() < 0.3:
            inside = (width / count - 2 * padding[0]) * rng.choice([1, 1, 0.9])
            return nested(rng, marks, inside, depth + 1, [*around, *names])
        marks[figure := str(1000 + len(marks))] = around
        return figure

    rows = [names, *([cell() for _ in names] for _ in range(rng.randint(2, 3)))]
    return table(rows, width / count, padding)


def test_however_tables_nest_no_figure_is_lost_or_gets_an_outer_name():
    for seed in range(int(os.environ.get("STRUT_FUZZ", "30"))):
        marks = {}
        text = read(flowed(nested(random.Random(seed), marks, 450, 0))).document.text
        assert set(re.findall(r"\d{4}", text)) == set(marks), seed
        assert not [pair for pair in re.findall(r"(Name\w+): (\d{4})", text) if pair[0] in marks[pair[1]]], seed
