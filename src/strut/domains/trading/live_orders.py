"""Follow live orders to their outcome. An order is stored as sent before it is sent, and is never sent twice."""

import time

from strut.domains.trading.exchange import Declined, Exchange
from strut.domains.trading.exchange_pair_rules import Market
from strut.domains.trading.ledger import Ledger
from strut.domains.trading.positions import Ticket
from strut.domains.trading.settings import Rules
from strut.domains.trading.supported_exchanges import Reply

SECONDS_IN_FLIGHT = 300
"""An order that the exchange never acknowledged, and still does not know after this long, has not reached it."""

PAUSES = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
"""Seconds before each look at an order whose outcome should come soon."""


class LiveOrders:
    """The caller holds the exchange's lock."""

    def __init__(self, rules: Rules, ledger: Ledger, exchange: Exchange) -> None:
        self._rules = rules
        self._ledger = ledger
        self._exchange = exchange

    def place(self, ticket: Ticket, market: Market) -> Ticket:
        """Send an order that is stored as sent, and wait briefly for its outcome."""
        try:
            if reply := self._exchange.place(ticket, market):
                self._record(ticket, reply)
        except Declined as declined:
            with self._ledger.opened() as tx:
                tx.drop(ticket.key, "sent", "execution", f"the exchange declined it ({declined})")
        return self._wait(ticket.key, {"sent"})

    def cancel(self, ticket: Ticket) -> None:
        """Whatever it filled first is booked. It stays open unless the exchange confirms that it has ended."""
        if ticket.exchange_id:
            self._exchange.cancel(ticket)
            self._wait(ticket.key, {"sent", "open"})

    def look_up(self, ticket: Ticket) -> None:
        age = time.time() - ticket.since
        reply = self._exchange.find(ticket) if ticket.is_traceable else None
        if reply == "absent":
            with self._ledger.opened() as tx:
                if ticket.exchange_id:
                    # The exchange took it, so it may have been filled, whatever the exchange has forgotten since.
                    tx.move(ticket.key, "open", "sent")
                elif age > SECONDS_IN_FLIGHT:
                    tx.drop(ticket.key, "sent", "execution", "it never reached the exchange")
        elif reply:
            self._record(ticket, reply)

    def _wait(self, key: str, states: set[str]) -> Ticket:
        deadline = time.monotonic() + self._rules.exchange_timeout
        for pause in PAUSES:
            if (ticket := self._ticket(key)).state not in states or time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
            self.look_up(ticket)
        return self._ticket(key)

    def _record(self, ticket: Ticket, reply: Reply) -> None:
        key = ticket.key
        if reply.get("id") and not ticket.exchange_id:
            with self._ledger.opened() as tx:
                tx.identify(key, reply["id"])
        progress = self._exchange.progress(reply, ticket.order)
        if not progress or not (progress.is_final or ticket.kind == "stop"):
            return
        with self._ledger.opened() as tx:
            tx.fill(key, progress.fill, time.time(), progress.note)
            ticket = tx.ticket(key)
            if not progress.is_final:
                if tx.move(key, "sent", "open"):
                    tx.audit(key, "stop", "placed", str(ticket))
            elif ticket.fill.quantity:
                tx.move(key, ticket.state, "filled")
            elif ticket.state == "open":
                tx.drop(key, "open", "stop", str(ticket), "cancelled")
            else:
                why = "the exchange ended it" if ticket.closes else "the exchange could not fill it at that price"
                tx.drop(key, "sent", "execution", why)
            # The fill may have brought the day's loss to its limit.
            tx.book({})

    def _ticket(self, key: str) -> Ticket:
        with self._ledger.opened() as tx:
            return tx.ticket(key)
