"""Stop orders at the exchange, through the real ccxt."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from strut import StrutError
from tests.support.exchanges import STAND_INS
from tests.support.trading import BUY, Trader, on, sell, serving

everywhere = pytest.mark.parametrize("live", STAND_INS, indirect=True)


@pytest.fixture
def live(request, workspace, monkeypatch):
    with serving(getattr(request, "param", "binance"), monkeypatch) as exchange:
        exchange.account.fee_in = "quote"
        yield Trader(workspace, exchange)


def stops(live):
    return {float(stop): float(quantity) for stop, quantity in live.account.stops}


@everywhere
def test_each_lot_has_a_stop_order_whose_fill_is_booked_once(live):
    assert live.propose()["stop_orders"] == ["0.9 at 90"]
    live.propose(BUY | {"quantity": "0.5", "stop": "80"})
    live.call("halt", {})
    assert stops(live) == {90: 0.9, 80: 0.5}
    live.account.move(89)
    live.account.move(95)
    standing = live.agreed_status()
    assert standing["stopped"] == ["the stop at 90 sold 0.9 BTC/USDT at 89, for a fee of 0.0801 USDT"]
    assert (standing["positions"][0]["lots"], standing["equity"]) == ([{"quantity": "0.5", "stop": "80"}], "987.3799")
    assert (live.agreed_status()["stopped"], len(live.asked)) == ([], 2)


@everywhere
def test_a_sale_resizes_and_cancels_stop_orders_oldest_lot_first(live):
    live.propose(BUY | {"stop": "80"})
    live.propose(BUY | {"quantity": "0.5"})
    for quantity, left in (("0.4", {80: 0.5, 90: 0.5}), ("0.7", {90: 0.3}), ("0.3", {})):
        verdict = live.propose(sell(quantity))
        assert (verdict["status"], verdict["warnings"], stops(live)) == ("filled", [], left)
    assert live.agreed_status()["positions"] == []


def test_what_is_too_small_for_its_own_stop_goes_with_the_next(live):
    live.propose()
    assert "the 0.053 BTC/USDT that is left" in live.propose(sell("0.847"))["reasons"][0]
    live.propose(BUY | {"quantity": "0.5", "stop": "80"})
    live.propose(sell("0.88"))
    assert stops(live) == {80: 0.52}


def test_amounts_are_rounded_to_the_safe_side(live):
    live.account.move("100.07")
    live.propose(BUY | {"quantity": "0.9009", "stop": "90.001"})
    assert (live.account.orders[0].limit, stops(live)) == (Decimal("100.17"), {90.01: 0.9})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"quantity": "0.052"}, "under the minimum for an order"),
        ({"stop": "15"}, "no price below 20"),
        ({"side": "sell", "stop": "110"}, "can't go short"),
    ],
)
def test_an_order_whose_stop_could_not_be_placed_is_refused_before_anything_is_bought(live, change, reason):
    assert reason in live.propose(BUY | change)["reasons"][0]
    assert (live.account.orders, live.asked) == ([], [])


def test_a_pair_without_stop_orders_or_room_for_one_more_is_refused(live):
    live.exchange.order_types = ("LIMIT", "MARKET")
    assert ("has no stop orders" in live.propose()["reasons"][0], live.account.orders) == (True, [])
    live.exchange.order_types = ("LIMIT", "MARKET", "STOP_LOSS_LIMIT")
    assert [live.propose()["status"] for _ in range(6)] == ["filled"] * 5 + ["rejected"]
    assert [order.limit for order in live.account.orders if order.stop] == [Decimal("85.5")] * 5


@everywhere
def test_what_was_bought_is_sold_again_if_its_stop_is_rejected(live):
    live.account.refuses = lambda order: order.stop
    verdict = live.propose()
    assert "the stop at 90 for BTC/USDT could not be placed: the exchange declined it" in verdict["warnings"][0]
    assert (verdict["status"], len(verdict["stopped"]), live.agreed_status()["positions"]) == ("filled", 1, [])


def test_a_stop_that_is_rejected_once_is_tried_again(live):
    refusals = [True]
    live.account.refuses = lambda order: order.stop and refusals and refusals.pop()
    assert (live.propose()["warnings"], stops(live)) == ([], {90: 0.9})


def test_nothing_opens_while_a_position_can_be_neither_protected_nor_sold(live):
    live.account.refuses = lambda order: order.side == "sell"
    assert "0.9 BTC/USDT has no order for its stop at 90" in live.propose()["warnings"]
    assert "nothing opens" in live.propose()["reasons"][0]
    live.account.refuses = lambda order: False
    assert (live.agreed_status()["positions"][0]["protected"], stops(live)) == ("0.9", {90: 0.9})


def test_a_price_that_passes_the_stop_before_it_is_placed_closes_the_position(live):
    live.exchange.after = lambda action: live.account.move(85) if action == "place" else None
    assert live.propose()["stopped"] == ["the stop at 90 sold 0.9 BTC/USDT at 85, for a fee of 0.0765 USDT"]


@everywhere
def test_the_stop_covers_what_was_filled(live):
    live.account.depth = Decimal("0.3")
    assert (live.propose()["filled"], stops(live)) == ("0.3", {90: 0.3})
    live.account.depth = Decimal("0.01")
    assert (live.propose()["warnings"], stops(live)) == ([], {90: 0.31})
    assert live.propose(BUY | {"stop": "80"})["warnings"] == ["only 0.01 BTC/USDT was filled, and it has no stop order"]
    assert live.agreed_status()["positions"][0]["dust"] == "0.01"


@pytest.mark.parametrize("live", ["coinbase"], indirect=True)
def test_a_stop_that_a_gap_left_partly_filled_is_finished_at_the_market(live):
    live.propose()
    live.account.depth = Decimal("0.2")
    live.account.move(88)
    live.account.depth = None
    live.account.move(70)
    seen = live.status(profile="networked")
    assert (seen["positions"][0]["quantity"], "the price has passed it" in seen["warnings"][0]) == ("0.7", True)
    assert live.agreed_status()["stopped"] == ["the stop at 90 sold 0.7 BTC/USDT at 70, for a fee of 0.049 USDT"]


@everywhere
def test_a_stop_that_fills_while_it_is_cancelled_is_not_sold_again(live):
    live.account.balances["BTC"] = Decimal(5)
    live.propose()
    live.exchange.before = lambda action: live.account.move(89) if action == "cancel" else None
    assert "a stop was filled first" in live.propose(sell("0.9"))["reasons"][0]
    assert (live.account.balances["BTC"], live.status()["positions"]) == (5, [])


@everywhere
def test_nothing_is_sold_until_its_stop_is_surely_cancelled(live):
    live.account.balances["BTC"] = Decimal(5)
    live.propose()
    live.exchange.before = on("cancel", (503, {}))
    assert "could be sold twice" in live.propose(sell("0.9"))["reasons"][0]
    assert (live.account.balances["BTC"], stops(live)) == (Decimal("5.9"), {90: 0.9})


def test_a_sale_that_is_declined_gets_its_stop_back(live):
    live.propose()
    live.account.refuses = lambda order: not order.stop
    assert (live.propose(sell("0.9"))["status"], stops(live)) == ("rejected", {90: 0.9})


def test_a_lost_stop_is_placed_again_only_with_approval_and_only_once(live):
    live.propose()
    live.account.balances["BTC"] += 5
    live.account.cancel(live.account.orders[1])
    assert "was not asked" in live.status(profile="development")["advice"]
    for options in ({"profile": "networked"}, {"approve": lambda: False}):
        assert (live.status(**options)["warnings"], stops(live)) == (
            ["0.9 BTC/USDT has no order for its stop at 90"],
            {},
        )
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: live.status(), range(3)))
    assert ("place the stop at 90 for 0.9 BTC/USDT" in live.asked[-1], len(live.account.stops)) == (True, 1)


def test_a_position_that_was_closed_by_hand_can_be_written_off(live):
    live.propose()
    with pytest.raises(StrutError, match="has a stop order at the exchange"):
        live.call("write_off", {"symbol": "BTC/USDT"})
    live.account.cancel(live.account.orders[1])
    live.account.place("by-hand", "sell", "0.9")
    assert "write-off" in live.status()["advice"]
    live.call("write_off", {"symbol": "btc/usdt", "price": "99.9"})
    assert live.agreed_status()["positions"] == []
