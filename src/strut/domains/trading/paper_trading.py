"""Paper trading: orders are filled at the quote, and stops at the first price that Strut sees past them."""

import time
from decimal import Decimal
from uuid import uuid4

from strut.domains.trading.ledger import Transaction
from strut.domains.trading.positions import Fill, Lot
from strut.domains.trading.prices import Quote, Quotes
from strut.domains.trading.proposal import Order
from strut.domains.trading.settings import Rules


def fill(tx: Transaction, key: str, quantity: Decimal, quote: Quote, rules: Rules) -> None:
    cost = abs(quantity) * quote.price
    tx.fill(key, Fill(abs(quantity), quote.price, cost, {}, cost * rules.fee_percent / 100), quote.at)


def stop_on_past(tx: Transaction, quotes: Quotes, rules: Rules) -> list[Order]:
    """Close the lots whose stop was passed after they opened, by an earlier row of a price file or by a stale price."""
    now, stopped = time.time(), []
    for symbol, position in tx.positions().items():
        if not position.lots or not isinstance(latest := quotes.get(symbol), Quote):
            continue
        is_stale = now - latest.at > rules.max_price_age
        past = [quote for quote in ([*latest.earlier, latest] if is_stale else latest.earlier) if quote.at <= now]
        for lot in position.lots:
            first = next((quote for quote in past if quote.at > lot.since and lot.is_stopped_at(quote.price)), None)
            if first:
                stopped.append(_close(tx, symbol, lot, first, rules))
    return stopped


def stop_on_present(tx: Transaction, quotes: Quotes, rules: Rules) -> list[Order]:
    """Close the lots that are at or past their stop at these fresh prices."""
    return [
        _close(tx, symbol, lot, quote, rules)
        for symbol, position in tx.positions().items()
        if isinstance(quote := quotes.get(symbol), Quote)
        for lot in position.lots
        if lot.is_stopped_at(quote.price)
    ]


def _close(tx: Transaction, symbol: str, lot: Lot, quote: Quote, rules: Rules) -> Order:
    key, order = uuid4().hex, Order(symbol, -lot.quantity, lot.stop)
    tx.add(key, order, quote.price, "filled", closes=True, kind="exit")
    fill(tx, key, lot.quantity, quote, rules)
    return order
