"""Find the sentences that are nearest to a claim, so that only those are judged."""

from collections.abc import Sequence

import numpy as np

from strut.base.config.harness import Entry
from strut.evidence.operator_rows import Row
from strut.index.text.terms import terms
from strut.journal import CallContext
from strut.models.encoders.embedder import Vectors

FEW_WORDS = Entry("stances.off_subject_below_share_of_words", 0.35)
FAR = Entry("stances.off_subject_below_likeness", 0.7)
PIECES = Entry("stances.pieces_read", 2, within=(1, 5))
WORD_SHARE = Entry("stances.word_share", 0.3, within=(0, 1))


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
