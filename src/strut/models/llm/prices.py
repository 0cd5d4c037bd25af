"""What a call costs. List prices come with genai-prices, which is never asked to fetch newer ones."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

ASSUMED = (15.0, 75.0)
"""Dollars for a million tokens in and out where a remote model's price is unknown. High, so that a cap still holds."""


@dataclass(frozen=True)
class Price:
    cost: Callable[[int, int, tuple[int, int]], float]
    """Dollars, given the tokens in, the tokens out, and those of the input that a cache read and wrote."""
    assumed: bool = False


@dataclass(frozen=True)
class PriceListing:
    price: Price
    window: int | None


def per_million(read: float, written: float, cached: float | None = None, *, assumed: bool = False) -> Price:
    """`cached` is the price of input that the provider reads from its cache, if that is less."""
    discount = 0 if cached is None else read - cached

    def cost(tokens_in: int, tokens_out: int, in_cache: tuple[int, int]) -> float:
        return (tokens_in * read - min(in_cache[0], tokens_in) * discount + tokens_out * written) / 1e6

    return Price(cost, assumed)


FREE = per_million(0, 0)
UNKNOWN = per_million(*ASSUMED, ASSUMED[0] / 10, assumed=True)


def look_up(name: str, vendor: str, address: str = "unknown") -> PriceListing | None:
    """The model as the service at `address` lists it, or else as `vendor` does."""
    import genai_prices

    def cost(tokens_in: int, tokens_out: int, cached: tuple[int, int]) -> float:
        usage = genai_prices.Usage(
            input_tokens=max(tokens_in, sum(cached)),
            output_tokens=tokens_out,
            cache_read_tokens=cached[0],
            cache_write_tokens=cached[1],
        )
        return float(listing.model.calc_price(usage, listing.provider).total_price)

    price = partial(genai_prices.calc_price, genai_prices.Usage(), name)
    for attempt in (partial(price, provider_api_url=address), partial(price, provider_id=vendor)):
        with suppress(LookupError):
            listing = attempt()
            return PriceListing(Price(cost), listing.model.context_window)
    return None
