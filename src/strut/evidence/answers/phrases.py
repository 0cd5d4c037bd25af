"""Check an answer of a few words. It is no sentence, so the entailment model reads it together with its question."""

from collections.abc import Sequence
from typing import NamedTuple

from strut.base.config.harness import Entry
from strut.evidence.answers.passages import Passages
from strut.evidence.answers.task import Written, phrase_from
from strut.evidence.entailer import Entailer
from strut.evidence.operator_rows import Row, Statement
from strut.evidence.verification.facts import Facts
from strut.evidence.verification.premises import lines_of, premise, surrounding
from strut.evidence.verification.statements import Checked
from strut.index.text.terms import terms
from strut.journal import CallContext

AS_A_CLAIM = Entry("answer.phrase_as_a_claim", 'The answer to "{question}" is: {answer}.')
CONTRADICTED = Entry("answer.phrase_contradicted_from", 0.5, within=(0.2, 1))
DOUBTED = Entry("answer.phrase_doubted_below", 0.15, within=(0, 0.9))
REWORDED = Entry("answer.phrase_in_other_words_from", 0.5, within=(0.2, 1))
IN_THE_PASSAGES = 0.5
"""The share of its words that the passages or the question must have, unless the entailment model agrees with it."""
IN_DOUBT = "The check could not confirm that this follows from the sources, so read them."


class CheckedPhrase(NamedTuple):
    written: Written
    is_contradicted: bool = False


async def check_phrase(
    answer: str, quotes: Sequence[Checked], question: str, passages: Passages, entailer: Entailer, context: CallContext
) -> CheckedPhrase:
    """Code fails it for a figure or a name that the passages lack. The entailment model errs more, and only casts doubt."""
    harness, known = context.harness, Facts([*passages.rows, Row(text=question)])
    if objection := known.objection(answer):
        return _failed(answer, objection.reason)
    quoted = " ".join(quote.statement.shown for quote in quotes)
    if not set(terms(answer)) <= set(terms(quoted)) and (holder := passages.locate(answer)):
        quotes = list({quote.statement.shown: quote for quote in (*quotes, holder)}.values())
    if not quotes:
        return _failed(answer, "it cites nothing")
    # The lines around those that were copied may say that they are about another case.
    rows = [passage.row for passage in passages.holding_any(quotes)]
    claim = harness[AS_A_CLAIM].format(question=f"{question.rstrip('?. ')}?", answer=answer.removesuffix("."))
    verdict = await entailer.judge(premise(surrounding(f"{claim} {quoted}", lines_of(rows))), claim, context)
    has_own_words = any(map(str.isalpha, answer)) and known.share_of_words(answer) < IN_THE_PASSAGES
    if has_own_words and verdict.entailment < harness[REWORDED]:
        return _failed(answer, "its sources do not say this")
    written, is_contradicted = phrase_from(answer, quotes), verdict.contradiction >= harness[CONTRADICTED]
    is_sure = verdict.entailment >= harness[DOUBTED] and not is_contradicted
    return CheckedPhrase(written if is_sure else written.in_doubt(IN_DOUBT), is_contradicted)


def _failed(answer: str, reason: str) -> CheckedPhrase:
    return CheckedPhrase(Written([Checked(Statement(text=answer, kind="unsupported", reason=reason))]))
