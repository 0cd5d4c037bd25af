"""The details of a sheet's cells, and what a number format says about a figure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from strut.index.sheets.units import CURRENCY_CODES, CURRENCY_SIGNS, known_unit

Place = tuple[int, int]
"""A row and a column, counted from 0."""
Style = TypeVar("Style")

PERCENT = "%"
CURRENCY = re.compile(rf"(?:[A-Z]{{1,2}})?[{CURRENCY_SIGNS}]|{'|'.join(CURRENCY_CODES)}")
ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
"""By their codes in Excel's binary files."""

_BUILT_IN_FORMATS = dict.fromkeys([5, 6, 7, 8, 42, 44], "$0") | dict.fromkeys([9, 10], "0%")
"""A file need not spell these out. The first take the reader's own currency."""
_NAMED_CURRENCY = re.compile(r"\[\$([^\]-]+)")
_BRACKETS = re.compile(r"\[[^\]]*\]")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_UNIT = re.compile(r'[0#](?:\\? )?"([^"]+)"')


@dataclass(frozen=True)
class Details:
    marks: dict[Place, str] = field(default_factory=dict)
    """Of figures: `PERCENT`, a unit or currency, or a zero for each digit of a code."""
    errors: dict[Place, str] = field(default_factory=dict)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    unsaved: list[Place] = field(default_factory=list)


def marks_by_style(styles: Mapping[Style, int], formats: Mapping[int, str]) -> dict[Style, str]:
    """`styles` has the number of each one's format, and `formats` the codes that the file spells out."""
    marks = {number: _mark(code) for number, code in (_BUILT_IN_FORMATS | dict(formats)).items()}
    return telling({style: mark for style, number in styles.items() if (mark := marks.get(number))})


def telling(marks: dict[Style, str]) -> dict[Style, str]:
    """A unit or currency is given only where there are several, which might be mixed."""
    units = {mark for mark in marks.values() if mark != PERCENT and not mark.isdigit()}
    return marks if len(units) > 1 else {key: mark for key, mark in marks.items() if mark not in units}


def marked(figure: float, text: str, mark: str) -> str:
    """As the sheet shows it, but with all its digits."""
    if mark == PERCENT:
        return f"{100 * figure:.15g}%"
    return text.zfill(len(mark)) if mark.isdigit() else f"{text} {mark}"


def column_letters(column: int) -> str:
    rest, last = divmod(column, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)


def _mark(code: str) -> str:
    plain = _BRACKETS.sub("", code)
    if PERCENT in _LITERAL.sub("", plain):
        return PERCENT
    if re.fullmatch("0{3,30}", plain):
        return plain
    if named := _NAMED_CURRENCY.search(code):
        return named[1].strip()
    if currency := CURRENCY.search(plain):
        return currency[0]
    unit = _UNIT.search(plain)
    # A percent sign in quotes leaves the figure as it is.
    return (known_unit(unit[1].strip()) or "").replace(PERCENT, "") if unit else ""
