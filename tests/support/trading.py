"""Live trading against a stand-in, with no pauses."""

import base64
from contextlib import contextmanager
from decimal import Decimal

import ccxt

from strut import Strut
from tests.support.exchanges import STAND_INS

BUY = {"symbol": "BTC/USDT", "side": "buy", "quantity": "0.9", "stop": "90"}
SECRET = base64.b64encode(b"a-secret-of-the-stand-in").decode()


def sell(quantity):
    return {"symbol": "BTC/USDT", "side": "sell", "quantity": str(quantity)}


def on(action, answer):
    """For a stand-in's `before` or `after`."""
    return lambda given: answer if given == action else None


@contextmanager
def serving(name, monkeypatch):
    monkeypatch.setenv("STRUT_TRADE_API_KEY", "a-key-of-the-stand-in")
    monkeypatch.setenv("STRUT_TRADE_SECRET", SECRET)
    monkeypatch.setattr(ccxt.Exchange, "throttle", lambda *given: None)
    monkeypatch.setattr("strut.domains.trading.live_orders.PAUSES", (0, 0))
    monkeypatch.setattr("strut.domains.trading.live_trading.SECONDS_BEFORE_RETRY", 0)
    with STAND_INS[name]() as exchange:
        yield exchange


class Trader:
    """Each call is a new `Strut`, as each command is."""

    def __init__(self, workspace, exchange):
        self.workspace = workspace
        self.exchange = exchange
        self.account = exchange.account
        self.asked = []

    def call(self, tool, arguments, *, profile="production", approve=lambda: True, **limits):
        def ask(approval):
            self.asked.append(approval.detail)
            return approve()

        plugins = {"trade": self.exchange.settings | limits}
        with Strut(self.workspace, model="none", profile=profile, approve=ask, plugins=plugins) as strut:
            return strut.resume() if tool == "resume" else strut.tool(f"trade_{tool}", arguments, yes=True)

    def propose(self, order=BUY, **options):
        return self.call("propose", order, **options)

    def status(self, **options):
        return self.call("status", {}, **options)

    def agreed_status(self):
        """The status, which must agree with the exchange's own balances and orders."""
        standing = self.status()
        held = standing["positions"][0] if standing["positions"] else {"quantity": 0, "protected": 0}
        assert (standing["warnings"], standing["unsettled"]) == ([], [])
        assert Decimal(held["quantity"]) == self.account.balances["BTC"]
        assert Decimal(held["protected"]) == sum(quantity for _, quantity in self.account.stops)
        assert Decimal(standing["equity"]) - 1000 == self.account.result
        return standing
