"""Tell when a near copy of a sentence keeps its words and gives them other roles.

Two things change places ("B calls A" for "A calls B"), or the preposition between two words changes ("fell to" for
"fell by"). Moving a whole phrase, or turning a sentence from active to passive, is neither.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from strut.evidence.verification.sentence_parsing import PAUSE, PREPOSITIONS, Claim, parse

NEAR_COPY = 0.75
"""The share of a statement's words that must be in one sentence for the two to be compared."""
LONGEST_PHRASE = 8

Words = tuple[str, ...]


def role_conflict(sentence: str, originals: Sequence[str]) -> str | None:
    """The original whose roles the sentence changes, unless another one gives them as the sentence does."""
    claim = parse(sentence)
    near = [original for original in originals if _is_near_copy(claim, parse(original))]
    for original in near:
        theirs = parse(original).sequence
        for phrase in (*_exchanges(claim.sequence, theirs), *_changed_prepositions(claim.sequence, theirs)):
            if not any(_contains(parse(other).sequence, phrase) for other in near):
                return original
    return None


def _is_near_copy(claim: Claim, original: Claim) -> bool:
    shared = set(original.words)
    return sum(word in shared for word in claim.words) >= NEAR_COPY * len(claim.words)


def _exchanges(ours: Words, theirs: Words) -> Iterator[Words]:
    """Each "B middle A" of ours where they have "A middle B". Items of a list may change places freely."""
    for at, their_at, length in _common_runs(ours, theirs):
        end, their_end = at + length, their_at + length
        before = _overlap(ours[:at], theirs[their_end:])
        after = _overlap(theirs[:their_at], ours[end:])
        phrase = ours[at - before : end + after]
        if before and after and PAUSE not in phrase:
            yield phrase


def _common_runs(ours: Words, theirs: Words) -> Iterator[tuple[int, int, int]]:
    """Where each longest run of shared words starts in both, and its length."""
    for at, word in enumerate(ours):
        for their_at, their_word in enumerate(theirs):
            if word == their_word and not (at and their_at and ours[at - 1] == theirs[their_at - 1]):
                length = 1
                while ours[at + length : at + length + 1] == theirs[their_at + length : their_at + length + 1] != ():
                    length += 1
                yield at, their_at, length


def _overlap(ending: Words, starting: Words) -> int:
    """The length of the shortest phrase that ends the one and starts the other, or 0."""
    lengths = range(1, min(len(ending), len(starting), LONGEST_PHRASE) + 1)
    return next((length for length in lengths if ending[-length:] == starting[:length]), 0)


def _changed_prepositions(ours: Words, theirs: Words) -> Iterator[Words]:
    """An added or dropped one counts only after the same two words, since "supports" can mean "support for"."""
    their_links = list(_links(theirs))
    for before, left, between, right in _links(ours):
        for their_before, their_left, their_between, their_right in their_links:
            is_same_place = (left, right) == (their_left, their_right) and PAUSE not in {left, right}
            if is_same_place and between != their_between and ((between and their_between) or before == their_before):
                yield left, *between, right


def _links(sequence: Words) -> Iterator[tuple[str, str, Words, str]]:
    """Each two neighbouring words: the word before them, the first, the prepositions between them, and the second."""
    places = [at for at, word in enumerate(sequence) if word not in PREPOSITIONS]
    for number, (left, right) in enumerate(pairwise(places)):
        before = sequence[places[number - 1]] if number else PAUSE
        yield before, sequence[left], sequence[left + 1 : right], sequence[right]


def _contains(sequence: Words, phrase: Words) -> bool:
    return any(sequence[at : at + len(phrase)] == phrase for at in range(len(sequence)))
