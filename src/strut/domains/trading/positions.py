"""What is held and what is on order, as plain values, and how a fill changes a position."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal

from strut.domains.trading.proposal import Order, plain

ZERO = Decimal(0)

Kind = Literal["order", "stop", "exit"]
"""An `order` was proposed. A `stop` waits at the exchange. An `exit` carries out a stop at the market."""


@dataclass(frozen=True)
class Lot:
    """What is left of one order that opened a position."""

    quantity: Decimal
    """Below zero for a short position."""
    stop: Decimal
    since: float
    """The time of the price at which it opened."""

    def is_stopped_at(self, price: Decimal) -> bool:
        return (price - self.stop) * self.quantity <= 0


@dataclass(frozen=True)
class Fill:
    quantity: Decimal = ZERO
    """Zero or more, whatever the side, and before fees."""
    price: Decimal = ZERO
    cost: Decimal = ZERO
    fees: Mapping[str, Decimal] = field(default_factory=dict)
    """By coin, as they were paid."""
    fee: Decimal = ZERO
    """What they are worth together, in the quote currency."""

    def since(self, before: "Fill") -> "Fill":
        """The part that is new, when both are running totals of one order."""
        if not before.quantity:
            return self
        quantity, cost = self.quantity - before.quantity, self.cost - before.cost
        fees = {coin: amount - before.fees.get(coin, ZERO) for coin, amount in self.fees.items()}
        return Fill(quantity, round(cost / quantity, 18), cost, fees, self.fee - before.fee)


@dataclass(frozen=True)
class Position:
    lots: Sequence[Lot] = ()
    """Oldest first, and all on one side."""
    cash: Decimal = ZERO
    """All that was received for it, less all that was paid, fees included."""
    mark: Decimal = ZERO

    @property
    def quantity(self) -> Decimal:
        return sum((lot.quantity for lot in self.lots), ZERO)

    def after(self, order: Order, kind: Kind, fill: Fill, at: float) -> "Position":
        """A fee in the traded coin comes out of the quantity, as far as there is one. Any other comes out of the cash."""
        traded = fill.quantity.copy_sign(order.quantity)
        in_kind = min(fill.fees.get(order.base, ZERO), max(ZERO, self.quantity + traded))
        cash = self.cash - fill.cost.copy_sign(traded) - fill.fee + in_kind * fill.price
        change, lots = traded - in_kind, list(self.lots)
        if change * self.quantity < 0:
            closed = min(abs(change), abs(self.quantity))
            lots = self.without(closed, fill.price) if kind == "order" else self._stopped(closed, order)
            change -= closed.copy_sign(change)
        if change:
            lots.append(Lot(change, order.stop or fill.price, at))
        return Position(lots, cash, fill.price)

    def without(self, quantity: Decimal, price: Decimal) -> list[Lot]:
        """The lots that remain after closing this much: first those past their stop, then the oldest."""
        return self._reduced(quantity, lambda lot: not lot.is_stopped_at(price))

    def _stopped(self, quantity: Decimal, order: Order) -> list[Lot]:
        level = order.stop or ZERO
        return self._reduced(quantity, lambda lot: (lot.stop != level) + (not lot.is_stopped_at(level)))

    def _reduced(self, quantity: Decimal, rank: Callable[[Lot], int]) -> list[Lot]:
        lots = list(self.lots)
        for index, lot in sorted(enumerate(lots), key=lambda pair: rank(pair[1])):
            taken = min(quantity, abs(lot.quantity))
            lots[index] = replace(lot, quantity=lot.quantity - taken.copy_sign(lot.quantity))
            quantity -= taken
        return [lot for lot in lots if lot.quantity]


@dataclass(frozen=True)
class Ticket:
    """An order as stored in the ledger."""

    key: str
    order: Order
    kind: Kind
    state: str
    """reserved, sent (its outcome is unknown), open (a stop that waits), filled, recorded or rejected."""
    price: Decimal
    """Its limit, until it is filled."""
    closes: bool
    since: float
    """When it was reserved, and later when it was sent."""
    exchange_id: str | None
    is_traceable: bool
    """Whether the exchange was given its key."""
    fill: Fill

    @property
    def unfilled(self) -> Decimal:
        return abs(self.order.quantity) - self.fill.quantity

    def __str__(self) -> str:
        stop = "" if self.kind == "order" else f" for the stop at {plain(self.order.stop or ZERO)}"
        return f"{self.order}{stop}"


@dataclass(frozen=True)
class Book:
    positions: Mapping[str, Position]
    tickets: Sequence[Ticket]
    """The orders that may yet be filled, or may have been."""
    result_before_today: Decimal
    halt: str = ""
    """Why only closing is allowed, if that is so."""

    @property
    def held(self) -> dict[str, Position]:
        return {symbol: position for symbol, position in self.positions.items() if position.lots}

    @property
    def pending(self) -> list[Ticket]:
        """The tickets that were proposed."""
        return [ticket for ticket in self.tickets if ticket.kind == "order"]

    def stops(self, symbol: str) -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket.kind != "order" and ticket.order.symbol == symbol]

    def position(self, symbol: str) -> Position:
        return self.positions.get(symbol, Position())

    @property
    def result(self) -> Decimal:
        return sum((held.cash + held.quantity * held.mark for held in self.positions.values()), ZERO)

    @property
    def daily_loss(self) -> Decimal:
        return max(ZERO, self.result_before_today - self.result)

    @property
    def exposure(self) -> Decimal:
        """A pending order that opens counts as filled, and one that closes as not."""
        held = sum((abs(entry.quantity) * entry.mark for entry in self.positions.values()), ZERO)
        return held + sum(
            (abs(ticket.order.quantity) * ticket.price for ticket in self.pending if not ticket.closes), ZERO
        )

    def closable(self, order: Order) -> Decimal:
        """How much of the position an order on this side could close, beside those that are already closing it."""
        closing = [
            ticket.order.quantity
            for ticket in self.pending
            if ticket.order.symbol == order.symbol and ticket.order.side == order.side
        ]
        held = self.position(order.symbol).quantity + sum(closing, ZERO)
        return abs(held) if held * order.quantity < 0 else ZERO

    def is_closed_by(self, order: Order) -> bool:
        return abs(order.quantity) <= self.closable(order)
