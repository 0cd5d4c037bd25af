"""The risk engine: a pure function of the order, its price, the book and the limits."""

from collections.abc import Iterator
from decimal import Decimal

from strut.domains.trading.positions import Book
from strut.domains.trading.prices import Quote, Quotes
from strut.domains.trading.proposal import Order, money, plain
from strut.domains.trading.settings import Rules


def opening_problems(order: Order, price: Decimal, book: Book, quotes: Quotes) -> Iterator[str]:
    """Why an order that opens a position can't be checked against the limits."""
    for ticket in book.pending:
        if ticket.closes and (ticket.order.symbol, ticket.order.side) == (order.symbol, order.side):
            yield f"the order {ticket.key} is closing this position already, and its outcome is not yet known"
            return
    if order.stop is None:
        yield "the stop is missing, and an order that opens a position needs one"
    elif (price - order.stop) * order.quantity <= 0:
        side = "below" if order.quantity > 0 else "above"
        yield f"the stop {plain(order.stop)} is on the wrong side: to {order.side}, it must be {side} the price, {plain(price)}"
    for symbol in book.held:
        if not isinstance(quote := quotes.get(symbol, "is missing"), Quote):
            yield f"the day's loss can't be computed: {symbol} is held, and its price {quote}"


def breaches(order: Order, price: Decimal, book: Book, rules: Rules, *, worst: Decimal) -> Iterator[str]:
    """The limits that the order would break if filled at `worst`. An order that only closes breaks none."""
    if book.is_closed_by(order):
        return
    value, closed = abs(order.quantity) * worst, book.closable(order) * price
    # The part of a position that the order reverses no longer counts.
    exposure = book.exposure + value - 2 * closed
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
        yield f"the stop is closer to the price than the minimum distance of {plain(rules.min_stop_percent)}%"
