"""Mask the secrets in a table's cells before it is typed or stored."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

from strut.base.secrets.environment import UNTAGGED
from strut.base.secrets.masking import MOST_REPEATED, Masker, may_hold_secret
from strut.base.secrets.secret_settings import Secrecy, is_no_variable, is_secret_value, secrecy_of
from strut.index.documents import Grid
from strut.index.sheets.sheet import BETWEEN, Block, Sheet

LONGEST_NAME = 60
FEW_CHARACTERS = 20_000
"""A column of this size is searched cell by cell. A longer one is first searched as one text, which is far quicker."""


def masked_sheet(sheet: Sheet, masker: Masker) -> Sheet:
    blocks = []
    for block in sheet.blocks:
        texts = [block.text(at) for at in range(len(sheet.header))]
        blocks.append(Block(_masked(sheet.header, texts, masker), block.first_lines, block.last_lines))
    return replace(
        sheet,
        header=[masker.text(name) for name in sheet.header],
        blocks=blocks,
        name=masker.text(sheet.name),
        title=masker.text(sheet.title),
        notes=[masker.text(note) for note in sheet.notes],
        groups={at: masker.text(group) for at, group in sheet.groups.items()},
    )


def masked_grid(grid: Grid, masker: Masker, found: Collection[str] = ()) -> Grid:
    """`found` has what was masked in the text of the grid's document."""
    columns = list(zip_longest(*(row.cells for row in grid.rows), fillvalue=""))
    texts = [BETWEEN.join(column) for column in columns]
    everything = " ".join([grid.caption, *grid.headings, *grid.header, *texts])
    masker = Masker(masker.values.union(value for value in found if value in everything), tagged=False)
    header = [*grid.header, *[""] * (len(texts) - len(grid.header))]
    cells = zip(*(text.split(BETWEEN) for text in _masked(header, texts, masker)), strict=True)
    return Grid(
        masker.text(grid.caption),
        tuple(map(masker.text, grid.headings)),
        list(map(masker.text, grid.header)),
        [row._replace(cells=own[: len(row.cells)]) for row, own in zip(grid.rows, cells, strict=False)],
    )


def _masked(header: Sequence[str], texts: Sequence[str], masker: Masker) -> list[str]:
    """Each text is a column's cells."""
    suspects = [at for at, text in enumerate(texts) if secrecy_of(header[at]) or _is_suspect(text, masker)]
    if not suspects:
        return list(texts)
    columns = [text.split(BETWEEN) for text in texts]
    whole: dict[int, list[str]] = {}
    for at in suspects:
        masks = {cell: _masked_cell(header[at], cell, masker) for cell in set(columns[at])}
        for row, cell in enumerate(columns[at]):
            if masks[cell] == UNTAGGED != cell:
                whole.setdefault(row, []).append(cell)
            if at + 1 < len(columns) and _is_setting(cell, columns[at + 1][row]):
                whole.setdefault(row, []).append(columns[at + 1][row])
        columns[at] = list(map(masks.__getitem__, columns[at]))
    # What only its column, or the name beside it, showed to be a secret is one everywhere in its row.
    for row, values in whole.items():
        for column in columns:
            for value in values[:MOST_REPEATED]:
                column[row] = column[row].replace(value, UNTAGGED)
    return [BETWEEN.join(column) for column in columns]


def _is_suspect(text: str, masker: Masker) -> bool:
    if any(value in text for value in masker.values):
        return True
    if not may_hold_secret(text):
        return False
    return len(text) < FEW_CHARACTERS or bool(masker.spans(text.replace(BETWEEN, "\n")))


def _masked_cell(name: str, cell: str, masker: Masker) -> str:
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
            if (masked := masker.data({name: value})[name]) is not value:
                cell = json.dumps(masked, ensure_ascii=False)
    return masker.data({name: cell})[name]


def _is_setting(name: str, value: str) -> bool:
    if len(name) > LONGEST_NAME or secrecy_of(name) is not Secrecy.CERTAIN:
        return False
    return is_no_variable(value) and is_secret_value(name, value, Secrecy.CERTAIN)
