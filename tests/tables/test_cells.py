import random
from collections import Counter

import pytest

from strut.index.sheets.cells import figure_in, moment_in, numbers_in, seconds_in
from strut.index.sheets.column_types import _kinds
from strut.index.sheets.sheet import BETWEEN, Block, Sheet, trimmed
from strut.tables.names import column_names
from strut.tables.records import table_of
from tests.support.tables import read_in

FIGURES = {
    "1,234.50": (1234.5, ""),
    "1,23,456": (123456, ""),
    "1 234": (1234, ""),
    "1’234.-": (1234, ""),
    "１２": (12, ""),
    "−5": (-5, ""),
    "(45.10)": (-45.1, ""),
    "$(45)": (-45, "$"),
    "12-": (-12, ""),
    "1.5e3": (1500, ""),
    "£16.8M": (16_800_000, "£"),
    "2 million": (2_000_000, ""),
    "5m": (5, "m"),
    "$5m": (5_000_000, "$"),
    "10 EUR": (10, "€"),
    "$10 CAD": (10, "CAD"),
    "69.3%": (69.3, "%"),
    "5 KG": (5, "kg"),
    "14 days": (14, "day"),
    "3rd": (3, ""),
    "T3": (3, ""),
    "4th (tie)": (4, ""),
    "1.": (1, ""),
    "413g*": (413, "g"),
    "7[2]": (7, ""),
    "83.0 ± 0.7": (83, ""),
    "435 sq mi (1,127 km2)": (435, "mi²"),
    "6 ft 3 in": (6.25, "ft"),
}


def test_a_figure_is_read_with_its_sign_scale_and_unit():
    assert {cell: (figure_in(cell) or ())[:2] for cell in FIGURES} == FIGURES


def test_what_only_has_digits_is_no_figure():
    cells = [
        "5–2",
        "1,20",
        "10⁶",
        "12A",
        "10 Downing Street",
        "1.2.3",
        "4:05",
        "(5",
        "--5",
        "1234567890123456",
        "1e999",
    ]
    assert [cell for cell in cells if figure_in(cell)] == []


def test_dates_times_and_numbers_in_text():
    dates = ["March 3, 1998[1]", "May 2001", "31/01/2024 2:05 pm", "01/02/2024", "30 February 2020"]
    assert list(map(moment_in, dates)) == ["1998-03-03", "2001-05", "2024-01-31 14:05:00", None, None]
    assert list(map(seconds_in, ["4:05.3", "2:21:05", "4m 16s", "1:30 pm", "DNF"])) == [245.3, 8465, 256, 48600, None]
    assert numbers_in("W 24–17, 5-2, -3 and 1,200.5") == [24, 17, 5, 2, -3, 1200.5]


def test_a_column_gets_a_name_that_needs_no_quotes_and_is_no_number():
    labels = ["Unit price ($)", "#", "Win %", "Première", "2011 rank", "2019", "7", "", "名前", "win%", "rowid"]
    assert column_names(labels) == [
        *["unit_price_usd", "number", "win_percent", "premiere", "rank_2011", "year_2019", "column_7", "column_8"],
        *["名前", "win_percent_2", "rowid_2"],
    ]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1,200", "—", "n/a", "35"], "integer", [1200, None, None, 35]),
        (["1.234,5", "2.000"], "real", [1234.5, 2000]),
        (["1,200", "2,400", "3,100", "1,20"], "integer", [1200, 2400, 3100, None]),
        (["3.50", "4,25"], "real", [3.5, 4.25]),
        (["1st", "2nd", "Ret"], "integer", [1, 2, None]),
        (["3 acts", "1 act"], "integer", [3, 1]),
        (["00501", "10001"], "text", ["00501", "10001"]),
        (["12345678901234567", "1"], "text", ["12345678901234567", "1"]),
        (["01/02/2024", "25/02/2024"], "date", ["2024-02-01", "2024-02-25"]),
        (["May 2001", "2011", "3 June 2012"], "date", ["2001-05", "2011", "2012-06-03"]),
        (["2000-01", "2001-02"], "text", ["2000-01", "2001-02"]),
        (["TRUE", "false", ""], "boolean", [1, 0, None]),
        (["NA", "-", "=1+1", "'; DROP TABLE t"], "text", ["NA", None, "=1+1", "'; DROP TABLE t"]),
        (["paid", "paid", "PAID", "Paid.", "Mb", "MB", "MB"], "text", [*["paid"] * 4, "Mb", "MB", "MB"]),
    ],
)
def test_a_column_is_typed_by_all_its_cells_and_keeps_them_as_written(strut, cells, kind, values):
    read_in(strut, {"t.csv": "who,x\n" + "".join(f'a,"{cell}"\n' for cell in cells)})
    assert strut.tables()[0].columns[1].type == kind
    assert strut.sql("SELECT x, x_text FROM t").rows == [
        [value, cell or None] for value, cell in zip(values, cells, strict=True)
    ]


def test_times_sort_by_their_length_and_scores_have_their_parts(strut):
    read_in(strut, {"t.csv": "time,score\n10:02.5,W 24–17\n9:58,L 3–10\nDNF,W 7–0\n1:00:01,L 0–1\n"})
    assert strut.sql("SELECT min(time), max(time), min(time_seconds) FROM t").rows == [["9:58", "1:00:01", 598]]
    assert strut.sql("SELECT sum(score_1), sum(score_1 > score_2) FROM t").rows == [[34, 2]]


@pytest.mark.parametrize(
    ("label", "cells", "expected"),
    [
        ("Height", ["6'5\"", "5'11\""], "real"),
        ("Time", ["6'05\"", "5'11\""], "time"),
        ("Built", ["Circa 1850s", "1862", "1901"], "text"),
        ("Active", ["-2005", "1999", "2010"], "text"),
        ("Change", ["-2005", "310", "12000"], "integer"),
    ],
)
def test_a_column_tells_heights_from_times_and_spans_of_years_from_figures(label, cells, expected):
    assert table_of([{label: cell} for cell in cells]).columns[0].type == expected


@pytest.mark.parametrize("seed", range(10))
def test_cells_in_many_blocks_are_stripped_and_counted_as_one_by_one(seed):
    chance = random.Random(seed)
    choices = chance.sample(["1", "22", " 3", "4\t", "", "5.5", "n/a", "6\xa0", "7 km"], 4)
    pieces = [chance.choices(choices[: chance.randint(1, 4)], k=20) for _ in range(8)]
    sheet = Sheet(["a"], [Block([trimmed(BETWEEN.join(cells))], range(20), range(20)) for cells in pieces])
    counted = {kind.cell: kind.times for kind in _kinds(sheet, 0, by_shape=False)}
    assert counted == Counter(cell.strip() for cells in pieces for cell in cells)
