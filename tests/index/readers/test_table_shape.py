import pytest

from strut.index.documents import GridRow
from strut.index.readers.document_builders import Transcript
from strut.index.readers.table_shape import Spanned


def written(*rows, **options):
    """Cells are separated by bars, and "<" is merged with the cell on its left."""
    transcript, table = Transcript(), []
    for line, row in enumerate(rows, 1):
        cells = []
        for cell in row.split("|"):
            cells.append(Spanned(cells[-1]) if cell == "<" else cell)
        table.append((cells, (line, line)))
    transcript.table("", table, **options)
    return transcript.document().text.split("\n")


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (["Depot|Goods|Stock", "North|ropes|12"], "Depot: North; Goods: ropes; Stock: 12"),
        (["Item|Price", "Tea|3"], "Item: Tea; Price: 3"),
        (["Name|Role|Desk", "Ada|Clerk|East"], "Name: Ada; Role: Clerk; Desk: East"),
        (["Fund|2023|2024", "Roads|12|14"], "Fund: Roads; 2023: 12; 2024: 14"),
        (["|Spring|<", "|Low|High", "Oslo|1|9"], "Oslo; Spring Low: 1; Spring High: 9"),
        (["Depot|Goods|Stock", "Total|<|12"], "Depot / Goods: Total; Stock: 12"),
        (["Name|Votes|<", "|12|13", "Bo|4|5"], "Name: Bo; Votes: 4; Votes: 5"),
        (["Stores|<|<", "Depot|Goods|Stock", "North|ropes|12"], "Depot: North; Goods: ropes; Stock: 12"),
    ],
)
def test_a_header_names_the_cells_below_it(rows, last):
    assert written(*rows)[-1] == last


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (["Tenant|Ada", "Rent|900", "Deposit|1800"], ["Tenant: Ada", "Rent: 900", "Deposit: 1800"]),
        (["North|ropes|12", "South|nets|7"], ["North; ropes; 12", "South; nets; 7"]),
        (["Ada|Clerk|Oslo", "Bo|Cook|Rome"], ["Ada; Clerk; Oslo", "Bo; Cook; Rome"]),
        (["Role|Product Owner", "Town|Oslo"], ["Role: Product Owner", "Town: Oslo"]),
        (["Ada|1990|2004", "Bo|1985|2001"], ["Ada; 1990; 2004", "Bo; 1985; 2001"]),
        (["Name:|Ada|Town:|Oslo", "Age:|34|Rooms:|2"], ["Name: Ada; Town: Oslo", "Age: 34; Rooms: 2"]),
    ],
)
def test_no_label_is_invented_from_a_row_of_data(rows, texts):
    assert written(*rows) == texts


def test_a_table_over_two_pages_is_one_grid_with_one_header():
    rows = [(["Boat", "Crew"], 1), (["Tern", "4"], 1), (["Boat", "Crew"], 2), (["Gull", "6"], 2)]
    transcript = Transcript()
    transcript.table("", [GridRow(cells, (1, 1), page) for cells, page in rows], headed=True)
    document = transcript.document()
    assert document.text == "Boat: Tern; Crew: 4\nBoat: Gull; Crew: 6"
    assert [block.page for block in document.blocks] == [row.page for row in document.grids[0].rows] == [1, 2]
