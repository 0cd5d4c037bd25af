"""Proposal, validation, risk, policy, execution. A rejection at any stage is the end, and each leaves a record.

An order is judged and reserved in one transaction, so two at once can't both take the same room.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from strut.domains.trading import paper_trading, risk
from strut.domains.trading.exchange import Exchange
from strut.domains.trading.ledger import Books, Ledger
from strut.domains.trading.live_trading import Live
from strut.domains.trading.market import Market, stranded
from strut.domains.trading.positions import Book
from strut.domains.trading.prices import Quote, Quotes, fresh
from strut.domains.trading.proposal import Order, Proposal, Rejected, money, plain, validated
from strut.domains.trading.settings import Rules
from strut.domains.trading.verdict import Verdict, verdict_on
from strut.plugin import StrutError


class Pipeline:
    def __init__(self, rules: Rules, ledger: Ledger) -> None:
        self.rules = rules
        self.ledger = ledger
        self.exchange = Exchange(rules)
        self.live = Live(rules, ledger, self.exchange)

    def propose(
        self, key: str, proposal: Proposal, prices: Callable[[Collection[str]], Quotes], unprotected: Sequence[str] = ()
    ) -> Verdict | None:
        """`None` for a live order that has passed, and waits for approval. A key that is known is not judged again.

        Paper stops are carried out whatever becomes of the proposal. Nothing opens while anything is `unprotected`.
        """
        symbol, rules = proposal.symbol.upper(), self.rules
        try:
            quotes = prices({symbol, *self.ledger.book().held})
        except StrutError as error:
            quotes = {symbol: f"is not to be had: {str(error).rstrip('.')}"}
        market = self._market(symbol)
        with self.ledger.opened() as books:
            stopped = [] if rules.mode == "live" else paper_trading.stop_on_past(books, quotes, rules)
            quotes = fresh(quotes, rules.max_price_age)
            try:
                if books.knows(key):
                    return self._again(books, key, proposal)
                books.audit(key, "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
                order = validated(proposal, rules.currency)
                if rules.mode == "live":
                    self._reserve_live(books, key, order, quotes, market, unprotected)
                else:
                    self._trade_on_paper(books, key, order, quotes, stopped)
                return verdict_on(books, key, rules.mode)
            except Rejected as rejection:
                return self._rejected(books, key, rejection.stage, *rejection.reasons)
            finally:
                self._mark(books, quotes)

    def observe(self, books: Books, quotes: Quotes) -> Book:
        """The book at these prices, once paper stops are carried out."""
        if self.rules.mode != "live":
            paper_trading.stop_on_past(books, quotes, self.rules)
        return self._mark(books, fresh(quotes, self.rules.max_price_age))

    def refuse(self, key: str, proposal: Proposal, why: str) -> Verdict:
        """Before anything else is tried. What has been sent already stays as it is."""
        with self.ledger.opened() as books:
            if books.knows(key) and (verdict := verdict_on(books, key, self.rules.mode)):
                return verdict
            books.audit(key, "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
            return self._rejected(books, key, "policy", why)

    def outcome(self, key: str) -> Verdict | None:
        with self.ledger.opened() as books:
            return verdict_on(books, key, self.rules.mode)

    def _mark(self, books: Books, quotes: Quotes) -> Book:
        if self.rules.mode != "live":
            paper_trading.stop_on_present(books, quotes, self.rules)
        return books.book(quotes)

    def _market(self, symbol: str) -> Market | str:
        """Or why there is none."""
        try:
            return self.exchange.market(symbol) if self.rules.mode == "live" else ""
        except StrutError as error:
            return str(error).rstrip(".")

    def _again(self, books: Books, key: str, proposal: Proposal) -> Verdict | None:
        first = books.ticket(key).order
        with suppress(Rejected):
            if str(validated(proposal, self.rules.currency)) == str(first):
                return verdict_on(books, key, self.rules.mode)
        books.audit("", "proposal", "received", proposal.model_dump_json(exclude_defaults=True))
        return self._rejected(books, "", "validation", f"the id {proposal.id} was used for another order: {first}")

    def _trade_on_paper(self, books: Books, key: str, order: Order, quotes: Quotes, stopped: list[Order]) -> None:
        rules = self.rules
        # An order that closes goes before the stops, at the same price, so that the two don't both sell.
        if not books.book(quotes).is_closed_by(order):
            stopped = stopped + paper_trading.stop_on_present(books, quotes, rules)
        if any((exit_order.symbol, exit_order.side) == (order.symbol, order.side) for exit_order in stopped):
            held = plain(books.positions()[order.symbol].quantity)
            raise Rejected("validation", f"a stop was filled first, and {held} {order.symbol} is held now")
        book, quote = books.book(quotes), _quote_of(order, quotes)
        self._judge(books, key, order, book, quotes, quote.price, dearest=quote.price)
        books.audit(key, "policy", "passed", f"{rules.mode} trading needs no approval")
        state = "recorded" if rules.mode == "shadow" else "filled"
        books.add(key, order, quote.price, state, closes=book.is_closed_by(order))
        if rules.mode == "shadow":
            books.audit(key, "execution", "recorded", str(order))
        else:
            paper_trading.fill(books, key, order.quantity, quote, rules)

    def _reserve_live(
        self, books: Books, key: str, order: Order, quotes: Quotes, market: Market | str, unprotected: Sequence[str]
    ) -> None:
        for ticket in books.book(quotes).pending:
            if ticket.closes and (ticket.order.symbol, ticket.order.side) == (order.symbol, order.side):
                books.drop(ticket.key, "reserved", "policy", "a later order has taken its place")
        book = books.book(quotes)
        if book.is_closed_by(order):
            price = book.position(order.symbol).mark
            if isinstance(market, Market):
                _check_sale(order, book, market)
            self._judge(books, key, order, book, quotes, price, dearest=price)
            books.add(key, order, price, "reserved", closes=True)
        else:
            self._reserve_purchase(books, key, order, quotes, market, unprotected)

    def _reserve_purchase(
        self, books: Books, key: str, order: Order, quotes: Quotes, market: Market | str, unprotected: Sequence[str]
    ) -> None:
        book = books.book(quotes)
        price = _quote_of(order, quotes).price
        if isinstance(market, str):
            raise Rejected("validation", market)
        if order.side == "sell" or book.position(order.symbol).quantity < 0:
            raise Rejected("validation", _more_than_held(order, book))
        order = replace(order, stop=order.stop and market.price_above(order.stop))
        limit = market.price_below(price * (1 + self.rules.slippage_percent / 100))
        self._judge(books, key, order, book, quotes, price, dearest=limit)
        for ticket in book.pending:
            if ticket.state == "sent" and str(ticket.order) == str(order):
                raise Rejected("policy", f"the outcome of the same order, {ticket.key}, is still unknown")
        if faults := list(market.stop_faults(order, price, book)):
            raise Rejected("policy", *(f"its stop can't be placed at the exchange: {fault}" for fault in faults))
        if unprotected:
            raise Rejected("policy", "nothing opens until every position has its stop order")
        books.add(key, order, limit, "reserved", closes=False)

    def _judge(
        self, books: Books, key: str, order: Order, book: Book, quotes: Quotes, price: Decimal, *, dearest: Decimal
    ) -> None:
        closes = book.is_closed_by(order)
        if not closes and (faults := list(risk.opening_faults(order, price, book, quotes))):
            raise Rejected("validation", *faults)
        books.audit(key, "validation", "passed", f"{order} at {plain(price)}")
        if breaches := list(risk.breaches(order, price, book, self.rules, dearest=dearest)):
            raise Rejected("risk", *breaches)
        detail = "it closes a position" if closes else f"the exposure before it is {money(book.exposure)}"
        books.audit(key, "risk", "passed", detail)

    def _rejected(self, books: Books, key: str, stage: str, *reasons: str) -> Verdict:
        books.audit(key, stage, "rejected", "; ".join(reasons))
        return Verdict(status="rejected", stage=stage, reasons=list(reasons), order=key, mode=self.rules.mode)


def _quote_of(order: Order, quotes: Quotes) -> Quote:
    if isinstance(quote := quotes.get(order.symbol), Quote):
        return quote
    raise Rejected(
        "validation",
        f"the price of {order.symbol} {quote}" if quote else f"the symbol {order.symbol} is unknown: it has no price",
    )


def _check_sale(order: Order, book: Book, market: Market) -> None:
    if not market.sellable(abs(order.quantity), book.position(order.symbol).mark):
        raise Rejected("validation", f"it is under the exchange's minimum for an order ({market.minimum})")
    if left := stranded(book, order, market):
        why = (
            f"the exchange would take no stop order for the {plain(left)} {order.symbol} that is left, so sell that too"
        )
        raise Rejected("policy", why)


def _more_than_held(order: Order, book: Book) -> str:
    closable, held = book.closable(order), abs(book.position(order.symbol).quantity)
    if closable != held:
        return f"an earlier order is closing {plain(held - closable)} {order.symbol}, and its outcome is not yet known"
    return f"{plain(held)} {order.symbol} is held after fees, and a live order can't go short or close more than that"
