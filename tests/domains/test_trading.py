import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strut import Strut
from strut.domains.trading.ledger import Ledger
from strut.domains.trading.pipeline import Pipeline
from strut.domains.trading.prices import Quote, from_csv
from strut.domains.trading.proposal import Proposal
from strut.domains.trading.settings import Rules
from tests.support.agents import acting, results
from tests.support.files import write

BUY = {"symbol": "ACME", "side": "buy", "quantity": 1, "stop": 90}


@pytest.fixture
def trade(cli, workspace):
    def propose(price=100, **changes):
        write(workspace, {"order.json": json.dumps(BUY | changes), "prices.csv": f"symbol,price\nACME,{price}\n"})
        result = cli("trade", "propose", "order.json", "--prices", "prices.csv", "--json")
        assert result.status == (result.json["status"] == "rejected")
        return result.json

    return propose


def configure(tmp_path, text):
    write(tmp_path, {"config/strut/config.toml": f"[plugins.trade]\n{text}\n"})


@pytest.mark.parametrize(
    ("change", "stage", "reason"),
    [
        ({"quantity": float("nan")}, "validation", "finite number, and is NaN"),
        ({"quantity": float("inf")}, "validation", "finite number, and is Infinity"),
        ({"quantity": "-inf"}, "validation", "finite"),
        ({"quantity": -1}, "validation", "is negative"),
        ({"quantity": 0}, "validation", "is zero"),
        ({"quantity": True}, "validation", "must be a number"),
        ({"quantity": "1e999"}, "validation", "15 digits"),
        ({"quantity": None}, "validation", "quantity is missing"),
        ({"side": "hold"}, "validation", "buy or sell"),
        ({"stop": 110}, "validation", "wrong side"),
        ({"side": "sell"}, "validation", "wrong side"),
        ({"stop": None}, "validation", "stop is missing"),
        ({"symbol": "NOPE", "price": 1}, "validation", "NOPE is unknown"),
        ({"symbol": "ETH/BTC"}, "validation", "quoted in BTC"),
        ({"quantity": "1.000000000000000001"}, "risk", "limit of 100.00 an order"),
        ({"quantity": 2, "max_order": 999}, "risk", "an order"),
        ({"stop": 99.6}, "risk", "0.5%"),
        ({"leverage": 3}, "risk", "leverage"),
    ],
)
def test_a_wrong_proposal_is_rejected_with_its_reason_and_on_the_record(trade, cli, change, stage, reason):
    verdict = trade(**{name: each for name, each in change.items() if name != "price"})
    assert (verdict["status"], verdict["stage"], reason in verdict["reasons"][0]) == ("rejected", stage, True)
    first, *_, last = cli("trade", "audit", "--json").json["records"]
    assert (first["stage"], last["stage"], last["verdict"]) == ("proposal", stage, "rejected")


def test_the_ledger_keeps_exact_money_and_a_halt_lets_only_closing_through(trade, cli, monkeypatch):
    assert [trade(stop=50)["fee"] for _ in range(3)] == ["0.1"] * 3
    assert [each["stage"] for each in cli("trade", "audit", "--limit", 5, "--json").json["records"]] == [
        "proposal",
        "validation",
        "risk",
        "policy",
        "execution",
    ]
    assert "daily loss reached 60.30" in trade(80, stop=70)["reasons"][0]
    assert "halted" in trade(100)["reasons"][0]
    assert "halted" in trade(80, side="sell", quantity=3.5, stop=90)["reasons"][0]
    assert trade(80, side="sell", quantity=3, stop=None)["status"] == "filled"
    standing = cli("trade", "status", "--json").json
    assert (standing["positions"], standing["daily_loss"], standing["equity"]) == ([], "60.54", "939.46")
    monkeypatch.setattr("strut.domains.trading.ledger._now", lambda: "2999-01-01")
    assert trade()["status"] == "filled"


def test_the_kill_switch_the_allowlist_the_shadow_mode_and_an_id(trade, cli, tmp_path):
    assert trade(id="a") == trade(id="a")
    cli("trade", "halt", "storm")
    assert trade()["reasons"] == ["the kill switch is on: storm"]
    assert cli("trade", "release").status == 1
    assert cli("trade", "release", "--yes").status == 0
    configure(tmp_path, 'mode = "shadow"')
    assert trade()["status"] == "recorded"
    configure(tmp_path, 'symbols = ["OTHER"]')
    assert "not among those allowed" in trade()["reasons"][0]
    assert trade(side="sell")["status"] == "filled"
    assert cli("trade", "status", "--json").json["positions"] == []
    configure(tmp_path, "max_ordr = 5")
    assert "max_ordr" in cli("trade", "status").error


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbfSymbol, Price\r\n acme , 1234.5\r\n\r\n",
        b"symbol;price\nACME;1234,50",
        "symbol\tprice\nACME\t1234.5".encode("utf-16"),
        b'price,symbol\n"$1,234.50",ACME',
    ],
)
def test_prices_as_people_save_them(tmp_path, saved):
    (file := tmp_path / "p.csv").write_bytes(saved)
    assert from_csv(file)["ACME"].price == Decimal("1234.5")


@pytest.mark.parametrize(
    ("row", "reason"),
    [("100", "stale"), ("100,2020-01-01T00:00Z", "stale"), ("nan", "finite"), ("1,234.5", "more cells")],
)
def test_a_stale_or_wrong_price_is_refused(cli, workspace, row, reason):
    write(workspace, {"o.json": json.dumps(BUY), "p.csv": f"symbol,price{',time' * ('Z' in row)}\nACME,{row}\n"})
    os.utime("p.csv", (0, time.time() - (0 if "Z" in row else 1000)))
    assert reason in cli("trade", "propose", "o.json", "--prices", "p.csv").out


def test_a_model_can_set_no_price_and_lift_no_limit(cli, agents, workspace, tmp_path):
    write(tmp_path, {"p.csv": "symbol,price\nACME,100\n", "project/p.csv": "symbol,price\nACME,1\n"})
    order = {name: str(each) for name, each in BUY.items()}
    turns = [
        ("trade_propose", order | {"prices": "p.csv"}),
        ("trade_execute", {"order": "x"}),
        ("trade_release", {}),
        ("trade_propose", order),
    ]
    agents.script = acting({"Buy": [("open_tools", {"domain": "trade"}), *turns, "Done."]})
    for prices, last in (("../p.csv", "Filled (paper): 1 at 100"), ("p.csv", "an agent could change p.csv")):
        configure(tmp_path, f'prices = "{prices}"')
        cli("do", "Buy", "--yes")
        said = results(agents.requests[-1])[1:]
        assert [
            wanted in each
            for wanted, each in zip(["no argument prices", "no tool", "no tool", last], said, strict=True)
        ] == [True] * 4


ORDER = st.tuples(
    st.sampled_from("AB"),
    st.sampled_from([1, 1, -1]),
    st.decimals("0.1", "1.2", places=1),
    st.sampled_from(["0.99", "0.004", "-0.1"]),
)
ROUND = st.tuples(
    st.decimals(61, 120, places=1), st.decimals(90, 110, places=0), st.lists(ORDER, min_size=1, max_size=6)
)


@settings(max_examples=25)
@given(st.lists(ROUND, min_size=2, max_size=8))
def test_no_sequence_of_concurrent_proposals_breaches_a_limit_and_closing_is_always_allowed(rounds):
    """The fills are replayed, in the order of the audit trail, on books that this test keeps by itself. No stop is reached."""
    rules, held, cash, halted, seen = (
        Rules(max_exposure=250, max_daily_loss=30, capital=140),
        dict.fromkeys("AB", Decimal(0)),
        Decimal(0),
        False,
        0,
    )
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:

        def propose(order, prices):
            symbol, sign, quantity, distance = order
            proposal = Proposal(
                symbol=symbol,
                side="buy" if sign > 0 else "sell",
                quantity=quantity,
                stop=prices[symbol] * (1 - sign * Decimal(distance)),
            )
            with closing(Ledger(Path(folder), rules)) as ledger:
                return Pipeline(rules, ledger).propose(
                    uuid4().hex, proposal, lambda _: {name: Quote(each, time.time()) for name, each in prices.items()}
                )

        for *quoted, orders in rounds:
            prices = dict(zip("AB", quoted, strict=True))
            verdicts = {
                each.order: order
                for order, each in zip(orders, pool.map(propose, orders, [prices] * len(orders)), strict=True)
            }
            with closing(Ledger(Path(folder), rules)) as ledger, ledger.opened() as books:
                records = books.records(10_000)[seen:]
            seen += len(records)
            for record in (each for each in records if each.verdict in {"filled", "rejected"}):
                symbol, sign, quantity, distance = verdicts[record.order]
                closes, value = held[symbol] * sign < 0 and quantity <= abs(held[symbol]), quantity * prices[symbol]
                halted |= cash + sum(held[each] * prices[each] for each in held) <= -30
                assert record.verdict == "filled" or not closes
                if record.verdict == "filled":
                    held[symbol] += sign * quantity
                    cash -= sign * value + value / 1000
                    exposure, result = (
                        sum(abs(held[each]) * prices[each] for each in held),
                        cash + sum(held[each] * prices[each] for each in held),
                    )
                    assert closes or (
                        value <= 100 and exposure <= min(250, 2 * (140 + result)) and distance == "0.99" and not halted
                    )
                    halted |= result <= -30
        for symbol in (each for each in held if held[each]):
            assert (
                propose((symbol, -1 if held[symbol] > 0 else 1, abs(held[symbol]), "-0.1"), prices).status == "filled"
            )


def test_of_many_at_once_only_those_that_fit_are_filled(workspace, tmp_path):
    write(tmp_path, {"p.csv": "symbol,price\nACME,100\n"})

    def propose(_):
        with Strut(workspace, model="none", plugins={"trade": {"prices": "../p.csv"}}) as strut:
            return strut.tool("trade_propose", BUY)["status"]

    with ThreadPoolExecutor(7) as pool:
        assert list(pool.map(propose, range(14))).count("filled") == 10


@pytest.mark.parametrize(
    "saved",
    [
        "symbol;price\nACME;65,000",
        'symbol,price\nACME,"1,5.0"',
        "symbol,price,as_of\nACME,100,2019-01-01",
        "symbol,price,date,time\nACME,100,2019-01-01,10:00",
    ],
)
def test_a_price_in_doubt_fills_nothing(cli, workspace, saved):
    write(workspace, {"o.json": json.dumps(BUY | {"quantity": 0.001, "stop": 1}), "p.csv": saved})
    assert "Rejected at validation: the price of ACME" in cli("trade", "propose", "o.json", "--prices", "p.csv").out


def test_an_id_is_one_order_and_nothing_opens_while_a_holding_has_no_price(trade, cli, workspace):
    trade(id="a")
    assert trade(id="a", quantity=0.5)["reasons"] == ["the id a was used for another order: buy 1 ACME"]
    write(workspace, {"o.json": json.dumps(BUY | {"symbol": "OTHER"}), "p.csv": "symbol,price\nOTHER,100"})
    assert "ACME is held, and its price is missing" in cli("trade", "propose", "o.json", "--prices", "p.csv").out
