"""Whether a text supports a claim, contradicts it, or does neither."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from strut.base.errors import ContextOverflow
from strut.base.harness import Entry
from strut.journal import CallContext
from strut.knowledge.terms import terms
from strut.models.embedder import Vectors
from strut.models.gateway import ModelGateway
from strut.operators.rows import Row

QUESTION = Entry(
    "stances.question",
    'Claim: "{claim}"\nAccording to the text, is the claim true, false, or unknown because the text does not say?',
)
PIECES = Entry("stances.pieces_read", 2)
WORD_SHARE = Entry("stances.word_share", 0.3)

Role = Literal["supports", "contradicts", "neutral"]
ROLES: dict[str, Role] = {"true": "supports", "false": "contradicts", "unknown": "neutral"}


class Stance(NamedTuple):
    role: Role
    confidence: float


def closeness(claim: str, pieces: Sequence[Row], vectors: Vectors, context: CallContext) -> Vectors:
    """How far each piece is on the claim's subject. `vectors` are the claim's, then the pieces'."""
    words, share = set(terms(claim)), context.harness[WORD_SHARE]
    shared = np.array([len(words & set(terms(piece.wording))) / max(len(words), 1) for piece in pieces], np.float32)
    return np.asarray((1 - share) * (vectors[1:] @ vectors[0]) + share * shared, np.float32)


def nearest(pieces: Sequence[Row], scores: Vectors, most: int) -> Row:
    """The best few of one row's pieces as one row, in reading order."""
    best: list[Row] = [pieces[at] for at in sorted(np.argsort(-scores, kind="stable")[:most])]
    sources = tuple(dict.fromkeys(source for piece in best for source in piece.sources))
    text = " ".join(piece.text for piece in best).strip()
    return best[0].but(sources=sources, text=text, score=round(max(float(scores.max()), 0), 4))


async def stance(model: ModelGateway, claim: str, row: Row, context: CallContext) -> Stance | None:
    try:
        odds = await model.weigh(context.harness[QUESTION].format(claim=claim), row.in_context(), list(ROLES), context)
    except ContextOverflow:
        return None
    if odds is None:
        return None
    label = max(odds, key=odds.__getitem__)
    return Stance(ROLES[label], round(odds[label], 3))
