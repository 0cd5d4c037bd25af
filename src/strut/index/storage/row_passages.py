"""A passage for a table's row that no chunk holds, so that it can be cited like any text."""

from strut.base.safe_text import sha256
from strut.index.documents import Excerpt
from strut.index.results import Hit, Origin
from strut.index.storage.table_store import StoredRow, StoredSheet


def row_text(sheet: StoredSheet, row: StoredRow) -> str:
    return "; ".join(f"{name}: {cell}" for name, cell in zip(sheet.description.header, row.cells, strict=True) if cell)


def row_passage(sheet: StoredSheet, row: StoredRow, origin: Origin) -> Hit:
    text, span = row_text(sheet, row), sheet.description.span
    part = f"sheet {sheet.description.name}, {span[0]}{row.lines[0]}:{span[1]}{row.lines[0]}" if span else ""
    return Hit(
        chash=f"chash:{sha256(text)}",
        text=text,
        **origin._asdict(),
        section=list(filter(None, [sheet.description.title])),
        lines=row.lines,
        page=row.page,
        stale=False,
        score=1,
        excerpts=[Excerpt(0, len(text), row.lines, "row", (), part=part)],
    )
