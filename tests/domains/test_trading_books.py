"""Properties of the books: they agree with the exchange after any crash, and with a plain model on paper."""

import random
import time
from contextlib import closing, suppress
from decimal import Decimal
from itertools import count
from uuid import uuid4

import ccxt
import pytest

from strut.domains.trading.ledger import Ledger
from strut.domains.trading.pipeline import Pipeline
from strut.domains.trading.prices import Quote
from strut.domains.trading.proposal import Proposal
from strut.domains.trading.settings import Rules
from tests.support.exchanges import STAND_INS
from tests.support.matching import LEAST_COST, STEP, Account
from tests.support.trading import BUY, sell, serving

ROOMY = {"max_order": 1000, "max_exposure": 10**5, "max_daily_loss": 10**5, "max_leverage": 100}


class Crash(BaseException):
    """Nothing catches it, and every transaction before it is on disk, as after a kill."""


class Session:
    """The steps of the tools, with every approval given. It can crash before or after any request."""

    def __init__(self, exchange, ledger, monkeypatch):
        self.exchange, self.ledger, self.steps_left = exchange, ledger, -1
        self.pipeline = Pipeline(Rules.of(exchange.settings | ROOMY), ledger)
        fetch = ccxt.Exchange.fetch

        def fatal(*given):
            self._step()
            answer = fetch(*given)
            self._step()
            return answer

        monkeypatch.setattr(ccxt.Exchange, "fetch", fatal)
        monkeypatch.setattr("strut.domains.trading.live_orders.SECONDS_IN_FLIGHT", -1)

    def _step(self):
        self.steps_left -= 1
        if self.steps_left == 0:
            raise Crash

    def trade(self, order, crash_at=-1):
        """Whether it crashed."""
        key, self.steps_left = uuid4().hex, crash_at
        with suppress(Crash):
            if not self.pipeline.propose(key, Proposal(**order), self.pipeline.exchange.quotes):
                self.pipeline.live.send(key)
        has_crashed, self.steps_left = self.steps_left == 0, -1
        self.pipeline.live.withdraw(key, "it lapsed")
        return has_crashed

    def check(self):
        live, account = self.pipeline.live, self.exchange.account
        live.reconcile()
        for symbol in live.review().repairs:
            live.protect(symbol)
        with self.ledger.opened() as books:
            book = books.book({"BTC/USDT": Quote(account.price, time.time())})
        held, covered = account.balances["BTC"], sum(quantity for _, quantity in account.stops)
        assert (live.review().problems, book.pending) == ([], [])
        assert book.position("BTC/USDT").quantity == held
        assert abs(book.result - account.result) < Decimal("1e-9")
        assert 0 <= held - covered < LEAST_COST / account.price * Decimal("1.5") + STEP
        assert all(stop < account.price for stop, _ in account.stops)
        assert len({order.key for order in account.orders}) == len(account.orders)


@pytest.fixture(params=STAND_INS)
def session(request, tmp_path, monkeypatch):
    with (
        serving(request.param, monkeypatch) as exchange,
        closing(Ledger(tmp_path, Rules.of(exchange.settings))) as ledger,
    ):
        yield Session(exchange, ledger, monkeypatch)


def test_a_crash_around_any_request_loses_no_fill_and_no_stop(session):
    account = session.exchange.account
    session.trade(BUY)
    for step in count(1):
        crashes = [session.trade(BUY | {"quantity": "0.3", "stop": "80"}, step)]
        session.check()
        crashes.append(session.trade(sell(max(Decimal("0.1"), account.balances["BTC"] - 1)), step))
        session.check()
        if not any(crashes):
            break
    assert step > 10


def test_the_books_agree_with_the_exchange_whatever_happens(session):
    rng, exchange = random.Random(21), session.exchange
    account = exchange.account = Account(exchange.fee_in)
    coins = {"Binance": ["received", "quote", "third"], "Bybit": ["received", "quote"]}.get(type(exchange).__name__)
    for _ in range(40):
        account.fee_in = rng.choice(coins or ["quote"])
        account.depth = rng.choice([None, None, Decimal("0.2")])
        exchange.after = lambda action: (503, {}) if action != "other" and rng.random() < 0.15 else None
        quantity, stop = Decimal(rng.randint(40, 600)) / 1000, account.price * rng.choice([98, 90, 75]) / 100
        order = BUY | {"quantity": quantity, "stop": stop} if rng.random() < 0.6 else sell(quantity)
        session.trade(order, rng.randint(1, 40))
        account.move(round(account.price * rng.choice([85, 97, 100, 103, 106, 111]) / 100, 2))
        account.depth, exchange.after = None, lambda action: None
        session.check()
    assert sum(order.is_triggered for order in account.orders) >= 3


@pytest.mark.parametrize("seed", range(3))
def test_on_paper_no_lot_outlives_its_stop_and_no_money_is_lost(tmp_path, seed):
    rng, rules = random.Random(seed), Rules(**ROOMY)
    price, cash, lots, stopped = Decimal(100), Decimal(0), [], 0

    def trade(quantity):
        nonlocal cash
        cash -= quantity * price + abs(quantity) * price / 1000

    with closing(Ledger(tmp_path, rules)) as ledger:
        pipeline = Pipeline(rules, ledger)
        for _ in range(60):
            price = round(price * rng.randint(88, 113) / 100, 2)
            with ledger.opened() as books:
                book = pipeline.observe(books, quotes := {"A": Quote(price, time.time())})
            for lot in [lot for lot in lots if (price - lot[1]) * lot[0] <= 0]:
                lots.remove(lot)
                trade(-lot[0])
                stopped += 1
            assert [[lot.quantity, lot.stop] for lot in book.position("A").lots] == lots
            assert book.result == cash + price * sum(quantity for quantity, _ in lots)

            sign, size = rng.choice([1, -1]), Decimal(rng.randint(1, 9)) / 10
            stop = price * (100 - sign * rng.choice([2, 10, 30])) / 100
            proposal = Proposal(symbol="A", side="buy" if sign > 0 else "sell", quantity=size, stop=stop)
            assert pipeline.propose(uuid4().hex, proposal, lambda _, quotes=quotes: quotes).status == "filled"
            trade(sign * size)
            while size and lots and lots[0][0] * sign < 0:
                taken = min(size, abs(lots[0][0]))
                lots[0][0], size = lots[0][0] + sign * taken, size - taken
                lots = [lot for lot in lots if lot[0]]
            if size:
                lots.append([sign * size, stop])
    assert stopped > 3
