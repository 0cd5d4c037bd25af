"""What is known about a model."""

from dataclasses import dataclass

from strut.models.llm.prices import FREE, Price


@dataclass(frozen=True, kw_only=True)
class ModelProfile:
    identity: str
    """Differs whenever the same request could get another reply."""
    destination: str | None
    """Where requests go, if they leave this machine. Such a model is of the cloud tier."""
    small: bool
    """Loses track of several items in one prompt, so it is given one at a time."""
    concurrency: int
    window: int | None
    """Tokens in and out, where known."""
    native_tools: bool
    vision: bool
    price: Price = FREE
    grammars: bool = False
    """Can be held to one in llama.cpp's GBNF."""
    answers_at_once: bool = False
    """Never thinks aloud first, so its first token is its verdict."""
    tokens_a_second: float | None = None
    """About how fast it reads, where that is known and slow enough to matter."""
    costly_dispatch: bool = False
    """Each call has seconds of overhead, however little it asks."""
