import subprocess
import sys
import time

import pytest

from strut import Strut, StrutError
from tests.support.exchange import Exchange

BUY = {"symbol": "BTC/USDT", "side": "buy", "quantity": "0.9", "stop": "90"}
SECRET = "a-secret-of-the-stand-in"
KILLED = """
import os, sys
from strut import Strut
from strut.domains.trading.exchange import Exchange
place = Exchange.place
Exchange.place = lambda *given: (sys.argv[1] == "after" and place(*given), os.kill(os.getpid(), 9))
Strut(model="none", profile="production", approve=lambda _: True, plugins={{"trade": {settings}}}).tool("trade_propose", {order})
"""


@pytest.fixture
def exchange(monkeypatch):
    monkeypatch.setenv("STRUT_TRADE_API_KEY", "a-key-of-the-stand-in")
    monkeypatch.setenv("STRUT_TRADE_SECRET", SECRET)
    with Exchange() as running:
        yield running


@pytest.fixture
def live(workspace, exchange):
    def call(tool="trade_propose", arguments=BUY, *, profile="production", approve=lambda _: True, **limits):
        with Strut(
            workspace, model="none", profile=profile, approve=approve, plugins={"trade": exchange.settings | limits}
        ) as strut:
            return strut.resume() if tool == "resume" else strut.tool(tool, arguments, yes=True)

    return call


def test_each_order_needs_the_production_profile_and_a_person(live, exchange, workspace):
    assert "production profile" in live(profile="networked")["reasons"][0]
    refused = live(approve=lambda _: False)
    assert (refused["stage"], "--yes does not give" in refused["reasons"][0], exchange.orders) == ("policy", True, [])
    asked = []
    keys = [
        live(arguments=order, approve=lambda approval: not asked.append(approval.detail))["order"]
        for order in (BUY, BUY | {"quantity": 5}, BUY | {"side": "sell"})
    ]
    assert [each["clientOrderId"] for each in exchange.orders] == [keys[0], keys[2]]
    assert ["buy 0.9 BTC/USDT at 100.1 or better" in asked[0], "to close" in asked[1], len(asked)] == [True, True, 2]
    assert not any(SECRET.encode() in file.read_bytes() for file in (workspace / ".strut").glob("*.db*"))


def test_a_halt_while_the_person_decides_stops_the_order(live, exchange):
    assert "kill switch" in live(approve=lambda _: live("trade_halt", {}))["reasons"][0]
    assert exchange.orders == []


@pytest.mark.parametrize(
    "fault", [lambda: time.sleep(1.5), lambda: (502, "Bad Gateway")], ids=["timeout", "server error"]
)
def test_an_order_with_no_answer_counts_as_exposure_until_it_is_settled(live, exchange, fault):
    exchange.on_order, exchange.is_down = fault, True
    assert live(exchange_timeout=1)["status"] == "unknown"
    assert "still unknown" in live()["reasons"][0]
    assert "exposure would be 170.17" in live(arguments=BUY | {"quantity": "0.8"}, max_exposure=150)["reasons"][0]
    exchange.is_down = False
    standing = live("trade_status", {})
    assert (standing["positions"][0]["quantity"], standing["unsettled"], len(exchange.orders)) == ("0.9", [], 1)


def test_an_order_that_is_declined_frees_its_room(live, exchange):
    exchange.on_order = lambda: (400, {"code": -2010, "msg": "Account has insufficient balance for requested action."})
    assert "InsufficientFunds" in live()["reasons"][0]
    assert live("trade_status", {})["exposure"] == "0"


@pytest.mark.parametrize(("when", "status", "placed"), [("before", "unknown", 0), ("after", "filled", 1)])
def test_a_kill_around_the_sending_never_places_an_order_twice(live, exchange, monkeypatch, when, status, placed):
    assert (
        subprocess.run(
            [sys.executable, "-c", KILLED.format(settings=exchange.settings, order=BUY), when], check=False
        ).returncode
        == -9
    )
    assert (live("resume")["status"], len(exchange.orders)) == (status, placed)
    monkeypatch.setattr("strut.domains.trading.pipeline.SECONDS_IN_FLIGHT", 0)
    assert (live("trade_status", {})["exposure"], len(exchange.orders)) == (str(90 * placed), placed)


def test_without_the_extra_it_says_how_to_get_it(live, monkeypatch):
    monkeypatch.setitem(sys.modules, "ccxt", None)
    assert "trading extra" in live()["reasons"][0]


def test_a_close_that_was_not_sent_does_not_stand_in_the_way_of_the_next(live, exchange):
    def crash(approval):
        raise OSError("the terminal is gone")

    live()
    sell = BUY | {"side": "sell", "stop": None}
    with pytest.raises(StrutError):
        live(arguments=sell, approve=crash)
    exchange.is_away = True
    assert "can't be reached" in live(arguments=sell)["reasons"][0]
    exchange.is_away = False
    assert (live(arguments=sell)["status"], len(exchange.orders)) == ("filled", 2)
