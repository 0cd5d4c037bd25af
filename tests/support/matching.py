"""One spot account and one pair, BTC/USDT: the part of an exchange that is the same behind every API."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

STEP, TICK, LEAST_COST, FEE_RATE = Decimal("0.001"), Decimal("0.01"), Decimal(5), Decimal("0.001")
THIRD_COIN, THIRD_PRICE = "BNB", Decimal(20)


class Refusal(Exception):
    """Of one kind: invalid, funds, trigger or unknown."""


@dataclass
class Placed:
    id: str
    key: str
    side: str
    quantity: Decimal
    limit: Decimal | None
    stop: Decimal | None
    at: float = field(default_factory=time.time)
    state: str = "open"
    is_triggered: bool = False
    trades: list = field(default_factory=list)
    """Each is a quantity, a price, a fee and the fee's coin."""

    @property
    def filled(self):
        return sum((quantity for quantity, *_ in self.trades), Decimal(0))

    @property
    def cost(self):
        return sum((quantity * price for quantity, price, *_ in self.trades), Decimal(0))

    @property
    def average(self):
        return self.cost / self.filled if self.trades else Decimal(0)

    @property
    def fees(self):
        fees = defaultdict(Decimal)
        for *_, fee, coin in self.trades:
            fees[coin] += fee
        return fees


class Account:
    """It takes an order as often as it is sent. The coins of an open order are set aside."""

    def __init__(self, fee_in):
        self.price = Decimal(100)
        self.balances = defaultdict(Decimal, {"USDT": Decimal(1000), THIRD_COIN: Decimal(1)})
        self.orders = []
        self.fee_in = fee_in
        """`received`, `quote` or `third`."""
        self.depth = None
        """The most that one order can fill at a time."""
        self.refuses = lambda order: False

    @property
    def stops(self):
        return sorted((order.stop, order.quantity - order.filled) for order in self.orders if order.state == "open")

    @property
    def result(self):
        coins = self.balances
        return coins["USDT"] - 1000 + coins["BTC"] * self.price + (coins[THIRD_COIN] - 1) * THIRD_PRICE

    def place(self, key, side, quantity, limit=None, stop=None):
        quantity, limit, stop = (number and Decimal(number) for number in (quantity, limit, stop))
        order = Placed(str(7001 + len(self.orders)), key, side.lower(), quantity, limit, stop)
        is_off_grid = quantity % STEP or any(price % TICK for price in (limit, stop) if price)
        if is_off_grid or quantity * (limit or stop or self.price) < LEAST_COST or self.refuses(order):
            raise Refusal("invalid")
        if stop and stop >= self.price:
            raise Refusal("trigger")
        if order.side == "sell" and quantity > self.balances["BTC"] - sum(left for _, left in self.stops):
            raise Refusal("funds")
        if order.side == "buy" and quantity * (limit or self.price) > self.balances["USDT"]:
            raise Refusal("funds")
        self.orders.append(order)
        if not stop:
            self._match(order)
            order.state = "filled" if order.state == "filled" else "expired"
        return order

    def cancel(self, order):
        if order.state != "open":
            raise Refusal("unknown")
        order.state = "cancelled"
        return order

    def move(self, price):
        self.price = Decimal(price)
        for order in self.orders:
            if order.state == "open":
                order.is_triggered |= self.price <= order.stop
                if order.is_triggered:
                    self._match(order)

    def _match(self, order):
        sign = 1 if order.side == "buy" else -1
        if order.limit and (order.limit - self.price) * sign < 0:
            return
        quantity = min(order.quantity - order.filled, self.depth or order.quantity)
        fee, coin = quantity * self.price * FEE_RATE, "USDT"
        if self.fee_in == "third":
            fee, coin = fee * Decimal("0.75") / THIRD_PRICE, THIRD_COIN
        elif self.fee_in == "received" and order.side == "buy":
            fee, coin = quantity * FEE_RATE, "BTC"
        order.trades.append((quantity, self.price, fee, coin))
        self.balances["BTC"] += sign * quantity
        self.balances["USDT"] -= sign * quantity * self.price
        self.balances[coin] -= fee
        if order.filled == order.quantity:
            order.state = "filled"
