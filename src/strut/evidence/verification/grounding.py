"""Check in code whether the rows that a model's statement cites support it."""

import re
from collections.abc import Iterable, Sequence

from strut.base.safe_text import counted, listed, one_line
from strut.evidence.operator_rows import Row, Statement
from strut.evidence.verification.claims import UNITS, Claim, parse
from strut.evidence.verification.quoting import REFERENCE_MARKS, cite
from strut.evidence.verification.swapped_roles import role_conflict
from strut.index.text.sentences import sentences

RESTATES = 0.5
"""The share of its words that a statement takes from a source, above which it must agree with it in negation."""
RELATED = 0.25
"""The share of its words that a statement must take from its row, if it names only one."""

_CLAUSE_BREAK = re.compile(r"[,;] |\b(?:but|while|whereas|although)\b")


def check(text: str, numbers: Sequence[int], rows: Sequence[Row], asked: Sequence[str] = ()) -> Statement:
    """`numbers` count the `rows` from 1, as the model saw them.

    `asked` are names from the question, which a model is apt to repeat as if its sources had them.
    """
    text = one_line(REFERENCE_MARKS.sub("", text))
    if not numbers:
        return _unsupported(text, "it cites nothing")
    if wrong := [number for number in numbers if not 1 <= number <= len(rows)]:
        return _unsupported(text, f"it cites number {wrong[0]} of {counted(len(rows), 'finding')}")
    named = [rows[number - 1] for number in numbers]
    sources = list(dict.fromkeys(source for row in named for source in row.sources))
    # What an earlier step wrote or extracted has had its own check, so it counts as evidence too.
    texts = [*(source.wording for source in sources), *filter(None, (row.text or row.facts for row in named))]
    places = [" | ".join([source.document, source.title, *source.section]) for source in sources]
    places += [f"{row.document.document} | {row.document.title}" for row in named if row.document]
    if not parse(text).words:
        return _unsupported(text, "it says nothing that can be checked")
    if cited := cite(text, sources):
        return cited
    for sentence in sentences(text):
        if objection := _failure_reason(sentence, texts or places, places, asked):
            return _unsupported(text, objection)
    return Statement(text=text, kind="inferred", citations=tuple(source.chash for source in sources))


def invents(value: str, row: Row) -> bool:
    """Whether an extracted value has a figure that its row lacks, reverses a negation, or swaps roles."""
    claim, texts = parse(value), [source.wording for source in row.sources] or [row.in_context()]
    places = [" | ".join([source.document, source.title, *source.section]) for source in row.sources]
    known = {_amount(figure) for text in (*texts, *places, row.facts) for figure in parse(text).figures}
    if any(_amount(figure) not in known for figure in claim.figures) or _reverses(claim, texts):
        return True
    return role_conflict(value, [original for text in texts for original in sentences(text)]) is not None


def same_claim(one: str, other: str) -> bool:
    """Whether two texts that read alike also agree in figures and negation."""
    first, second = parse(one), parse(other)
    return (first.figures, first.negations, first.opposites) == (second.figures, second.negations, second.opposites)


def _amount(figure: str) -> str:
    """A number in JSON has lost its trailing zeros."""
    return figure.rstrip("0").rstrip(".") if figure.count(".") == 1 else figure


def _unsupported(text: str, reason: str) -> Statement:
    return Statement(text=text, kind="unsupported", reason=reason)


def _failure_reason(sentence: str, texts: Sequence[str], headings: Sequence[str], asked: Sequence[str]) -> str | None:
    claim = parse(sentence)
    stated = [original for text in texts for original in sentences(text)]
    originals = list(map(parse, stated))
    places = list(map(parse, headings))
    if added := [
        figure
        for figure in claim.figures
        if not any(figure in known_claim.figures for known_claim in originals + places)
    ]:
        return f"its sources do not give the figure {listed(list(dict.fromkeys(added)))}"
    if misplaced := _misplaced_figure(claim, originals):
        return f"its sources give another figure or unit where it says {misplaced}"
    if any(_reverses(part, texts) for part in {claim, *map(parse, _CLAUSE_BREAK.split(sentence))}):
        return "it differs from its sources in a negation"
    if original := role_conflict(sentence, stated):
        return f"it swaps two things or changes a preposition; the source says “{original}”"
    if len(texts) == 1 and _share(claim, originals + places) < RELATED:
        return "its source does not speak of this"
    known = {word for known_claim in originals + places for word in known_claim.words}
    if unmentioned := [name for name in asked if _introduces(name, claim, known)]:
        return f"its sources do not mention {listed(list(dict.fromkeys(unmentioned)))}"
    return None


def _introduces(name: str, claim: Claim, known: set[str]) -> bool:
    words = set(parse(name).words)
    return words <= set(claim.words) and bool(words) and not words & known


def _share(claim: Claim, originals: Iterable[Claim]) -> float:
    """How much of the claim is in these words, or in their opposites."""
    known = {word for original in originals for word in (*original.words, *original.opposites)}
    return (sum(word in known for word in claim.words) + len(claim.opposites & known)) / max(len(claim.words), 1)


def _misplaced_figure(claim: Claim, originals: Sequence[Claim]) -> str | None:
    """A figure of the sources that is attached to the wrong thing: "5 entries" from "10 entries, 5 workers"."""
    measures = {measure for original in originals for measure in original.measures}
    units = {unit for _, unit in measures}
    measured = {figure for figure, unit in measures if unit in UNITS}
    strays = sorted(claim.measures - measures)
    return next((figure for figure, unit in strays if unit in units or (unit in UNITS and figure in measured)), None)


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
