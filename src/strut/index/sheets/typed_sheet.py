"""A sheet with its columns' types, and without its totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from strut.index.sheets.cells import is_empty
from strut.index.sheets.column_types import NUMBERS, ColumnType, column_types
from strut.index.sheets.sheet import Sheet
from strut.index.sheets.totals import find_totals
from strut.index.sheets.units import CURRENCY_CODES, CURRENCY_SIGNS, is_currency, known_unit

_NAMES_UNITS = re.compile(r"currency|ccy|\bcurr?\b|währung|devise|moneda|^(?:\w+ )?(?:units?|uom)(?: of \w+)?$")
_NAMES_MONEY = re.compile(
    r"\b(?:amount|price|cost|total|value|revenue|sales|fee|tax|salary|pay|payment|paid|balance|budget|spend|spent|"
    r"profit|income|expense|net|gross|debit|credit|subtotal|discount|betrag|preis|montant|importe)s?\b"
)
_NAMES_ONE_CURRENCY = re.compile(rf"\b(?:{'|'.join(CURRENCY_CODES).lower()})\b|[{CURRENCY_SIGNS}%]")
_NAMES_NO_MEASURE = re.compile(r"\b(?:id|no|number|year|month|day|rate|rank|line)$")
_NAMES_A_COUNT = re.compile(r"\b(?:quantity|qty|count|units|items)\b")


@dataclass(frozen=True)
class TypedSheet:
    sheet: Sheet
    types: Sequence[ColumnType]
    documents: list[str] = field(default_factory=list)
    """The name of each row's document, if its rows are documents. Of a table inside a document, that one's name."""


def typed(sheet: Sheet, *, has_totals: bool = True) -> TypedSheet:
    types = column_types(sheet)
    if has_totals:
        totals = find_totals(sheet, types)
        sheet = replace(sheet, notes=[*sheet.notes, *totals.notes])
        if totals.rows:
            sheet = sheet.without(totals.rows)
            types = column_types(sheet)
    for at, unit in sheet.units.items():
        types[at] = replace(types[at], units=types[at].units or [unit])
    for at, label in enumerate(sheet.header):
        if types[at].name == "text" and types[at].filled and _NAMES_UNITS.search(_words(label)):
            _apply_units(sheet, types, at)
    return TypedSheet(sheet, types)


def _apply_units(sheet: Sheet, types: list[ColumnType], source: int) -> None:
    """A column of currencies governs the amounts of money, and a column of units the figure beside it."""
    written = [cell for cell in dict.fromkeys(sheet.column(source)) if not is_empty(cell)]
    units = list(dict.fromkeys(known_unit(cell) or cell for cell in written))
    is_money = "unit" not in sheet.header[source].lower() or all(map(is_currency, units))
    if not units or not (is_money or 2 * sum(map(bool, map(known_unit, written))) >= len(written)):
        return
    labels = {at: _words(sheet.header[at]) for at, column in enumerate(types) if column.name in NUMBERS}
    free = [at for at, label in labels.items() if not _NAMES_NO_MEASURE.search(label) and not types[at].units]
    if is_money := is_money and "uom" not in sheet.header[source].lower():
        free = [
            at for at in free if not _NAMES_ONE_CURRENCY.search(labels[at]) and not _NAMES_A_COUNT.search(labels[at])
        ]
    governed = [at for at in free if is_money and _NAMES_MONEY.search(labels[at])]
    for at in governed or sorted(free, key=lambda at: (abs(at - source), at))[: None if is_money else 1]:
        types[at] = replace(types[at], units=units[:100], units_from=source)


def _words(label: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", label).lower()
