"""Stand-ins for the spot APIs of four exchanges. Each refuses what its exchange does, and tells no more than it does."""

import json
import re
import time
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

from tests.support.http import LoopbackServer
from tests.support.matching import FEE_RATE, LEAST_COST, STEP, THIRD_PRICE, TICK, Account, Refusal


def require(condition):
    if not condition:
        raise Refusal("invalid")


class StandIn(LoopbackServer):
    fee_in = "quote"

    def __init__(self):
        self.account = Account(self.fee_in)
        self.before = self.after = lambda action: None
        """Called around `place`, `find`, `cancel` and `other`. Either may return a status and a body to answer with."""

    @property
    def settings(self):
        return {"mode": "live", "exchange": type(self).__name__.lower(), "exchange_url": self.url}

    def handle(self, exchange):
        url, body = (
            urlsplit(exchange.path),
            exchange.rfile.read(int(exchange.headers.get("Content-Length", 0))).decode(),
        )
        sent = dict(parse_qsl(url.query)) | (json.loads(body) if body.startswith("{") else dict(parse_qsl(body)))
        route = f"{exchange.command} {url.path}"
        action = next((name for name, pattern in self.actions.items() if re.search(pattern, route)), "other")
        if not (answer := self.before(action)):
            try:
                answer = 200, getattr(self, action)(url.path, sent)
            except Refusal as refusal:
                answer = self.refusal(*refusal.args)
            answer = self.after(action) or answer
        exchange.begin(answer[0], {"Content-Type": "application/json"})
        exchange.wfile.write(json.dumps(answer[1], default=lambda number: f"{number:f}").encode())

    def matching(self, order_id=None, key=None):
        return [order for order in self.account.orders if (order.id == order_id if order_id else order.key == key)]

    def one(self, order_id=None, key=None):
        if not (found := self.matching(order_id, key)):
            raise Refusal("unknown")
        return found[-1]


class Binance(StandIn):
    """Only the answer to a new order has its fees. Later they are in its trades."""

    fee_in = "received"
    actions = {"place": "POST .*/order$", "find": "GET .*/(order|myTrades)$", "cancel": "DELETE .*/order$"}
    order_types = ("LIMIT", "MARKET", "STOP_LOSS", "STOP_LOSS_LIMIT")

    def other(self, path, sent):
        if path == "/api/v3/ticker/24hr":
            price = self.account.price if sent["symbol"] == "BTCUSDT" else THIRD_PRICE
            return {"symbol": sent["symbol"], "lastPrice": price, "closeTime": int(1000 * time.time())}
        require(path == "/api/v3/exchangeInfo")
        filters = [
            {"filterType": "PRICE_FILTER", "tickSize": TICK},
            {"filterType": "LOT_SIZE", "stepSize": STEP, "minQty": STEP},
            {"filterType": "NOTIONAL", "minNotional": LEAST_COST},
            {"filterType": "PERCENT_PRICE_BY_SIDE", "askMultiplierDown": "0.2"},
            {"filterType": "MAX_NUM_ALGO_ORDERS", "maxNumAlgoOrders": 5},
        ]
        pair = {"status": "TRADING", "quoteAsset": "USDT", "orderTypes": self.order_types, "filters": filters}
        pair["isSpotTradingAllowed"] = True
        return {"symbols": [pair | {"symbol": f"{coin}USDT", "baseAsset": coin} for coin in ("BTC", "BNB")]}

    def place(self, path, sent):
        known = "symbol side type quantity price stopPrice timeInForce newClientOrderId newOrderRespType"
        require(sent.keys() <= {*known.split(), "timestamp", "recvWindow", "signature"})
        kind = sent["type"]
        require(kind in self.order_types and re.fullmatch(r"[.A-Z:/a-z0-9_-]{1,36}", sent["newClientOrderId"]))
        require(sent.get("timeInForce") == {"LIMIT": "IOC", "STOP_LOSS_LIMIT": "GTC"}.get(kind))
        require(("stopPrice" in sent) == kind.startswith("STOP") and ("price" in sent) == kind.endswith("LIMIT"))
        require("stopPrice" not in sent or len(self.account.stops) < 5)
        require(Decimal(sent.get("price") or sent.get("stopPrice") or self.account.price) >= self.account.price / 5)
        order = self.account.place(
            sent["newClientOrderId"], sent["side"], sent["quantity"], sent.get("price"), sent.get("stopPrice")
        )
        return self._order(order) | {"fills": self._trades(order)}

    def find(self, path, sent):
        order = self.one(sent.get("orderId"), sent.get("origClientOrderId"))
        return self._trades(order) if path.endswith("myTrades") else self._order(order)

    def cancel(self, path, sent):
        return self._order(self.account.cancel(self.one(sent["orderId"])))

    def refusal(self, kind):
        code, message = {
            "invalid": (-1013, "Filter failure: NOTIONAL"),
            "funds": (-2010, "Account has insufficient balance for requested action."),
            "trigger": (-2010, "Stop price would trigger immediately."),
            "unknown": (-2013, "Order does not exist."),
        }[kind]
        return 400, {"code": code, "msg": message}

    def _order(self, order):
        waiting = "PARTIALLY_FILLED" if order.trades else "NEW"
        return {
            "symbol": "BTCUSDT",
            "orderId": int(order.id),
            "clientOrderId": order.key,
            "status": {"open": waiting, "cancelled": "CANCELED"}.get(order.state, order.state.upper()),
            "side": order.side.upper(),
            "price": order.limit or "0",
            "origQty": order.quantity,
            "executedQty": order.filled,
            "cummulativeQuoteQty": order.cost,
        }

    def _trades(self, order):
        return [
            {"symbol": "BTCUSDT", "qty": quantity, "price": price, "commission": fee, "commissionAsset": coin}
            for quantity, price, fee, coin in order.trades
        ]


class Bybit(StandIn):
    """It answers with ids alone. Its first list forgets closed orders, and its history is read a week at a time."""

    fee_in = "received"
    actions = {"place": "/v5/order/create", "find": "/v5/order/(realtime|history)", "cancel": "/v5/order/cancel"}
    is_unified = True

    def other(self, path, sent):
        sizes = {"basePrecision": STEP, "minOrderQty": STEP, "minOrderAmt": LEAST_COST}
        pair = {"symbol": "BTCUSDT", "baseCoin": "BTC", "quoteCoin": "USDT", "status": "Trading"}
        results = {
            "/v5/market/instruments-info": {
                "list": [pair | {"lotSizeFilter": sizes, "priceFilter": {"tickSize": TICK}}]
            },
            "/v5/market/tickers": {"list": [{"symbol": "BTCUSDT", "lastPrice": self.account.price}]},
            "/v5/user/query-api": {"unified": 0, "uta": int(self.is_unified)},
            "/v5/account/info": {"unifiedMarginStatus": 5 if self.is_unified else 1},
        }
        require(path in results and sent.get("category", "spot") == "spot")
        return {"retCode": 0, "result": results[path]}

    def place(self, path, sent):
        require(sent["category"] == "spot" and re.fullmatch(r"[\w-]{1,36}", sent["orderLinkId"]))
        require(not sent.keys() & {"reduceOnly", "triggerDirection"} and sent.get("marketUnit") != "quoteCoin")
        require(sent.get("orderFilter") == ("tpslOrder" if "triggerPrice" in sent else None))
        require(sent.get("timeInForce") == ("IOC" if sent["orderType"] == "Limit" else None))
        order = self.account.place(
            sent["orderLinkId"], sent["side"], sent["qty"], sent.get("price"), sent.get("triggerPrice")
        )
        return {"retCode": 0, "result": {"orderId": order.id, "orderLinkId": order.key}}

    def find(self, path, sent):
        require(sent["category"] == "spot")
        start = int(sent["startTime"]) / 1000 if "startTime" in sent else time.time() - 7 * 86400
        found = [
            self._order(order)
            for order in self.matching(sent.get("orderId"), sent.get("orderLinkId"))
            if (order.state == "open") == path.endswith("realtime")
            and (order.state == "open" or start <= order.at <= start + 7 * 86400)
        ]
        return {"retCode": 0, "result": {"list": found, "nextPageCursor": ""}}

    def cancel(self, path, sent):
        if sent["orderFilter"] != "tpslOrder":
            raise Refusal("unknown")
        return {"retCode": 0, "result": {"orderId": self.account.cancel(self.one(sent["orderId"])).id}}

    def refusal(self, kind):
        return 200, {"retCode": {"invalid": 170140, "funds": 170131, "trigger": 10001, "unknown": 170213}[kind]}

    def _order(self, order):
        ended = "PartiallyFilledCanceled" if order.trades else "Deactivated" if order.stop else "Cancelled"
        waiting = "PartiallyFilled" if order.trades else "Untriggered"
        return {
            "symbol": "BTCUSDT",
            "orderId": order.id,
            "orderLinkId": order.key,
            "orderStatus": {"open": waiting, "filled": "Filled"}.get(order.state, ended),
            "side": order.side.capitalize(),
            "qty": order.quantity,
            "cumExecQty": order.filled,
            "cumExecValue": order.cost,
            "avgPrice": order.average or "",
            "cumFeeDetail": order.fees,
            "createdTime": str(int(1000 * order.at)),
        }


class Coinbase(StandIn):
    """It answers with ids alone, has no search by the client's id, and has only stops with a limit."""

    actions = {"place": "POST .*/orders$", "find": "/orders/historical/", "cancel": "/orders/batch_cancel"}

    def other(self, path, sent):
        if path.endswith("/ticker"):
            return {"trades": [{"price": self.account.price, "time": datetime.now(UTC).isoformat()}]}
        if path.endswith("/transaction_summary"):
            return {"fee_tier": {"taker_fee_rate": FEE_RATE}}
        require(path.endswith("/products"))
        pair = {
            "product_id": "BTC-USDT",
            "base_currency_id": "BTC",
            "quote_currency_id": "USDT",
            "product_type": "SPOT",
        }
        sizes = {"base_increment": STEP, "price_increment": TICK, "base_min_size": STEP, "quote_min_size": LEAST_COST}
        return {"products": [] if "product_type" in sent else [pair | sizes]}

    def place(self, path, sent):
        require(sent.keys() == {"client_order_id", "product_id", "side", "order_configuration"})
        ((kind, terms),) = sent["order_configuration"].items()
        require(kind in {"sor_limit_ioc", "market_market_ioc", "stop_limit_stop_limit_gtc"})
        require(terms.get("stop_direction") in {None, "STOP_DIRECTION_STOP_DOWN"})
        order = self.account.place(
            sent["client_order_id"], sent["side"], terms["base_size"], terms.get("limit_price"), terms.get("stop_price")
        )
        ids = {"order_id": order.id, "client_order_id": order.key, "product_id": "BTC-USDT", "side": sent["side"]}
        return {"success": True, "success_response": ids}

    def find(self, path, sent):
        if not path.endswith("/batch"):
            return {"order": self._order(self.one(path.rpartition("/")[2]))}
        start, end = (datetime.fromisoformat(sent[name]).timestamp() for name in ("start_date", "end_date"))
        found, first = [order for order in self.account.orders if start <= order.at < end], int(sent.get("cursor", 0))
        page = [self._order(order) for order in found[first : first + 2]]
        return {"orders": page, "has_next": first + 2 < len(found), "cursor": str(first + 2)}

    def cancel(self, path, sent):
        order = self.one(*sent["order_ids"])
        return {
            "results": [{"order_id": order.id, "success": order.state == "open" and bool(self.account.cancel(order))}]
        }

    def refusal(self, kind):
        if kind == "unknown":
            return 404, {"error": "NOT_FOUND", "error_description": "order with this orderID was not found"}
        reason = {"invalid": "INVALID_BASE_SIZE_TOO_SMALL", "funds": "INSUFFICIENT_FUND"}.get(
            kind, "INVALID_STOP_PRICE"
        )
        return 200, {
            "success": False,
            "error_response": {"error": reason, "preview_failure_reason": f"PREVIEW_{reason}"},
        }

    def _order(self, order):
        return {
            "order_id": order.id,
            "client_order_id": order.key,
            "product_id": "BTC-USDT",
            "side": order.side.upper(),
            "status": {"expired": "CANCELLED"}.get(order.state, order.state.upper()),
            "filled_size": order.filled,
            "filled_value": order.cost,
            "average_filled_price": order.average,
            "total_fees": order.fees["USDT"],
        }


class Kraken(StandIn):
    """It answers with its id alone, and needs that to give one order. A fee is always stated in the quote currency."""

    actions = {"place": "/AddOrder", "find": "/(Query|Open|Closed)Orders", "cancel": "/CancelOrder"}

    def other(self, path, sent):
        pair = {
            "altname": "XBTUSDT",
            "base": "XXBT",
            "quote": "USDT",
            "status": "online",
            "fees": [[0, 100 * FEE_RATE]],
        }
        sizes = {"pair_decimals": 2, "lot_decimals": 3, "ordermin": STEP, "costmin": LEAST_COST}
        results = {
            "/0/public/Assets": {
                "XXBT": {"altname": "XBT", "decimals": 10},
                "USDT": {"altname": "USDT", "decimals": 8},
            },
            "/0/public/AssetPairs": {"XBTUSDT": pair | sizes},
            "/0/public/Ticker": {"XBTUSDT": {"c": [self.account.price, "1"]}},
        }
        require(path in results)
        return {"error": [], "result": results[path]}

    def place(self, path, sent):
        require(re.fullmatch(r"[0-9a-f]{32}|[0-9a-f-]{36}|[ -~]{1,18}", sent["cl_ord_id"]) and sent["oflags"] == "fciq")
        kind, price = sent["ordertype"], sent.get("price")
        require(kind in {"limit", "market", "stop-loss"} and sent.get("timeinforce") == {"limit": "IOC"}.get(kind))
        limit, stop = (None, price) if kind == "stop-loss" else (price, None)
        order = self.account.place(sent["cl_ord_id"], sent["type"], sent["volume"], limit, stop)
        described = f"{order.side} {order.quantity} XBTUSDT @ {kind.replace('-', ' ')} {price or ''}"
        return {"error": [], "result": {"txid": [order.id], "descr": {"order": described.strip()}}}

    def find(self, path, sent):
        if path.endswith("QueryOrders"):
            require("txid" in sent and "userref" not in sent)
            return {"error": [], "result": {order.id: self._order(order) for order in self.matching(sent["txid"])}}
        name = "open" if path.endswith("OpenOrders") else "closed"
        found = [order for order in self.matching(key=sent["cl_ord_id"]) if (order.state == "open") == (name == "open")]
        return {"error": [], "result": {name: {order.id: self._order(order) for order in found}}}

    def cancel(self, path, sent):
        self.account.cancel(self.one(sent["txid"]))
        return {"error": [], "result": {"count": 1}}

    def refusal(self, kind):
        reason = {"invalid": "Cost minimum not met", "funds": "Insufficient funds", "unknown": "Unknown order"}
        return 200, {"error": [f"EOrder:{reason.get(kind, 'Invalid price')}"]}

    def _order(self, order):
        return {
            "cl_ord_id": order.key,
            "status": {"open": "open", "filled": "closed"}.get(order.state, "canceled"),
            "descr": {"pair": "XBTUSDT", "type": order.side},
            "vol": order.quantity,
            "vol_exec": order.filled,
            "cost": order.cost,
            "price": order.average,
            "fee": order.fees["USDT"] + order.fees["BTC"] * order.average,
            "oflags": "fcib" if order.fees["BTC"] else "fciq",
        }


STAND_INS = {"binance": Binance, "bybit": Bybit, "coinbase": Coinbase, "kraken": Kraken}
