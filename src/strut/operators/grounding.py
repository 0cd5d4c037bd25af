"""Decide, in code, how far a model's statement is borne out by the rows that it names."""

import re
from collections.abc import Iterable, Sequence

from strut.base.text import counted, listed, one_line
from strut.knowledge.sentences import sentences
from strut.operators.claims import Claim, opposite_of, parse
from strut.operators.rows import Row, Source, Statement

RESTATES = 0.5
"""The share of its words that a statement takes from one sentence, above which it is held to that sentence."""
RELATED = 0.25
"""The share of its words that a statement must take from its row, if it names only one."""

_MARKS = re.compile(r"\s*(?:\[\d+(?:, ?\d+)*\]|\((?:see )?[Ff]indings? \d+(?:(?:,| and|, and) \d+)*\))")


def check(text: str, numbers: Sequence[int], rows: Sequence[Row]) -> Statement:
    """`numbers` count the `rows` from 1, as the model saw them."""
    text = one_line(_MARKS.sub("", text))
    if not numbers:
        return _unsupported(text, "it cites nothing")
    if wrong := [number for number in numbers if not 1 <= number <= len(rows)]:
        return _unsupported(text, f"it cites number {wrong[0]} of {counted(len(rows), 'finding')}")
    sources = list(dict.fromkeys(source for number in numbers for source in rows[number - 1].sources))
    if not parse(text).words:
        return _unsupported(text, "it says nothing that can be checked")
    if own := [source for source in sources if _is_stated(text, source)]:
        return Statement(text=text, kind="cited", citations=tuple(source.chash for source in own))
    for sentence in sentences(text):
        if objection := _objection(parse(sentence), sources):
            return _unsupported(text, objection)
    return Statement(text=text, kind="inferred", citations=tuple(source.chash for source in sources))


def same_claim(one: str, other: str) -> bool:
    """Whether two texts that read alike also agree in figures and negation."""
    return _agree(parse(one), parse(other))


def _unsupported(text: str, reason: str) -> Statement:
    return Statement(text=text, kind="unsupported", reason=reason)


def _agree(one: Claim, other: Claim) -> bool:
    return one.figures == other.figures and [words[:1] for words in one.negations] == [
        words[:1] for words in other.negations
    ]


def _is_stated(text: str, source: Source) -> bool:
    """Each sentence is one of the source's, at most shortened at its ends or lightly reworded.

    Its words are a run of that sentence's words, with all its figures and negations. Anything looser can turn a
    meaning round while keeping the words, and is at best an inference.
    """
    originals = [parse(sentence) for sentence in (source.wording, *sentences(source.wording))]
    return (
        all(
            any(_agree(claim, original) and _is_run(claim.words, original.words) for original in originals)
            for claim in map(parse, sentences(text))
        )
        or parse(text) == originals[0]
    )


def _is_run(part: Sequence[str], whole: Sequence[str]) -> bool:
    return 2 * len(part) >= len(whole) and f" {' '.join(part)} " in f" {' '.join(whole)} "


def _objection(claim: Claim, sources: Sequence[Source]) -> str | None:
    originals = [parse(sentence) for source in sources for sentence in sentences(source.wording)]
    places = [parse(" | ".join([source.document, source.title, *source.section])) for source in sources]
    if added := [figure for figure in claim.figures if not any(figure in each.figures for each in originals + places)]:
        return f"its sources do not give the figure {listed(list(dict.fromkeys(added)))}"
    if misplaced := _misplaced_figure(claim, originals):
        return f"its sources give another figure where it says {misplaced}"
    closest = max(originals, key=lambda original: _share(claim, [original]))
    if _contradicts(claim, [closest] if _share(claim, [closest]) > RESTATES else originals):
        return "it differs from its sources in a negation"
    if len(sources) == 1 and _share(claim, originals + places) < RELATED:
        return "its source does not speak of this"
    return None


def _share(claim: Claim, originals: Iterable[Claim]) -> float:
    known = {word for original in originals for word in original.words}
    return sum(word in known for word in claim.words) / max(len(claim.words), 1)


def _misplaced_figure(claim: Claim, originals: Sequence[Claim]) -> str | None:
    """A figure of the sources that is attached to the wrong thing: "5 entries" from "10 entries, 5 workers"."""
    measures = {measure for original in originals for measure in original.measures}
    units = {unit for _, unit in measures}
    return next((figure for figure, unit in sorted(claim.measures - measures) if unit in units), None)


def _contradicts(claim: Claim, originals: Sequence[Claim]) -> bool:
    return _denies([claim], originals) or _denies(originals, [claim])


def _denies(these: Sequence[Claim], those: Sequence[Claim]) -> bool:
    """Whether `these` deny something, and nowhere affirm it, that `those` affirm and nowhere deny."""
    ours, theirs = ({word for claim in side for word in claim.affirmed} for side in (these, those))
    denied_too = {word for denial in _denials(those) for word in denial}
    return any(denial & (theirs - ours) and not denial & denied_too for denial in _denials(these))


def _denials(claims: Sequence[Claim]) -> list[set[str]]:
    by_prefix = [{opposite} for claim in claims for word in claim.affirmed if (opposite := opposite_of(word))]
    return by_prefix + [set(words) for claim in claims for words in claim.negations]
