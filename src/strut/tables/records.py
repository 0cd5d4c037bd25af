"""A table of records that are in memory, such as documents' fields or an operator's rows."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from strut.index.catalog.document_metadata import bare, items_of
from strut.index.sheets.objects import ObjectColumns
from strut.index.sheets.typed_sheet import typed
from strut.index.storage.table_store import StoredSheet, describe
from strut.index.text.strip_markup import plain
from strut.tables.assembly import assembled, positions_of, written_name
from strut.tables.table import Kind, Part, Table

PEOPLE = re.compile(r"author|owner|assignee|reviewer|decider|creator|reporter|editor|maintainer|sponsor|champion")
MOST_KEYS = 500
SAMPLE = 500

_LIST_KEY = re.compile(r"(?<![su])s$|related|tag|label")


def table_of(
    records: Sequence[Mapping[str, object]],
    name: str = "records",
    kind: Kind = "records",
    texts: Collection[str] = (),
    **more: Any,
) -> Table:
    """A row's `rowid` is its position, from 1. The keys in `texts` are always columns, and are kept as they are."""
    filled = Counter(key for record in records for key in record)
    common = {key for key, _ in filled.most_common(MOST_KEYS)}
    keys = list(dict.fromkeys([*texts, *(key for key in filled if key in common)])) or ["value"]
    written = {key: [record.get(key) for record in records] for key in keys}
    values = {key: cells if key in texts else _values(key, cells) for key, cells in written.items()}
    changed = [
        key for key in keys if values[key] != written[key] and not any(isinstance(cell, list) for cell in values[key])
    ]
    columns = ObjectColumns()
    columns.add_columns(
        [*values.items(), *((f"{key} as written", written[key]) for key in changed)], range(1, len(records) + 1)
    )
    as_text = {*range(len(texts)), *range(len(keys), len(keys) + len(changed))}
    cells = typed(columns.sheet(texts=as_text), has_totals=False)
    stored = StoredSheet(0, "", "", describe(cells))
    names = list(positions_of(stored.description))[: len(keys)]
    positions = {name: at for at, name in enumerate(names)}
    positions |= {written_name(names[keys.index(key)], set(names)): at for at, key in enumerate(changed, len(keys))}
    return assembled(name, kind, [Part(stored, positions, name, cells=cells)], names, **more)


def _values(key: str, cells: Sequence[object]) -> list[object]:
    """Without markup. A status or a person loses what qualifies it, and a list in a text becomes one."""
    is_list = is_a_list(key, cells)
    is_qualified = is_list or "status" in key or PEOPLE.search(key)

    @cache
    def items(text: str) -> list[str]:
        if not is_qualified:
            return [plain(text)]
        return [bare(key, item) or item for item in (items_of(key, plain(text)) if is_list else [plain(text)])]

    def value(cell: object) -> object:
        if isinstance(cell, list):
            return [item for part in cell for item in (items(part) if isinstance(part, str) else [part]) if item != ""]
        if not isinstance(cell, str) or not cell:
            return cell
        return list(dict.fromkeys(items(cell))) if is_list else items(cell)[0]

    return list(map(value, cells))


def is_a_list(key: str, cells: Sequence[object]) -> bool:
    """A comma alone makes no list, as in "Portland, OR". The key must suggest one, or an item also stand alone."""
    if any(isinstance(cell, list) for cell in cells):
        return True
    texts = list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))[:SAMPLE]
    split = [items_of(key, text) for text in texts]
    several = {item for items in split if len(items) > 1 for item in items}
    alone = {items[0] for items in split if len(items) == 1}
    is_named_so = PEOPLE.search(key) or _LIST_KEY.search(key)
    return bool(several) and key not in {"title", "path"} and bool(is_named_so or len(several & alone) > 1)
