"""Orders, positions and the audit trail, in SQLite. Amounts are stored as text, and never pass through a float."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from strut.base.database import Database
from strut.domains.trading.prices import Quote
from strut.domains.trading.proposal import Order, exactly, money
from strut.domains.trading.risk import ZERO, Book, Pending, Position
from strut.domains.trading.rules import Rules
from strut.plugin import Data

MIGRATIONS = [
    """
    CREATE TABLE orders (key TEXT PRIMARY KEY, account TEXT NOT NULL, symbol TEXT NOT NULL, quantity TEXT NOT NULL, stop TEXT,
                         price TEXT NOT NULL, closes INTEGER NOT NULL, state TEXT NOT NULL, since REAL NOT NULL,
                         filled TEXT NOT NULL DEFAULT '0', fee TEXT NOT NULL DEFAULT '0');
    CREATE INDEX open_orders ON orders (account) WHERE state IN ('reserved', 'sent');
    CREATE TABLE positions (account TEXT, symbol TEXT, quantity TEXT NOT NULL, cash TEXT NOT NULL, mark TEXT NOT NULL, stop TEXT,
                            PRIMARY KEY (account, symbol));
    CREATE TABLE days (account TEXT, day TEXT, opening TEXT NOT NULL, halt TEXT NOT NULL, PRIMARY KEY (account, day));
    CREATE TABLE switch (reason TEXT NOT NULL);
    CREATE TABLE audit (id INTEGER PRIMARY KEY, at TEXT NOT NULL, key TEXT NOT NULL, stage TEXT NOT NULL, verdict TEXT NOT NULL,
                        detail TEXT NOT NULL)
    """
]


class Record(Data):
    at: str
    order: str
    stage: str
    verdict: str
    detail: str


@dataclass(frozen=True)
class Fill:
    quantity: Decimal
    """Zero or more, whatever the side."""
    price: Decimal
    fee: Decimal


class Ledger:
    def __init__(self, state: Path, rules: Rules) -> None:
        self._database = Database(
            state / "trading.db", MIGRATIONS, if_damaged="Restore it from a backup before you trade."
        )
        self._rules = rules

    @contextmanager
    def opened(self) -> Iterator["Books"]:
        """One process at a time, all or nothing, and on disk before it returns."""
        with self._database.write(synced=True) as connection, exactly():
            yield Books(connection, self._rules)

    def close(self) -> None:
        self._database.close()


class Books:
    def __init__(self, connection: sqlite3.Connection, rules: Rules) -> None:
        self._run = connection.execute
        self._rules = rules
        self._account = rules.account

    def book(self, quotes: Mapping[str, Quote | str]) -> Book:
        """At these prices, and else the last known. A day opens at the last prices of the day before, and a halt lasts it out."""
        today = (self._account, _now()[:10])
        if not self._run("SELECT 1 FROM days WHERE account = ? AND day = ?", today).fetchone():
            self._run("INSERT INTO days VALUES (?, ?, ?, '')", (*today, str(Book(self._positions(), (), ZERO).result)))
        for symbol in self._positions():
            if isinstance(quote := quotes.get(symbol), Quote):
                self._run(
                    "UPDATE positions SET mark = ? WHERE account = ? AND symbol = ?",
                    (str(quote.price), self._account, symbol),
                )
        opening, halt = self._run("SELECT opening, halt FROM days WHERE account = ? AND day = ?", today).fetchone()
        book = Book(self._positions(), self.pending(), Decimal(opening))
        if not halt and book.daily_loss >= self._rules.max_daily_loss and book.daily_loss:
            loss, limit = money(book.daily_loss), money(self._rules.max_daily_loss)
            halt = f"trading is halted until midnight UTC: the daily loss reached {loss}, and its limit is {limit}"
            self._run("UPDATE days SET halt = ? WHERE account = ? AND day = ?", (halt, *today))
        thrown = self._run("SELECT 'the kill switch is on: ' || reason FROM switch").fetchone()
        return Book(book.positions, book.pending, book.result_before_today, thrown[0] if thrown else halt)

    def pending(self) -> list[Pending]:
        query = """SELECT key, symbol, quantity, stop, price, closes, state, since FROM orders
                   WHERE account = ? AND state IN ('reserved', 'sent')"""
        return [
            Pending(
                key,
                Order(symbol, Decimal(quantity), stop and Decimal(stop)),
                Decimal(price),
                bool(closes),
                state == "sent",
                since,
            )
            for key, symbol, quantity, stop, price, closes, state, since in self._run(query, (self._account,))
        ]

    def standing(self, key: str) -> tuple[str, Fill] | None:
        row = self._run("SELECT state, filled, price, fee FROM orders WHERE key = ?", (key,)).fetchone()
        return row and (row[0], Fill(*map(Decimal, row[1:])))

    def order(self, key: str) -> Order:
        symbol, quantity = self._run("SELECT symbol, quantity FROM orders WHERE key = ?", (key,)).fetchone()
        return Order(symbol, Decimal(quantity))

    def reserve(self, key: str, order: Order, price: Decimal, *, closes: bool) -> None:
        row = (
            key,
            self._account,
            order.symbol,
            str(order.quantity),
            order.stop and str(order.stop),
            str(price),
            closes,
            time.time(),
        )
        self._run(
            "INSERT INTO orders (key, account, symbol, quantity, stop, price, closes, since, state) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'reserved')",
            row,
        )

    def move(self, key: str, before: str, after: str) -> bool:
        """Whether it was in that state. Of two who try, one alone is told yes."""
        return bool(
            self._run(
                "UPDATE orders SET state = ?, since = ? WHERE key = ? AND state = ?", (after, time.time(), key, before)
            ).rowcount
        )

    def fill(self, key: str, order: Order, fill: Fill) -> None:
        self._run(
            "UPDATE orders SET filled = ?, price = ?, fee = ? WHERE key = ?",
            (str(fill.quantity), str(fill.price), str(fill.fee), key),
        )
        held, signed = self._positions().get(order.symbol, Position()), fill.quantity.copy_sign(order.quantity)
        stop = order.stop if (held.quantity + signed) * signed > 0 else held.stop
        row = (held.quantity + signed, held.cash - signed * fill.price - fill.fee, fill.price)
        self._run(
            "REPLACE INTO positions VALUES (?, ?, ?, ?, ?, ?)",
            (self._account, order.symbol, *map(str, row), stop and str(stop)),
        )

    def switch(self, reason: str | None) -> None:
        self._run("DELETE FROM switch")
        if reason is not None:
            self._run("INSERT INTO switch VALUES (?)", (reason,))
        self.audit("", "kill switch", "off" if reason is None else "on", reason or "")

    def audit(self, key: str, stage: str, verdict: str, detail: str = "") -> None:
        self._run("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", (_now(), key, stage, verdict, detail))

    def records(self, limit: int, key: str | None = None) -> Sequence[Record]:
        query = (
            "SELECT at, key, stage, verdict, detail FROM audit WHERE key = coalesce(?, key) ORDER BY id DESC LIMIT ?"
        )
        rows = self._run(query, (key, limit)).fetchall()
        return [Record(**dict(zip(Record.model_fields, row, strict=True))) for row in reversed(rows)]

    def _positions(self) -> dict[str, Position]:
        rows = self._run("SELECT symbol, quantity, cash, mark, stop FROM positions WHERE account = ?", (self._account,))
        return {
            symbol: Position(Decimal(quantity), Decimal(cash), Decimal(mark), stop and Decimal(stop))
            for symbol, quantity, cash, mark, stop in rows
        }


def _now() -> str:
    return datetime.fromtimestamp(time.time(), UTC).isoformat(timespec="seconds")
