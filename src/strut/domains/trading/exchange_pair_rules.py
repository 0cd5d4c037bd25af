"""What an exchange allows in one pair, and the stop orders that a position needs there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from strut.domains.trading.positions import ZERO, Book, Lot, Ticket
from strut.domains.trading.proposal import Order, plain

STOP_LIMIT_PERCENT = 5
"""Where a stop must have a limit, how far below the stop that is."""


@dataclass(frozen=True)
class Market:
    step: Decimal
    tick: Decimal
    least_quantity: Decimal
    least_cost: Decimal
    fee_rate: Decimal
    stop_type: str | None
    """`market` or `limit`, if it has stop orders."""
    lowest_share: Decimal = ZERO
    """An order's price must be at least this share of the market's."""
    most_stops: int | None = None

    def quantity(self, wanted: Decimal) -> Decimal:
        return wanted // self.step * self.step

    def price_below(self, price: Decimal) -> Decimal:
        return price // self.tick * self.tick

    def price_above(self, price: Decimal) -> Decimal:
        return price if price % self.tick == 0 else self.price_below(price) + self.tick

    def stop_limit(self, stop: Decimal) -> Decimal | None:
        return self.price_below(stop * (100 - STOP_LIMIT_PERCENT) / 100) if self.stop_type == "limit" else None

    def sellable(self, wanted: Decimal, price: Decimal) -> Decimal:
        """As much of it as one order can sell at that price, which may be nothing."""
        quantity = self.quantity(wanted)
        return quantity if quantity >= self.least_quantity and quantity * price >= self.least_cost else ZERO

    def takes_stop(self, quantity: Decimal, stop: Decimal, price: Decimal | None) -> bool:
        lowest = self.stop_limit(stop) or stop
        is_in_range = not price or (stop < price and lowest >= price * self.lowest_share)
        return bool(self.stop_type and is_in_range and self.sellable(quantity, lowest))

    @property
    def minimum(self) -> str:
        return f"a quantity of {plain(max(self.step, self.least_quantity))}, worth {plain(self.least_cost)}"

    def stop_problems(self, order: Order, price: Decimal, book: Book) -> Iterator[str]:
        """Why the stop of this purchase could not be placed."""
        assert order.stop
        lowest = self.stop_limit(order.stop) or order.stop
        if not self.stop_type:
            yield f"{order.symbol} has no stop orders there"
        if not self.sellable(self.quantity(order.quantity) * (1 - self.fee_rate), lowest):
            yield f"after fees and at {plain(lowest)}, it would be under the minimum for an order ({self.minimum})"
        if lowest < price * self.lowest_share:
            yield f"it is too far away: the exchange takes no price below {plain(price * self.lowest_share)}"
        coming = [ticket for ticket in book.pending if ticket.order.symbol == order.symbol and not ticket.closes]
        if self.most_stops is not None and len(book.stops(order.symbol)) + len(coming) >= self.most_stops:
            yield f"the exchange allows {self.most_stops} stop orders in {order.symbol}, and there are that many"


@dataclass(frozen=True)
class StopPlan:
    """What must change at the exchange for its stop orders to match a position."""

    cancel: Sequence[Ticket]
    missing: dict[Decimal, Decimal]
    """By stop, the quantity that no order covers."""


def plan_stops(book: Book, symbol: str, market: Market, price: Decimal | None, leaving: Decimal = ZERO) -> StopPlan:
    """`leaving` is about to be sold. Orders whose outcome is unknown count, so that nothing is offered for sale twice."""
    position, tickets = book.position(symbol), book.stops(symbol)
    for ticket in book.pending:
        if ticket.order.symbol == symbol and ticket.closes and ticket.state == "sent":
            leaving += ticket.unfilled
    lots = [lot for lot in position.without(leaving, price or position.mark) if lot.quantity > 0]
    wanted, covered = _wanted(lots, market, price), _covered(tickets)
    # A stop that still waits when the price has passed it has been left behind by a gap.
    wrong = {stop for stop in covered if covered[stop] > wanted.get(stop, ZERO) or (price and price <= stop)}
    for stop, quantity in wanted.items():
        if 0 < covered[stop] < quantity and not market.takes_stop(quantity - covered[stop], stop, None):
            wrong.add(stop)
    spare, missing = sum((lot.quantity for lot in lots), ZERO) - sum(covered.values(), ZERO), {}
    for stop, quantity in wanted.items():
        lowest = _lowest(stop, market, price) if covered[stop] else price or stop
        if short := market.sellable(max(ZERO, min(spare, quantity - covered[stop])), lowest):
            missing[stop] = short
            spare -= short
    return StopPlan([ticket for ticket in tickets if ticket.kind == "stop" and ticket.order.stop in wrong], missing)


def stranded(book: Book, sale: Order, market: Market) -> Decimal:
    """How much a sale would leave that is not past its stop, and yet can have no stop order."""
    position = book.position(sale.symbol)
    lots = [lot for lot in position.without(abs(sale.quantity), position.mark) if lot.quantity > 0]
    covered = _covered(book.stops(sale.symbol))
    return sum(
        (
            quantity
            for stop, quantity in _wanted(lots, market, position.mark).items()
            if stop < position.mark
            and quantity != covered[stop]
            and not market.takes_stop(quantity, stop, position.mark)
        ),
        ZERO,
    )


def _covered(tickets: Sequence[Ticket]) -> dict[Decimal, Decimal]:
    covered: dict[Decimal, Decimal] = defaultdict(Decimal)
    for ticket in tickets:
        covered[ticket.order.stop or ZERO] += ticket.unfilled
    return covered


def _wanted(lots: Sequence[Lot], market: Market, price: Decimal | None) -> dict[Decimal, Decimal]:
    """What is too small for an order of its own goes with the next lower stop, or else is sold while it can be."""
    wanted: dict[Decimal, Decimal] = {}
    carried = ZERO
    for stop in sorted({lot.stop for lot in lots}, reverse=True):
        carried += sum((lot.quantity for lot in lots if lot.stop == stop), ZERO)
        wanted[stop] = market.sellable(carried, _lowest(stop, market, price))
        carried -= wanted[stop]
    if price and wanted and not wanted[lowest := min(wanted)]:
        wanted[lowest] = market.sellable(carried, price)
    return wanted


def _lowest(stop: Decimal, market: Market, price: Decimal | None) -> Decimal:
    return price if price and price <= stop else market.stop_limit(stop) or stop
