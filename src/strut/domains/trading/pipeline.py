"""Proposal, validation, risk, policy, execution. A rejection at any stage is the end, and each leaves a record.

An order is judged and reserved in one transaction, so two at once can't both take the same room. A live one is marked
as sent, on disk, before it is. From then on it is only ever looked up, by its key.
"""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Literal

from strut.domains.trading import risk
from strut.domains.trading.exchange import Declined, Exchange
from strut.domains.trading.ledger import Books, Fill, Ledger
from strut.domains.trading.prices import Quote, Quotes, fresh
from strut.domains.trading.proposal import Order, Proposal, Rejected, money, plain, validated
from strut.domains.trading.risk import ZERO, Book, Pending
from strut.domains.trading.rules import Rules
from strut.plugin import Data, StrutError

SECONDS_IN_FLIGHT = 300
"""An order that the exchange still does not know after this long has not reached it, and will not."""

Status = Literal["filled", "recorded", "rejected", "unknown"]


class Verdict(Data):
    status: Status
    stage: str
    reasons: list[str] = []
    order: str
    """Its key, which a live order has as its client order id."""
    mode: str
    filled: str = "0"
    price: str | None = None
    fee: str = "0"


class Pipeline:
    def __init__(self, rules: Rules, ledger: Ledger) -> None:
        self.rules = rules
        self.ledger = ledger
        self.exchange = Exchange(rules)

    def propose(self, key: str, proposal: Proposal, prices: Callable[[Collection[str]], Quotes]) -> Verdict | None:
        """`None` for a live order that has passed, and waits for a person's yes. A key that is known is not judged again."""
        with self.ledger.opened() as books:
            if books.standing(key):
                return self._again(books, key, proposal)
            books.audit(key, "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
            held = [symbol for symbol, each in books.book({}).positions.items() if each.quantity]
        try:
            order = validated(proposal, self.rules.currency)
            try:
                quotes = fresh(prices({order.symbol, *held}), self.rules.max_price_age)
            except StrutError as error:
                quotes = {order.symbol: f"is not to be had: {str(error).rstrip('.')}"}
            with self.ledger.opened() as books:
                return (
                    self._again(books, key, proposal) if books.standing(key) else self._judge(books, key, order, quotes)
                )
        except Rejected as rejection:
            with self.ledger.opened() as books:
                return self._rejected(books, key, rejection.stage, *rejection.reasons)

    def refuse(self, key: str, proposal: Proposal, why: str) -> Verdict:
        """Before anything else is tried. What has been sent already stays as it is."""
        with self.ledger.opened() as books:
            if books.standing(key) and (verdict := self._verdict(books, key)):
                return verdict
            books.audit(key, "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
            return self._rejected(books, key, "policy", why)

    def describe(self, key: str) -> str:
        """For the person whose yes it needs."""
        with self.ledger.opened() as books:
            if not (waiting := _among(books, key)):
                return "The order has lapsed, and will not be sent."
            order, worth = waiting.order, money(abs(waiting.order.quantity) * waiting.price)
        how = (
            "at the market, to close a position"
            if waiting.closes
            else f"at {plain(waiting.price)} or better, worth {worth} {self.rules.currency}"
        )
        return f"LIVE on {self.rules.exchange}: {order} {how}." + " The stop is not placed at the exchange." * (
            not waiting.closes
        )

    def send(self, key: str) -> None:
        """Only with a person's yes. While they made up their mind, the price has aged and trading may have been halted."""
        with self.ledger.opened() as books:
            if not (waiting := _among(books, key)) or waiting.is_sent:
                return None
            is_stale = time.time() - waiting.since > self.rules.max_price_age
            if not waiting.closes and (why := books.book({}).halt or "the price is stale by now" * is_stale):
                return self._drop(books, key, "reserved", "policy", why)
            books.move(key, "reserved", "sent")
            books.audit(key, "policy", "passed", "a person said yes")
            books.audit(key, "execution", "sent", str(waiting.order))
        try:
            self._settle(waiting, self.exchange.place(key, waiting.order, None if waiting.closes else waiting.price))
        except Declined as declined:
            with self.ledger.opened() as books:
                self._drop(books, key, "sent", "execution", f"the exchange declined it ({declined})")
        return None

    def withdraw(self, key: str, why: str) -> None:
        with self.ledger.opened() as books:
            self._drop(books, key, "reserved", "policy", why)

    def reconcile(self) -> None:
        """Ask the exchange what became of the orders whose outcome is unknown. Those that nobody said yes to lapse."""
        with self.ledger.opened() as books:
            pending = books.pending()
        for each in pending:
            age = time.time() - each.since
            if not each.is_sent and age > self.rules.max_price_age:
                self.withdraw(each.key, "nobody said yes in time")
            elif each.is_sent and (found := self.exchange.look_up(each.key, each.order)) != "absent":
                self._settle(each, found)
            elif each.is_sent and age > SECONDS_IN_FLIGHT:
                with self.ledger.opened() as books:
                    self._drop(books, each.key, "sent", "execution", "it never reached the exchange")

    def outcome(self, key: str) -> Verdict | None:
        with self.ledger.opened() as books:
            return self._verdict(books, key)

    def _again(self, books: Books, key: str, proposal: Proposal) -> Verdict | None:
        with suppress(Rejected):
            if str(validated(proposal, self.rules.currency)) == str(books.order(key)):
                return self._verdict(books, key)
        books.audit("", "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
        return self._rejected(
            books, "", "validation", f"the id {proposal.id} was used for another order: {books.order(key)}"
        )

    def _judge(self, books: Books, key: str, order: Order, quotes: Quotes) -> Verdict | None:
        for each in books.pending():
            if each.closes and not each.is_sent and (each.order.symbol, each.order.side) == (order.symbol, order.side):
                self._drop(books, each.key, "reserved", "policy", "a later order has taken its place")
        book, rules, is_live = books.book(quotes), self.rules, self.rules.mode == "live"
        closes, quote = book.is_closed_by(order), quotes.get(order.symbol)
        if isinstance(quote, Quote):
            price = quote.price
        elif closes and is_live:
            price = book.positions[order.symbol].mark
        else:
            return self._rejected(
                books,
                key,
                "validation",
                f"the price of {order.symbol} {quote}"
                if quote
                else f"the symbol {order.symbol} is unknown: it has no price",
            )
        if faults := [] if closes else list(_faults_of_opening(order, price, book, quotes)):
            return self._rejected(books, key, "validation", *faults)
        books.audit(key, "validation", "passed", f"{order} at {plain(price)}")
        slip = (rules.slippage_percent / 100).copy_sign(order.quantity) if is_live else ZERO
        if found := list(risk.breaches(order, price, book, rules, dearest=price * (1 + abs(slip)))):
            return self._rejected(books, key, "risk", *found)
        books.audit(
            key,
            "risk",
            "passed",
            "it closes a position" if closes else f"the exposure before it is {money(book.exposure)}",
        )
        if twin := next(
            (
                each
                for each in book.pending
                if each.is_sent
                and (each.order.symbol, each.order.quantity) == (order.symbol, order.quantity)
                and not closes
            ),
            None,
        ):
            return self._rejected(books, key, "policy", f"the outcome of the same order, {twin.key}, is still unknown")
        books.reserve(key, order, price * (1 + slip), closes=closes)
        if not is_live:
            books.audit(key, "policy", "passed", f"{rules.mode} trading needs no approval")
            books.move(key, "reserved", "recorded" if rules.mode == "shadow" else "filled")
            if rules.mode == "shadow":
                books.audit(key, "execution", "recorded", str(order))
            else:
                self._book(
                    books,
                    key,
                    order,
                    Fill(abs(order.quantity), price, abs(order.quantity) * price * rules.fee_percent / 100),
                )
        return self._verdict(books, key)

    def _settle(self, sent: Pending, fill: Fill | None) -> None:
        with self.ledger.opened() as books:
            if fill and not fill.quantity:
                self._drop(books, sent.key, "sent", "execution", "the exchange could not fill it at that price")
            elif fill and books.move(sent.key, "sent", "filled"):
                self._book(books, sent.key, sent.order, fill)

    def _book(self, books: Books, key: str, order: Order, fill: Fill) -> None:
        books.book({})
        books.fill(key, order, fill)
        books.audit(
            key,
            "execution",
            "filled",
            f"{order.side} {plain(fill.quantity)} {order.symbol} at {plain(fill.price)}, for a fee of {plain(fill.fee)}",
        )
        # The fill may have brought the day's loss to its limit.
        books.book({})

    def _drop(self, books: Books, key: str, state: str, stage: str, why: str) -> None:
        if books.move(key, state, "rejected"):
            books.audit(key, stage, "rejected", why)

    def _rejected(self, books: Books, key: str, stage: str, *reasons: str) -> Verdict:
        books.audit(key, stage, "rejected", "; ".join(reasons))
        return Verdict(status="rejected", stage=stage, reasons=list(reasons), order=key, mode=self.rules.mode)

    def _verdict(self, books: Books, key: str) -> Verdict | None:
        standing = books.standing(key)
        assert standing
        (state, fill), verdict = (
            standing,
            Verdict(status="recorded", stage="execution", order=key, mode=self.rules.mode),
        )
        match state:
            case "reserved":
                return None
            case "sent":
                return verdict.but(
                    status="unknown",
                    reasons=[
                        "the exchange has not said what became of it, so it counts as exposure until `strut trade status` finds out"
                    ],
                )
            case "rejected":
                last = books.records(1, key)[0]
                return verdict.but(status="rejected", stage=last.stage, reasons=[last.detail])
        return verdict.but(status=state, filled=plain(fill.quantity), price=plain(fill.price), fee=plain(fill.fee))


def _among(books: Books, key: str) -> Pending | None:
    return next((each for each in books.pending() if each.key == key), None)


def _faults_of_opening(order: Order, price: Decimal, book: Book, quotes: Quotes) -> Iterator[str]:
    for each in book.pending:
        if each.closes and (each.order.symbol, each.order.side) == (order.symbol, order.side):
            yield f"the order {each.key} is closing this position already, and its outcome is not yet known"
            return
    yield from risk.stop_faults(order, price)
    for symbol, position in book.positions.items():
        if position.quantity and not isinstance(quote := quotes.get(symbol, "is missing"), Quote):
            yield f"the day's loss can't be told: {symbol} is held, and its price {quote}"
