import os
import random
import re

import pytest
from reportlab.platypus import PageBreak, Paragraph, Table

from tests.support.pdfs import cells, flowed, pdf, read

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
BOLD = [("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]
DEPOTS = [
    ("Depot", "Town", "Crates"),
    *((f"Depot {chr(65 + n // 26)}{chr(97 + n % 26)}", f"Town{n}", str(100 + 7 * n)) for n in range(90)),
]


@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("style", [[], GRID], ids=["aligned", "ruled"])
def test_a_table_over_pages_is_one_grid_with_one_header(style, repeated):
    reading = read(flowed(Table(DEPOTS, 140, style=style, repeatRows=repeated)))
    (grid,) = reading.document.grids
    assert [tuple(grid.header), *(tuple(row.cells) for row in grid.rows)] == DEPOTS
    assert reading.texts()[45] == "Depot: Depot Bt; Town: Town45; Crates: 415"
    assert (
        [reading.document.blocks[at].page for at in (0, 45, 89)]
        == [grid.rows[at].page for at in (0, 45, 89)]
        == [1, 2, 3]
    )


def test_another_table_on_the_next_page_keeps_its_own_header():
    ships = [("Ship", "Port", "Tonnes"), ("Petrel", "Hull", "4180"), ("Fulmar", "Leith", "2765")]
    reading = read(flowed(Table(DEPOTS[:4], 140), PageBreak(), Table(ships, 140)))
    assert reading.texts()[-1] == "Ship: Fulmar; Port: Leith; Tonnes: 2765"


@pytest.mark.parametrize("style", [[], GRID], ids=["aligned", "ruled"])
@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (
            [("Tenant", "Ada Byron"), ("Rent", "900"), ("Town", "Leeds")],
            ["Tenant: Ada Byron", "Rent: 900", "Town: Leeds"],
        ),
        ([("Hull", "12", "4.5"), ("Leith", "30", "1.5")], ["Hull; 12; 4.5", "Leith; 30; 1.5"]),
        ([("Ada", "Leeds", "clerk"), ("Bo", "York", "cook")], ["Ada; Leeds; clerk", "Bo; York; cook"]),
        (
            [("Order:", "A-17", "Date:", "1 May"), ("Buyer:", "Ada", "Terms:", "Net 30")],
            ["Order: A-17; Date: 1 May", "Buyer: Ada; Terms: Net 30"],
        ),
    ],
    ids=["labels and values", "figures", "words", "form"],
)
def test_a_table_without_a_header_gets_no_labels(rows, texts, style):
    reading = read(flowed(Table(rows, 110, style=style)))
    assert (reading.texts(), reading.document.grids[0].header) == (texts, [])


def test_merged_and_wrapped_cells_of_a_ruled_table_stay_with_their_rows():
    rows = [
        ["Region", "Product", "Sales", ""],
        ["", "", "2023", "2024"],
        ["North", Paragraph("Bolts and other small steel parts"), "10", "12"],
        ["", "Nuts", "", "7"],
    ]
    spans = [("SPAN", *ends) for ends in (((0, 0), (0, 1)), ((1, 0), (1, 1)), ((2, 0), (3, 0)), ((0, 2), (0, 3)))]
    assert read(flowed(Table(rows, 80, style=GRID + spans))).texts() == [
        "Region: North; Product: Bolts and other small steel parts; Sales 2023: 10; Sales 2024: 12",
        "Region: North; Product: Nuts; Sales 2024: 7",
    ]


def test_a_bold_first_row_is_a_header_though_it_has_only_words():
    rows = [("Duty", "Falls to"), ("Roof", "Landlord"), ("Garden", "Tenant")]
    assert read(flowed(Table(rows, 120, style=GRID + BOLD))).texts()[1] == "Duty: Garden; Falls to: Tenant"


def test_a_name_over_several_columns_is_given_to_each_and_a_wrapped_label_is_whole():
    rows = [
        ["", "Men", "Women", "Men", "Women"],
        ["Staff on fixed"],
        ["contracts", "11", "12", "13", "14"],
        ["Others", "21", "22", "23", "24"],
    ]
    page = [(225, 712, "Leeds"), (385, 712, "York"), *cells(rows, (50, 200, 250, 360, 410), step=12)]
    assert (
        read(pdf(page)).texts()[0]
        == "Staff on fixed contracts; Leeds Men: 11; Leeds Women: 12; York Men: 13; York Women: 14"
    )


def test_accounts_keep_their_currency_signs_and_lose_their_leaders():
    rows = [
        ["", "", "2024", "", "2023"],
        ["Revenue " + "." * 30, "$", "1,200", "$", "1,100"],
        ["Costs " + "." * 34, "", "(700)", "", "(650)"],
    ]
    assert read(pdf(cells(rows, (50, 250, 280, 350, 380)))).texts() == [
        "Revenue; 2024: $1,200; 2023: $1,100",
        "Costs; 2024: (700); 2023: (650)",
    ]


def test_a_table_in_two_blocks_with_a_tight_row_keeps_each_figure_under_its_own_header():
    rows = [["", "North", "South", "West"], ["Old", "1.5", "2.5", "3.5"], ["New", "4.5", "5.5", "6.5"]]
    rows += [["", "Spring", "Summer", "Winter"], ["Old", "7.5", "8.5", "9.5"], ["New", "0.5", "1.0", "2.0"]]
    page = [*cells(rows, (50, 150, 200, 250)), (115, 616, "Tight 10.25±0.5 20.25±0.5 30.25±0.5")]
    assert read(pdf(page)).texts()[1:] == [
        "New; North: 4.5; South: 5.5; West: 6.5",
        "Old; Spring: 7.5; Summer: 8.5; Winter: 9.5",
        "New; Spring: 0.5; Summer: 1.0; Winter: 2.0",
        "Tight; Spring: 10.25±0.5; Summer: 20.25±0.5; Winter: 30.25±0.5",
    ]


def test_numbered_clauses_in_a_frame_are_prose():
    clauses = [["1.", "The tenant pays on the first day."], ["2.", "The landlord mends the roof."]]
    reading = read(pdf([*cells(clauses, (50, 80)), lambda canvas: canvas.rect(30, 30, 530, 780)]))
    assert (reading.texts("prose"), reading.document.grids) == (list(map(" ".join, clauses)), [])


def scattered(rng, marks):
    """Words and rules on a coarse grid, so that they often line up as a table would."""
    page = []
    for x in rng.sample(range(40, 520, 60), rng.randint(1, 6)):
        for y in rng.sample(range(600, 780, 12), rng.randint(1, 14)):
            marks.append(mark := f"{rng.randrange(10**6, 10**7)}")
            text = rng.choice(
                ["{}", "Q{}", "{}:", "(a{})", "$ {}", "w{} and", "{} ....", "• {}", "Table 1: {}"]
            ).format(mark)
            page.append((x + rng.choice([0, 0, 3]), y + rng.choice([0, 0, 0, 4]), text, rng.choice([5, 5, 6])))
    xs, ys = (sorted(rng.sample(places, rng.randint(0, 6))) for places in (range(36, 580, 60), range(597, 790, 12)))
    rules = [(x, rng.choice(ys[:2]), x, ys[-1]) for x in xs if ys] + [
        (rng.choice(xs[:2] or [30]), y, 576, y) for y in ys
    ]
    return [*page, lambda canvas: canvas.lines(rules)]


@pytest.mark.parametrize("batch", range(4))
def test_whatever_the_layout_no_figure_is_lost_or_changed(batch):
    for seed in range(batch, int(os.environ.get("STRUT_FUZZ", "60")), 4):
        rng, marks = random.Random(seed), []
        document = read(pdf(*(scattered(rng, marks) for _ in range(rng.randint(1, 2))))).document
        kept = f"{document.text} {[grid.header for grid in document.grids]}"
        assert set(re.findall(r"\d{2,}", kept)) == set(marks), seed


@pytest.mark.parametrize("style", [BOLD, GRID], ids=["aligned", "ruled"])
def test_a_column_with_nothing_in_it_is_named_and_lends_its_name_to_no_other(style):
    rows = [("Reach", "Trout", "Salmon", "Eels"), ("Weir", "212", "", "35"), ("Pool", "87", "", "140")]
    assert read(flowed(Table(rows, 60, style=style))).texts()[1:] == [
        "Reach: Pool; Trout: 87; Eels: 140",
        "[Columns without text] Salmon",
    ]


def level_rules(*heights, left=45, right=400):
    return [lambda canvas, y=y: canvas.line(left, y, right, y) for y in heights]


def test_a_percent_sign_may_name_a_column_and_a_remark_beside_the_rows_needs_no_name():
    rows = [
        ["Events", "%"],
        ["1", "23%", "single event"],
        ["2", "50%"],
        ["3", "17%", "several"],
        ["4", "5%"],
        ["5", "5%"],
    ]
    texts = read(pdf([*cells(rows, (50, 120, 170)), *level_rules(696, right=240)])).texts()
    assert texts[:2] == ["Events: 1; %: 23%; single event", "Events: 2; %: 50%"]


def test_a_header_with_a_rule_between_its_two_lines_keeps_both():
    rows = [
        ["Size", "X", "Y", "X", "Y"],
        *([size, "0.4", "2.6", "6.6", "4.9"] for size in ("small", "medium", "large")),
    ]
    page = [*cells([["Operation", "Read", "Write"]], (50, 165, 265), 714), *cells(rows, (50, 150, 190, 250, 290))]
    texts = read(pdf([*page, *level_rules(710, 696, right=320)])).texts()
    assert texts[0] == "Operation Size: small; Read X: 0.4; Read Y: 2.6; Write X: 6.6; Write Y: 4.9"


def test_numbers_below_one_name_for_all_columns_are_part_of_the_header():
    rows = [["", "Servers"], ["Workers", "3", "5"], ["1", "776", "748"], ["10", "2074", "1832"]]

    def grid(canvas):
        canvas.grid([45, 145, 245, 345], [696, 682, 668, 654])
        canvas.grid([45, 145, 345], [710, 696])

    assert read(pdf([*cells(rows, (50, 150, 250)), grid])).texts()[0] == "Workers: 1; Servers 3: 776; Servers 5: 748"


def test_rates_that_are_stacked_between_two_rules_are_rows():
    rows = [["Cluster", "A", "B"], ["Last minute", "583 MB/s", "380 MB/s"], ["Last hour", "562 MB/s", "384 MB/s"]]
    page = [*cells(rows, (50, 150, 250)), lambda canvas: canvas.grid([45, 145, 245, 345], [710, 696, 668])]
    assert read(pdf(page)).texts()[-1] == "Last hour; 562 MB/s; 384 MB/s"


def test_a_first_row_whose_label_has_two_lines_is_not_part_of_the_header():
    xs = (50, 200, 280, 360)
    first = [(50, 680, "Matters that were"), *cells([["", "426", "365", "285"]], xs, 674), (50, 668, "received")]
    rest = cells([["Charged", "290", "259", "235"], ["Sentenced", "287", "242", "223"]], xs, 648, 20)
    texts = read(pdf([*cells([["District", "FY 2007", "FY 2008", "FY 2009"]], xs), *first, *rest])).texts()
    assert texts[1] == "District: Charged; FY 2007: 290; FY 2008: 259; FY 2009: 235"


def test_the_bold_name_of_the_first_rows_is_not_part_of_the_header():
    rows = [["Indicator", "Weight"], ["Effects", ""], ["Employment", "40"], ["Studies", "15"], ["Dropping out", "13"]]
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("FONT", (0, 0), (-1, 1), "Helvetica-Bold")]
    assert "Indicator: Employment; Weight: 40" in read(flowed(Table(rows, style=style))).texts()
