"""What a model and a person may do about trading. Only `trade_execute` moves money, and no model is offered it."""

import asyncio
import os
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field

from strut.base.text import fingerprint, listed, only_if
from strut.domains.trading.ledger import Ledger, Record
from strut.domains.trading.pipeline import Pipeline, Verdict
from strut.domains.trading.prices import Quote, Quotes, fresh, from_csv
from strut.domains.trading.proposal import Proposal, plain
from strut.domains.trading.rules import Rules
from strut.plugin import LOOKING, CallContext, Capability, Contract, Data, Entry, Host, InputError, Refused, Risk, Tool
from strut.tool_gateway.policy import profile_named
from strut.workspace.paths import writable

BOOKKEEPING = replace(LOOKING, risk=Risk.LOW, capabilities=frozenset({Capability.WRITE}), timeout=None)
"""It writes in the ledger, and nowhere else."""

In = TypeVar("In", bound=Data)
Out = TypeVar("Out", bound=Data)


class Trading(Tool[In, Out]):
    contract = BOOKKEEPING

    def __init__(self, host: Host, pipeline: Pipeline) -> None:
        self.host = host
        self.pipeline = pipeline

    def prices(self, given: str, context: CallContext) -> Callable[[Collection[str]], Quotes]:
        """A file that a person has named for this call, or else what the settings name."""
        rules, root = self.pipeline.rules, self.host.workspace

        def quotes(symbols: Collection[str]) -> Quotes:
            if rules.mode != "live" and given:
                return from_csv(Path(given))
            if rules.mode != "live" and rules.prices:
                return from_csv(_out_of_reach(root, rules.prices))
            if not rules.exchange:
                raise InputError("give --prices, or name prices or an exchange under [plugins.trade]")
            if not profile_named(context.profile).network:
                raise Refused(f"the {context.profile} profile allows no network")
            return self.pipeline.exchange.quotes(symbols)

        return quotes

    async def reconcile(self, context: CallContext) -> None:
        if profile_named(context.profile).network:
            await context.blocking(lambda report: self.pipeline.reconcile())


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
        await self.reconcile(context)
        if rules.mode == "live" and Capability.MONEY not in profile_named(context.profile).grants:
            return pipeline.refuse(
                key, arguments, f"live trading needs the production profile, and this is {context.profile}"
            )
        verdict = await context.blocking(
            lambda report: pipeline.propose(key, arguments, self.prices(arguments.prices, context))
        )
        if verdict is None:
            try:
                await self.host.call(Execute.name, {"order": key}, context)
            except Refused as refusal:
                pipeline.withdraw(key, str(refusal).rstrip("."))
            except asyncio.CancelledError:
                pipeline.withdraw(key, "it was interrupted before anyone said yes")
                raise
            verdict = pipeline.outcome(key)
        assert verdict
        return verdict

    def render(self, output: Verdict) -> str:
        if output.reasons:
            return f"{output.status.capitalize()} at {output.stage}: {'; '.join(output.reasons)}."
        if output.status == "recorded":
            return f"Recorded at {output.price}, in shadow. Nothing was traded."
        return f"Filled ({output.mode}): {output.filled} at {output.price}, for a fee of {output.fee}."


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
        return self.pipeline.describe(arguments.order)

    async def run(self, arguments: Keyed, context: CallContext) -> Keyed:
        await context.blocking(lambda report: self.pipeline.send(arguments.order))
        return arguments


class StatusInput(Data):
    symbol: str = ""
    prices: str = ""


class Held(Data):
    symbol: str
    quantity: str
    price: str
    stop: str | None
    is_past_stop: bool
    is_stale: bool


class Standing(Data):
    mode: str
    positions: list[Held]
    unsettled: list[str]
    exposure: str
    equity: str
    daily_loss: str
    halted: str | None
    quote: str | None


class Status(Trading[StatusInput, Standing]):
    name = "trade_status"
    description = Entry(
        "trade_status.description", "Show the positions, the exposure and the day's loss, and a symbol's price."
    )
    contract = replace(LOOKING, timeout=None)
    input = StatusInput
    output = Standing
    offered = ("symbol",)

    async def run(self, arguments: StatusInput, context: CallContext) -> Standing:
        await self.reconcile(context)
        return await context.blocking(lambda report: self._standing(arguments, context))

    def render(self, output: Standing) -> str:
        held = (
            f"{each.quantity} {each.symbol} at {each.price}{' (last known)' * each.is_stale}, "
            f"stop {each.stop or 'none'}{', which it has passed' * each.is_past_stop}"
            for each in output.positions
        )
        totals = f"{output.mode.capitalize()}: exposure {output.exposure}, equity {output.equity}, loss today {output.daily_loss}."
        return "\n".join(
            [
                *held,
                totals,
                *only_if(output.unsettled, f"Unsettled: {listed(output.unsettled)}."),
                *only_if(output.halted, f"Only closing is allowed: {output.halted}."),
                *only_if(output.quote, str(output.quote)),
            ]
        )

    def _standing(self, arguments: StatusInput, context: CallContext) -> Standing:
        ledger, rules, symbol = self.pipeline.ledger, self.pipeline.rules, arguments.symbol.upper()
        with ledger.opened() as books:
            wanted = {name for name, each in books.book({}).positions.items() if each.quantity} | ({symbol} - {""})
        has_source = arguments.prices or rules.prices or (rules.exchange and profile_named(context.profile).network)
        quotes = (
            fresh(self.prices(arguments.prices, context)(wanted), rules.max_price_age) if wanted and has_source else {}
        )
        quote = quotes.get(symbol, "is unknown")
        with ledger.opened() as books:
            book = books.book(quotes)
            return Standing(
                mode=rules.mode,
                positions=[
                    Held(
                        symbol=name,
                        quantity=plain(each.quantity),
                        price=plain(each.mark),
                        stop=plain(each.stop) if each.stop else None,
                        is_stale=not isinstance(quotes.get(name), Quote),
                        is_past_stop=bool(each.stop and (each.mark - each.stop) * each.quantity <= 0),
                    )
                    for name, each in book.positions.items()
                    if each.quantity
                ],
                unsettled=[f"{each.order} ({each.key})" for each in book.pending],
                exposure=plain(book.exposure),
                equity=plain(rules.capital + book.result),
                daily_loss=plain(book.daily_loss),
                halted=book.halt or None,
                quote=f"The price of {symbol} {quote if isinstance(quote, str) else f'is {plain(quote.price)}'}."
                if symbol
                else None,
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
                f"{each.at} {each.order[:8]:8} {each.stage:11} {each.verdict:8} {each.detail}"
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


def _out_of_reach(root: Path, name: str) -> Path:
    """A file that an agent could write would be a way for it to set its own prices."""
    try:
        writable(root, str(file := root / Path(name).expanduser()))
    except Refused:
        if not (given := Path(os.path.normpath(file))).is_relative_to(root) or given.resolve() == given:
            return file
    raise InputError(f"an agent could change {name}, so keep it outside the workspace or in .strut")


def tools(host: Host) -> list[Tool[Any, Any]]:
    host.on_close((ledger := Ledger(host.state, rules := Rules.of(host.settings))).close)
    pipeline = Pipeline(rules, ledger)
    return [tool(host, pipeline) for tool in (Propose, Execute, Status, Audit, Halt, Release)]
