import json
import time
from urllib.parse import parse_qsl, urlsplit

from tests.support.http import LoopbackServer

MARKET = {
    "symbol": "BTCUSDT",
    "status": "TRADING",
    "baseAsset": "BTC",
    "quoteAsset": "USDT",
    "isSpotTradingAllowed": True,
    "orderTypes": ["LIMIT", "MARKET"],
    "filters": [{"filterType": "PRICE_FILTER", "tickSize": "0.01"}, {"filterType": "LOT_SIZE", "stepSize": "0.001"}],
}


class Exchange(LoopbackServer):
    """As much of Binance's spot API as an order needs. It takes an order as often as it is sent."""

    def __init__(self):
        self.orders = []
        self.on_order = lambda: None
        """Called once an order is taken. It may return a status and a body to answer with."""
        self.is_down = False
        """It can't say what became of an order."""
        self.is_away = False

    @property
    def settings(self):
        options = {"fetchMarkets": {"types": ["spot"]}, "fetchCurrencies": False, "fetchMargins": False}
        return {
            "mode": "live",
            "exchange": "binance",
            "exchange_url": self.url,
            "exchange_options": options,
            "exchange_timeout": 3,
        }

    def handle(self, exchange):
        url = urlsplit(exchange.path)
        sent = dict(
            parse_qsl(url.query + "&" + exchange.rfile.read(int(exchange.headers.get("Content-Length", 0))).decode())
        )
        status, body = self._answer(f"{exchange.command} {url.path.removeprefix('/api/v3/')}", sent)
        exchange.begin(status, {"Content-Type": "application/json"})
        exchange.wfile.write(json.dumps(body).encode())

    def _answer(self, route, sent):
        match "" if self.is_away else route:
            case "GET exchangeInfo":
                return 200, {"symbols": [MARKET]}
            case "GET ticker/24hr":
                return 200, {"symbol": "BTCUSDT", "lastPrice": "100.00", "closeTime": int(1000 * time.time())}
            case "POST order":
                order = {
                    "symbol": "BTCUSDT",
                    "orderId": len(self.orders) + 1,
                    "clientOrderId": sent["newClientOrderId"],
                    "status": "FILLED",
                }
                amounts = {"executedQty": sent["quantity"], "cummulativeQuoteQty": str(100 * float(sent["quantity"]))}
                self.orders.append(order | amounts | {"side": sent["side"], "type": sent["type"]})
                return self.on_order() or (200, self.orders[-1])
            case "GET order" if not self.is_down:
                found = [each for each in self.orders if each["clientOrderId"] == sent["origClientOrderId"]]
                return (200, found[0]) if found else (400, {"code": -2013, "msg": "Order does not exist."})
        return 503, {}
