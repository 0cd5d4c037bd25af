"""Prices from a CSV file. One with no time of its own is as old as the file."""

import csv
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from strut.domains.trading.proposal import positive
from strut.knowledge.decoding import decode
from strut.knowledge.documents import Unreadable
from strut.plugin import InputError

LARGEST_FILE = 50_000_000
CLOCK_SKEW_SECONDS = 60


@dataclass(frozen=True)
class Quote:
    price: Decimal
    at: float


Quotes = Mapping[str, Quote | str]
"""By symbol: its quote, or why it has none."""


def fresh(quotes: Quotes, max_age: float) -> dict[str, Quote | str]:
    def checked(quote: Quote | str) -> Quote | str:
        if isinstance(quote, Quote) and (age := time.time() - quote.at) > max_age:
            return f"is stale: it is {age:,.0f} seconds old, and may be {max_age:g}"
        return "is dated in the future" if isinstance(quote, Quote) and age < -CLOCK_SKEW_SECONDS else quote

    return {symbol: checked(quote) for symbol, quote in quotes.items()}


def from_csv(file: Path) -> Quotes:
    """Of several rows for a symbol, the latest counts, or else the last."""
    if not file.is_file() or file.stat().st_size > LARGEST_FILE:
        raise InputError(f"There is no price file {file} of at most {LARGEST_FILE // 10**6} MB.")
    written = file.stat().st_mtime
    try:
        lines = [
            line
            for line in decode(file.read_bytes()).split("\n")
            if line.strip() and not line.lower().startswith("sep=")
        ]
        delimiter = max(",;\t", key="".join(lines[:1]).count)
        header, *rows = [
            [cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ] or [[]]
    except (csv.Error, Unreadable) as error:
        raise InputError(f"{file} is not a CSV file: {error}.") from None
    if not {"symbol", "price"} <= set(names := [name.lower() for name in header]):
        raise InputError(f"{file} must have the columns symbol and price.")
    quotes: dict[str, Quote | str] = {}
    for cells in rows:
        row = dict(zip(names, cells, strict=False))
        # An unquoted 1,234.50 is two cells, and must not be read as 1.
        quote = (
            "has more cells than the header"
            if any(cells[len(names) :])
            else _quote(row, written, has_decimal_comma=delimiter == ";")
        )
        before = quotes.get(symbol := row.get("symbol", "").upper())
        if not (isinstance(before, Quote) and isinstance(quote, Quote) and before.at > quote.at):
            quotes[symbol] = quote
    return quotes


def _quote(row: Mapping[str, str], written: float, *, has_decimal_comma: bool) -> Quote | str:
    text, when = (
        row.get("price", "").lstrip("$"),
        next((row[name] for name in ("time", "timestamp", "date") if name in row), None),
    )
    if "." in text.rpartition(",")[2]:
        text = text.replace(",", "")
    try:
        price = positive(text.replace(",", ".") if has_decimal_comma else text)
    except ValueError as error:
        return str(error)
    try:
        return Quote(price, written if when is None else _seconds(when))
    except (ValueError, OverflowError):
        return f"has the time {when!r}, which is neither ISO 8601 nor a Unix time"


def _seconds(text: str) -> float:
    if text.replace(".", "", 1).isdecimal():
        return float(text) / (1000 if float(text) > 1e11 else 1)
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
