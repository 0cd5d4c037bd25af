"""The risk engine: a pure function of the order, its price, the book and the limits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from strut.domains.trading.proposal import Order, money, plain
from strut.domains.trading.rules import Rules

ZERO = Decimal(0)


@dataclass(frozen=True)
class Position:
    quantity: Decimal = ZERO
    cash: Decimal = ZERO
    """All that was received for it, less all that was paid, fees included."""
    mark: Decimal = ZERO
    stop: Decimal | None = None


@dataclass(frozen=True)
class Pending:
    """An order that may yet be filled, or may have been."""

    key: str
    order: Order
    price: Decimal
    closes: bool
    is_sent: bool
    since: float


@dataclass(frozen=True)
class Book:
    positions: Mapping[str, Position]
    pending: Sequence[Pending]
    result_before_today: Decimal
    halt: str = ""
    """Why only closing is allowed, if that is so."""

    @property
    def result(self) -> Decimal:
        return sum((each.cash + each.quantity * each.mark for each in self.positions.values()), ZERO)

    @property
    def daily_loss(self) -> Decimal:
        return max(ZERO, self.result_before_today - self.result)

    @property
    def exposure(self) -> Decimal:
        """A pending order that opens counts as filled, and one that closes as not."""
        held = sum((abs(each.quantity) * each.mark for each in self.positions.values()), ZERO)
        return held + sum((abs(each.order.quantity) * each.price for each in self.pending if not each.closes), ZERO)

    def closable(self, order: Order) -> Decimal:
        """How much of the position an order on this side could close, beside those that are already closing it."""
        own = [
            each.order.quantity
            for each in self.pending
            if each.order.symbol == order.symbol and each.order.side == order.side
        ]
        held = self.positions.get(order.symbol, Position()).quantity + sum(own, ZERO)
        return abs(held) if held * order.quantity < 0 else ZERO

    def is_closed_by(self, order: Order) -> bool:
        return abs(order.quantity) <= self.closable(order)


def stop_faults(order: Order, price: Decimal) -> Iterator[str]:
    """For an order that opens a position."""
    if order.stop is None:
        yield "the stop is missing, and an order that opens a position needs one"
    elif (price - order.stop) * order.quantity <= 0:
        side = "below" if order.quantity > 0 else "above"
        yield f"the stop {plain(order.stop)} is on the wrong side: to {order.side}, it must be {side} the price, {plain(price)}"


def breaches(order: Order, price: Decimal, book: Book, rules: Rules, *, dearest: Decimal) -> Iterator[str]:
    """`dearest` is the highest price at which it may be filled. An order that only closes breaches nothing."""
    if book.is_closed_by(order):
        return
    value, closed = abs(order.quantity) * dearest, book.closable(order) * price
    # What it turns round no longer counts, unless the exchange may fill only a part.
    exposure = book.exposure + value - (0 if rules.mode == "live" else 2 * closed)
    equity = rules.capital + book.result - value * rules.fee_percent / 100
    if book.halt:
        yield book.halt
    if rules.symbols is not None and order.symbol not in map(str.upper, rules.symbols):
        yield f"the symbol {order.symbol} is not among those allowed"
    if value > rules.max_order:
        yield f"the order is worth {money(value)}, over the limit of {money(rules.max_order)} an order"
    if exposure > rules.max_exposure:
        yield f"the exposure would be {money(exposure)}, over the limit of {money(rules.max_exposure)}"
    if order.leverage > rules.max_leverage or exposure > rules.max_leverage * equity:
        yield f"the leverage would be over the limit of {plain(rules.max_leverage)}"
    if order.stop and abs(price - order.stop) * 100 < rules.min_stop_percent * price:
        yield f"the stop is closer to the price than the least distance of {plain(rules.min_stop_percent)}%"
