"""Embeddings from Ollama, or from any server with OpenAI's protocol."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from strut.base.config.settings import Settings
from strut.base.errors import ContextOverflow, InputError, ModelError
from strut.base.progress import Notice, Report
from strut.base.secrets.masking import Masker, masker_for
from strut.models.encoders.centring import Vectors
from strut.models.llm.providers import ollama, openai
from strut.models.llm.providers.local_or_cloud import hosted_by
from strut.models.llm.providers.transport import Body, Transport

TEXTS_PER_REQUEST = 32
MOST_CHARACTERS, FEWEST_CHARACTERS = 2000, 250
"""A text is cut to the first, and to half of that while the server finds it too long, down to the second."""


@dataclass(frozen=True)
class EmbeddingServer:
    kind: str
    name: str
    address: str
    open_transport: Callable[[], Transport]
    masker: Masker

    @classmethod
    def connect(cls, spec: str, settings: Settings, workspace: Path, report: Report) -> "EmbeddingServer":
        """Says where the text goes, if that is off this machine."""
        kind, _, name = spec.partition(":")
        if not name:
            raise InputError(f"{kind}: needs the embedding model's name, as in {kind}:NAME.")
        transport_for = ollama.transport if kind == "ollama" else partial(openai.transport, name)
        transport = transport_for(settings.stall_seconds)
        server = cls(
            kind, name, transport.address, partial(transport_for, settings.stall_seconds), masker_for(workspace)
        )
        relayed = ollama.relayed_to(name, server._post("api/show", {})) if kind == "ollama" else hosted_by(name)
        if destination := transport.remote or relayed:
            report(Notice(f"Sending your text to {destination} ({spec})."))
        return server

    def vectors(self, texts: Sequence[str], *, as_passages: bool = False) -> Vectors:
        if not as_passages:  # those were masked when they were indexed, with the values known then
            self.masker.refresh()
        # OpenAI refuses an empty text.
        masked = [self.masker.text(text).strip() or "." for text in texts]
        batches = (masked[first : first + TEXTS_PER_REQUEST] for first in range(0, len(masked), TEXTS_PER_REQUEST))
        return np.concatenate([self._request(batch, MOST_CHARACTERS) for batch in batches])

    def _request(self, texts: Sequence[str], longest: int) -> Vectors:
        path = "api/embed" if self.kind == "ollama" else "embeddings"
        try:
            return self._read(self._post(path, {"input": [text[:longest] for text in texts]}), len(texts))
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

    def _post(self, path: str, body: Body) -> Body:
        async def post() -> Body:
            transport = self.open_transport()
            try:
                return await transport.fetch(path, {"model": self.name, **body})
            finally:
                await transport.close()

        # The caller's thread may already be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, post()).result()
