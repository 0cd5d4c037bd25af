"""Choose the sources' own words to go with a small model's answer, which is often right and seldom complete."""

from collections import Counter
from collections.abc import Sequence

from strut.evidence.answers.passages import Passage, Passages
from strut.evidence.answers.protocol import Shape, laid_out, passed
from strut.evidence.verification.statements import Checked

SAME_SUBJECT = 0.5
"""The share of a failed sentence's words that a source's sentence must have, to be shown in its place."""
MOST_FUNCTIONS = 2


def with_replacements(checked: Sequence[Checked], passages: Passages) -> list[Checked]:
    """A sentence that failed its check is followed by the one that it seems to retell, unless that is cited already."""
    cited, statements = {source for result in passed(checked) for source in result.sources}, []
    for result in checked:
        statements.append(result)
        quote = None if passed([result]) else passages.nearest(result.statement.text, SAME_SUBJECT)
        if quote and cited.isdisjoint(quote.sources):
            statements.append(quote if quote.statement.form == "code" else laid_out(quote, form="sentence"))
            cited.update(quote.sources)
    return statements


def whole_sources(shape: Shape, kept: Sequence[Checked], passages: Passages) -> list[Checked]:
    """The list, procedure, paragraph or functions that the statements tell of in part."""
    citations = Counter(source for result in kept for source in result.sources)
    cited = sorted(passages.holding_any(kept), key=lambda one: -sum(map(citations.__getitem__, one.row.sources)))

    def is_told_in_part(passage: Passage) -> bool:
        items = [piece.source for piece in passage.pieces if piece.marker]
        told = sum(item in citations for item in items)
        return (1 if shape == "list" else 2) <= told < len(items)

    if shape == "explanation":
        chosen = [passage for passage in cited if passage.is_code][:MOST_FUNCTIONS] or cited[:1]
    else:
        chosen = [one for one in cited if is_told_in_part(one) or (shape == "steps" and one.is_procedure)][:1]
    quoted = {result.statement.text for result in kept if result.statement.kind == "cited"}
    wholes = (passage.in_full() for passage in chosen)
    return [quote for whole in wholes if any(one.statement.text not in quoted for one in whole) for quote in whole]


def is_quoted_in(result: Checked, wholes: Sequence[Checked]) -> bool:
    """Whether it is a source's own sentence, which these would show a second time."""
    return result.statement.kind == "cited" and any(result.statement.text in whole.statement.text for whole in wholes)
