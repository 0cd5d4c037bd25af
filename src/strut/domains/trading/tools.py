"""The trading tools. The two that move money are never offered to a model."""

import asyncio
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import Field

from strut.base.safe_text import fingerprint, only_if
from strut.domains.trading.base_tool import BOOKKEEPING, TradingTool
from strut.domains.trading.ledger import AuditRecord, Ledger
from strut.domains.trading.pipeline import Pipeline
from strut.domains.trading.positions import ZERO
from strut.domains.trading.proposal import Proposal, money, plain, positive
from strut.domains.trading.settings import Rules
from strut.domains.trading.status_tool import ShowStatus
from strut.domains.trading.supported_exchanges import live_refusal
from strut.domains.trading.trade_result import TradeResult, result_text
from strut.plugin import LOOKING, CallContext, Capability, Contract, Data, Entry, Host, InputError, Refused, Risk, Tool
from strut.tool_gateway.policy import profile_named

FALLBACK = "If a stop order can't be placed, that quantity is sold at the market."


class ProposeInput(Proposal):
    prices: str = ""
    ignored: list[str] = []
    """What else the proposal had, such as a price of its own."""


class Propose(TradingTool[ProposeInput, TradeResult]):
    name = "trade_propose"
    description = Entry(
        "trade_propose.description",
        "Propose to buy or sell, with a stop price unless it closes a position. Code decides.",
    )
    offered = ("symbol", "side", "quantity", "stop", "reason")
    aliases = {"price": None}

    async def run(self, arguments: ProposeInput, context: CallContext) -> TradeResult:
        pipeline, rules = self.pipeline, self.pipeline.rules
        key = fingerprint([rules.mode, rules.account, arguments.id])[:32] if arguments.id else context.idempotency_key
        since = self.last_record()
        await self.reconcile(context)
        if rules.mode == "live" and (why := live_refusal(rules.exchange) or _profile_refusal(context.profile)):
            return pipeline.refuse(key, arguments, why).but(**self.stop_fields(since, []))
        # A sale repairs the stop orders of its own symbol.
        problems = await self.repair(context, skip=arguments.symbol.upper() if arguments.side.lower() == "sell" else "")
        result = await context.blocking(
            lambda report: pipeline.propose(key, arguments, self.prices(arguments.prices, context), problems)
        )
        if result is None:
            try:
                await self.host.call(Execute.name, {"order": key}, context)
            except Refused as refusal:
                pipeline.live.withdraw(key, str(refusal).rstrip("."))
            except asyncio.CancelledError:
                pipeline.live.withdraw(key, "it was interrupted before anyone approved it")
                raise
            result, problems = pipeline.outcome(key), await self.problems(context)
        assert result
        return result.but(**self.stop_fields(since, problems))

    def render(self, output: TradeResult) -> str:
        return result_text(output)


def _profile_refusal(profile: str) -> str:
    is_allowed = Capability.MONEY in profile_named(profile).grants
    return "" if is_allowed else f"live trading needs the production profile, and this is {profile}"


class OrderKey(Data):
    order: str


class Execute(TradingTool[OrderKey, OrderKey]):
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
    is_internal = True

    def preview(self, arguments: OrderKey) -> str:
        rules = self.pipeline.rules
        with self.pipeline.ledger.opened() as tx:
            ticket = tx.ticket(arguments.order)
        order = ticket.order
        if ticket.state == "rejected":
            return "The order has expired, and will not be sent."
        if ticket.closes:
            how = "at the market, to close a position. Its stop orders are changed to cover what is left."
        else:
            how = (
                f"at {plain(ticket.price)} or better, worth {money(order.quantity * ticket.price)} {rules.currency}, "
                f"and then a stop order at {plain(order.stop or ZERO)}."
            )
        return f"LIVE on {rules.exchange}: {order} {how} {FALLBACK}"

    async def run(self, arguments: OrderKey, context: CallContext) -> OrderKey:
        await context.blocking(lambda report: self.pipeline.live.send(arguments.order))
        return arguments


class RepairSteps(Data):
    symbol: str
    steps: list[str]


class Protect(TradingTool[RepairSteps, RepairSteps]):
    name = "trade_protect"
    description = Entry("trade_protect.description", "Make the stop orders at the exchange match a position.")
    contract = Execute.contract
    is_internal = True

    def preview(self, arguments: RepairSteps) -> str:
        return f"LIVE on {self.pipeline.rules.exchange}: {'; '.join(arguments.steps)}. {FALLBACK}"

    async def run(self, arguments: RepairSteps, context: CallContext) -> RepairSteps:
        await context.blocking(lambda report: self.pipeline.live.protect(arguments.symbol))
        return arguments


class WriteOffInput(Data):
    symbol: str
    price: str = ""


class WrittenOff(Data):
    symbol: str
    quantity: str
    price: str
    orders: list[str]


class WriteOff(TradingTool[WriteOffInput, WrittenOff]):
    name = "trade_write_off"
    description = Entry("trade_write_off.description", "Take a symbol off the books, without trading.")
    contract = replace(BOOKKEEPING, confirmation=True)

    def preview(self, arguments: WriteOffInput) -> str:
        return (
            f"Book {arguments.symbol.upper()} as closed at {arguments.price or 'its last known price'}, and forget its "
            "unsettled orders. Nothing is traded, and Strut will keep no stop for it."
        )

    async def run(self, arguments: WriteOffInput, context: CallContext) -> WrittenOff:
        symbol = arguments.symbol.upper()
        try:
            given = positive(arguments.price) if arguments.price else None
        except ValueError as error:
            raise InputError(f"The price {error}.") from None
        await self.reconcile(context)
        return await context.blocking(lambda report: self._write_off(symbol, given))

    def _write_off(self, symbol: str, given: Decimal | None) -> WrittenOff:
        with self.pipeline.live.locked(), self.pipeline.ledger.opened() as tx:
            book = tx.book({})
            position = book.position(symbol)
            tickets = [ticket for ticket in book.tickets if ticket.order.symbol == symbol]
            if not position.lots and not tickets:
                raise InputError(f"The ledger has no position or order in {symbol}.")
            if any(ticket.state == "open" for ticket in tickets):
                raise InputError(
                    f"{symbol} has a stop order at the exchange. Cancel it there, and run this with --profile production."
                )
            for ticket in tickets:
                tx.drop(ticket.key, ticket.state, "write-off", "it was written off")
            price = given or position.mark
            if position.lots:
                tx.write_off(symbol, price)
                tx.book({})
            orders = [str(ticket) for ticket in tickets]
            return WrittenOff(symbol=symbol, quantity=plain(position.quantity), price=plain(price), orders=orders)

    def render(self, output: WrittenOff) -> str:
        closed = only_if(
            output.quantity != "0", f"Booked {output.quantity} {output.symbol} as closed at {output.price}."
        )
        return "\n".join([*closed, *(f"Forgot the order to {order}." for order in output.orders)])


class AuditInput(Data):
    limit: int = Field(50, ge=1, le=100_000)


class AuditTrail(Data):
    records: list[AuditRecord]


class Audit(TradingTool[AuditInput, AuditTrail]):
    name = "trade_audit"
    description = Entry("trade_audit.description", "List the latest audit records.")
    contract = LOOKING

    async def run(self, arguments: AuditInput, context: CallContext) -> AuditTrail:
        with self.pipeline.ledger.opened() as tx:
            return AuditTrail(records=list(tx.records(arguments.limit)))

    def render(self, output: AuditTrail) -> str:
        lines = (f"{row.at} {row.order[:8]:8} {row.stage:11} {row.verdict:9} {row.detail}" for row in output.records)
        return "\n".join(lines) or "No records."


class HaltInput(Data):
    reason: str = Field("no reason was given", max_length=500)


class HaltOutput(Data):
    halted: bool


class Halt(TradingTool[HaltInput, HaltOutput]):
    name = "trade_halt"
    description = Entry("trade_halt.description", "Throw the kill switch.")
    contract = LOOKING
    """Every profile allows it."""

    async def run(self, arguments: HaltInput, context: CallContext) -> HaltOutput:
        with self.pipeline.ledger.opened() as tx:
            tx.switch(arguments.reason)
        return HaltOutput(halted=True)

    def render(self, output: HaltOutput) -> str:
        return "The kill switch is on. Orders may only close positions." if output.halted else "The kill switch is off."


class Release(Halt):
    name = "trade_release"
    description = Entry("trade_release.description", "Release the kill switch.")
    contract = replace(BOOKKEEPING, confirmation=True)

    async def run(self, arguments: HaltInput, context: CallContext) -> HaltOutput:
        with self.pipeline.ledger.opened() as tx:
            tx.switch(None)
        return HaltOutput(halted=False)


def tools(host: Host) -> list[Tool[Any, Any]]:
    rules = Rules.of(host.settings)
    ledger = Ledger(host.state, rules)
    host.on_close(ledger.close)
    pipeline = Pipeline(rules, ledger)
    return [tool(host, pipeline) for tool in (Propose, Execute, Protect, ShowStatus, WriteOff, Audit, Halt, Release)]
