"""Parse numbers and dates as people write them. An ambiguous spelling is never guessed."""

import re
from datetime import date

MONTHS = "january february march april may june july august september october november december".split()
_TIME = r"(?:,?[T ]\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|(?<=/)\d\d|(?<=\d\d\.\d\d\.)\d\d){_TIME}")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_NAMED = [
    re.compile(rf"(?:[a-z]+,? )?{order},?[- ](?P<year>\d{{4}}|\d\d){_TIME}", re.IGNORECASE)
    for order in (rf"{_DAY}[- ]{_MONTH}", rf"{_MONTH} {_DAY}")
]
_PERIOD = re.compile(r"\d{4}(?:-(?:0[1-9]|1[0-2]))?")
_AMOUNT = re.compile(
    r"(?P<sign>[-+−(]?)[$€£¥]? ?(?P<late>-?)(?P<digits>[\d.,][\d.,' ]*(?:[eE][-+]?\d{1,2})?) ?[%$€£]?(?P<end>[-)]?)"
)
_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:[,' ]\d{3})+|\d+|(?=\.))(?:\.\d+)?(?:[eE][-+]?\d+)?")
_VERSION = re.compile(r"v?(\d{1,6})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?")
EXACT_DIGITS = 15
"""A longer run of digits is an identifier, which a float would confuse with its neighbours."""


def as_number(text: str) -> float | None:
    match = _AMOUNT.fullmatch(" ".join(text.split())) if len(text) < 40 else None
    if not match or not _POINT.fullmatch(digits := match["digits"].strip()):
        return None
    if (match["sign"] == "(") != (match["end"] == ")") or (digits.isdigit() and len(digits) > EXACT_DIGITS):
        return None
    number = float(re.sub(r"[,' ]", "", digits))
    return -number if match["sign"] not in "+" or match["late"] or match["end"] else number


def is_version(key: str) -> bool:
    return key.rpartition("_")[2] in {"version", "versions"}


def number_of(key: str, text: str) -> float | None:
    """The number by which a value is compared. Version 3.10 is not 3.1, and comes after 3.9."""
    if is_version(key) and (match := _VERSION.fullmatch(text)):
        return sum(int(part or 0) / 1000.0**place for place, part in enumerate(match.groups()))
    return as_number(text)


def as_date(text: str, *, day_first: bool | None = None) -> str | None:
    """In ISO form, without the time of day. A date with dots has its day first, wherever that spelling is used."""
    if len(text) > 50:
        return None
    if match := _YEAR_FIRST.fullmatch(text):
        return _iso(*match.groups())
    if match := _YEAR_LAST.fullmatch(text):
        one, separator, other, year = match.groups()
        orders = {True: _iso(year, other, one), False: _iso(year, one, other)}
        possible = set(filter(None, orders.values()))
        order = True if separator == "." else day_first
        return orders[order] if order is not None else possible.pop() if len(possible) == 1 else None
    if match := next(filter(None, (pattern.fullmatch(text) for pattern in _NAMED)), None):
        months = [number for number, name in enumerate(MONTHS, 1) if name.startswith(match["month"].lower())]
        return _iso(match["year"], str(months[0]), match["day"]) if months else None
    return None


def as_period(text: str) -> tuple[str, str] | None:
    """The bounds, in ISO order, of a year, a month or a day."""
    start = text if _PERIOD.fullmatch(text) else as_date(text)
    return None if start is None else (start, f"{start}~")


def is_ambiguous_date(text: str) -> bool:
    return as_date(text) is None and all(as_date(text, day_first=order) for order in (True, False))


def _iso(year: str, month: str, day: str) -> str | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day)).isoformat()
    except ValueError:
        return None
