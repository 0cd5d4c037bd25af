"""Live trading: send approved orders, and keep a stop order at the exchange for all that is held."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from uuid import uuid4

from filelock import FileLock

from strut.domains.trading.exchange import Exchange
from strut.domains.trading.exchange_pair_rules import Market, plan_stops
from strut.domains.trading.ledger import Ledger, Transaction
from strut.domains.trading.live_orders import LiveOrders
from strut.domains.trading.positions import ZERO, Book, Kind, Ticket
from strut.domains.trading.prices import Quote, fresh
from strut.domains.trading.proposal import Order, exactly, plain
from strut.domains.trading.settings import Rules
from strut.domains.trading.supported_exchanges import live_refusal
from strut.plugin import StrutError

SECONDS_BEFORE_RETRY = 1.0
"""A stop is tried twice: the coins that were just bought may not be free yet, or a rate limit may have been met."""


@dataclass
class StopReview:
    """How the stop orders at the exchange differ from the positions."""

    repairs: dict[str, list[str]] = field(default_factory=dict)
    """By symbol, what `protect` would do."""
    problems: list[str] = field(default_factory=list)
    """What is wrong, whether or not it can be repaired."""


class LiveTrading:
    def __init__(self, rules: Rules, ledger: Ledger, exchange: Exchange) -> None:
        self._rules = rules
        self._ledger = ledger
        self._exchange = exchange
        self._orders = LiveOrders(rules, ledger, exchange)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One process at a time works with the exchange, so that two never place the same stop."""
        with FileLock(self._ledger.folder / "trading.lock"), exactly():
            yield

    def reconcile(self) -> None:
        """Record what the exchange has done since the last check, and expire unapproved orders. Sends no order."""
        with self.locked():
            for ticket in self._ledger.book().tickets:
                if ticket.state != "reserved":
                    if not live_refusal(self._rules.exchange):
                        self._orders.look_up(ticket)
                elif time.time() - ticket.since > self._rules.max_price_age:
                    self.withdraw(ticket.key, "nobody approved it in time")

    def withdraw(self, key: str, why: str, stage: str = "policy") -> None:
        with self._ledger.opened() as tx:
            tx.drop(key, "reserved", stage, why)

    def send(self, key: str) -> None:
        """Call only after the user's approval, which also covers that symbol's stop orders."""
        with self.locked():
            with self._ledger.opened() as tx:
                ticket = tx.ticket(key)
            try:
                market = self._exchange.market(ticket.order.symbol)
            except StrutError as error:
                self.withdraw(key, str(error).rstrip("."), "execution")
                return
            if ticket.state == "reserved":
                self._send(ticket, market)
            self._protect(ticket.order.symbol, market)
            self._warn_of_dust(key)

    def protect(self, symbol: str) -> None:
        """Call only after the user's approval. Make the stop orders match the position, and sell what can't have one."""
        with self.locked(), suppress(StrutError):
            self._protect(symbol, self._exchange.market(symbol))

    def review(self) -> StopReview:
        with self.locked():
            book, review = self._ledger.book(), StopReview()
            for symbol in sorted({*book.held, *(ticket.order.symbol for ticket in book.tickets)}):
                if problem := live_refusal(self._rules.exchange):
                    review.problems.append(f"{symbol} has no stop order, so close it at the exchange ({problem})")
                elif book.position(symbol).lots or book.stops(symbol):
                    self._review(book, symbol, review)
            for ticket in book.pending:
                if ticket.state == "sent" and not ticket.is_traceable:
                    review.problems.append(f"the order to {ticket} can't be looked up, so look for it at the exchange")
            return review

    def _review(self, book: Book, symbol: str, review: StopReview) -> None:
        try:
            market = self._exchange.market(symbol)
        except StrutError as error:
            review.problems.append(f"the stop orders of {symbol} can't be checked: {str(error).rstrip('.')}")
            return
        price = self._price(symbol)
        plan, repairs = plan_stops(book, symbol, market, price), []
        if book.position(symbol).quantity < 0:
            review.problems.append(f"{symbol} is short, and has no stop order: buy it back")
        for ticket in book.stops(symbol):
            if ticket.state == "sent":
                review.problems.append(f"the exchange has not confirmed the order to {ticket}")
            elif ticket in plan.cancel:
                is_passed = price and price <= (ticket.order.stop or ZERO)
                why = "the price has passed it" if is_passed else "the position has changed"
                review.problems.append(f"the order to {ticket} is still open, though {why}")
                action = "sell at the market" if is_passed else "resize it"
                repairs.append(f"cancel the order to {ticket}, and {action}")
        for stop, quantity in plan.missing.items():
            amount = f"{plain(quantity)} {symbol}"
            review.problems.append(f"{amount} has no order for its stop at {plain(stop)}")
            if price and price <= stop:
                repairs.append(f"sell {amount} at the market, since the price has passed its stop at {plain(stop)}")
            elif market.takes_stop(quantity, stop, price):
                repairs.append(f"place the stop at {plain(stop)} for {amount}")
            else:
                repairs.append(f"sell {amount} at the market, since the exchange would take no stop order for it")
        if repairs:
            review.repairs[symbol] = repairs

    def _send(self, ticket: Ticket, market: Market) -> None:
        key, order = ticket.key, ticket.order
        held = self._ledger.book().position(order.symbol).quantity
        if ticket.closes:
            # The exchange sets aside the coins of a stop order, so they must be freed first.
            self._cancel_stops(order.symbol, market, self._price(order.symbol), abs(order.quantity))
        with self._ledger.opened() as tx:
            if why := self._why_not(tx, ticket, held):
                tx.drop(key, "reserved", "policy", why)
            if not tx.move(key, "reserved", "sent"):
                return
            tx.audit(key, "policy", "passed", "a person approved it")
            tx.audit(key, "execution", "sent", str(ticket))
        self._orders.place(ticket, market)

    def _warn_of_dust(self, key: str) -> None:
        """A purchase that was filled only in part may be too little for any order."""
        with self._ledger.opened() as tx:
            ticket, book = tx.ticket(key), tx.book({})
            order = ticket.order
            if ticket.closes or not ticket.fill.quantity or not ticket.unfilled or not order.stop:
                return
            is_held = any(lot.stop == order.stop for lot in book.position(order.symbol).lots)
            if is_held and not any((stop.order.stop or ZERO) <= order.stop for stop in book.stops(order.symbol)):
                amount = f"{plain(ticket.fill.quantity)} {order.symbol}"
                tx.audit(key, "stop", "failed", f"only {amount} was filled, and it has no stop order")

    def _why_not(self, tx: Transaction, ticket: Ticket, held_before: Decimal) -> str:
        """Why the order may no longer be sent. While the user decided, prices, limits and stops may have changed."""
        book, order = tx.book({}), ticket.order
        if not ticket.closes:
            is_stale = time.time() - ticket.since > self._rules.max_price_age
            return book.halt or ("the price is stale by now" if is_stale else "")
        held = book.position(order.symbol).quantity
        if held != held_before or held * order.quantity >= 0 or abs(held) < abs(order.quantity):
            return f"a stop was filled first, and {plain(held)} {order.symbol} is held now"
        others = [other for other in book.pending if other.closes and other.state == "sent"] + book.stops(order.symbol)
        offered = sum((other.unfilled for other in others if other.order.symbol == order.symbol), ZERO)
        if abs(held) - offered < abs(order.quantity):
            return "the exchange has not confirmed that its stop order is cancelled, so it could be sold twice"
        return ""

    def _protect(self, symbol: str, market: Market) -> None:
        price = self._price(symbol)
        self._cancel_stops(symbol, market, price, ZERO)
        for stop, quantity in plan_stops(self._ledger.book(), symbol, market, price).missing.items():
            order = Order(symbol, -quantity, stop)
            if market.takes_stop(quantity, stop, price) and self._place_stop(order, market):
                continue
            if (sale := self._place(order, "exit", market)).state == "rejected":
                self._warn(sale, f"{plain(quantity)} {symbol} could not be sold")

    def _place_stop(self, order: Order, market: Market) -> bool:
        """Whether the exchange has it, or may have."""
        if self._place(order, "stop", market).state != "rejected":
            return True
        time.sleep(SECONDS_BEFORE_RETRY)
        if (ticket := self._place(order, "stop", market)).state != "rejected":
            return True
        self._warn(ticket, f"the stop at {plain(order.stop or ZERO)} for {order.symbol} could not be placed")
        return False

    def _cancel_stops(self, symbol: str, market: Market, price: Decimal | None, leaving: Decimal) -> None:
        for ticket in plan_stops(self._ledger.book(), symbol, market, price, leaving).cancel:
            self._orders.cancel(ticket)

    def _place(self, order: Order, kind: Kind, market: Market) -> Ticket:
        with self._ledger.opened() as tx:
            ticket = tx.add(uuid4().hex, order, order.stop or ZERO, "sent", closes=True, kind=kind)
            tx.audit(ticket.key, "stop", "sent", f"{ticket}{', at the market' if kind == 'exit' else ''}")
        return self._orders.place(ticket, market)

    def _warn(self, ticket: Ticket, what: str) -> None:
        with self._ledger.opened() as tx:
            tx.audit(ticket.key, "stop", "failed", f"{what}: {tx.records(1, ticket.key)[0].detail}")

    def _price(self, symbol: str) -> Decimal | None:
        quote = fresh(self._exchange.quotes([symbol]), self._rules.max_price_age).get(symbol)
        return quote.price if isinstance(quote, Quote) else None
