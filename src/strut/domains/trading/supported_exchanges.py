"""The exchanges on which live trading is allowed, each with what ccxt does not make the same for all.

To add one, read its class in ccxt, and write a stand-in that enforces its rules (`tests/support/exchanges.py`).
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from strut.base.safe_text import listed
from strut.domains.trading.exchange_pair_rules import Market
from strut.domains.trading.positions import ZERO, Ticket
from strut.domains.trading.proposal import Order

Reply = Mapping[str, Any]
"""An order, as ccxt gives it."""

CLOCK_MARGIN_SECONDS = 3600


class Unclear(Exception):
    """The exchange's answer does not settle the question."""


class Venue(ABC):
    options: Mapping[str, Any] = {"fetchMarkets": {"types": ["spot"]}}
    needs_currencies = False
    key_name = "clientOrderId"
    order_params: Mapping[str, Any] = {}
    trigger_name = "stopLossPrice"
    stop_params: Mapping[str, Any] = {}
    refusal = "(?!)"
    """Matches the errors that surely mean "not taken", though ccxt has no class for them."""
    false_refusal = "(?!)"
    """Matches those that ccxt takes for a refusal, though the order may have been taken."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def market(self, listing: Mapping[str, Any]) -> Market:
        precision, limits = listing["precision"], listing["limits"]
        return Market(
            step=number(precision["amount"]) or Decimal("1e-8"),
            tick=number(precision["price"]) or Decimal("1e-8"),
            least_quantity=number(limits["amount"]["min"]),
            least_cost=number(limits["cost"]["min"]),
            fee_rate=number(listing.get("taker")),
            stop_type="market",
        )

    def account_problem(self) -> str:
        return ""

    @abstractmethod
    def find(self, ticket: Ticket) -> Reply | None:
        """By the exchange's id, or else by its key. `None` only if the exchange has said that it has no such order."""

    def cost(self, reply: Reply) -> Decimal:
        return number(reply["cost"])

    @abstractmethod
    def fees(self, reply: Reply, order: Order) -> Mapping[str, Decimal]:
        """By the coin that they were paid in."""

    def _listed(self, orders: Iterable[Reply], *path: str) -> list[Reply]:
        """ccxt reads any answer that lacks the list as an empty list, which here would mean "never received"."""
        answer = self.client.last_json_response
        for name in path:
            if not isinstance(answer, dict) or name not in answer:
                raise Unclear("its answer has no list of orders")
            answer = answer[name]
        return list(orders)


class Binance(Venue):
    options = {**Venue.options, "fetchCurrencies": False, "fetchMargins": False}

    def market(self, listing: Mapping[str, Any]) -> Market:
        types = listing["info"].get("orderTypes", ())
        filters = {rule["filterType"]: rule for rule in listing["info"].get("filters", ())}
        by_side, both = filters.get("PERCENT_PRICE_BY_SIDE", {}), filters.get("PERCENT_PRICE", {})
        most = filters.get("MAX_NUM_ALGO_ORDERS", {}).get("maxNumAlgoOrders")
        return replace(
            super().market(listing),
            stop_type="market" if "STOP_LOSS" in types else "limit" if "STOP_LOSS_LIMIT" in types else None,
            lowest_share=number(by_side.get("askMultiplierDown") or both.get("multiplierDown")),
            most_stops=None if most is None else int(most),
        )

    def find(self, ticket: Ticket) -> Reply | None:
        from ccxt import OrderNotFound

        by_key = {} if ticket.exchange_id else {"clientOrderId": ticket.key}
        try:
            reply: Reply = self.client.fetch_order(ticket.exchange_id, ticket.order.symbol, by_key)
        except OrderNotFound:
            return None
        return reply

    def fees(self, reply: Reply, order: Order) -> Mapping[str, Decimal]:
        """Only trades have fees, and only the answer to a new order has its trades."""
        trades = reply["trades"] or self.client.fetch_order_trades(reply["id"], order.symbol, None, 1000)
        if sum((number(trade["amount"]) for trade in trades), ZERO) != number(reply["filled"]):
            raise Unclear("its trades do not add up to the order yet")
        return _totals(trade["fee"] for trade in trades)


class Bybit(Venue):
    # ccxt's stopLossPrice would add fields that are for contracts. A tpslOrder sets its coins aside.
    trigger_name = "triggerPrice"
    stop_params = {"orderFilter": "tpslOrder"}
    false_refusal = r'"retCode": ?170146\b'  # "Order creation timeout"

    def account_problem(self) -> str:
        """In a classic account, a stop becomes another order when it is triggered."""
        return "" if any(self.client.is_unified_enabled()) else "it needs a unified trading account"

    def find(self, ticket: Ticket) -> Reply | None:
        """The first list has only recent orders, and the history is read a week at a time."""
        client, symbol = self.client, ticket.order.symbol
        field, wanted = ("orderId", ticket.exchange_id) if ticket.exchange_id else ("orderLinkId", ticket.key)
        history, sent = client.fetch_canceled_and_closed_orders, 1000 * int(ticket.since - CLOCK_MARGIN_SECONDS)
        for fetch, since in ((client.fetch_open_orders, None), (history, None), (history, sent)):
            for reply in self._listed(fetch(symbol, since, None, {field: wanted}), "result", "list"):
                if reply["info"].get(field) == wanted:
                    return reply
        return None

    def fees(self, reply: Reply, order: Order) -> Mapping[str, Decimal]:
        """ccxt gives only the first coin's. The older field is in the coin that was received."""
        received = order.base if order.side == "buy" else order.quote
        paid = reply["info"].get("cumFeeDetail") or {received: reply["info"]["cumExecFee"]}
        return _totals({"currency": self.client.safe_currency_code(coin), "cost": paid[coin]} for coin in paid)


class Coinbase(Venue):
    options = {}
    # ccxt drops clientOrderId here, and sends a random id instead.
    key_name = "client_order_id"
    refusal = '"error_response"'

    def market(self, listing: Mapping[str, Any]) -> Market:
        return replace(super().market(listing), stop_type="limit")

    def find(self, ticket: Ticket) -> Reply | None:
        if ticket.exchange_id:
            reply: Reply = self.client.fetch_order(ticket.exchange_id, ticket.order.symbol)
            return reply
        return next((reply for reply in self._around(ticket.since) if reply["clientOrderId"] == ticket.key), None)

    def cost(self, reply: Reply) -> Decimal:
        return number(reply["info"].get("filled_value")) or super().cost(reply)

    def fees(self, reply: Reply, order: Order) -> Mapping[str, Decimal]:
        return {order.quote: number(reply["info"]["total_fees"])}

    def _around(self, sent: float) -> Iterator[Reply]:
        """There is no search by key, so every page of orders from that time is read."""
        start, end = (self.client.iso8601(1000 * int(sent + side * CLOCK_MARGIN_SECONDS)) for side in (-1, 1))
        params = {"start_date": start, "end_date": end}
        for _ in range(100):
            yield from self._listed(self.client.fetch_orders(None, None, None, params), "orders")
            if not (page := self.client.last_json_response).get("has_next"):
                return
            params = params | {"cursor": page["cursor"]}
        raise Unclear("it lists too many orders")


class Kraken(Venue):
    options = {}
    needs_currencies = True
    order_params = {"oflags": "fciq"}  # The fee in the quote currency.
    refusal = '"EOrder:'

    def find(self, ticket: Ticket) -> Reply | None:
        client = self.client
        if ticket.exchange_id:
            reply: Reply = client.fetch_order(ticket.exchange_id, ticket.order.symbol)
            return reply
        # In this order, an order that closes in between is not missed.
        for fetch, name in ((client.fetch_open_orders, "open"), (client.fetch_closed_orders, "closed")):
            for reply in self._listed(fetch(None, None, None, {"clientOrderId": ticket.key}), "result", name):
                if reply["clientOrderId"] == ticket.key:
                    return reply
        return None

    def cost(self, reply: Reply) -> Decimal:
        return number(reply["info"].get("cost")) or super().cost(reply)

    def fees(self, reply: Reply, order: Order) -> Mapping[str, Decimal]:
        """Kraken states a fee in the quote currency even when it takes it in the coin, and ccxt then mislabels it."""
        fee = number(reply["info"]["fee"])
        if "fcib" in reply["info"].get("oflags", "").split(","):
            return {order.base: round(fee / number(reply["average"]), 10)}
        return {order.quote: fee}


VENUES: Mapping[str, type[Venue]] = {"binance": Binance, "bybit": Bybit, "coinbase": Coinbase, "kraken": Kraken}


def live_refusal(exchange: str) -> str:
    """Why there is no live trading on it, if there is none."""
    if exchange in VENUES:
        return ""
    why = (
        "its stop orders expire, and can't be followed once they are triggered"
        if exchange == "gate"
        else "Strut's requests have not been checked against its rules"
    )
    return f"live trading is refused on {exchange}: {why}. It works on {listed(list(VENUES))}"


def number(value: object) -> Decimal:
    return Decimal(str(value or 0))


def _totals(fees: Iterable[Mapping[str, Any]]) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for fee in fees:
        if fee["cost"] is None or not fee["currency"]:
            raise Unclear("it has not stated the fee")
        totals[fee["currency"]] += number(fee["cost"])
    return {coin: amount for coin, amount in totals.items() if amount}
