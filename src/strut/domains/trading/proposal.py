"""A proposed trade, its validation into an order, and exact decimal numbers."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from typing import Any

from pydantic import Field, field_validator

from strut.base.safe_text import encodable
from strut.plugin import Data

DOLLARS = {"USD", "USDT", "USDC"}

_NUMBER = re.compile(
    r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?|[+-]?(?:nan|inf|infinity)", re.IGNORECASE | re.ASCII
)


def exactly() -> Any:
    """Numbers have at most 15 digits before the point and 18 after it, so no sum of their products is rounded."""
    return localcontext(Context(prec=200))


class Rejected(Exception):
    def __init__(self, stage: str, *reasons: str) -> None:
        self.stage = stage
        self.reasons = reasons


class Proposal(Data):
    """Every field accepts any text, so that a wrong proposal is rejected with an audit record."""

    symbol: str = ""
    side: str = ""
    quantity: str = ""
    stop: str = ""
    leverage: str = ""
    reason: str = ""
    id: str = Field("", description="Proposals with the same id are one order.")

    @field_validator("symbol", "side", "quantity", "stop", "leverage", "reason", "id", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> str:
        return "" if value is None else encodable(str(value)).strip()[:500]


@dataclass(frozen=True)
class Order:
    symbol: str
    quantity: Decimal
    """Below zero for a sale."""
    stop: Decimal | None = None
    leverage: Decimal = Decimal(1)

    def __str__(self) -> str:
        return f"{self.side} {plain(abs(self.quantity))} {self.symbol}"

    @property
    def side(self) -> str:
        return "buy" if self.quantity > 0 else "sell"

    @property
    def base(self) -> str:
        """The coin that is traded, of a pair."""
        return self.symbol.partition("/")[0]

    @property
    def quote(self) -> str:
        return self.symbol.partition("/")[2]


def validated(proposal: Proposal, currency: str) -> Order:
    reasons, numbers = [], {}
    if not re.fullmatch(r"[A-Z0-9^][A-Z0-9./_=-]{0,29}", symbol := proposal.symbol.upper()):
        reasons.append(f"the symbol {proposal.symbol!r} is unknown: it is not a symbol at all")
    elif (quoted := symbol.partition("/")[2]) and quoted != currency and not {quoted, currency} <= DOLLARS:
        reasons.append(f"the symbol {symbol} is quoted in {quoted}, and the limits are in {currency}")
    if (side := proposal.side.lower()) not in {"buy", "sell"}:
        reasons.append(f"the side must be buy or sell, and is {proposal.side!r}")
    for name in ("quantity", "stop", "leverage"):
        try:
            if (text := getattr(proposal, name)) or name == "quantity":
                numbers[name] = positive(text)
        except ValueError as error:
            reasons.append(f"the {name} {error}")
    if reasons:
        raise Rejected("validation", *reasons)
    return Order(symbol, numbers.pop("quantity") if side == "buy" else numbers.pop("quantity").copy_negate(), **numbers)


def positive(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"must be a number, and is {text[:40]!r}" if text else "is missing")
    if not (number := Decimal(text)).is_finite():
        raise ValueError(f"must be a finite number, and is {number}")
    if number <= 0:
        raise ValueError(f"must be positive, and is {'negative' if number else 'zero'}")
    with exactly():
        if number >= 10**15 or number != round(number, 18):
            raise ValueError("must have at most 15 digits before the point and 18 after it")
    return number


def plain(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def money(amount: Decimal) -> str:
    """In cents, unless that would hide why it is over a limit."""
    with exactly():
        return f"{amount:,.2f}" if amount == round(amount, 2) else f"{amount:,.6f}".rstrip("0")
