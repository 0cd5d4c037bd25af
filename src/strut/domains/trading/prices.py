"""Read prices from a CSV file. A price without a time is as old as the file."""

import csv
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.domains.trading.proposal import positive
from strut.plugin import InputError

LARGEST_FILE = 50_000_000
CLOCK_SKEW_SECONDS = 60

_TIME = re.compile(r"time(?!_?zone)|date|as.?of|_at$|^(?:ts|at|when)$")


@dataclass(frozen=True)
class Quote:
    price: Decimal
    at: float
    earlier: Sequence["Quote"] = ()
    """The prices before it that the source gave, oldest first."""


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
        lines = decode(file.read_bytes()).split("\n")
        lines = [line for line in lines if line.strip() and not line.lower().startswith("sep=")]
        delimiter = max(",;\t", key="".join(lines[:1]).count)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        header, *rows = [[cell.strip() for cell in row] for row in reader] or [[]]
    except (csv.Error, Unreadable) as error:
        raise InputError(f"{file} is not a CSV file: {error}.") from None
    if not {"symbol", "price"} <= set(names := [name.lower() for name in header]):
        raise InputError(f"{file} must have the columns symbol and price.")
    quotes: dict[str, Quote | str] = {}
    history: dict[str, list[Quote]] = defaultdict(list)
    for cells in rows:
        row = dict(zip(names, cells, strict=False))
        # An unquoted 1,234.50 is two cells, and must not be read as 1.
        quote: Quote | str = "has more cells than the header"
        if not any(cells[len(names) :]):
            quote = _quote(row, written, has_decimal_comma=delimiter == ";")
        before = quotes.get(symbol := row.get("symbol", "").upper())
        if not (isinstance(before, Quote) and isinstance(quote, Quote) and before.at > quote.at):
            quotes[symbol] = quote
        if isinstance(quote, Quote):
            history[symbol].append(quote)
    return {symbol: _with_history(quote, history[symbol]) for symbol, quote in quotes.items()}


def _with_history(latest: Quote | str, history: Sequence[Quote]) -> Quote | str:
    if isinstance(latest, str):
        return latest
    return replace(latest, earlier=sorted((row for row in history if row.at < latest.at), key=lambda row: row.at))


def _quote(row: Mapping[str, str], written: float, *, has_decimal_comma: bool) -> Quote | str:
    times = [cell for name, cell in row.items() if _TIME.search(name)]
    try:
        price = positive(_ungrouped(row.get("price", "").lstrip("$"), has_decimal_comma=has_decimal_comma))
    except ValueError as error:
        return str(error)
    # A date and a time may have a column each.
    for text in dict.fromkeys([" ".join(times), " ".join(reversed(times)), *times]):
        with suppress(ValueError, OverflowError):
            return Quote(price, _seconds(text) if times else written)
    return f"has the time {' '.join(times)!r}, which is neither ISO 8601 nor a Unix time"


def _ungrouped(text: str, *, has_decimal_comma: bool) -> str:
    """Remove thousands separators. An ambiguous one is an error: a wrong guess would be 1,000 times off."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}" if has_decimal_comma else r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"is {text!r}, whose separator could be for thousands or for decimals")
    if re.fullmatch(r"\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,}", text):
        return text.replace(",", "")
    if re.fullmatch(r"\d{1,3}(?:\.\d{3})+,\d+|\d+,\d+", text):
        return text.replace(".", "").replace(",", ".")
    return text


def _seconds(text: str) -> float:
    if re.fullmatch(r"\d{9,}(?:\.\d+)?", text):
        return float(text) / (1000 if float(text) > 1e11 else 1)
    moment = datetime.fromisoformat(text.removesuffix(" UTC"))
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
