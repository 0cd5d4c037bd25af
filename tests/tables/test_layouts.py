import datetime
import json

import pytest

from strut import InputError
from strut.index.readers import csv, csv_rows
from tests.support.tables import ods, read_in, with_saved_value, xlsx

HEADER, ROPE, HOOK = ["item", "day", "amount"], ["rope", "2024-02-01", 1234.5], ["hook", "2024-02-25", -20]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in (ROPE, HOOK)]
CLEAN = "item,day,amount\nrope,2024-02-01,1234.5\nhook,2024-02-25,-20\n"
SAVED = {
    "title.csv": "Costs,,\nExported by:,Ada,\n,,\n" + CLEAN + "\nSource: the ledger\n",
    "german.csv": "sep=;\nitem;day;amount\nrope;01.02.2024;1.234,50 €\n\nhook;25.02.2024;-20 €\n",
    "accounts.tsv": "item\tday\tamount\nrope\t2/1/2024\t$1,234.50\nhook\t2/25/2024\t($20.00)\n".encode("utf-16"),
    "groups.csv": ",Payment,\n" + CLEAN,
    "remarks.csv": "Lots,of,notes,\nare,,,\nput,,here,\n" + CLEAN.replace("\n", ",x\n"),
    "numbered.csv": CLEAN.replace("rope", "1,rope").replace("hook", "2,hook"),
    "units.csv": CLEAN.replace("\n", "\n,-,$\n", 1),
    "pages.csv": CLEAN.replace("hook", "item,day,amount\nhook"),
    "spaced.csv": CLEAN.replace("\n", "\r\r\n"),
    "quote.csv": CLEAN.replace("rope", '"rope'),
    "quotes.csv": CLEAN.replace("rope", '"rope').replace("hook", '"hook"'),
    "array.json": "// costs\n" + json.dumps(RECORDS, indent=2).replace("}\n]", "},\n]"),
    "wrapped.json": json.dumps({"ok": True, "data": {"costs": RECORDS}}),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "spread.jsonl": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "book.ods": ods("Costs", [HEADER, ROPE, HOOK]),
    "book.xlsx": xlsx(
        {
            "Notes": [["These are the costs of the year, as booked."]],
            "Costs": [
                [],
                [None, "Costs"],
                [None, *HEADER],
                [None, "rope", datetime.date(2024, 2, 1), 1234.5],
                [None, *HOOK],
            ],
        }
    ),
    "page.md": "# Costs\n\n| item | day | amount |\n|-|-|-|\n| **rope** | 1 Feb 2024 | 1,234.5 |\n| hook | 25 Feb 2024 | −20 |\n",
    "page.html": "<table><tr><th>item<th>day<th>amount"
    + "".join("<tr><td>{}<td>{}<td>{}".format(*row) for row in (ROPE, HOOK)),
}


def test_a_table_is_the_same_however_it_was_saved(strut):
    files = {f"t{number}_{name}": content for number, (name, content) in enumerate(SAVED.items())}
    indexed = read_in(strut, files)
    rows = {name: strut.sql(f"SELECT item, day, amount FROM {name.partition('.')[0]}").rows for name in files}
    assert rows == {name: [ROPE, HOOK] for name in files}
    assert [item.reason for item in indexed.skipped] == [
        "line 2 has a quote that is not closed, and is read without it"
    ] * 2


@pytest.mark.parametrize(
    ("rows", "total", "note"),
    [
        ("rope,10\nhook,20\nTotal,30", 30, "Left out as a total of other rows: “Total” (line 4)"),
        ("Summe,30\nrope,10\nhook,20", 30, "“Summe” (line 2)"),
        ("rope,10\nhook,20\n,30", 30, "rows: line 4"),
        ("a,1\nb,2\nNorth total,3\nc,4\nSouth total,4\nGrand total,7\nAverage,2.33", 7, "“Grand total” (line 7)"),
        ("a,33.3\nb,33.3\nc,33.3\nTotal,100", 99.9, "Left out as a total of"),
        ("rope,10\nhook,20\nTotal,35", 30, "though the other rows do not add up to it"),
        ("Shell,300\nTotal,200\nBP,250", 750, "Kept as a record"),
        ("Shell,300\nTotal,200\nBP,250\nTotal,750", 750, "Kept as a record"),
        ("Shell,300\nBP,250\nTotal,200", 750, "Kept as a record"),
        ("Shell,5\nBP,5\nTotal,10\nTotal,3\nBP,4\nTotal,9\nTotal,8", 44, None),
        ("rope,10\nhook,20\nnet,30", 60, None),
        ("a,1\nb,2\n,3\nc,4", 10, None),
    ],
)
def test_totals_are_known_by_their_arithmetic(strut, rows, total, note):
    read_in(strut, {"t.csv": f"item,amount\n{rows}\n"})
    result = strut.sql("SELECT sum(amount), max(rowid) = count(*) FROM t")
    assert result.rows == [[total, 1]]
    assert note in " ".join(result.notes) if note else not result.notes


def test_a_serial_number_that_adds_up_makes_no_total(strut):
    read_in(strut, {"t.csv": "id,company,revenue\n1,Shell,300\n2,BP,250\n3,Total,200\n"})
    assert strut.sql("SELECT sum(revenue) FROM t").rows == [[750]]


def test_a_total_for_each_year_is_found_wherever_it_stands_and_a_group_called_all_stays(strut):
    years = [
        f"{city},{year},{year - 2000 + more}" for city, more in (("Oslo", 0), ("Rome", 1)) for year in range(2019, 2023)
    ]
    totals = [f"All cities,{year},{2 * (year - 2000) + 1}" for year in range(2019, 2023)]
    patients = [f"ALL,{100 + 7 * number},1" for number in range(30)] + ["AML,50,0"] * 30
    read_in(
        strut,
        {"a.csv": "\n".join(["city,year,sold", *totals, *years]), "b.csv": "\n".join(["group,days,died", *patients])},
    )
    assert strut.sql("SELECT count(*), sum(sold), (SELECT count(*) FROM b) FROM a").rows == [[8, 168, 60]]


def test_several_tables_on_a_sheet_are_found_above_and_beside_each_other(strut):
    rows = [["Sales"], ["city", "sold", None, "name", "age"], ["Oslo", 1, None, "Ada", 30], ["Rome", 2], [], ["Stock"]]
    read_in(strut, {"b.xlsx": xlsx({"S": [*rows, ["part", "left"], ["bolt", 7]]})})
    tables = [(table.name, table.title, [column.name for column in table.columns]) for table in strut.tables()[:-2]]
    assert tables == [
        ("b_1", "S: Sales", ["city", "sold"]),
        ("b_2", "S: Stock", ["part", "left"]),
        ("b_3", "S", ["name", "age"]),
    ]


def test_merged_headers_name_their_columns_and_a_merged_figure_counts_once(strut):
    rows = [["Region", "City", "2023", None, "2024", None], [None, None, "Q1", "Q2", "Q1", "Q2"]]
    rows += [["North", "Oslo", 1, 2, 3, 4], [None, "Bergen", None, 6, 7, 8]]
    read_in(strut, {"b.xlsx": xlsx({"S": rows}, merged=["A1:A2", "B1:B2", "C1:D1", "E1:F1", "A3:A4", "C3:C4"])})
    result = strut.sql("SELECT * FROM b")
    assert result.columns == ["region", "city", "q1_2023", "q2_2023", "q1_2024", "q2_2024"]
    assert result.rows == [["North", "Oslo", 1, 2, 3, 4], ["North", "Bergen", None, 6, 7, 8]]


def test_remarks_below_a_table_are_no_rows_even_in_several_cells(strut):
    read_in(strut, {"t.csv": "name,city,age,year\n" + "Ada,Oslo,36,1852\n" * 4 + "Bo,Rome,n/a,\nSee,,,\n,the,notes,\n"})
    result = strut.sql("SELECT count(*) FROM t")
    assert (result.rows, result.notes) == ([[5]], ["t.csv: Below the table, and no part of it: “See the notes”"])


def test_rows_that_name_a_section_become_a_column(strut):
    read_in(strut, {"t.csv": "city,sold\nNorth,\nOslo,1\nBergen,2\n\nSouth,\nRome,4\n"})
    assert strut.sql("SELECT section, sum(sold) FROM t GROUP BY 1").rows == [["North", 3], ["South", 4]]


def test_a_file_with_no_header_keeps_its_first_row(strut):
    read_in(strut, {"t.csv": "rope,10\nhook,20\n", "years.csv": "city,2019\nOslo,5\nRome,6\n"})
    assert strut.sql("SELECT sum(column_2), (SELECT sum(year_2019) FROM years) FROM t").rows == [[30, 11]]


def test_a_formula_counts_as_its_saved_value_and_one_without_any_is_named(strut):
    book = xlsx({"S": [["item", "amount"], ["rope", "=2*5"], ["hook", "=3*7"], ["net", 1], ["pin", "#DIV/0!"]]})
    read_in(strut, {"b.xlsx": with_saved_value(book, "2*5", 10)})
    result = strut.sql("SELECT sum(amount) FROM b")
    assert result.rows == [[11]]
    assert ["“#DIV/0!” (row 5)" in result.notes[0], "no saved value, such as B3" in result.notes[1]] == [True, True]


def test_currencies_that_only_the_formats_show_are_not_added_up(strut):
    formats = {"B2": '"$"#,##0.00', "B3": "#,##0.00 [$€-407]"}
    read_in(strut, {"b.xlsx": xlsx({"S": [["item", "amount"], ["rope", 10], ["hook", 20]]}, formats=formats)})
    with pytest.raises(InputError, match=r"\$ and €"):
        strut.sql("SELECT sum(amount) FROM b")


def test_a_row_whose_values_a_stray_delimiter_has_moved_is_left_out_and_named(strut):
    read_in(strut, {"t.csv": "item,amount\nrope,10\nhook,1,200\nnet,5,checked\npin,1\ncap,1\n"})
    result = strut.sql("SELECT sum(amount) FROM t")
    assert result.rows == [[17]]
    assert "line 3 has 3 cells under 2 column names, and is left out" in result.notes[0]


def test_nested_objects_become_columns_and_arrays_lists(strut):
    records = [{"id": 1, "user": {"name": "Ada"}, "tags": ["a", "b"]}, {"id": 2, "tags": ["b"], "late": True}]
    read_in(strut, {"t.json": json.dumps(records), "package.json": json.dumps({"name": "x" * 99, "by": [{"a": 1}]})})
    assert strut.sql("SELECT * FROM t").rows == [[1, "Ada", "a, b", None], [2, None, "b", 1]]
    assert strut.sql("SELECT value, count(*) FROM t, json_each(tags_list) GROUP BY 1").rows == [["a", 1], ["b", 2]]
    assert strut.catalog.show("package.json").aspects["content_type"] == ["code"]


def test_what_is_irregular_far_down_a_long_file_is_still_found(strut, monkeypatch):
    monkeypatch.setattr(csv, "LAYOUT_ROWS", 20)
    monkeypatch.setattr(csv_rows, "PIECE", 200)
    rows = [f"n{number},{number}" for number in range(400)]
    rows[100:100] = ["", "item,amount", ",", '"two\nlines",0']
    rows[200], rows[300] = '"' + rows[200], '"a, b",' + rows[300].partition(",")[2]
    read_in(strut, {"t.csv": "\n".join(["item,amount", *rows, "Total,79800", "", "Exported on Monday"])})
    assert strut.sql("SELECT count(*), sum(amount), max(_line) FROM t").rows == [[401, 79800, 406]]
