"""The result of a proposal, and its text for the user."""

from typing import Literal

from strut.domains.trading.ledger import Transaction, fee_text
from strut.domains.trading.positions import ZERO
from strut.domains.trading.proposal import plain
from strut.plugin import Data

Status = Literal["filled", "recorded", "rejected", "unknown"]


class TradeResult(Data):
    status: Status
    stage: str
    reasons: list[str] = []
    order: str
    """Its key, which a live order has as its client order id."""
    mode: str
    exchange_order: str | None = None
    """The exchange's id for it."""
    filled: str = "0"
    price: str | None = None
    fee: str = "0"
    """What its fees are worth in the quote currency."""
    fees: dict[str, str] = {}
    """A live order's fees as they were paid, by coin."""
    received: str | None = None
    """What a purchase added to the position, after a fee in the bought coin."""
    stop_orders: list[str] = []
    """Those that wait at the exchange for this symbol."""
    stopped: list[str] = []
    """The fills of stops, of any symbol, that this call booked."""
    warnings: list[str] = []


def result_of(tx: Transaction, key: str, mode: str) -> TradeResult | None:
    """`None` while it waits for approval."""
    ticket = tx.ticket(key)
    result = TradeResult(status="recorded", stage="execution", order=key, mode=mode, exchange_order=ticket.exchange_id)
    match ticket.state:
        case "reserved":
            return None
        case "sent":
            risk = "what it sells has no stop order" if ticket.closes else "it counts as exposure and has no stop order"
            reason = f"the exchange has not reported its outcome, so {risk} until `strut trade status --profile production` finds out"
            return result.but(status="unknown", reasons=[reason])
        case "rejected":
            last = tx.records(1, key)[0]
            return result.but(status="rejected", stage=last.stage, reasons=[last.detail])
    fill, order = ticket.fill, ticket.order
    stops = tx.book({}).stops(order.symbol) if mode == "live" else []
    return result.but(
        status=ticket.state,
        filled=plain(fill.quantity),
        price=plain(fill.price),
        fee=plain(fill.fee),
        fees={coin: plain(amount) for coin, amount in fill.fees.items()},
        received=plain(fill.quantity - fill.fees.get(order.base, ZERO)) if order.side == "buy" else None,
        stop_orders=[
            f"{plain(stop.unfilled)} at {plain(stop.order.stop or ZERO)}" for stop in stops if stop.state == "open"
        ],
    )


def result_text(result: TradeResult) -> str:
    if result.reasons:
        lines = [f"{result.status.capitalize()} at {result.stage}: {'; '.join(result.reasons)}."]
    elif result.status == "recorded":
        lines = [f"Recorded at {result.price}, in shadow mode. Nothing was traded."]
    else:
        net = f" You received {result.received}." if result.received not in {None, result.filled} else ""
        fee = fee_text(result.fee, result.fees)
        lines = [f"Filled ({result.mode}): {result.filled} at {result.price}, for a fee of {fee}.{net}"]
    if result.stop_orders:
        lines.append(f"Stop orders at the exchange: {', '.join(result.stop_orders)}.")
    return "\n".join([*lines, *stop_lines(result.stopped, result.warnings)])


def stop_lines(stopped: list[str], warnings: list[str]) -> list[str]:
    return [*(f"Warning: {line}." for line in warnings), *(f"{line[0].upper()}{line[1:]}." for line in stopped)]
