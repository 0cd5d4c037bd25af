"""Text to unit vectors, whose cosines mean the same whichever model made them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from strut.base.config.settings import machine_settings
from strut.base.errors import Refused
from strut.base.progress import ignore
from strut.models.encoders.centring import Centre
from strut.models.encoders.centring import Vectors as Vectors
from strut.models.encoders.encoder import LONGEST, Encoder


class EmbeddingModel(Protocol):
    def vectors(self, texts: Sequence[str], *, as_passages: bool = False) -> Vectors:
        """As the model gives them."""


@dataclass(frozen=True)
class LocalEmbeddingModel:
    encoder: Encoder
    tokens: slice
    """The tokens whose states are averaged."""
    longest: int = LONGEST
    query_prompt: str = ""
    passage_prompt: str = ""

    def vectors(self, texts: Sequence[str], *, as_passages: bool = False) -> Vectors:
        prompt = self.passage_prompt if as_passages else self.query_prompt
        encodings = (self.encoder.encode(prompt + text, self.longest) for text in texts)
        return np.stack([self.encoder.run(encoding.ids)[self.tokens].mean(axis=0) for encoding in encodings])


@dataclass(frozen=True)
class Embedder:
    """Safe to share between threads. Each call uses one core, so that parallel calls use them all."""

    spec: str
    """The `embedder` setting, with a folder's path in full."""
    identity: str
    """Changes whenever the vectors would."""
    model: EmbeddingModel
    centre: Centre
    reads_gist: bool = False

    def embed(self, texts: Sequence[str], *, as_passages: bool = False) -> Vectors:
        """Unrelated texts have a cosine of about 0. Some models read a passage to be found unlike other text."""
        return self.centre.apply(self.model.vectors(texts, as_passages=as_passages))

    def __reduce__(self) -> tuple[object, ...]:
        """A worker loads its own copy of the model."""
        return _load_in_worker, (self.spec, self.identity, self.centre.mean.tobytes(), self.centre.first.tobytes())


@lru_cache(maxsize=1)
def _load_in_worker(spec: str, identity: str, mean: bytes, first: bytes) -> Embedder:
    from strut.models.encoders.embedder_choice import load_embedder

    settings = replace(machine_settings(), embedder=spec)
    local = load_embedder(settings, Path(), ignore)
    centre = Centre(np.frombuffer(mean, np.float32), np.frombuffer(first, np.float32))
    if not centre.fits(local.model.vectors):
        raise Refused(f"A worker has another embedding model as {spec}. Give it the same files as this machine has.")
    return replace(local, identity=identity, centre=centre)
