"""Whether a text supports a claim, contradicts it, or does neither."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from strut.base.errors import ContextOverflow
from strut.base.harness import Entry
from strut.evidence.rows import SET_ASIDE, Row
from strut.index.text.terms import terms
from strut.journal import CallContext
from strut.models.encoders.embedder import Vectors
from strut.models.llm.gateway import ModelGateway

QUESTION = Entry(
    "stances.question",
    'Claim: "{claim}"\nAccording to the text, is the claim true, false, or unknown because the text does not say?',
)
# A small model leans towards "true". Where the text does bear a claim out it is all but certain, so a doubt is a sign.
SURE = Entry("stances.supports_from", 0.9, within=(0.5, 0.99))
DOUBT = Entry("stances.contradicts_from", 0.15, within=(0.01, 0.5))
FEW_WORDS = Entry("stances.off_subject_below_share_of_words", 0.35)
FAR = Entry("stances.off_subject_below_likeness", 0.7)
PIECES = Entry("stances.pieces_read", 2, within=(1, 5))
WORD_SHARE = Entry("stances.word_share", 0.3, within=(0, 1))

Role = Literal["supports", "contradicts", "neutral"]
ROLES: dict[str, Role] = {"true": "supports", "false": "contradicts", "unknown": "neutral"}


class Stance(NamedTuple):
    role: Role
    confidence: float


def closeness(claim: str, pieces: Sequence[Row], vectors: Vectors, context: CallContext) -> Vectors:
    """How far each piece is on the claim's subject. `vectors` are the claim's, then the pieces'."""
    share = context.harness[WORD_SHARE]
    shared = np.array([_shared(claim, piece.wording) for piece in pieces], np.float32)
    return np.asarray((1 - share) * (vectors[1:] @ vectors[0]) + share * shared, np.float32)


def is_off_subject(claim: str, row: Row, context: CallContext) -> bool:
    """A text that has few of the claim's words, and is no paraphrase of it either, can't settle it."""
    shared, share = _shared(claim, row.in_context()), context.harness[WORD_SHARE]
    return shared < context.harness[FEW_WORDS] and row.score < (1 - share) * context.harness[FAR] + share * shared


def _shared(claim: str, text: str) -> float:
    words = set(terms(claim))
    return len(words & set(terms(text))) / max(len(words), 1)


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
    if odds["true"] >= context.harness[SURE]:
        return Stance("neutral", 0) if _rests_on_a_rejection(claim, row) else Stance("supports", round(odds["true"], 3))
    if odds["false"] > max(odds["unknown"], context.harness[DOUBT]):
        return Stance("contradicts", round(odds["false"], 3))
    return Stance("neutral", round(odds["unknown"], 3))


def _rests_on_a_rejection(claim: str, row: Row) -> bool:
    """A small model reads an option that was turned down as the one that was taken."""
    aside, standing = (
        {term for each in row.sources if bool(each.set_aside_under) == side for term in terms(each.in_context())}
        for side in (True, False)
    )
    return not SET_ASIDE.search(claim) and not (aside - standing).isdisjoint(terms(claim))
