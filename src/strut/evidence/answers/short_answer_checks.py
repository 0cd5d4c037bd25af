"""Check what is too short to be a statement: an answer of a few words, read with its question, or an item of a list."""

import re
from collections.abc import Sequence

from strut.base.config.harness import Entry
from strut.evidence.answers.passages import SAME_SENTENCE, Passages
from strut.evidence.answers.plain_replies import YES_OR_NO
from strut.evidence.answers.protocol import Written, phrase_from
from strut.evidence.entailer import Entailer
from strut.evidence.operator_rows import Row, Statement
from strut.evidence.verification.figures_and_names import Facts
from strut.evidence.verification.premises import lines_of, premise, surrounding
from strut.evidence.verification.statements import Checked
from strut.index.text.terms import terms
from strut.journal import CallContext

AS_A_CLAIM = Entry("answer.phrase_as_a_claim", 'The answer to "{question}" is: {answer}.')
ABOUT = Entry("answer.subject_of_a_field", 'This is about "{title}".')
CONFIRMED = Entry("answer.phrase_confirmed_from", 0.9, within=(0.2, 1))
TO_THE_POINT = Entry("answer.small.doubted_below", 0.5, within=(0, 1))
LONGEST_QUOTED = 700
IN_THE_PASSAGES = 0.5
"""The share of its words that the passages or the question must have."""
LONGEST_NAME = 5
"""In words. A longer item is a description, and may be put in other words."""
IN_DOUBT = "The check could not confirm that this follows from the sources, so read them."

_WHAT_IS = re.compile(r"what(?: (?P<verb>is|are|was|were)|['’]?s) (?:the|our|my) (?P<thing>[^,;?]+)\??", re.IGNORECASE)


async def check_phrase(
    answer: str, quotes: Sequence[Checked], question: str, passages: Passages, entailer: Entailer, context: CallContext
) -> Written:
    """For an answer whose facts all failed. It is a guess unless the passages have its figures and names, and bear it out."""
    harness, known = context.harness, Facts([*passages.rows, Row(text=question)])
    if objection := known.objection(answer):
        return _failed(answer, objection.reason)
    quoted = " ".join(quote.statement.shown for quote in quotes)
    if not set(terms(answer)) <= set(terms(quoted)) and (holder := passages.locate(answer)):
        quotes = list({quote.statement.shown: quote for quote in (*quotes, holder)}.values())
    # The lines around those that were copied may say that they are about another case.
    rows = [passage.row for passage in passages.holding_any(quotes)]
    claim = _as_a_claim(answer, question, context)
    verdict = await entailer.judge(premise(surrounding(f"{claim} {quoted}", lines_of(rows))), claim, context)
    if verdict.entailment < harness[CONFIRMED]:
        return _failed(answer, "its sources do not say this")
    return phrase_from(answer, quotes)


def is_taken_from(answer: str, kept: Sequence[Checked], question: str, passages: Passages) -> bool:
    """Whether the statements that passed, the passages that they cite or the question have its figures and words."""
    texts = [question, *(checked.statement.shown for checked in kept)]
    known = Facts([*(passage.row for passage in passages.holding_any(kept)), *(Row(text=text) for text in texts)])
    return not known.objection(answer) and known.share_of_words(answer) >= IN_THE_PASSAGES


async def odds_of_answering(
    answer: str, kept: Sequence[Checked], question: str, entailer: Entailer, context: CallContext
) -> float:
    """How likely it is that these statements make this the answer. They may be true, and about something else."""
    claim, odds = _as_a_claim(answer, question, context), 0.0
    for facts in _ways_to_read(kept, context):
        odds = max(odds, (await entailer.judge(facts, claim, context)).entailment)
        if odds >= context.harness[TO_THE_POINT]:
            break
    return odds


async def odds_of_the_same_thing(
    answer: str, kept: Sequence[Checked], question: str, passages: Passages, entailer: Entailer, context: CallContext
) -> float:
    """For "What is the X?", where the passages do not have most of X's words: that they speak of it by another name.

    Read with the question, a timeout passes for a retry delay. In a plain sentence it does not.
    """
    match = _WHAT_IS.fullmatch(question.strip())
    if not match or Facts(passages.rows).share_of_words(match["thing"]) >= IN_THE_PASSAGES:
        return 1
    claim = f"The {match['thing']} {match['verb'] or 'is'} {answer.removesuffix('.')}."
    return (await entailer.judge(" ".join(one.statement.shown for one in kept), claim, context)).entailment


async def odds_of_yes_and_no(
    kept: Sequence[Checked], question: str, entailer: Entailer, context: CallContext
) -> dict[str, float]:
    """By these statements. A small model can give the right fact, and draw the wrong verdict from it."""
    claim, odds = _as_a_claim("yes", question, context), dict.fromkeys(YES_OR_NO, 0.0)
    for facts in _ways_to_read(kept, context):
        verdict = await entailer.judge(facts, claim, context)
        odds = {"yes": verdict.entailment, "no": verdict.contradiction}
        if max(odds.values()) >= context.harness[TO_THE_POINT]:
            break
    return odds


def _ways_to_read(kept: Sequence[Checked], context: CallContext) -> list[str]:
    """The statements, and then those with their documents' titles and their sources.

    A statement often leaves out what the question has said already: whose grace period it is, or in which case.
    """
    sources = list(dict.fromkeys(source for checked in kept for source in checked.sources))
    statements = [checked.statement.shown for checked in kept]
    about = [context.harness[ABOUT].format(title=title) for title in dict.fromkeys(own.name for own in sources)]
    quoted = " ".join(source.wording for source in sources if source.wording not in statements)
    return [" ".join(statements), " ".join([*about, quoted[:LONGEST_QUOTED], *statements])]


def check_item(text: str, passages: Passages) -> Checked:
    """An item of a list is cited to the sentence that has its words, or to the start of the passage whose heading has."""
    words = set(terms(text))
    headed = [passage for passage in passages.items if words and words <= set(terms(passage.heading))]
    located = passages.nearest(text, 1 if len(words) <= LONGEST_NAME else SAME_SENTENCE)
    sources = headed[0].row.sources[:1] if headed else located.sources if located else ()
    if not sources or Facts([passages.holding(sources[0]).row]).objection(text):
        return Checked(Statement(text=text, kind="unsupported", reason="the passages do not have these words"))
    return Checked(Statement(text=text, kind="inferred", citations=(sources[0].chash,), form="item"), sources)


def _as_a_claim(answer: str, question: str, context: CallContext) -> str:
    return context.harness[AS_A_CLAIM].format(question=f"{question.rstrip('?. ')}?", answer=answer.removesuffix("."))


def _failed(answer: str, reason: str) -> Written:
    return Written([Checked(Statement(text=answer, kind="unsupported", reason=reason))])
