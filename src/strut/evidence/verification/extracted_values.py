"""Check in code a value that a model extracted. A value is seldom a sentence, so the entailment model can't."""

from collections.abc import Iterable, Sequence

from strut.evidence.operator_rows import Row
from strut.evidence.verification.sentence_parsing import Claim, amount, parse
from strut.evidence.verification.swapped_roles import role_conflict
from strut.index.text.sentences import sentences

RESTATES = 0.5
"""The share of its words that a value takes from a source, above which it must agree with it in negation."""


def invents(value: str, row: Row) -> bool:
    """Whether an extracted value has a figure that its row lacks, reverses a negation, or swaps roles."""
    claim, texts = parse(value), [source.wording for source in row.sources] or [row.in_context()]
    places = [" | ".join([source.document, source.title, *source.section]) for source in row.sources]
    known = {amount(figure) for text in (*texts, *places, row.facts) for figure in parse(text).figures}
    if any(amount(figure) not in known for figure in claim.figures) or _reverses(claim, texts):
        return True
    return role_conflict(value, [original for text in texts for original in sentences(text)]) is not None


def _share(claim: Claim, originals: Iterable[Claim]) -> float:
    """How much of the claim is in these words, or in their opposites."""
    known = {word for original in originals for word in (*original.words, *original.opposites)}
    return (sum(word in known for word in claim.words) + len(claim.opposites & known)) / max(len(claim.words), 1)


def _reverses(claim: Claim, texts: Sequence[str]) -> bool:
    """Whether the claim negates the sentence, or else the excerpt, that it restates."""
    excerpts = [[parse(sentence) for sentence in sentences(text)] for text in texts]
    for candidates in ([[sentence] for excerpt in excerpts for sentence in excerpt], excerpts):
        best = max(_share(claim, candidate) for candidate in candidates)
        if best > RESTATES and len(claim.words) > 1:
            closest = [candidate for candidate in candidates if _share(claim, candidate) == best]
            return all(_denies([claim], original) or _denies(original, [claim]) for original in closest)
    return False


def _denies(these: Sequence[Claim], those: Sequence[Claim]) -> bool:
    """Whether `these` deny something, and nowhere affirm it, that `those` affirm and nowhere deny."""
    ours, theirs = ({word for claim in side for word in claim.affirmed} for side in (these, those))
    denied_too = {word for denial in _denials(those) for word in denial}
    return any(denial & (theirs - ours) and not denial & denied_too for denial in _denials(these))


def _denials(claims: Sequence[Claim]) -> list[set[str]]:
    by_prefix = [{opposite} for claim in claims for opposite in claim.opposites]
    return by_prefix + [set(words) for claim in claims for words in claim.negations]
