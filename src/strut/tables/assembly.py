"""Make a table of one sheet, or of several that have the same columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from strut.base.safe_text import listed
from strut.index.sheets.column_types import NUMBERS, ColumnType
from strut.index.storage.table_store import Description
from strut.tables.names import column_names, free_name
from strut.tables.table import Column, Kind, Part, Table

MOST_NOTES = 10


def positions_of(description: Description) -> dict[str, int]:
    labels = [f"{group} {label}" for group, label in zip(description.groups, description.header, strict=True)]
    return {name: at for at, name in enumerate(column_names(labels))}


def assembled(name: str, kind: Kind, parts: Sequence[Part], names: Sequence[str] = (), **more: Any) -> Table:
    """`names` are the columns to show, by default all."""
    names = names or list(parts[0].positions)
    notes = [_of(part, note, parts) for part in parts for note in part.stored.description.notes]
    rows = sum(part.stored.description.rows if part.documents is None else len(part.documents) for part in parts)
    columns = [_column(column, parts, set(names)) for column in names]
    return Table(name, kind, rows, columns, parts, notes=_few(notes), **more)


def written_name(name: str, names: set[str]) -> str:
    return free_name(f"{name}_text", names)


def _column(name: str, parts: Sequence[Part], names: set[str]) -> Column:
    types = [part.stored.description.types[part.positions[name]] for part in parts]
    common = _common(types)
    notes = [_of(part, note, parts) for part, own in zip(parts, types, strict=True) for note in own.notes]
    if common.name != "text":
        texts = [part.name for part, own in zip(parts, types, strict=True) if own.name == "text" and own.filled]
        notes += [f"{name} has only words in {listed(texts[:MOST_NOTES])}, left out of its figures."] if texts else []
    units = list(dict.fromkeys(unit for own in types for unit in own.units)) if common.name in NUMBERS else []
    extras = {
        "unit": "each row's unit" if len(units) > 1 else "",
        "seconds": "in seconds" if common.name == "time" else "",
        "list": "as a JSON array, for json_each" if common.name == "list" else "",
        "1": "its first number" if common.has_pairs else "",
        "2": "its second number" if common.has_pairs else "",
    }
    derived = {free_name(f"{name}_{ending}", names): meaning for ending, meaning in extras.items() if meaning}
    unit_column = next(iter(derived)) if len(units) > 1 else ""
    if unit_column and types[0].units_from is not None and all(own.units_from is not None for own in types):
        unit_column = list(parts[0].positions)[types[0].units_from]
    written = written_name(name, names)
    return Column(
        name,
        common.name,
        label=parts[0].stored.description.header[parts[0].positions[name]],
        written=written,
        unit=units[0] if len(units) == 1 else "",
        units=units,
        unit_column=unit_column,
        filled=sum(own.filled for own in types),
        examples=common.examples,
        is_rewritten=any(own.is_rewritten for own in types) or written in parts[0].positions,
        extras=derived,
        doubt=common.doubt,
        notes=_few(notes),
    )


def _common(types: Sequence[ColumnType]) -> ColumnType:
    """A file whose column is empty, or has only words such as n/a, takes the type that the others have."""
    telling = [own for own in types if own.name != "text" or any(re.search(r"\d", cell) for cell in own.examples)]
    names = {own.name for own in telling}
    first = max(telling or types, key=lambda own: own.filled)
    if len(names) < 2:
        return replace(first, doubt=next((own.doubt for own in types if own.doubt), ""))
    if names <= set(NUMBERS):
        return replace(first, name="real")
    return ColumnType("text", examples=first.examples, doubt=next((own.doubt for own in types if own.doubt), ""))


def _of(part: Part, note: str, parts: Sequence[Part]) -> str:
    return f"In {part.name}: {note}" if len(parts) > 1 else note


def _few(notes: Sequence[str]) -> list[str]:
    more = [f"There are {len(notes) - MOST_NOTES:,} more such notes."] if len(notes) > MOST_NOTES else []
    return [*notes[:MOST_NOTES], *more]
