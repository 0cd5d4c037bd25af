"""The base class of the trading tools: it finds prices, and checks and repairs live stop orders."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from strut.domains.trading.pipeline import Pipeline
from strut.domains.trading.prices import Quotes, from_csv
from strut.plugin import LOOKING, CallContext, Capability, Data, Host, InputError, Refused, Risk, Tool
from strut.tool_gateway.policy import profile_named
from strut.workspace.path_rules import writable

BOOKKEEPING = replace(LOOKING, risk=Risk.LOW, capabilities=frozenset({Capability.WRITE}), timeout=None)
"""The contract of a tool that writes only to the ledger."""

In = TypeVar("In", bound=Data)
Out = TypeVar("Out", bound=Data)


class TradingTool(Tool[In, Out]):
    contract = BOOKKEEPING

    def __init__(self, host: Host, pipeline: Pipeline) -> None:
        self.host = host
        self.pipeline = pipeline

    def prices(self, given: str, context: CallContext) -> Callable[[Collection[str]], Quotes]:
        """Read prices from the file given for this call, or else from the source in the settings."""
        rules, root = self.pipeline.rules, self.host.workspace

        def quotes(symbols: Collection[str]) -> Quotes:
            if rules.mode != "live" and given:
                return from_csv(Path(given))
            if rules.mode != "live" and rules.prices:
                return from_csv(_protected_file(root, rules.prices))
            if not rules.exchange:
                raise InputError("give --prices, or name prices or an exchange under [plugins.trade]")
            if not profile_named(context.profile).network:
                raise Refused(f"the {context.profile} profile allows no network")
            return self.pipeline.exchange.quotes(symbols)

        return quotes

    def is_online(self, context: CallContext) -> bool:
        """Whether this call trades live, and may ask the exchange."""
        return self.pipeline.rules.mode == "live" and profile_named(context.profile).network

    async def reconcile(self, context: CallContext) -> None:
        if self.is_online(context):
            await context.blocking(lambda report: self.pipeline.live.reconcile())

    async def repair(self, context: CallContext, skip: str = "") -> list[str]:
        """Offer to repair the live stop orders of every symbol except `skip`. Returns the problems that remain."""
        if not self.is_online(context):
            return []
        review = await context.blocking(lambda report: self.pipeline.live.review())
        if not review.repairs.keys() - {skip} or Capability.MONEY not in profile_named(context.profile).grants:
            return review.problems
        for symbol in sorted(review.repairs.keys() - {skip}):
            with suppress(Refused):
                await self.host.call("trade_protect", {"symbol": symbol, "steps": review.repairs[symbol]}, context)
        return await self.problems(context)

    async def problems(self, context: CallContext) -> list[str]:
        if not self.is_online(context):
            return []
        return (await context.blocking(lambda report: self.pipeline.live.review())).problems

    def last_record(self) -> int:
        with self.pipeline.ledger.opened() as tx:
            return tx.last_record()

    def stop_fields(self, since: int, problems: list[str]) -> dict[str, list[str]]:
        """The output fields that report what stops have done since audit record `since`."""
        with self.pipeline.ledger.opened() as tx:
            warnings = tx.stop_records("failed", since) + problems
            return {"stopped": tx.stop_records("filled", since), "warnings": warnings}


def _protected_file(root: Path, name: str) -> Path:
    """Refuse a price file that an agent could write, since it could then set its own prices."""
    try:
        writable(root, str(file := root / Path(name).expanduser()))
    except Refused:
        if not (given := Path(os.path.normpath(file))).is_relative_to(root) or given.resolve() == given:
            return file
    raise InputError(f"an agent could change {name}, so keep it outside the workspace or in .strut")
