"""What the trading tools share: where prices come from, and looking after live stop orders."""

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

    def is_online(self, context: CallContext) -> bool:
        """Whether this call trades live, and may ask the exchange."""
        return self.pipeline.rules.mode == "live" and profile_named(context.profile).network

    async def reconcile(self, context: CallContext) -> None:
        if self.is_online(context):
            await context.blocking(lambda report: self.pipeline.live.reconcile())

    async def repair(self, context: CallContext, but: str = "") -> list[str]:
        """Offer to put the live stop orders right, for every symbol `but` one. Returns what is still wrong with them."""
        if not self.is_online(context):
            return []
        review = await context.blocking(lambda report: self.pipeline.live.review())
        if not review.repairs.keys() - {but} or Capability.MONEY not in profile_named(context.profile).grants:
            return review.faults
        for symbol in sorted(review.repairs.keys() - {but}):
            with suppress(Refused):
                await self.host.call("trade_protect", {"symbol": symbol, "steps": review.repairs[symbol]}, context)
        return await self.faults(context)

    async def faults(self, context: CallContext) -> list[str]:
        if not self.is_online(context):
            return []
        return (await context.blocking(lambda report: self.pipeline.live.review())).faults

    def last_record(self) -> int:
        with self.pipeline.ledger.opened() as books:
            return books.last_record()

    def news(self, since: int, faults: list[str]) -> dict[str, list[str]]:
        """The fields of an output that say what stops have done since that audit record."""
        with self.pipeline.ledger.opened() as books:
            warnings = books.stop_records("failed", since) + faults
            return {"stopped": books.stop_records("filled", since), "warnings": warnings}


def _out_of_reach(root: Path, name: str) -> Path:
    """A file that an agent could write would be a way for it to set its own prices."""
    try:
        writable(root, str(file := root / Path(name).expanduser()))
    except Refused:
        if not (given := Path(os.path.normpath(file))).is_relative_to(root) or given.resolve() == given:
            return file
    raise InputError(f"an agent could change {name}, so keep it outside the workspace or in .strut")
