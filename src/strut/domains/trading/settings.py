"""The user's settings for trading, under `[plugins.trade]`. Nothing else changes a limit."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError

from strut.base.data_model import explain
from strut.plugin import Data, InputError

Amount = Annotated[Decimal, Field(ge=0, lt=10**15, allow_inf_nan=False)]


class Rules(Data):
    mode: Literal["shadow", "paper", "live"] = "paper"
    max_order: Amount = Decimal(100)
    max_exposure: Amount = Decimal(1000)
    max_daily_loss: Amount = Decimal(50)
    max_leverage: Amount = Decimal(2)
    min_stop_percent: Amount = Decimal("0.5")
    symbols: list[str] | None = None
    capital: Amount = Decimal(1000)
    fee_percent: Amount = Decimal("0.1")
    slippage_percent: Amount = Field(Decimal("0.1"), lt=100)
    """How much worse than the quote a live order may be filled."""
    currency: str = "USDT"
    """What the limits are in. A pair must be quoted in it, or in another dollar if it is one."""
    max_price_age: float = Field(900, gt=0)
    prices: str = ""
    exchange: str = ""
    exchange_url: str = ""
    exchange_options: dict[str, Any] = {}
    exchange_timeout: float = Field(10, gt=0, le=60)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        try:
            rules = cls.model_validate(settings)
        except ValidationError as error:
            raise InputError(f"The settings under [plugins.trade] are wrong: {explain(error)}.") from None
        if rules.mode == "live" and not rules.exchange:
            raise InputError("Live trading needs an exchange. Name one under [plugins.trade].")
        return rules

    @property
    def account(self) -> str:
        """Shadow orders are judged against the paper account, and leave it alone."""
        return f"live {self.exchange}" if self.mode == "live" else "paper"
