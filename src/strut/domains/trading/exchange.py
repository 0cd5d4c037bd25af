"""A spot exchange, through ccxt. A request that places an order is made once, and never tried again."""

import os
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from strut.base.secrets import redact
from strut.domains.trading.exchange_pair_rules import Market
from strut.domains.trading.positions import ZERO, Fill, Ticket
from strut.domains.trading.prices import Quote, Quotes
from strut.domains.trading.proposal import DOLLARS, Order, plain, positive
from strut.domains.trading.settings import Rules
from strut.domains.trading.supported_exchanges import VENUES, Reply, Unclear, Venue, number
from strut.plugin import InputError, StrutError

KEYS = {"apiKey": "STRUT_TRADE_API_KEY", "secret": "STRUT_TRADE_SECRET", "password": "STRUT_TRADE_PASSWORD"}
FINAL = {"closed", "canceled", "expired", "rejected"}


class Declined(Exception):
    """The exchange definitely did not accept the order."""


@dataclass(frozen=True)
class OrderProgress:
    is_final: bool
    fill: Fill
    """The total so far."""
    note: str = ""


class Exchange:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def quotes(self, symbols: Collection[str]) -> Quotes:
        try:
            markets = self._client.load_markets()
        except self._ccxt.BaseError as error:
            raise StrutError(f"{self._rules.exchange} gave no prices ({_describe(error)}).") from None
        return {symbol: self._quote(symbol) for symbol in symbols if markets.get(symbol, {}).get("spot")}

    def market(self, symbol: str) -> Market:
        """Raises `StrutError` if no order could be placed in it now."""
        name = self._rules.exchange
        try:
            listing, problem = self._client.load_markets().get(symbol), self._venue.account_problem()
        except self._ccxt.BaseError as error:
            raise StrutError(f"{name} can't be reached ({_describe(error)})") from None
        if problem:
            raise InputError(f"live trading is refused on {name}: {problem}")
        if not listing or not listing["spot"]:
            raise InputError(f"the symbol {symbol} is unknown: {name} has no such pair")
        return self._venue.market(listing)

    def place(self, ticket: Ticket, market: Market) -> Reply | None:
        """A purchase has a limit, and is filled at once or cancelled. `None` if the outcome is unknown."""
        venue, order, limit = self._venue, ticket.order, None
        params = {venue.key_name: ticket.key, **venue.order_params}
        if ticket.kind == "stop":
            assert order.stop
            limit = market.stop_limit(order.stop)
            params |= {venue.trigger_name: plain(market.price_above(order.stop)), **venue.stop_params}
        elif not ticket.closes:
            limit = ticket.price
            params["timeInForce"] = "IOC"
        quantity = plain(market.quantity(abs(order.quantity)))
        try:
            reply: Reply = self._client.create_order(
                order.symbol, "limit" if limit else "market", order.side, quantity, limit and plain(limit), params
            )
        except Exception as error:  # noqa: BLE001 - an answer that ccxt can't read may be to an order that was taken
            if self._is_refusal(error):
                raise Declined(_describe(error)) from None
            return None
        return reply

    def find(self, ticket: Ticket) -> Reply | Literal["absent"] | None:
        """`None` if the exchange did not say."""
        try:
            self._client.load_markets()
            return self._venue.find(ticket) or "absent"
        except self._ccxt.OrderNotFound:
            return "absent"
        except Exception:  # noqa: BLE001 - whatever went wrong, the outcome is still unknown
            return None

    def cancel(self, ticket: Ticket) -> None:
        """Only a later lookup tells whether the order was cancelled, or filled first."""
        with suppress(Exception):
            self._client.cancel_order(ticket.exchange_id, ticket.order.symbol, dict(self._venue.stop_params))

    def progress(self, reply: Reply, order: Order) -> OrderProgress | None:
        """`None` unless the reply tells the status, the quantity, the cost and the fees."""
        if not reply.get("id") or not reply.get("status") or reply.get("filled") is None:
            return None
        is_final, quantity = reply["status"] in FINAL, number(reply["filled"])
        if not quantity:
            return OrderProgress(is_final, Fill())
        try:
            cost, fees = self._venue.cost(reply), self._venue.fees(reply, order)
        except (Unclear, self._ccxt.BaseError, LookupError, TypeError, ArithmeticError):
            return None
        if not cost:
            return None
        price = number(reply["average"]) or round(cost / quantity, 18)
        known = {order.quote: Decimal(1), order.base: price}
        prices = {coin: known.get(coin) or self._price_of(coin, order.quote) for coin in fees}
        fee, note = sum((fees[coin] * prices[coin] for coin in fees), ZERO), ""
        if unpriced := [coin for coin in fees if not prices[coin]]:
            fee += cost * self._rules.fee_percent / 100
            note = f"; {unpriced[0]} has no price, so fee_percent was used for its worth"
        return OrderProgress(is_final, Fill(quantity, price, cost, fees, fee), note)

    def _price_of(self, coin: str, currency: str) -> Decimal:
        """Zero if it has none."""
        for pair in (f"{coin}/{quoted}" for quoted in (currency, *sorted(DOLLARS if currency in DOLLARS else ()))):
            if pair in self._client.markets and isinstance(quote := self._quote(pair), Quote):
                return quote.price
        return ZERO

    def _quote(self, symbol: str) -> Quote | str:
        try:
            return _quote(self._client.fetch_ticker(symbol))
        except self._ccxt.BaseError as error:
            return f"is not available: {self._rules.exchange} gave none ({_describe(error)})"

    def _is_refusal(self, error: Exception) -> bool:
        ccxt = self._ccxt
        if isinstance(error, ccxt.DuplicateOrderId | ccxt.OrderNotFound) or re.search(
            self._venue.false_refusal, str(error)
        ):
            return False
        refusals = (
            *(ccxt.InvalidOrder, ccxt.InsufficientFunds, ccxt.BadRequest, ccxt.OperationRejected),
            *(ccxt.AuthenticationError, ccxt.InvalidNonce, ccxt.RateLimitExceeded, ccxt.DDoSProtection),
            *(ccxt.ArgumentsRequired, ccxt.NotSupported),
        )
        return isinstance(error, refusals) or bool(re.search(self._venue.refusal, str(error)))

    @cached_property
    def _ccxt(self) -> Any:
        try:
            import ccxt
        except ImportError:
            raise InputError(
                "An exchange needs ccxt. Install Strut with its trading extra: pip install '.[trading]'. "
                "On an Intel Mac, install Rust and then ccxt itself."
            ) from None
        return ccxt

    @cached_property
    def _client(self) -> Any:
        rules = self._rules
        if rules.exchange not in self._ccxt.exchanges:
            raise InputError(f"ccxt knows no exchange {rules.exchange}.")
        keys = {name: os.environ[key] for name, key in KEYS.items() if key in os.environ and rules.mode == "live"}
        venue = VENUES.get(rules.exchange)
        options = {**(venue.options if venue else {}), **rules.exchange_options, "maxRetriesOnFailure": 0}
        client = getattr(self._ccxt, rules.exchange)(
            keys | {"timeout": int(1000 * rules.exchange_timeout), "options": options, "enableLastJsonResponse": True}
        )
        if venue and not venue.needs_currencies:
            client.has["fetchCurrencies"] = False
        if rules.exchange_url:
            client.urls["api"] = _with_host(client.urls["api"], rules.exchange_url.rstrip("/"))
        return client

    @cached_property
    def _venue(self) -> Venue:
        return VENUES[self._rules.exchange](self._client)


def _quote(ticker: Mapping[str, Any]) -> Quote | str:
    try:
        at = ticker["timestamp"] / 1000 if ticker.get("timestamp") else time.time()
        return Quote(positive(str(ticker.get("last"))), at)
    except ValueError as error:
        return str(error)


def _with_host(urls: Any, base: str) -> Any:
    if isinstance(urls, dict):
        return {name: _with_host(url, base) for name, url in urls.items()}
    return re.sub(r"^\w+://[^/]+", lambda _: base, urls) if isinstance(urls, str) else urls


def _describe(error: Exception) -> str:
    """The error's text without query strings, which contain the request's signature."""
    return redact(f"{type(error).__name__}: {re.sub(r'[?][^ ]*', '', str(error))}")[:200]
