"""Read one cell as people write it: a figure with its unit, a date with its time, or a length of time."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from strut.index.sheets.units import CURRENCY_CODES, CURRENCY_SIGNS, known_unit
from strut.index.text.numbers_and_dates import EXACT_DIGITS, MONTHS, as_date

EMPTY_TEXTS = ("", "-", "–", "—", "NULL", "\\N")
"""What stands for no value in any column."""
BOOLEANS = {"true": 1, "false": 0}
LONGEST = 100

_EMPTY_FIGURES = {*EMPTY_TEXTS, *"-- − ― . ? … ... n/a na n.a. nan nat null none nil \\n".split()}
_WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_USUAL_SIGNS = _WIDE | str.maketrans("−–‐‑’￥", "----'¥")
_REMARK = re.compile(r"(?<=\S)(?: ?(?:\[[^\[\]]*\]|\([^()]*\)|[*†‡§^]|(?:±|\+/-).*))+$")
_CONVERSION = re.compile(r"(?<= ft| mi| in| lb)(?: /)? [\d,.]+ ?(?:[ckm]?m|kg)$")
_SQUARE = re.compile(r"sq\.? ?(mi|ft|km|m)\b")
_FEET_AND_INCHES = re.compile(r"(\d{1,5}) ?(?:ft|['′]) ?-?(\d\d?(?:\.\d+)?) ?(?:in|[\"″])")
_SCALES = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
_FIGURE = re.compile(
    rf"""(?:[~≈]\ ?|[\#=T]|ca?\.\ ?|[Cc]irca\ )?
    (?P<sign>[-+(]?)\ ?(?:(?P<currency>[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|{"|".join(CURRENCY_CODES)})\.?\ ?(?P<late>[-(]?))?
    (?P<digits>\d(?:[\d.,'\ ]*\d)?|[.,]\d+)(?P<exponent>[eE](?:-\d{{1,3}}|\+?[0-2]?\d?\d))?(?:st|nd|rd|th|[.,]-|[.=])?
    (?P<scale>(?:\ ?(?i:thousand|million|billion|trillion|bn|mn)|[kKMB]|(?(currency)\ ?[kKmMbB]|(?!)))\b)?
    (?:(?P<space>\ ?)(?P<unit>(?:[^\W\d]|[%‰°×{CURRENCY_SIGNS}])(?:[^\s\d(),+*†‡§^\[-]{{0,11}})[23]?))?(?P<end>[-)]?)""",
    re.VERBOSE,
)
_SPELLINGS = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?"),
}
_ISO = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?)?)?")
_CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)? ?(?:([-+]\d\d):?(\d\d))?", re.I)
_MONTH_AND_YEAR = re.compile(r"([a-z]{3,9})\.?,?[- ](\d{4})", re.IGNORECASE)
_TIME = re.compile(r"\+? ?(?:(\d{1,4}):(?=\d\d?:))?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)(?: ?([ap])\.?m\.?)?", re.IGNORECASE)
_TIME_IN_WORDS = re.compile(
    r"\+? ?(?:(\d+) ?h(?:rs?|ours?)? ?)?(?:(\d+) ?(?:m|mins?|['′]) ?)?(?:([\d.]+) ?(?:s|secs?|[\"″]))?"
)
_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")


class Figure(NamedTuple):
    value: int | float
    unit: str
    """Its usual spelling if it is known. Otherwise the word that follows the figure, in the singular."""
    is_scaled: bool


def is_empty(cell: str) -> bool:
    """Whether it stands for no value among figures or dates."""
    return cell.lower() in _EMPTY_FIGURES


@lru_cache(4096)
def figure_in(cell: str, decimal: str = ".") -> Figure | None:
    """`decimal` has the decimal marks to try, in order. A remark after the figure is passed over."""
    if len(cell) > LONGEST:
        return None
    text = _SQUARE.sub(r"\1²", _CONVERSION.sub("", _tidy(cell)))
    if height := _FEET_AND_INCHES.fullmatch(_REMARK.sub("", text)):
        return Figure(round(int(height[1]) + float(height[2]) / 12, 6), "ft", is_scaled=False)
    if not (match := _FIGURE.fullmatch(text) or _FIGURE.fullmatch(_REMARK.sub("", text))):
        return None
    mark = next((mark for mark in decimal if _SPELLINGS[mark].fullmatch(match["digits"])), None)
    signs, unit = match["sign"] + (match["late"] or "") + match["end"], _unit(match)
    if mark is None or unit is None or signs not in {"", "+", "-", "()"}:
        return None
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    if digits.isdigit() and len(digits) > EXACT_DIGITS:
        return None
    scale = _SCALES[match["scale"].strip().lower()] if match["scale"] else 0
    size = Decimal(digits + (match["exponent"] or "")).scaleb(scale)
    value = int(size) if size == size.to_integral_value() and size < 10**EXACT_DIGITS else float(size)
    return Figure(value if signs in {"", "+"} else -value, unit, scale > 0)


def value_of(cell: str, decimal: str, noun: str) -> int | float | None:
    """The cell's figure, if it has a known unit, none, or the `noun` that its column counts."""
    figure = figure_in(cell, decimal)
    return figure.value if figure and (figure.unit in {"", noun} or known_unit(figure.unit)) else None


def _unit(match: re.Match[str]) -> str | None:
    if match["currency"]:
        currency = known_unit(match["currency"])
        if not match["unit"]:
            return currency
        # "$10 CAD" is in Canadian dollars.
        return known_unit(match["unit"]) if match["unit"] in CURRENCY_CODES else None
    if not (word := match["unit"]):
        return ""
    is_noun = match["space"] and word.isalpha() and word.islower() and len(word) > 2
    return known_unit(word) or (word.removesuffix("s") if is_noun else None)


@lru_cache(4096)
def moment_in(cell: str, day_first: bool | None = None) -> str | None:
    """In ISO form, and as exact as it is written: a year, a month, a day, or a day with its time."""
    if len(cell) > LONGEST:
        return None
    text = _REMARK.sub("", _tidy(cell))
    if _ISO.fullmatch(text):
        return text
    if month := _MONTH_AND_YEAR.fullmatch(text):
        number = month_number(month[1])
        return f"{month[2]}-{number:02}" if number else None
    day, clock = as_date(text, day_first=day_first), _CLOCK.search(text)
    if not (day and clock):
        return day
    offset = f"{clock[5]}:{clock[6]}" if clock[5] else ""
    return f"{day} {_hour(int(clock[1]), clock[4]):02}:{clock[2]}{clock[3] or ':00'}{offset}"


def month_number(word: str) -> int | None:
    word = word.lower()
    return next((number for number, name in enumerate(MONTHS, 1) if len(word) > 2 and name.startswith(word)), None)


@lru_cache(4096)
def seconds_in(cell: str) -> float | None:
    """Of "2:21:05", "4:05.3" or "4m 16s". Two parts are minutes and seconds, unless am or pm follows."""
    text = _REMARK.sub("", _tidy(cell[:LONGEST]))
    if match := _TIME.fullmatch(text):
        parts = [float(part.replace(",", ".")) for part in match.groups()[:3] if part]
        if match[4]:
            parts = [_hour(int(parts[0]), match[4]), *parts[1:], 0][:3]
        return round(sum(part * 60**place for place, part in enumerate(reversed(parts))), 6)
    if (match := _TIME_IN_WORDS.fullmatch(text)) and any(match.groups()):
        with suppress(ValueError):
            return sum(float(part or 0) * size for part, size in zip(match.groups(), (3600, 60, 1), strict=True))
    figure = figure_in(text)
    return figure.value if figure and not figure.unit else None


def numbers_in(text: str) -> list[int | float]:
    """Each number in any text. A dash between two of them is no minus sign."""
    digits = (number.replace(",", "") for number in _NUMBER.findall(text.replace("−", "-")))
    return [float(number) if "." in number or len(number) > EXACT_DIGITS else int(number) for number in digits]


def items_in(cell: str) -> list[object]:
    """Of a cell in a column of lists, which holds a JSON array or else one item."""
    with suppress(ValueError, RecursionError):
        if cell.startswith("["):
            return list(json.loads(cell))
    return [cell] if cell else []


def _hour(hour: int, half: str | None) -> int:
    return hour % 12 + (12 if half.lower() == "p" else 0) if half else hour


def _tidy(cell: str) -> str:
    return " ".join((cell if cell.isascii() else cell.translate(_USUAL_SIGNS)).split())
