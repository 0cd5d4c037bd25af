import json
import time

import pytest

from tests.support.agents import acting, results
from tests.support.files import write


@pytest.fixture
def trade(cli, workspace):
    def propose(price=100, **changes):
        order = {"symbol": "ACME", "side": "buy", "quantity": 1, "stop": 90} | changes
        write(workspace, {"order.json": json.dumps(order), "prices.csv": f"symbol,price\nACME,{price}\nOTHER,10\n"})
        return cli("trade", "propose", "order.json", "--prices", "prices.csv", "--json").json

    return propose


@pytest.fixture
def status(cli, workspace):
    def look(*rows):
        """Each row is a price, and its time in seconds from now."""
        lines = "".join(f"ACME,{price},{time.time() + seconds}\n" for price, seconds in rows)
        write(workspace, {"seen.csv": f"symbol,price,time\n{lines}"})
        return cli("trade", "status", "--prices", "seen.csv", "--json").json

    return look


@pytest.mark.parametrize(
    ("order", "price", "equity"),
    [({}, 90, "989.81"), ({}, 70, "969.83"), ({"side": "sell", "stop": 110}, 125, "974.775")],
    ids=["at the stop", "a gap", "short"],
)
def test_a_position_is_closed_at_the_price_that_passes_its_stop_even_in_a_halt(
    trade, status, cli, order, price, equity
):
    trade(**order)
    cli("trade", "halt")
    assert status((95, 0))["positions"]
    standing = status((price, 0))
    assert (standing["positions"], standing["equity"], len(standing["stopped"])) == ([], equity, 1)
    assert status((price, 0))["stopped"] == []


def test_each_lot_has_its_own_stop_and_a_sale_takes_the_oldest(trade, status, cli):
    for stop in (70, 90, 80):
        trade(stop=stop)
    trade(side="sell", quantity=0.4, stop=None)
    assert "2.6 ACME at 100 (last known), stops 70 for 0.6, 90 for 1 and 80 for 1" in cli("trade", "status").out
    (held,) = status((85, 0))["positions"]
    assert (held["quantity"], held["stop"], held["is_past_stop"]) == ("1.6", "80", False)


@pytest.mark.parametrize(
    "order", [{"symbol": "OTHER", "stop": 9}, {"side": "hold"}, {"id": "first"}], ids=["other", "invalid", "repeated"]
)
def test_any_proposal_carries_out_stops(trade, order):
    trade(id="first")
    assert trade(85, **order)["stopped"] == ["the stop at 90 sold 1 ACME at 85, for a fee of 0.085"]


def test_a_sale_and_a_stop_do_not_both_sell(trade, status):
    trade(stop=70)
    trade()
    verdict = trade(85, side="sell", stop=95)
    assert (verdict["status"], verdict["stopped"]) == ("filled", [])
    assert status((85, 0))["positions"][0]["lots"] == [{"quantity": "1", "stop": "70"}]
    assert trade(65, side="sell", quantity=1.5, stop=75)["reasons"] == [
        "a stop was filled first, and 0 ACME is held now"
    ]


def test_a_dip_between_two_looks_stops_only_the_lots_that_were_open(trade, status, monkeypatch):
    trade()
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 600)
    assert status((50, -700), (100, 0))["stopped"] == []
    standing = status((100, 0), (80, -200), (88, -300))
    assert (standing["stopped"], standing["halted"]) == (["the stop at 90 sold 1 ACME at 88, for a fee of 0.088"], None)


def test_a_stale_price_stops_a_lot_only_if_it_came_after_the_lot(trade, status, monkeypatch):
    trade()
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 5000)
    for row in ((50, -6000), (50, 1000)):
        assert "the stops of ACME were not checked" in status(row)["advice"]
    assert status((85, -2000))["positions"] == []


def test_an_agent_is_told_of_the_stop_that_its_look_carried_out(trade, cli, agents, tmp_path):
    trade()
    write(
        tmp_path,
        {"p.csv": "symbol,price\nACME,85\n", "config/strut/config.toml": '[plugins.trade]\nprices = "../p.csv"'},
    )
    agents.script = acting({"Look": [("open_tools", {"domain": "trade"}), ("trade_status", {}), "Done."]})
    cli("do", "Look", "--yes")
    assert "The stop at 90 sold 1 ACME at 85" in results(agents.requests[-1])[-1]
