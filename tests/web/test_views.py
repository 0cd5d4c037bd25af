import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.web.views.chart import MOST_POINTS, chart_of
from strut.web.views.grid import Grid
from strut.web.views.markup import document_tree, reply_tree


def chart(columns, rows, **options):
    return chart_of(Grid(columns, rows), range(len(rows)), **options)


@pytest.mark.parametrize(
    ("columns", "rows", "kind", "series"),
    [
        (["region", "total"], [["North", 3], ["South", -1]], "bars", [["North", "South"]]),
        (["year", "count"], [[2021, 3], [2019, 1], [2020, 2]], "line", [["2019", "2020", "2021"]]),
        (["created", "count"], [[2021, 3], [2019, 1]], "bars", [["2021", "2019"]]),
        (["id", "name", "price"], [[1, "a", 3], [2, "b", 4]], "bars", [["a", "b"]]),
        (["a", "b", "n"], [["x", "p", 1], ["x", "q", 2], ["y", "p", 3]], "bars", [["x · p", "x · q", "y · p"]]),
        (["height", "weight"], [[1.5, 50], [1.8, 80]], "dots", [["1.5", "1.8"]]),
        (
            ["month", "shop", "sales"],
            [[f"2026-0{month}", shop, month] for month in (1, 2, 3) for shop in "AB"],
            "line",
            [["2026-01", "2026-02", "2026-03"]] * 2,
        ),
    ],
)
def test_the_chart_fits_the_shape_of_the_table(columns, rows, kind, series):
    drawn = chart(columns, rows)
    assert (drawn["kind"], drawn["title"], drawn["fits"]) == (kind, columns[-1], True)
    assert [[point.label for point in line["points"]] for line in drawn["series"]] == series


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        (["name", "zip"], [["a", 10115], ["b", 20095]]),
        (["name", "price"], [["a", 3]]),
        (["name", "price"], [["a", "3 kg"], ["b", 4]]),
        (["name", "price"], [["a", math.inf], ["b", 4]]),
        (["count"], [[1], [2]]),
    ],
)
def test_what_is_no_measure_gets_no_chart(columns, rows):
    assert chart(columns, rows) is None


def test_rows_with_the_same_name_are_not_summed_or_charted_unasked():
    drawn = chart(["region", "price"], [["North", 3], ["North", 4]])
    assert ([point.y for point in drawn["series"][0]["points"]], drawn["fits"]) == ([3, 4], False)


def test_a_list_of_documents_or_of_equal_figures_is_not_charted_unasked():
    assert not chart(["name", "depth"], [["a", 1], ["b", 1]])["fits"]
    rows = [["a.md", "A", "requires", 1], ["b.md", "B", "requires", 2]]
    assert not chart_of(Grid(["document", "title", "link", "depth"], rows, [["a"], ["b"]]), range(2))["fits"]


def test_a_long_line_keeps_its_peak():
    rows = [
        [f"2026-01-01T{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}", 99 if at == 4321 else 1] for at in range(9000)
    ]
    (line,) = chart(["time", "load"], rows)["series"]
    assert len(line["points"]) <= MOST_POINTS + 2
    assert [point.label for point in line["points"] if point.y == 99] == ["2026-01-01T01:12:01"]


@given(st.lists(st.none() | st.integers() | st.floats(allow_nan=False) | st.text()), st.booleans())
def test_sorting_keeps_every_row_and_puts_empty_cells_last(cells, descending):
    order = Grid(["a"], [[cell] for cell in cells]).order(0, descending=descending)
    assert sorted(order) == list(range(len(cells)))
    is_empty = [cells[at] in (None, "") for at in order]
    assert is_empty == sorted(is_empty)


def test_figures_are_written_whole_and_sorted_by_value():
    grid = Grid(["name", "n", "year"], [["item 10", 2**63 - 1, 2020], ["Item 9", 0.1 + 0.2, 1999]])
    rows = grid.page(grid.order(0, descending=False))["rows"]
    assert [row["cells"] for row in rows] == [
        ["Item 9", "0.3", "1999"],
        ["item 10", "9,223,372,036,854,775,807.0", "2020"],
    ]


@pytest.mark.parametrize(
    ("figures", "shown"),
    [
        ([19509, 14197.5, -0.25, None], ["19,509.00", "14,197.50", "-0.25", ""]),
        ([36.117402, 2.0], ["36.117402", "2.000000"]),
        ([2501.5 / 3, 590.5], ["833.83", "590.50"]),
        ([1 / 300, 0.5, 0.0], ["0.00333", "0.50000", "0.00000"]),
        ([1e-20, 1.5], ["1e-20", "1.5"]),
        ([3.0, 4], ["3", "4"]),
    ],
)
def test_a_columns_figures_line_up_and_only_quotients_are_rounded(figures, shown):
    grid = Grid(["total"], [[figure] for figure in figures])
    assert [row["cells"] for row in grid.page(range(len(figures)))["rows"]] == [[text] for text in shown]
    assert repr(figures[0]) in grid.as_csv([0])


def test_a_reply_has_citations_but_no_links_and_a_document_has_neither():
    assert reply_tree("See [a](b) [1, 2] [3]", 2) == [
        {"tag": "p", "children": ["See [a](b) ", {"cite": 1}, {"cite": 2}, " [3]"]}
    ]
    fields, paragraph = document_tree("---\na: 1\n---\n[x](https://example.org) <b>[1]")
    assert fields["lines"] == [1, 3]
    assert paragraph == {"tag": "p", "lines": [4, 4], "children": [{"tag": "u", "children": ["x"]}, " <b>[1]"]}
