"""The files in `saved_by_libreoffice` are one workbook, as LibreOffice 7.4 saved it. The CSV is its first sheet, in German."""

import io
import json
import struct
import zipfile
from pathlib import Path

import pytest

from strut import InputError
from strut.index.readers.workbook_details import xlsb
from tests.support.tables import read_in, xlsx

FILES = Path(__file__).with_name("saved_by_libreoffice")


def read_saved(strut, name):
    read_in(strut, {name: (FILES / name).read_bytes()})


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls", "book.ods", "book_sales.csv"])
def test_a_report_with_titles_merged_headers_a_hidden_row_and_a_total_is_the_same_in_each_format(strut, name):
    read_saved(strut, name)
    query = "SELECT count(*), min(date), sum(units_online), sum(units_shop), sum(revenue), sum(margin) FROM book_sales"
    assert strut.sql(query).rows == [[5, "2024-01-05", 1223, 50, 22464.23, 145]]


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls", "book.ods"])
def test_formats_errors_and_subtotals_are_read_from_each_kind_of_workbook(strut, name):
    read_saved(strut, name)
    with pytest.raises(InputError, match=r"€, £ and \$"):
        strut.sql("SELECT sum(cost) FROM book_mixed")
    kinds = strut.sql("SELECT min(zip), sum(ratio), sum(spent_seconds) FROM book_kinds")
    assert (kinds.rows, "“#DIV/0!” (row 3)" in kinds.notes[0]) == ([["00501", 9.5, 141 * 3600]], True)
    assert strut.sql("SELECT team, sum(hours) FROM book_groups GROUP BY 1").rows == [["Blue", 21], ["Red", 30]]
    filtered = strut.sql("SELECT sum(qty) FROM book_filtered")
    assert (filtered.rows, "do not add up to it: “Total”" in filtered.notes[0]) == ([[690]], True)


def test_units_that_only_the_formats_show_are_not_added_up(strut):
    formats = {"B2": '0.0 "kg"', "B3": '0" lb"', "C2": '0"%"', "C3": '0"%"'}
    read_in(strut, {"b.xlsx": xlsx({"S": [["item", "weight", "wear"], ["rope", 10, 5], ["hook", 20, 8]]}, (), formats)})
    assert strut.sql("SELECT sum(wear) FROM b").rows == [[13]]
    with pytest.raises(InputError, match="kg and lb"):
        strut.sql("SELECT sum(weight) FROM b")


def test_the_records_of_an_xlsb_file_give_its_formats_errors_and_merged_cells():
    def record(kind, body):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    styles = [record(47, struct.pack("<HH", 0, number)) for number in (9, 0, 164, 44, 10)]
    cells = [record(5, struct.pack("<IId", column, column, 1.5)) for column in range(4)]
    error, merged = record(3, struct.pack("<IIB", 4, 0, 7)), record(176, struct.pack("<4I", 0, 1, 2, 3))
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.bin", record(156, bytes(8) + text("r1") + text("Café")))
        archive.writestr("xl/_rels/workbook.bin.rels", '<r><r Id="r1" Target="s.bin"/></r>')
        own_format = record(44, struct.pack("<H", 164) + text("0 [$€-407]"))
        archive.writestr("xl/styles.bin", b"".join([own_format, styles[0], record(617, b""), *styles[1:]]))
        archive.writestr("xl/s.bin", b"".join([record(0, struct.pack("<I", 6)), *cells, error, merged]))
        details = xlsb.details_of(archive)["Café"]
    assert details.marks == {(6, 1): "€", (6, 2): "$", (6, 3): "%"}
    assert (details.errors, details.merged) == ({(6, 4): "#DIV/0!"}, [((0, 2), (1, 3))])


PARTS = [{"part": "a", "weight": 1.125, "price": "12,50", "made": "1.500"}, {"part": "b", "weight": 2, "price": "3,20"}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("parts.xlsx", xlsx({"parts": [list(PARTS[0]), *(list(part.values()) for part in PARTS)]})),
        ("parts.json", json.dumps(PARTS)),
        ("parts.jsonl", "".join(f"{json.dumps(part)}\n" for part in PARTS)),
        ("parts.jsonl", "".join(f"{json.dumps(dict.fromkeys(PARTS[0]) | part)}\n" for part in PARTS)),
    ],
    ids=["xlsx", "json", "jsonl", "uniform jsonl"],
)
def test_a_number_stored_as_one_keeps_its_point_beside_texts_with_decimal_commas(strut, name, content):
    read_in(strut, {name: content})
    assert strut.sql("SELECT sum(weight), sum(price), sum(made) FROM parts").rows == [[3.125, 15.7, 1500]]
