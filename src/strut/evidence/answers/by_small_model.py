"""A small model reads a few passages, and answers in plain words. Code finds the passages that those rest on.

It is asked neither for JSON nor for a passage's number. Made to fill in a form, it picks wrong lines and invents quotes,
where in plain words it answers rightly, or says that the passages do not say.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from strut.base.config.harness import Entry
from strut.base.errors import DownloadError
from strut.evidence.answers.by_encoders import PASSAGES_READ, EncoderAnswerer
from strut.evidence.answers.passages import Passage, Passages
from strut.evidence.answers.plain_replies import YES_OR_NO, PlainReply, items_in
from strut.evidence.answers.protocol import AnswerTask, Move, Written, laid_out, passed, phrase_from
from strut.evidence.answers.quoted_sources import is_quoted_in, whole_sources, with_replacements
from strut.evidence.answers.short_answer_checks import (
    IN_DOUBT,
    TO_THE_POINT,
    check_item,
    check_phrase,
    is_taken_from,
    odds_of_answering,
    odds_of_the_same_thing,
    odds_of_yes_and_no,
)
from strut.evidence.answers.small_model_overviews import Overviews
from strut.evidence.answers.small_model_prompt import every_name, facts_and_answer
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_output import Conclusion
from strut.evidence.selection.sentence_picking import is_latin
from strut.evidence.verification.statements import Checked, Claimed, StatementChecker
from strut.index.text.sentences import sentences
from strut.index.text.terms import terms
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway

WORTH_A_SECOND_LOOK = Entry("answer.small.search_again_above", 0.4, within=(0, 1))
OFF_THE_POINT = Entry("answer.small.declined_below", 0.04, within=(0, 0.5))
OVERRULED = Entry("answer.small.verdict_overruled_from", 0.95, within=(0.5, 1))

_NEGATIVE = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)


@dataclass
class SmallModelAnswerer:
    model: ModelGateway
    checker: StatementChecker
    index: IndexReader

    async def answer(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        overviews = Overviews(self.model, self.checker, self.index)
        match task.shape:
            case _ if not passages.items:
                return Written()
            case "survey":
                return await overviews.survey(task, passages, context)
            case "comparison":
                return await overviews.comparison(task, passages, context)
            case "briefing":
                return await overviews.briefing(task, passages, context)
        read = every_name if task.shape == "all" else facts_and_answer
        if (text := await read(self.model, task.question, passages, context)) is None:
            return Written(is_usable=False)
        items, reply = items_in(text), PlainReply.of(text)
        if task.shape == "all" or (task.shape in {"fact", "list"} and items and reply.claims and not reply.short):
            return _list(items, task, passages)
        if task.shape == "steps" and len(items) > 1 and (retold := passages.behind(text).items) and retold[0].has_steps:
            return _procedure(retold[0])
        if not (reply.claims or reply.short):
            return _search_again(task, passages, context)
        written = await self._checked(reply, task, passages, context)
        if task.shape == "fact" and written.statements and not passed(written.statements):
            with suppress(DownloadError):
                return await self._second_reading(written, task, passages, context)
        return written.in_doubt(*reply.missing) if reply.missing and passed(written.statements) else written

    async def _checked(self, reply: PlainReply, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        """What fails its check is repaired with the sources' own sentences."""
        claims = [Claimed(text, passages.behind(text).rows, passages.rows) for text in reply.claims]
        checked = await self.checker.check(claims, context, names=task.names)
        checked = [laid_out(result, form="sentence") for result in checked]
        failed = [result for result in checked if not passed([result])]
        if any(result.is_contradicted for result in failed) and (reply.short in YES_OR_NO or failed == checked):
            return Written(failed)
        if failed == checked:
            repaired = await self._from_quotes(reply, task, passages, context)
            written = Written([*repaired.statements, *failed], repaired.conclusion)
            return written.in_doubt() if failed and repaired.conclusion.found == "yes" else written
        statements = with_replacements(checked, passages)
        kept = passed(statements)
        if (short := reply.short) in YES_OR_NO:
            short, odds = await self._verdict(short, kept, task, context)
        elif (odds := await self._odds(short, kept, task, passages, context)) < context.harness[OFF_THE_POINT]:
            again = _search_again(task, passages, context, passed(checked))
            return Written([*again.statements, *failed], moves=again.moves)
        lead = _answering(kept, short, task.question)
        conclusion = Conclusion(found="yes", short_answer=short or lead.statement.shown)
        wholes = whole_sources(task.shape, kept, passages)
        statements = [result for result in statements if result is lead or not is_quoted_in(result, wholes)]
        written = Written([*_opened(short, statements, task), *wholes], conclusion)
        if odds < context.harness[TO_THE_POINT]:
            return written.in_doubt(IN_DOUBT)
        return written.in_doubt() if failed else written

    async def _second_reading(
        self, failed: Written, task: AnswerTask, passages: Passages, context: CallContext
    ) -> Written:
        """The model saw an answer here and misread it. The span model may mark the right one, which must then be borne out."""
        best = passages.only([passage for passage in passages.items if passage.row.sources][:PASSAGES_READ])
        if not (best.items and is_latin(task.question)):
            return failed
        marked = await EncoderAnswerer(self.index).span(task, best, context)
        if not (short := marked.conclusion.short_answer):
            return failed
        entailer, quotes = self.checker.entailer, marked.statements[1:]
        written = await check_phrase(short, quotes, task.question, passages, entailer, context)
        if (
            not passed(written.statements)
            or await self._odds(short, quotes, task, passages, context) < context.harness[OFF_THE_POINT]
        ):
            return failed
        return Written([*written.statements, *failed.statements], written.conclusion).in_doubt()

    async def _verdict(
        self, said: str, kept: Sequence[Checked], task: AnswerTask, context: CallContext
    ) -> tuple[str, float]:
        """Yes or no, and the odds that it follows. Where the model's own facts say the opposite, they win, with a doubt."""
        odds = await odds_of_yes_and_no(kept, task.question, self.checker.entailer, context)
        (other,) = odds.keys() - {said}
        # A yes to "Isn't it allowed?" can mean either.
        is_overruled = odds[other] >= context.harness[OVERRULED] and not _NEGATIVE.search(task.question)
        return (other, 0) if is_overruled else (said, odds[said])

    async def _odds(
        self, short: str, kept: Sequence[Checked], task: AnswerTask, passages: Passages, context: CallContext
    ) -> float:
        """That the short answer follows from the statements. The entailment model can tell only for a phrase."""
        if short and not is_taken_from(short, kept, task.question, passages):
            return 0
        if not short or task.shape in {"steps", "explanation"}:
            return 1
        entailer = self.checker.entailer
        same = await odds_of_the_same_thing(short, kept, task.question, passages, entailer, context)
        if same < context.harness[OFF_THE_POINT]:
            return same
        return await odds_of_answering(short, kept, task.question, entailer, context)

    async def _from_quotes(
        self, reply: PlainReply, task: AnswerTask, passages: Passages, context: CallContext
    ) -> Written:
        said = " ".join(reply.claims) or f"{task.question} {reply.short}"
        behind = passages.behind(said)
        quotes = [quote for passage in behind.items if (quote := passages.only([passage]).nearest(said))]
        if not quotes:
            return Written()
        return await check_phrase(reply.short or said, quotes, task.question, passages, self.checker.entailer, context)


def _answering(kept: Sequence[Checked], short: str, question: str) -> Checked:
    """The model may begin with background, which has few of the question's words or of its answer's."""
    wanted = [words for text in (question, short) if (words := set(terms(text)))]

    def is_on_the_point(result: Checked) -> bool:
        return any(2 * len(words.intersection(terms(result.statement.shown))) >= len(words) for words in wanted)

    return next(filter(is_on_the_point, kept), kept[0])


def _opened(short: str, statements: Sequence[Checked], task: AnswerTask) -> list[Checked]:
    """The short answer goes first, unless the first sentence is all that there is, or tells how or why."""
    kept = passed(statements)
    if short in YES_OR_NO:
        return [phrase_from(short, kept).statements[0], *statements]
    if not short or len(kept) == 1 or task.shape in {"steps", "explanation"}:
        return list(statements)
    facts = [laid_out(result, form="paragraph") if result is kept[0] else result for result in statements]
    return [phrase_from(short, kept).statements[0], *facts]


def _search_again(task: AnswerTask, passages: Passages, context: CallContext, facts: Sequence[Checked] = ()) -> Written:
    """The facts so far, or else the best passage, may hold half of the answer, and name what the other half is about."""
    best = passages.only(passages.items[:1])
    known = list(facts) or list(filter(None, [best.nearest(task.question)]))
    if not (task.may_continue and known and best.rows[0].score >= context.harness[WORTH_A_SECOND_LOOK]):
        return Written()
    query = " ".join([task.question, *(fact.statement.shown for fact in known)])
    return Written(known, moves=[Move(action="search", argument=query)])


def _list(texts: Sequence[str], task: AnswerTask, passages: Passages) -> Written:
    items = [check_item(text, passages) for text in texts]
    if not (kept := passed(items)):
        return Written(items)
    sources = whole_sources("list", kept, passages) if task.shape == "list" else []
    names = ", ".join(item.statement.text for item in kept)
    return Written([*items, *sources], Conclusion(found="yes", short_answer=names))


def _procedure(passage: Passage) -> Written:
    """The source's own steps take the place of the model's retelling."""
    quotes = passage.in_full()
    openings = [sentences(quote.statement.shown)[0] for quote in quotes if quote.statement.form == "step"]
    return Written(quotes, Conclusion(found="yes", short_answer=" ".join(openings)))
