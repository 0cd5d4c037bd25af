"""Live orders, through the real ccxt: approval, the exchange's id, lost answers and fees."""

import subprocess
import sys
import time
from decimal import Decimal

import pytest

from strut import StrutError
from tests.support.exchanges import STAND_INS
from tests.support.trading import BUY, SECRET, Trader, on, sell, serving

KILLED = """
import os, sys
from strut import Strut
from strut.domains.trading.exchange import Exchange
place = Exchange.place
Exchange.place = lambda *given: (sys.argv[1] == "after" and place(*given), os.kill(os.getpid(), 9))
Strut(model="none", profile="production", approve=lambda _: True, plugins={{"trade": {settings}}}).tool("trade_propose", {order})
"""
DOWN = (503, {})

everywhere = pytest.mark.parametrize("live", STAND_INS, indirect=True)


@pytest.fixture
def live(request, workspace, monkeypatch):
    with serving(getattr(request, "param", "binance"), monkeypatch) as exchange:
        yield Trader(workspace, exchange)


@pytest.fixture
def long_ago(monkeypatch):
    monkeypatch.setattr("strut.domains.trading.live_orders.SECONDS_IN_FLIGHT", -1)


def test_each_order_needs_the_production_profile_and_a_person(live, workspace):
    assert "production profile" in live.propose(profile="networked")["reasons"][0]
    refused = live.propose(approve=lambda: False)
    assert (refused["stage"], "--yes does not give" in refused["reasons"][0]) == ("policy", True)
    assert live.account.orders == []
    live.asked.clear()
    keys = [live.propose(order)["order"] for order in (BUY, BUY | {"quantity": 5}, sell("0.899"))]
    assert [order.key for order in live.account.orders if not order.stop] == [keys[0], keys[2]]
    buying, selling = live.asked
    assert "buy 0.9 BTC/USDT at 100.1 or better, worth 90.09 USDT, and then a stop order at 90." in buying
    assert "to close" in selling
    assert not any(SECRET.encode() in file.read_bytes() for file in (workspace / ".strut").glob("*.db*"))


def test_a_halt_while_the_person_decides_stops_the_order(live):
    assert "kill switch" in live.propose(approve=lambda: live.call("halt", {}))["reasons"][0]
    assert live.account.orders == []


@pytest.mark.parametrize(("name", "why"), [("gate", "stop orders expire"), ("okx", "have not been checked")])
def test_an_exchange_that_has_not_been_checked_is_refused_without_a_request(live, name, why):
    requests = []
    live.exchange.before = requests.append
    (reason,) = live.propose(exchange=name)["reasons"]
    assert (why in reason, "binance, bybit, coinbase and kraken" in reason, requests) == (True, True, [])


@pytest.mark.parametrize("live", ["bybit"], indirect=True)
def test_a_classic_bybit_account_is_refused(live):
    live.exchange.is_unified = False
    assert ("unified trading account" in live.propose()["reasons"][0], live.account.orders) == (True, [])


@pytest.mark.parametrize(
    ("live", "fee_in", "held", "fees", "fee", "equity"),
    [
        ("binance", "received", "0.8991", {"BTC": "0.0009"}, "0.09", "999.91"),
        ("binance", "quote", "0.9", {"USDT": "0.09"}, "0.09", "999.91"),
        ("binance", "third", "0.9", {"BNB": "0.003375"}, "0.0675", "999.9325"),
        ("bybit", "received", "0.8991", {"BTC": "0.0009"}, "0.09", "999.91"),
        ("coinbase", "quote", "0.9", {"USDT": "0.09"}, "0.09", "999.91"),
        ("kraken", "quote", "0.9", {"USDT": "0.09"}, "0.09", "999.91"),
        ("kraken", "received", "0.8991", {"BTC": "0.0009"}, "0.09", "999.91"),
    ],
    indirect=["live"],
)
@pytest.mark.parametrize("answer", [None, DOWN], ids=["answered", "answer lost"])
def test_a_fee_counts_in_the_coin_that_it_was_paid_in(live, fee_in, held, fees, fee, equity, answer):
    live.account.fee_in, live.exchange.after = fee_in, on("place", answer)
    verdict = live.propose(fee_percent=1)
    assert (verdict["status"], verdict["exchange_order"], verdict["price"]) == ("filled", "7001", "100")
    assert (verdict["filled"], verdict["received"], verdict["fees"], verdict["fee"]) == ("0.9", held, fees, fee)
    assert live.agreed_status()["equity"] == equity
    live.account.move(110)
    assert live.propose(sell(held))["status"] == "filled"
    assert live.agreed_status()["exposure"] == ("0" if held == "0.9" else "0.011")


@pytest.mark.parametrize("live", ["bybit"], indirect=True)
def test_a_fee_in_a_coin_with_no_price_is_estimated_and_said_to_be(live):
    live.account.fee_in = "third"
    verdict = live.propose()
    assert (verdict["fees"], verdict["fee"]) == ({"BNB": "0.003375"}, "0.09")
    assert any("BNB has no price" in record["detail"] for record in live.call("audit", {})["records"])


def test_more_than_is_held_is_not_sold(live):
    live.propose()
    assert "0.8991 BTC/USDT is held after fees" in live.propose(sell("0.9") | {"stop": 110})["reasons"][0]
    assert len(live.account.orders) == 2


@everywhere
def test_an_order_with_no_answer_counts_as_exposure_until_it_is_settled(live):
    for number in range(3):
        live.account.place(f"the-user's-own-{number}", "buy", "0.1", limit="50")
    live.exchange.after, live.exchange.before = on("place", (502, "Bad Gateway")), on("find", DOWN)
    assert live.propose()["status"] == "unknown"
    assert "still unknown" in live.propose()["reasons"][0]
    assert "exposure would be 170.17" in live.propose(BUY | {"quantity": "0.8"}, max_exposure=150)["reasons"][0]
    live.exchange.after = live.exchange.before = on("", None)
    assert live.agreed_status()["positions"][0]["protected"] in {"0.9", "0.899"}


def test_an_order_that_timed_out_is_looked_up(live):
    live.exchange.after = lambda action: time.sleep(1.5) if action == "place" and not live.account.stops else None
    assert (live.propose(exchange_timeout=1)["status"], len(live.account.orders)) == ("filled", 2)


@everywhere
@pytest.mark.usefixtures("long_ago")
@pytest.mark.parametrize("answer", [DOWN, (200, {"retCode": 0}), (200, "<html>")], ids=["down", "empty", "a page"])
def test_a_lookup_that_fails_never_means_that_the_order_was_not_received(live, answer):
    live.exchange.after, live.exchange.before = on("place", answer), on("find", answer)
    assert (live.propose()["status"], live.status()["exposure"]) == ("unknown", "90.09")


@pytest.mark.parametrize("live", ["bybit", "coinbase", "kraken"], indirect=True)
@pytest.mark.usefixtures("long_ago")
def test_an_order_that_was_acknowledged_is_never_dropped(live):
    live.exchange.matching = lambda *given, **named: []
    verdict = live.propose()
    assert (verdict["status"], verdict["exchange_order"], live.status()["exposure"]) == ("unknown", "7001", "90.09")
    del live.exchange.matching
    assert live.agreed_status()["positions"]


@everywhere
def test_an_order_is_found_weeks_later(live, monkeypatch):
    live.exchange.after, live.exchange.before = on("place", DOWN), on("find", DOWN)
    live.propose()
    live.exchange.after = live.exchange.before = on("", None)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 20 * 86400)
    assert live.status(max_price_age=10**7)["positions"][0]["quantity"] == str(live.account.balances["BTC"].normalize())


@pytest.mark.parametrize("live", ["bybit"], indirect=True)
def test_an_error_that_ccxt_takes_for_a_refusal_may_be_a_fill(live):
    live.exchange.after = on("place", (200, {"retCode": 170146, "retMsg": "Order creation timeout"}))
    assert live.propose()["status"] == "filled"


@everywhere
def test_an_order_that_never_arrived_is_dropped_after_a_while(live, monkeypatch):
    live.exchange.before = on("place", DOWN)
    assert (live.propose()["status"], live.status()["exposure"]) == ("unknown", "90.09")
    monkeypatch.setattr("strut.domains.trading.live_orders.SECONDS_IN_FLIGHT", -1)
    assert live.agreed_status()["exposure"] == "0"


@everywhere
def test_an_order_that_is_declined_or_not_filled_frees_its_room(live):
    live.account.refuses = lambda order: True
    assert "the exchange declined it" in live.propose()["reasons"][0]
    live.account.refuses = lambda order: False
    assert "could not fill it" in live.propose(approve=lambda: not live.account.move(101))["reasons"][0]
    assert live.agreed_status()["exposure"] == "0"


@pytest.mark.parametrize(("when", "status", "placed"), [("before", "unknown", 0), ("after", "filled", 2)])
def test_a_kill_around_the_sending_never_places_an_order_twice(live, monkeypatch, when, status, placed):
    program = KILLED.format(settings=live.exchange.settings, order=BUY)
    assert subprocess.run([sys.executable, "-c", program, when], check=False).returncode == -9
    assert (live.call("resume", {})["status"], len(live.account.orders)) == (status, placed)
    monkeypatch.setattr("strut.domains.trading.live_orders.SECONDS_IN_FLIGHT", -1)
    assert Decimal(live.agreed_status()["exposure"]) == Decimal("89.91") * bool(placed)
    assert len(live.account.orders) == placed


def test_without_the_extra_it_says_how_to_get_it(live, monkeypatch):
    monkeypatch.setitem(sys.modules, "ccxt", None)
    assert "trading extra" in live.propose()["reasons"][0]


def test_a_close_that_was_not_sent_does_not_stand_in_the_way_of_the_next(live):
    def crash():
        raise OSError("the terminal is gone")

    live.propose()
    with pytest.raises(StrutError):
        live.propose(sell("0.899"), approve=crash)
    live.exchange.before = lambda action: DOWN
    assert "can't be reached" in live.propose(sell("0.899"))["reasons"][0]
    assert "can't be checked" in live.status()["warnings"][0]
    live.exchange.before = on("", None)
    assert (live.propose(sell("0.899"))["status"], live.account.stops) == ("filled", [])
