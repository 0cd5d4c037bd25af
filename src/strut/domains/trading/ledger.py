"""Orders, positions and the audit trail, in SQLite."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from strut.base.database import Database
from strut.domains.trading.migrations import MIGRATIONS
from strut.domains.trading.positions import ZERO, Book, Fill, Kind, Lot, Position, Ticket
from strut.domains.trading.prices import Quote, Quotes
from strut.domains.trading.proposal import Order, exactly, money, plain
from strut.domains.trading.settings import Rules
from strut.plugin import Data

_TICKETS = """SELECT key, symbol, quantity, stop, kind, state, price, closes, since, exchange_id, is_traceable,
                     filled, cost, fees, fee FROM orders"""


class AuditRecord(Data):
    at: str
    order: str
    stage: str
    verdict: str
    detail: str


class Ledger:
    def __init__(self, state: Path, rules: Rules) -> None:
        self.folder = state
        advice = "Restore it from a backup before you trade."
        self._database = Database(state / "trading.db", MIGRATIONS, if_damaged=advice)
        self._rules = rules

    @contextmanager
    def opened(self) -> Iterator["Transaction"]:
        """A transaction: exclusive, atomic, and on disk before the block ends."""
        with self._database.write(synced=True) as connection, exactly():
            yield Transaction(connection, self._rules)

    def book(self) -> Book:
        """At the last known prices."""
        with self.opened() as tx:
            return tx.book({})

    def close(self) -> None:
        self._database.close()


class Transaction:
    def __init__(self, connection: sqlite3.Connection, rules: Rules) -> None:
        self._run = connection.execute
        self._rules = rules
        self._account = rules.account

    def book(self, quotes: Quotes) -> Book:
        """At these prices, and else the last known. Reaching the day's loss limit halts trading for the rest of the day."""
        today = self._open_day()
        for symbol in self.positions():
            if isinstance(quote := quotes.get(symbol), Quote):
                query = "UPDATE symbols SET mark = ? WHERE account = ? AND symbol = ?"
                self._run(query, (str(quote.price), self._account, symbol))
        opening, halt = self._run("SELECT opening, halt FROM days WHERE account = ? AND day = ?", today).fetchone()
        query = f"{_TICKETS} WHERE account = ? AND state IN ('reserved', 'sent', 'open') ORDER BY rowid"
        book = Book(self.positions(), [_ticket(*row) for row in self._run(query, (self._account,))], Decimal(opening))
        if not halt and book.daily_loss >= self._rules.max_daily_loss and book.daily_loss:
            loss, limit = money(book.daily_loss), money(self._rules.max_daily_loss)
            halt = f"trading is halted until midnight UTC: the daily loss reached {loss}, and its limit is {limit}"
            self._run("UPDATE days SET halt = ? WHERE account = ? AND day = ?", (halt, *today))
        switch = self._run("SELECT 'the kill switch is on: ' || reason FROM switch").fetchone()
        return replace(book, halt=switch[0] if switch else halt)

    def positions(self) -> dict[str, Position]:
        lots = defaultdict(list)
        query = "SELECT symbol, quantity, stop, since FROM lots WHERE account = ? ORDER BY id"
        for symbol, quantity, stop, since in self._run(query, (self._account,)):
            lots[symbol].append(Lot(Decimal(quantity), Decimal(stop), since))
        rows = self._run("SELECT symbol, cash, mark FROM symbols WHERE account = ?", (self._account,))
        return {symbol: Position(lots[symbol], Decimal(cash), Decimal(mark)) for symbol, cash, mark in rows}

    def knows(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM orders WHERE key = ?", (key,)).fetchone())

    def ticket(self, key: str) -> Ticket:
        return _ticket(*self._run(f"{_TICKETS} WHERE key = ?", (key,)).fetchone())

    def add(self, key: str, order: Order, price: Decimal, state: str, *, closes: bool, kind: Kind = "order") -> Ticket:
        amounts = (str(order.quantity), order.stop and str(order.stop), str(price))
        self._run(
            "INSERT INTO orders (key, account, symbol, quantity, stop, price, closes, since, state, kind) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (key, self._account, order.symbol, *amounts, closes, time.time(), state, kind),
        )
        return self.ticket(key)

    def move(self, key: str, before: str, after: str) -> bool:
        """Change the order's state if it is `before`, and return whether it was. Only one of two callers succeeds."""
        query = "UPDATE orders SET state = ?, since = coalesce(?, since) WHERE key = ? AND state = ?"
        return bool(self._run(query, (after, time.time() if before == "reserved" else None, key, before)).rowcount)

    def drop(self, key: str, state: str, stage: str, why: str, verdict: str = "rejected") -> None:
        if self.move(key, state, "rejected"):
            self.audit(key, stage, verdict, why)

    def identify(self, key: str, exchange_id: str) -> None:
        query = "UPDATE orders SET exchange_id = ? WHERE key = ? AND exchange_id IS NULL"
        if self._run(query, (exchange_id, key)).rowcount:
            self.audit(key, "execution", "accepted", f"the exchange's id for it is {exchange_id}")

    def fill(self, key: str, total: Fill, at: float, note: str = "") -> None:
        """`total` is everything the order has filled so far. Only the new part is recorded."""
        ticket = self.ticket(key)
        if total.quantity <= ticket.fill.quantity:
            return
        self._open_day()
        order, fill = ticket.order, total.since(ticket.fill)
        fees = json.dumps({coin: str(amount) for coin, amount in total.fees.items()})
        self._run(
            "UPDATE orders SET filled = ?, price = ?, cost = ?, fee = ?, fees = ? WHERE key = ?",
            (*map(str, (total.quantity, total.price, total.cost, total.fee)), fees, key),
        )
        self._store(order.symbol, self.positions().get(order.symbol, Position()).after(order, ticket.kind, fill, at))
        paid = fee_text(plain(fill.fee), {coin: plain(amount) for coin, amount in fill.fees.items()})
        detail = f"{plain(fill.quantity)} {order.symbol} at {plain(fill.price)}, for a fee of {paid}{note}"
        if ticket.kind == "order":
            self.audit(key, "execution", "filled", f"{order.side} {detail}")
        else:
            verb = "sold" if order.side == "sell" else "bought back"
            self.audit(key, "stop", "filled", f"the stop at {plain(order.stop or ZERO)} {verb} {detail}")

    def write_off(self, symbol: str, price: Decimal) -> None:
        """Close a position in the ledger only, without trading."""
        self._open_day()
        position = self.positions()[symbol]
        self._store(symbol, Position((), position.cash + position.quantity * price, price))
        self.audit("", "write-off", "closed", f"{plain(position.quantity)} {symbol} at {plain(price)}")

    def switch(self, reason: str | None) -> None:
        self._run("DELETE FROM switch")
        if reason is not None:
            self._run("INSERT INTO switch VALUES (?)", (reason,))
        self.audit("", "kill switch", "off" if reason is None else "on", reason or "")

    def audit(self, key: str, stage: str, verdict: str, detail: str = "") -> None:
        self._run("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", (_now(), key, stage, verdict, detail))

    def records(self, limit: int, key: str | None = None) -> Sequence[AuditRecord]:
        query = (
            "SELECT at, key, stage, verdict, detail FROM audit WHERE key = coalesce(?, key) ORDER BY id DESC LIMIT ?"
        )
        rows = self._run(query, (key, limit)).fetchall()
        return [AuditRecord(**dict(zip(AuditRecord.model_fields, row, strict=True))) for row in reversed(rows)]

    def last_record(self) -> int:
        return int(self._run("SELECT coalesce(max(id), 0) FROM audit").fetchone()[0])

    def stop_records(self, verdict: str, after: int) -> list[str]:
        query = "SELECT detail FROM audit WHERE id > ? AND stage = 'stop' AND verdict = ? ORDER BY id"
        return [detail for (detail,) in self._run(query, (after, verdict))]

    def _open_day(self) -> tuple[str, str]:
        """A day opens at the last prices of the day before."""
        today = (self._account, _now()[:10])
        if not self._run("SELECT 1 FROM days WHERE account = ? AND day = ?", today).fetchone():
            self._run("INSERT INTO days VALUES (?, ?, ?, '')", (*today, str(Book(self.positions(), (), ZERO).result)))
        return today

    def _store(self, symbol: str, position: Position) -> None:
        owner = (self._account, symbol)
        self._run("REPLACE INTO symbols VALUES (?, ?, ?, ?)", (*owner, str(position.cash), str(position.mark)))
        self._run("DELETE FROM lots WHERE account = ? AND symbol = ?", owner)
        for lot in position.lots:
            values = (*owner, str(lot.quantity), str(lot.stop), lot.since)
            self._run("INSERT INTO lots VALUES (NULL, ?, ?, ?, ?, ?)", values)


def fee_text(worth: str, fees: dict[str, str]) -> str:
    if not fees:
        return worth
    paid = " and ".join(f"{amount} {coin}" for coin, amount in fees.items())
    return paid if list(fees.values()) == [worth] else f"{paid} (worth {worth})"


def _ticket(key: str, symbol: str, quantity: str, stop: str | None, kind: Kind, state: str, *rest: Any) -> Ticket:
    price, closes, since, exchange_id, is_traceable, filled, cost, fees, fee = rest
    paid = {coin: Decimal(amount) for coin, amount in json.loads(fees).items()}
    fill = Fill(Decimal(filled), Decimal(price), Decimal(cost), paid, Decimal(fee))
    order = Order(symbol, Decimal(quantity), Decimal(stop) if stop else None)
    return Ticket(key, order, kind, state, Decimal(price), bool(closes), since, exchange_id, bool(is_traceable), fill)


def _now() -> str:
    return datetime.fromtimestamp(time.time(), UTC).isoformat(timespec="seconds")
