"""Write passages as the running text that the entailment model was trained on, and find the lines behind a claim."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from strut.evidence.operator_rows import Row
from strut.evidence.selection.clauses import clauses, closed, headings
from strut.index.text.notation import without_struck
from strut.index.text.terms import terms

PREMISE_CHARACTERS = 1500
"""About what fits the entailment model's window beside a claim."""


def lines_of(rows: Sequence[Row]) -> list[Row]:
    """Each clause once, and what earlier steps wrote or extracted, which has had its own check."""
    lines: dict[object, Row] = {}
    for row in rows:
        if row.text or row.facts or not row.sources:
            for piece in row.pieces() if row.text else [Row(text=row.facts or row.wording, sources=row.sources)]:
                lines.setdefault(piece.text, piece)
        for clause in clauses(row.sources):
            lines.setdefault(clause.sources[-1], clause)
    return list(lines.values())


def premise(lines: Sequence[Row]) -> str:
    """Their text, after the title and headings wherever those change: a claim's subject is often only there.

    Struck text is left out, since the model takes it for asserted.
    """
    parts = [closed(line.text) for line in lines if line.text]
    sources = dict.fromkeys(source for line in lines if not line.text for source in line.sources)
    for name, in_document in groupby(sources, lambda source: source.name):
        parts.append(closed(name))
        for above, in_section in groupby(in_document, headings):
            parts.append(above)
            parts += [closed(without_struck(source.wording).strip()) for source in in_section]
    return " ".join(filter(None, parts))


def covering(claim: str, lines: Sequence[Row]) -> list[Row]:
    """The fewest lines that have all of the claim's words that any line has, in reading order."""
    words, chosen = [set(terms(premise([line]))) for line in lines], []
    weights = _weights(claim, words)
    while weights:
        best = max(range(len(lines)), key=lambda at: sum(weights.get(word, 0) for word in sorted(words[at])))
        chosen.append(best)
        weights = {word: weight for word, weight in weights.items() if word not in words[best]}
    return _fitting(chosen, lines)


def main_line(claim: str, lines: Sequence[Row]) -> Row | None:
    """The line that has most of the claim's words, by their weight, if one does."""
    words = [set(terms(premise([line]))) for line in lines]
    weights = _weights(claim, words)
    totals = [sum(weights.get(word, 0) for word in sorted(own)) for own in words]
    return lines[totals.index(max(totals))] if weights and 2 * max(totals) > sum(weights.values()) else None


def surrounding(claim: str, lines: Sequence[Row]) -> list[Row]:
    """All the lines if they fit one premise, or else those that are nearest to the claim."""
    words = [set(terms(premise([line]))) for line in lines]
    weights, needed = _weights(claim, words), set(map(id, covering(claim, lines)))
    order = sorted(
        range(len(lines)),
        key=lambda at: (id(lines[at]) not in needed, -sum(weights.get(word, 0) for word in sorted(words[at]))),
    )
    return _fitting(order, lines)


def _weights(claim: str, words: Sequence[set[str]]) -> dict[str, float]:
    """Of the claim's words that some line has. A rare word says more."""
    wanted = set(terms(claim))
    counts = Counter(word for line in words for word in line & wanted)
    return {word: math.log(1 + len(words) / count) for word, count in counts.items()}


def _fitting(order: Sequence[int], lines: Sequence[Row]) -> list[Row]:
    kept: list[int] = []
    for at in order:
        if kept and len(premise([lines[position] for position in sorted([*kept, at])])) > PREMISE_CHARACTERS:
            break
        kept.append(at)
    return [lines[at] for at in sorted(kept)]
