"""Embeddings from Ollama, or from any server with OpenAI's protocol."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from strut.base.config.settings import Settings
from strut.base.errors import BudgetExhausted, ContextOverflow, InputError, ModelError
from strut.base.progress import Report, SendingNotice
from strut.base.secrets.masking import Masker, masker_for
from strut.models.encoders.centring import Vectors
from strut.models.llm.messages import estimate_tokens
from strut.models.llm.prices import FREE, Price, per_million
from strut.models.llm.providers import ollama
from strut.models.llm.providers.hosted import provider as hosted
from strut.models.llm.providers.local_or_cloud import OLLAMA_CLOUD, hosted_by, hosting_of
from strut.models.llm.providers.transport import Body, Transport

TEXTS_PER_REQUEST = 32
MOST_CHARACTERS, FEWEST_CHARACTERS = 2000, 250
"""A text is cut to the first, and to half of that while the server finds it too long, down to the second."""
ASSUMED_PRICE = per_million(0.25, 0)
"""For a hosted model whose price is unknown. The one assumed for language models would stop at a thousand chunks."""


class SpendingLimit:
    """Embedding is mostly done outside any run, so it has `max_usd` to itself. Safe to share between threads."""

    def __init__(self, spec: str, price: Price, usd: float | None) -> None:
        self._spec, self._price, self._usd = spec, price, usd
        self._spent = 0.0
        self._lock = threading.Lock()

    def charge(self, texts: Sequence[str]) -> None:
        cost = self._price.cost(sum(estimate_tokens(text[:MOST_CHARACTERS]) for text in texts), 0, (0, 0))
        with self._lock:
            if self._usd is not None and self._spent + cost > self._usd:
                raise BudgetExhausted(
                    f"Embedding with {self._spec} has reached its limit, --max-usd {self._usd:g}. "
                    "The vectors so far are saved. Run Strut again to continue, or raise the limit."
                )
            self._spent += cost


@dataclass(frozen=True)
class EmbeddingServer:
    kind: str
    name: str
    address: str
    open_transport: Callable[[], Transport]
    masker: Masker
    limit: SpendingLimit

    @classmethod
    def connect(cls, spec: str, settings: Settings, workspace: Path, report: Report) -> "EmbeddingServer":
        """Says where the text goes, if that is off this machine."""
        kind, _, name = spec.partition(":")
        if not name:
            raise InputError(f"{kind}: needs the embedding model's name, as in {kind}:NAME.")
        transport_for = ollama.transport if kind == "ollama" else partial(hosted.transport, kind, name)
        open_transport = partial(transport_for, settings.stall_seconds)
        transport = open_transport()
        relayed = hosted_by(name)
        if kind == "ollama":
            relayed = ollama.relayed_to(name, _post(open_transport(), "api/show", {"model": name}))
        price = FREE
        if destination := transport.remote or relayed:
            report(SendingNotice.to(destination, spec))
            if kind == "openai" or relayed or destination == OLLAMA_CLOUD:
                listed = hosting_of(name, transport.address, destination, kind).price
                price = ASSUMED_PRICE if listed.assumed else listed
        if spec in settings.prices:
            price = per_million(*settings.prices[spec])
        limit = SpendingLimit(spec, price, settings.limits().usd)
        return cls(kind, name, transport.address, open_transport, masker_for(workspace), limit)

    def vectors(self, texts: Sequence[str], *, as_passages: bool = False) -> Vectors:
        if not as_passages:  # those were masked when they were indexed, with the values known then
            self.masker.refresh()
        # OpenAI refuses an empty text.
        masked = [self.masker.text(text).strip() or "." for text in texts]
        self.limit.charge(masked)
        batches = (masked[first : first + TEXTS_PER_REQUEST] for first in range(0, len(masked), TEXTS_PER_REQUEST))
        return np.concatenate([self._request(batch, MOST_CHARACTERS) for batch in batches])

    def _request(self, texts: Sequence[str], longest: int) -> Vectors:
        path = "api/embed" if self.kind == "ollama" else "embeddings"
        body = {"model": self.name, "input": [text[:longest] for text in texts]}
        try:
            return self._read(_post(self.open_transport(), path, body), len(texts))
        except ContextOverflow:
            if longest <= FEWEST_CHARACTERS:
                raise
        # One at a time, so that a text's vector does not depend on which others came with it.
        shorter = longest // 2 if len(texts) == 1 else longest
        return np.concatenate([self._request([text], shorter) for text in texts])

    def _read(self, reply: Body, count: int) -> Vectors:
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            if self.kind == "ollama":
                rows = reply["embeddings"]
            else:
                rows = [item["embedding"] for item in sorted(reply["data"], key=lambda item: item.get("index", 0))]
            vectors = np.array(rows, np.float32)
            if vectors.ndim == 2 and len(vectors) == count and np.isfinite(vectors).all() and vectors.any(axis=1).all():
                return vectors
        raise ModelError(
            f"The model server at {self.address} did not give one vector for each text. "
            f"Check that {self.name} is an embedding model."
        )


def _post(transport: Transport, path: str, body: Body) -> Body:
    async def post() -> Body:
        try:
            return await transport.fetch(path, body)
        finally:
            await transport.close()

    # The caller's thread may already be running an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, post()).result()
