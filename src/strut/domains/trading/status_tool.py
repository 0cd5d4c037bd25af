"""The `trade_status` tool: carry out or record stops, then show the positions."""

from dataclasses import replace

from strut.base.safe_text import listed
from strut.domains.trading.base_tool import TradingTool
from strut.domains.trading.positions import ZERO, Book
from strut.domains.trading.prices import Quote, Quotes, fresh
from strut.domains.trading.proposal import plain
from strut.domains.trading.trade_result import stop_lines
from strut.plugin import LOOKING, CallContext, Data, Entry, StrutError
from strut.tool_gateway.policy import profile_named


class StatusInput(Data):
    symbol: str = ""
    prices: str = ""


class HeldLot(Data):
    quantity: str
    stop: str


class HeldPosition(Data):
    symbol: str
    quantity: str
    price: str
    stop: str | None
    """The nearest, if its lots have several."""
    is_past_stop: bool
    is_stale: bool
    lots: list[HeldLot] = []
    protected: str | None = None
    """How much of a live position has a stop order at the exchange."""
    dust: str | None = None
    """How much of it is too little for any order there."""


class AccountStatus(Data):
    mode: str
    positions: list[HeldPosition]
    unsettled: list[str]
    exposure: str
    equity: str
    daily_loss: str
    halted: str | None
    quote: str | None
    stopped: list[str] = []
    warnings: list[str] = []
    advice: str | None = None


class ShowStatus(TradingTool[StatusInput, AccountStatus]):
    name = "trade_status"
    description = Entry(
        "trade_status.description", "Show the positions, the exposure and the day's loss, and a symbol's price."
    )
    contract = replace(LOOKING, timeout=None)
    offered = ("symbol",)

    async def run(self, arguments: StatusInput, context: CallContext) -> AccountStatus:
        since = self.last_record()
        await self.reconcile(context)
        problems = await self.repair(context)
        status = await context.blocking(lambda report: self._status(arguments, context, problems))
        return status.but(**self.stop_fields(since, problems), advice=self._advice(status, problems, context))

    def render(self, output: AccountStatus) -> str:
        lines = [
            *map(_line, output.positions),
            f"{output.mode.capitalize()}: exposure {output.exposure}, equity {output.equity}, loss today {output.daily_loss}.",
            output.unsettled and f"Unsettled: {listed(output.unsettled)}.",
            output.halted and f"Only closing is allowed: {output.halted}.",
            output.quote,
            *stop_lines(output.stopped, output.warnings),
            output.advice,
        ]
        return "\n".join(str(line) for line in lines if line)

    def _status(self, arguments: StatusInput, context: CallContext, problems: list[str]) -> AccountStatus:
        pipeline, rules, symbol = self.pipeline, self.pipeline.rules, arguments.symbol.upper()
        wanted = {*pipeline.ledger.book().held, symbol} - {""}
        has_file = rules.mode != "live" and (arguments.prices or rules.prices)
        quotes: Quotes = {}
        if wanted and (has_file or (rules.exchange and profile_named(context.profile).network)):
            try:
                quotes = self.prices(arguments.prices, context)(wanted)
            except StrutError:
                # The problems already say that the exchange can't be reached, and the positions are still worth showing.
                if not problems:
                    raise
        is_checked = self.is_online(context) and not problems
        with pipeline.ledger.opened() as tx:
            book, quotes = pipeline.observe(tx, quotes), fresh(quotes, rules.max_price_age)
            quote = quotes.get(symbol, "is unknown")
            price = quote if isinstance(quote, str) else f"is {plain(quote.price)}"
            return AccountStatus(
                mode=rules.mode,
                positions=[self._held(book, name, quotes, is_checked=is_checked) for name in book.held],
                unsettled=[f"{ticket} ({ticket.key})" for ticket in book.tickets if ticket.state != "open"],
                exposure=plain(book.exposure),
                equity=plain(rules.capital + book.result),
                daily_loss=plain(book.daily_loss),
                halted=book.halt or None,
                quote=f"The price of {symbol} {price}." if symbol else None,
            )

    def _held(self, book: Book, symbol: str, quotes: Quotes, *, is_checked: bool) -> HeldPosition:
        position = book.positions[symbol]
        nearest = max(position.lots, key=lambda lot: lot.stop.copy_sign(lot.quantity))
        protected = sum((ticket.unfilled for ticket in book.stops(symbol) if ticket.state == "open"), ZERO)
        is_settled = is_checked and not any(ticket.order.symbol == symbol for ticket in book.pending)
        return HeldPosition(
            symbol=symbol,
            quantity=plain(position.quantity),
            price=plain(position.mark),
            stop=plain(nearest.stop),
            is_stale=not isinstance(quotes.get(symbol), Quote),
            is_past_stop=nearest.is_stopped_at(position.mark),
            lots=[HeldLot(quantity=plain(lot.quantity), stop=plain(lot.stop)) for lot in position.lots],
            protected=plain(protected) if self.pipeline.rules.mode == "live" else None,
            dust=plain(position.quantity - protected) if is_settled and position.quantity != protected else None,
        )

    def _advice(self, status: AccountStatus, problems: list[str], context: CallContext) -> str | None:
        command = "`strut trade status --profile production`"
        if problems:
            return (
                f"To repair stop orders, run {command} at a terminal. "
                "If you have closed a position at the exchange yourself, run `strut trade write-off SYMBOL`."
            )
        if status.mode == "live":
            is_behind = (status.positions or status.unsettled) and not self.is_online(context)
            return f"The exchange was not asked, so a stop may have been filled. Run {command}." if is_behind else None
        if stale := [held.symbol for held in status.positions if held.is_stale]:
            return f"Without a fresh price, the stops of {listed(stale)} were not checked. Give --prices."
        return None


def _line(held: HeldPosition) -> str:
    line = f"{held.quantity} {held.symbol} at {held.price}{' (last known)' if held.is_stale else ''}"
    if len({lot.stop for lot in held.lots}) > 1:
        line += f", stops {listed([f'{lot.stop} for {lot.quantity}' for lot in held.lots])}"
    else:
        line += f", stop {held.stop}"
    if held.dust == held.quantity:
        return f"{line}; it is too little for the exchange to sell"
    if held.is_past_stop:
        line += f"; the price has passed {held.stop}"
    if held.protected is not None:
        covered = {held.quantity: "all of it", "0": "none of it"}.get(held.protected, held.protected)
        line += f"; stop orders at the exchange cover {covered}{', and the rest is too little to sell' if held.dust else ''}"
    return line
