"""What a model and a person may do about trading. No model is offered the two tools that move money."""

import asyncio
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import Field

from strut.base.safe_text import fingerprint
from strut.domains.trading.base_tool import BOOKKEEPING, Trading
from strut.domains.trading.ledger import Ledger, Record
from strut.domains.trading.pipeline import Pipeline
from strut.domains.trading.positions import ZERO
from strut.domains.trading.proposal import Proposal, money, plain, positive
from strut.domains.trading.settings import Rules
from strut.domains.trading.status import Status
from strut.domains.trading.supported_exchanges import live_fault
from strut.domains.trading.verdict import Verdict, verdict_text
from strut.plugin import LOOKING, CallContext, Capability, Contract, Data, Entry, Host, InputError, Refused, Risk, Tool
from strut.tool_gateway.policy import profile_named

FALLBACK = "If a stop order can't be placed, that quantity is sold at the market."


class Proposed(Proposal):
    prices: str = ""
    ignored: list[str] = []
    """What else the proposal had, such as a price of its own."""


class Propose(Trading[Proposed, Verdict]):
    name = "trade_propose"
    description = Entry(
        "trade_propose.description",
        "Propose to buy or sell, with a stop price unless it closes a position. Code decides.",
    )
    input = Proposed
    output = Verdict
    offered = ("symbol", "side", "quantity", "stop", "reason")
    aliases = {"price": None}

    async def run(self, arguments: Proposed, context: CallContext) -> Verdict:
        pipeline, rules = self.pipeline, self.pipeline.rules
        key = fingerprint([rules.mode, rules.account, arguments.id])[:32] if arguments.id else context.idempotency_key
        since = self.last_record()
        await self.reconcile(context)
        if rules.mode == "live" and (why := live_fault(rules.exchange) or _profile_fault(context.profile)):
            return pipeline.refuse(key, arguments, why).but(**self.news(since, []))
        # A sale puts the stop orders of its own symbol right.
        faults = await self.repair(context, but=arguments.symbol.upper() if arguments.side.lower() == "sell" else "")
        verdict = await context.blocking(
            lambda report: pipeline.propose(key, arguments, self.prices(arguments.prices, context), faults)
        )
        if verdict is None:
            try:
                await self.host.call(Execute.name, {"order": key}, context)
            except Refused as refusal:
                pipeline.live.withdraw(key, str(refusal).rstrip("."))
            except asyncio.CancelledError:
                pipeline.live.withdraw(key, "it was interrupted before anyone said yes")
                raise
            verdict, faults = pipeline.outcome(key), await self.faults(context)
        assert verdict
        return verdict.but(**self.news(since, faults))

    def render(self, output: Verdict) -> str:
        return verdict_text(output)


def _profile_fault(profile: str) -> str:
    is_allowed = Capability.MONEY in profile_named(profile).grants
    return "" if is_allowed else f"live trading needs the production profile, and this is {profile}"


class Keyed(Data):
    order: str


class Execute(Trading[Keyed, Keyed]):
    name = "trade_execute"
    description = Entry("trade_execute.description", "Send an order that has passed the risk engine.")
    contract = Contract(
        risk=Risk.CRITICAL,
        capabilities=frozenset({Capability.EXTERNAL, Capability.MONEY}),
        side_effects=True,
        # The ledger sends an order once, however often it is asked to.
        idempotent=True,
        reversible=False,
        timeout=None,
        concurrency=1,
        confirmation=True,
        network=True,
    )
    input = Keyed
    output = Keyed
    is_internal = True

    def preview(self, arguments: Keyed) -> str:
        rules = self.pipeline.rules
        with self.pipeline.ledger.opened() as books:
            ticket = books.ticket(arguments.order)
        order = ticket.order
        if ticket.state == "rejected":
            return "The order has lapsed, and will not be sent."
        if ticket.closes:
            how = "at the market, to close a position. Its stop orders are changed to cover what is left."
        else:
            how = (
                f"at {plain(ticket.price)} or better, worth {money(order.quantity * ticket.price)} {rules.currency}, "
                f"and then a stop order at {plain(order.stop or ZERO)}."
            )
        return f"LIVE on {rules.exchange}: {order} {how} {FALLBACK}"

    async def run(self, arguments: Keyed, context: CallContext) -> Keyed:
        await context.blocking(lambda report: self.pipeline.live.send(arguments.order))
        return arguments


class Repair(Data):
    symbol: str
    steps: list[str]


class Protect(Trading[Repair, Repair]):
    name = "trade_protect"
    description = Entry("trade_protect.description", "Make the stop orders at the exchange match a position.")
    contract = Execute.contract
    input = Repair
    output = Repair
    is_internal = True

    def preview(self, arguments: Repair) -> str:
        return f"LIVE on {self.pipeline.rules.exchange}: {'; '.join(arguments.steps)}. {FALLBACK}"

    async def run(self, arguments: Repair, context: CallContext) -> Repair:
        await context.blocking(lambda report: self.pipeline.live.protect(arguments.symbol))
        return arguments


class Closed(Data):
    symbol: str
    price: str = ""


class WrittenOff(Data):
    symbol: str
    quantity: str
    price: str
    orders: list[str]


class WriteOff(Trading[Closed, WrittenOff]):
    name = "trade_write_off"
    description = Entry("trade_write_off.description", "Take a symbol off the books, without trading.")
    contract = replace(BOOKKEEPING, confirmation=True)
    input = Closed
    output = WrittenOff

    def preview(self, arguments: Closed) -> str:
        return (
            f"Book {arguments.symbol.upper()} as closed at {arguments.price or 'its last known price'}, and forget its "
            "unsettled orders. Nothing is traded, and Strut will keep no stop for it."
        )

    async def run(self, arguments: Closed, context: CallContext) -> WrittenOff:
        symbol = arguments.symbol.upper()
        try:
            given = positive(arguments.price) if arguments.price else None
        except ValueError as error:
            raise InputError(f"The price {error}.") from None
        await self.reconcile(context)
        return await context.blocking(lambda report: self._write_off(symbol, given))

    def _write_off(self, symbol: str, given: Decimal | None) -> WrittenOff:
        with self.pipeline.live.locked(), self.pipeline.ledger.opened() as books:
            book = books.book({})
            position, tickets = book.position(symbol), [each for each in book.tickets if each.order.symbol == symbol]
            if not position.lots and not tickets:
                raise InputError(f"The books have no position or order in {symbol}.")
            if any(ticket.state == "open" for ticket in tickets):
                raise InputError(
                    f"{symbol} has a stop order at the exchange. Cancel it there, and run this with --profile production."
                )
            for ticket in tickets:
                books.drop(ticket.key, ticket.state, "write-off", "it was written off")
            price = given or position.mark
            if position.lots:
                books.write_off(symbol, price)
                books.book({})
            orders = [str(ticket) for ticket in tickets]
            return WrittenOff(symbol=symbol, quantity=plain(position.quantity), price=plain(price), orders=orders)

    def render(self, output: WrittenOff) -> str:
        closed = [f"Booked {output.quantity} {output.symbol} as closed at {output.price}."]
        return "\n".join(
            [*(closed if output.quantity != "0" else []), *(f"Forgot the order to {order}." for order in output.orders)]
        )


class Latest(Data):
    limit: int = Field(50, ge=1, le=100_000)


class Trail(Data):
    records: list[Record]


class Audit(Trading[Latest, Trail]):
    name = "trade_audit"
    description = Entry("trade_audit.description", "List the latest audit records.")
    contract = LOOKING
    input = Latest
    output = Trail

    async def run(self, arguments: Latest, context: CallContext) -> Trail:
        with self.pipeline.ledger.opened() as books:
            return Trail(records=list(books.records(arguments.limit)))

    def render(self, output: Trail) -> str:
        return (
            "\n".join(
                f"{each.at} {each.order[:8]:8} {each.stage:11} {each.verdict:9} {each.detail}"
                for each in output.records
            )
            or "No records."
        )


class Why(Data):
    reason: str = Field("no reason was given", max_length=500)


class Switched(Data):
    halted: bool


class Halt(Trading[Why, Switched]):
    name = "trade_halt"
    description = Entry("trade_halt.description", "Throw the kill switch.")
    contract = LOOKING
    """No profile stands in the way of it."""
    input = Why
    output = Switched

    async def run(self, arguments: Why, context: CallContext) -> Switched:
        with self.pipeline.ledger.opened() as books:
            books.switch(arguments.reason)
        return Switched(halted=True)

    def render(self, output: Switched) -> str:
        return "The kill switch is on. Orders may only close positions." if output.halted else "The kill switch is off."


class Release(Halt):
    name = "trade_release"
    description = Entry("trade_release.description", "Release the kill switch.")
    contract = replace(BOOKKEEPING, confirmation=True)

    async def run(self, arguments: Why, context: CallContext) -> Switched:
        with self.pipeline.ledger.opened() as books:
            books.switch(None)
        return Switched(halted=False)


def tools(host: Host) -> list[Tool[Any, Any]]:
    host.on_close((ledger := Ledger(host.state, rules := Rules.of(host.settings))).close)
    pipeline = Pipeline(rules, ledger)
    return [tool(host, pipeline) for tool in (Propose, Execute, Protect, Status, WriteOff, Audit, Halt, Release)]
