"""A spot exchange, through ccxt. A request that places an order is made once, and never tried again."""

import os
import re
import time
from collections.abc import Collection, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from strut.base.secrets import redact
from strut.domains.trading.ledger import Fill
from strut.domains.trading.prices import Quote, Quotes
from strut.domains.trading.proposal import Order, exactly, plain, positive
from strut.domains.trading.rules import Rules
from strut.plugin import InputError, StrutError

KEYS = {"apiKey": "STRUT_TRADE_API_KEY", "secret": "STRUT_TRADE_SECRET", "password": "STRUT_TRADE_PASSWORD"}


class Declined(Exception):
    """The exchange has surely not taken the order."""


class Exchange:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def quotes(self, symbols: Collection[str]) -> Quotes:
        try:
            markets = self._client.load_markets()
            tickers = {
                symbol: self._client.fetch_ticker(symbol) for symbol in symbols if markets.get(symbol, {}).get("spot")
            }
        except self._ccxt.BaseError as error:
            raise StrutError(f"{self._rules.exchange} gave no prices ({_said(error)}).") from None
        return {symbol: _quote(ticker) for symbol, ticker in tickers.items()}

    def place(self, key: str, order: Order, limit: Decimal | None) -> Fill | None:
        """At the limit or better and at once, or with none at the market. `None` if the outcome is unknown."""
        ccxt, params = self._ccxt, {"clientOrderId": key} | ({"timeInForce": "IOC"} if limit else {})
        try:
            self._client.load_markets()
        except ccxt.BaseError as error:
            raise Declined(f"it can't be reached: {_said(error)}") from None
        try:
            placed = self._client.create_order(
                order.symbol,
                "limit" if limit else "market",
                order.side,
                plain(abs(order.quantity)),
                limit and plain(limit),
                params,
            )
        except (ccxt.DuplicateOrderId, ccxt.OrderNotFound):
            return None
        except (
            ccxt.InvalidOrder,
            ccxt.InsufficientFunds,
            ccxt.AuthenticationError,
            ccxt.BadSymbol,
            ccxt.ArgumentsRequired,
        ) as error:
            raise Declined(_said(error)) from None
        except ccxt.BaseError:
            return None
        return self._fill(placed, order)

    def look_up(self, key: str, order: Order) -> Fill | Literal["absent"] | None:
        try:
            return self._fill(self._client.fetch_order(None, order.symbol, {"clientOrderId": key}), order)
        except self._ccxt.OrderNotFound:
            return "absent"
        except self._ccxt.BaseError:
            return None

    def _fill(self, placed: Mapping[str, Any], order: Order) -> Fill | None:
        if placed.get("status") not in {"closed", "canceled", "expired", "rejected"} or placed.get("filled") is None:
            return None
        filled, price = (
            Decimal(str(each or 0)) for each in (placed["filled"], placed.get("average") or placed.get("price"))
        )
        fee = placed.get("fee") or {}
        if filled and not price:
            return None
        with exactly():
            is_stated = fee.get("cost") is not None and fee.get("currency") == order.symbol.partition("/")[2]
            return Fill(
                filled,
                price,
                Decimal(str(fee["cost"])) if is_stated else filled * price * self._rules.fee_percent / 100,
            )

    @cached_property
    def _ccxt(self) -> Any:
        try:
            import ccxt
        except ImportError:
            raise InputError(
                "An exchange needs ccxt. Install Strut with its trading extra: pip install '.[trading]'."
            ) from None
        return ccxt

    @cached_property
    def _client(self) -> Any:
        rules = self._rules
        if rules.exchange not in self._ccxt.exchanges:
            raise InputError(f"ccxt knows no exchange {rules.exchange}.")
        keys = {
            name: os.environ[variable]
            for name, variable in KEYS.items()
            if variable in os.environ and rules.mode == "live"
        }
        options = rules.exchange_options | {"maxRetriesOnFailure": 0}
        client = getattr(self._ccxt, rules.exchange)(
            keys | {"timeout": int(1000 * rules.exchange_timeout), "options": options}
        )
        if rules.exchange_url:
            client.urls["api"] = _moved(client.urls["api"], rules.exchange_url.rstrip("/"))
        return client


def _quote(ticker: Mapping[str, Any]) -> Quote | str:
    try:
        return Quote(
            positive(str(ticker.get("last"))), ticker["timestamp"] / 1000 if ticker.get("timestamp") else time.time()
        )
    except ValueError as error:
        return str(error)


def _moved(urls: Any, base: str) -> Any:
    if isinstance(urls, dict):
        return {name: _moved(each, base) for name, each in urls.items()}
    return re.sub(r"^\w+://[^/]+", lambda _: base, urls) if isinstance(urls, str) else urls


def _said(error: Exception) -> str:
    """A request's address has its signature in it."""
    return redact(f"{type(error).__name__}: {re.sub(r'[?][^ ]*', '', str(error))}")[:200]
