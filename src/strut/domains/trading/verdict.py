"""What became of a proposal, and how that is put to a person."""

from typing import Literal

from strut.domains.trading.ledger import Books, fee_text
from strut.domains.trading.positions import ZERO
from strut.domains.trading.proposal import plain
from strut.plugin import Data

Status = Literal["filled", "recorded", "rejected", "unknown"]


class Verdict(Data):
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


def verdict_on(books: Books, key: str, mode: str) -> Verdict | None:
    """`None` while it waits for approval."""
    ticket = books.ticket(key)
    verdict = Verdict(status="recorded", stage="execution", order=key, mode=mode, exchange_order=ticket.exchange_id)
    match ticket.state:
        case "reserved":
            return None
        case "sent":
            risk = "what it sells has no stop order" if ticket.closes else "it counts as exposure and has no stop order"
            reason = f"the exchange has not said what became of it, so {risk} until `strut trade status --profile production` finds out"
            return verdict.but(status="unknown", reasons=[reason])
        case "rejected":
            last = books.records(1, key)[0]
            return verdict.but(status="rejected", stage=last.stage, reasons=[last.detail])
    fill, order = ticket.fill, ticket.order
    stops = books.book({}).stops(order.symbol) if mode == "live" else []
    return verdict.but(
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


def verdict_text(verdict: Verdict) -> str:
    if verdict.reasons:
        lines = [f"{verdict.status.capitalize()} at {verdict.stage}: {'; '.join(verdict.reasons)}."]
    elif verdict.status == "recorded":
        lines = [f"Recorded at {verdict.price}, in shadow. Nothing was traded."]
    else:
        net = f" You received {verdict.received}." if verdict.received not in {None, verdict.filled} else ""
        fee = fee_text(verdict.fee, verdict.fees)
        lines = [f"Filled ({verdict.mode}): {verdict.filled} at {verdict.price}, for a fee of {fee}.{net}"]
    if verdict.stop_orders:
        lines.append(f"Stop orders at the exchange: {', '.join(verdict.stop_orders)}.")
    return "\n".join([*lines, *stop_news(verdict.stopped, verdict.warnings)])


def stop_news(stopped: list[str], warnings: list[str]) -> list[str]:
    return [*(f"Warning: {line}." for line in warnings), *(f"{line[0].upper()}{line[1:]}." for line in stopped)]
