"""A `trading.db` of version 1 opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from strut import Strut
from tests.support.files import write
from tests.support.trading import Trader, sell, serving

RELEASED = Path(__file__).with_name("trading_v1.sql")


@pytest.fixture
def stored(workspace):
    """Gives the rows of a query on the file as it was."""
    with Strut(workspace, model="none") as strut:
        strut.tool("trade_audit", {})
    (file := workspace / ".strut/trading.db").unlink()
    with closing(sqlite3.connect(file)) as database, closing(sqlite3.connect(":memory:")) as original:
        for connection in (database, original):
            connection.executescript(RELEASED.read_text())
        yield lambda query: original.execute(query).fetchall()


def test_positions_orders_the_halt_and_the_audit_trail_are_kept(stored, cli, workspace):
    standing = cli("trade", "status", "--json").json
    assert [(held["symbol"], held["quantity"], held["stop"]) for held in standing["positions"]] == [
        ("ACME", "1.5", "80"),
        ("SHORT", "-1", "55"),
    ]
    assert (standing["exposure"], standing["equity"]) == ("200", "999.75")
    assert standing["halted"] == "the kill switch is on: storm"
    records = cli("trade", "audit", "--limit", 1000, "--json").json["records"]
    assert [tuple(record.values()) for record in records] == stored("SELECT at, key, stage, verdict, detail FROM audit")

    order = '{"symbol": "ACME", "side": "buy", "quantity": 1, "stop": 90, "id": "ACMEbuy1"}'
    write(workspace, {"order.json": order, "prices.csv": "symbol,price\nACME,79\nSHORT,56"})
    again = cli("trade", "propose", "order.json", "--prices", "prices.csv", "--json").json
    assert (again["status"], again["filled"], again["price"], again["fee"]) == ("filled", "1", "100", "0.1")
    assert (len(again["stopped"]), cli("trade", "status", "--json").json["equity"]) == (2, "962.0755")


def test_an_order_whose_id_was_dropped_is_found_by_its_key(stored, workspace, monkeypatch):
    ((key, since),) = stored("SELECT key, since FROM orders WHERE account = 'live bybit'")
    with serving("bybit", monkeypatch) as exchange:
        exchange.account.place(key, "buy", "0.9", limit="100.1").at = since
        assert Trader(workspace, exchange).agreed_status()["positions"][0]["protected"] == "0.899"


def test_a_coinbase_order_that_was_booked_as_never_received_is_unknown_again(stored, workspace, monkeypatch):
    monkeypatch.setattr("strut.domains.trading.live_orders.SECONDS_IN_FLIGHT", -1)
    with serving("coinbase", monkeypatch) as exchange:
        live = Trader(workspace, exchange)
        standing = live.status()
        assert (standing["exposure"], "look for it at the exchange" in standing["warnings"][0]) == ("90.09", True)
        assert live.call("write_off", {"symbol": "BTC/USDT"})["orders"] == ["buy 0.9 BTC/USDT"]
        assert live.agreed_status()["exposure"] == "0"


@pytest.mark.parametrize("fee_in", ["quote", "received"])
def test_a_live_position_gets_its_stop_order_or_can_be_sold(stored, workspace, monkeypatch, fee_in):
    with serving("binance", monkeypatch) as exchange:
        exchange.account.fee_in = fee_in
        exchange.account.place("earlier", "buy", "0.9")
        live = Trader(workspace, exchange)
        if fee_in == "quote":
            assert live.agreed_status()["positions"][0]["protected"] == "0.9"
        else:
            assert "InsufficientFunds" in live.status()["warnings"][0]
            assert live.propose(sell("0.899"))["status"] == "filled"


def test_a_position_on_an_exchange_that_is_now_refused_is_still_shown(stored, workspace, monkeypatch):
    with closing(sqlite3.connect(workspace / ".strut/trading.db")) as database, database:
        database.execute("UPDATE positions SET account = 'live binanceus' WHERE account = 'live binance'")
    with serving("binance", monkeypatch) as exchange:
        standing = Trader(workspace, exchange).status(exchange="binanceus")
    assert (standing["positions"][0]["quantity"], "close it at the exchange" in standing["warnings"][0]) == (
        "0.9",
        True,
    )
