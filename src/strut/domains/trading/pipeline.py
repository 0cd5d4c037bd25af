"""Take a proposal through validation, risk, policy and execution. Each stage is audited, and can reject it.

An order is checked and reserved in one transaction, so two orders can't both use the same remaining limit.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from strut.domains.trading import paper_trading, risk
from strut.domains.trading.exchange import Exchange
from strut.domains.trading.exchange_pair_rules import Market, stranded
from strut.domains.trading.ledger import Ledger, Transaction
from strut.domains.trading.live_trading import LiveTrading
from strut.domains.trading.positions import Book
from strut.domains.trading.prices import Quote, Quotes, fresh
from strut.domains.trading.proposal import Order, Proposal, Rejected, money, plain, validated
from strut.domains.trading.settings import Rules
from strut.domains.trading.trade_result import TradeResult, result_of
from strut.plugin import StrutError


class Pipeline:
    def __init__(self, rules: Rules, ledger: Ledger) -> None:
        self.rules = rules
        self.ledger = ledger
        self.exchange = Exchange(rules)
        self.live = LiveTrading(rules, ledger, self.exchange)

    def propose(
        self, key: str, proposal: Proposal, prices: Callable[[Collection[str]], Quotes], unprotected: Sequence[str] = ()
    ) -> TradeResult | None:
        """`None` for a live order that has passed, and waits for approval. A key that is known is not judged again.

        Paper stops are carried out whatever becomes of the proposal. Nothing opens while anything is `unprotected`.
        """
        symbol, rules = proposal.symbol.upper(), self.rules
        try:
            quotes = prices({symbol, *self.ledger.book().held})
        except StrutError as error:
            quotes = {symbol: f"is not available: {str(error).rstrip('.')}"}
        market = self._market(symbol)
        with self.ledger.opened() as tx:
            stopped = [] if rules.mode == "live" else paper_trading.stop_on_past(tx, quotes, rules)
            quotes = fresh(quotes, rules.max_price_age)
            try:
                if tx.knows(key):
                    return self._repeated(tx, key, proposal)
                tx.audit(key, "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
                order = validated(proposal, rules.currency)
                if rules.mode == "live":
                    self._reserve_live(tx, key, order, quotes, market, unprotected)
                else:
                    self._trade_on_paper(tx, key, order, quotes, stopped)
                return result_of(tx, key, rules.mode)
            except Rejected as rejection:
                return self._rejected(tx, key, rejection.stage, *rejection.reasons)
            finally:
                self._mark(tx, quotes)

    def observe(self, tx: Transaction, quotes: Quotes) -> Book:
        """The book at these prices, once paper stops are carried out."""
        if self.rules.mode != "live":
            paper_trading.stop_on_past(tx, quotes, self.rules)
        return self._mark(tx, fresh(quotes, self.rules.max_price_age))

    def refuse(self, key: str, proposal: Proposal, why: str) -> TradeResult:
        """Reject a proposal before any other stage. An order that was already sent is left as it is."""
        with self.ledger.opened() as tx:
            if tx.knows(key) and (result := result_of(tx, key, self.rules.mode)):
                return result
            tx.audit(key, "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
            return self._rejected(tx, key, "policy", why)

    def outcome(self, key: str) -> TradeResult | None:
        with self.ledger.opened() as tx:
            return result_of(tx, key, self.rules.mode)

    def _mark(self, tx: Transaction, quotes: Quotes) -> Book:
        if self.rules.mode != "live":
            paper_trading.stop_on_present(tx, quotes, self.rules)
        return tx.book(quotes)

    def _market(self, symbol: str) -> Market | str:
        """The exchange's rules for the symbol, or why there are none."""
        try:
            return self.exchange.market(symbol) if self.rules.mode == "live" else ""
        except StrutError as error:
            return str(error).rstrip(".")

    def _repeated(self, tx: Transaction, key: str, proposal: Proposal) -> TradeResult | None:
        first = tx.ticket(key).order
        with suppress(Rejected):
            if str(validated(proposal, self.rules.currency)) == str(first):
                return result_of(tx, key, self.rules.mode)
        tx.audit("", "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
        return self._rejected(tx, "", "validation", f"the id {proposal.id} was used for another order: {first}")

    def _trade_on_paper(self, tx: Transaction, key: str, order: Order, quotes: Quotes, stopped: list[Order]) -> None:
        rules = self.rules
        # An order that closes goes before the stops, at the same price, so that the two don't both sell.
        if not tx.book(quotes).is_closed_by(order):
            stopped = stopped + paper_trading.stop_on_present(tx, quotes, rules)
        if any((exit_order.symbol, exit_order.side) == (order.symbol, order.side) for exit_order in stopped):
            held = plain(tx.positions()[order.symbol].quantity)
            raise Rejected("validation", f"a stop was filled first, and {held} {order.symbol} is held now")
        book, quote = tx.book(quotes), _quote_of(order, quotes)
        self._check(tx, key, order, book, quotes, quote.price, worst=quote.price)
        tx.audit(key, "policy", "passed", f"{rules.mode} trading needs no approval")
        state = "recorded" if rules.mode == "shadow" else "filled"
        tx.add(key, order, quote.price, state, closes=book.is_closed_by(order))
        if rules.mode == "shadow":
            tx.audit(key, "execution", "recorded", str(order))
        else:
            paper_trading.fill(tx, key, order.quantity, quote, rules)

    def _reserve_live(
        self, tx: Transaction, key: str, order: Order, quotes: Quotes, market: Market | str, unprotected: Sequence[str]
    ) -> None:
        for ticket in tx.book(quotes).pending:
            if ticket.closes and (ticket.order.symbol, ticket.order.side) == (order.symbol, order.side):
                tx.drop(ticket.key, "reserved", "policy", "a later order has taken its place")
        book = tx.book(quotes)
        if book.is_closed_by(order):
            price = book.position(order.symbol).mark
            if isinstance(market, Market):
                _check_sale(order, book, market)
            self._check(tx, key, order, book, quotes, price, worst=price)
            tx.add(key, order, price, "reserved", closes=True)
        else:
            self._reserve_purchase(tx, key, order, quotes, market, unprotected)

    def _reserve_purchase(
        self, tx: Transaction, key: str, order: Order, quotes: Quotes, market: Market | str, unprotected: Sequence[str]
    ) -> None:
        book = tx.book(quotes)
        price = _quote_of(order, quotes).price
        if isinstance(market, str):
            raise Rejected("validation", market)
        if order.side == "sell" or book.position(order.symbol).quantity < 0:
            raise Rejected("validation", _more_than_held(order, book))
        order = replace(order, stop=order.stop and market.price_above(order.stop))
        limit = market.price_below(price * (1 + self.rules.slippage_percent / 100))
        self._check(tx, key, order, book, quotes, price, worst=limit)
        for ticket in book.pending:
            if ticket.state == "sent" and str(ticket.order) == str(order):
                raise Rejected("policy", f"the outcome of the same order, {ticket.key}, is still unknown")
        if problems := list(market.stop_problems(order, price, book)):
            raise Rejected("policy", *(f"its stop can't be placed at the exchange: {problem}" for problem in problems))
        if unprotected:
            raise Rejected("policy", "nothing opens until every position has its stop order")
        tx.add(key, order, limit, "reserved", closes=False)

    def _check(
        self, tx: Transaction, key: str, order: Order, book: Book, quotes: Quotes, price: Decimal, *, worst: Decimal
    ) -> None:
        closes = book.is_closed_by(order)
        if not closes and (problems := list(risk.opening_problems(order, price, book, quotes))):
            raise Rejected("validation", *problems)
        tx.audit(key, "validation", "passed", f"{order} at {plain(price)}")
        if breaches := list(risk.breaches(order, price, book, self.rules, worst=worst)):
            raise Rejected("risk", *breaches)
        detail = "it closes a position" if closes else f"the exposure before it is {money(book.exposure)}"
        tx.audit(key, "risk", "passed", detail)

    def _rejected(self, tx: Transaction, key: str, stage: str, *reasons: str) -> TradeResult:
        tx.audit(key, stage, "rejected", "; ".join(reasons))
        return TradeResult(status="rejected", stage=stage, reasons=list(reasons), order=key, mode=self.rules.mode)


def _quote_of(order: Order, quotes: Quotes) -> Quote:
    if isinstance(quote := quotes.get(order.symbol), Quote):
        return quote
    reason = (
        f"the price of {order.symbol} {quote}" if quote else f"the symbol {order.symbol} is unknown: it has no price"
    )
    raise Rejected("validation", reason)


def _check_sale(order: Order, book: Book, market: Market) -> None:
    if not market.sellable(abs(order.quantity), book.position(order.symbol).mark):
        raise Rejected("validation", f"it is under the exchange's minimum for an order ({market.minimum})")
    if left := stranded(book, order, market):
        rest = f"{plain(left)} {order.symbol}"
        raise Rejected("policy", f"the exchange would take no stop order for the {rest} that is left, so sell that too")


def _more_than_held(order: Order, book: Book) -> str:
    closable, held = book.closable(order), abs(book.position(order.symbol).quantity)
    if closable != held:
        return f"an earlier order is closing {plain(held - closable)} {order.symbol}, and its outcome is not yet known"
    return f"{plain(held)} {order.symbol} is held after fees, and a live order can't go short or close more than that"
