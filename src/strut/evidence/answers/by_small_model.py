"""A small model reads a few passages, and answers in plain words. Code finds the passages that those rest on.

It is asked neither for JSON nor for a passage's number. Made to fill in a form, it picks wrong lines and invents quotes,
where in plain words it answers rightly, or says that the passages do not say.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from strut.base.config.harness import Entry
from strut.base.safe_text import one_line
from strut.evidence.answers.passages import Passages
from strut.evidence.answers.plain_replies import INSTRUCTIONS, PlainReply, items_in
from strut.evidence.answers.protocol import AnswerTask, Move, Written, laid_out, passed, phrase_from
from strut.evidence.answers.short_answer_checks import IN_DOUBT, check_item, check_phrase
from strut.evidence.answers.small_model_overviews import Overviews
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_output import Conclusion
from strut.evidence.verification.statements import Checked, Claimed, StatementChecker
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway

BRIEFLY = Entry("answer.small.fact", "Answer in one short sentence.")
YES_OR_NO = Entry("answer.small.yes_no", "Answer yes or no, and give the reason in one short sentence.")
AT_LENGTH = Entry("answer.small.explanation", "Answer in two or three short sentences.")
AS_A_LIST = Entry("answer.small.list", 'Answer with a list of names only, each on a line that starts with "- ".')
OR_DECLINE = Entry("answer.small.decline", "If the passages do not give the answer, say that they do not.")
SHORTEN = Entry(
    "answer.small.shorten",
    """Cut an answer down to the fewest of its own words that answer the question. Reply with those words alone.""",
)
SHORTENED = Entry(
    "answer.small.shorten_examples",
    """Question: Where was the founder of Harbour Press born?
Answer: Ines Vale, who founded Harbour Press, was born in Porto.
Short: Porto

Question: Which opened first, the Tate or the Louvre?
Answer: The Louvre opened in 1793, before the Tate.
Short: The Louvre

Question: Which year did the later of the two bridges open?
Answer: The Elbe bridge opened in 1921 and the Rhine bridge in 1908, so the Elbe bridge is the later one.
Short: 1921

Question: how long is parental leave and who signs off
Answer: Parental leave lasts 16 weeks and is approved by your line manager.
Short: 16 weeks, your line manager

Question: Are Oslo and Bergen both ports?
Answer: Both Oslo and Bergen are ports.
Short: yes

Question: What data is the model trained on?
Answer: The model is trained on 40,000 court rulings from Kenya.
Short: 40,000 court rulings from Kenya""",
)
WORTH_A_SECOND_LOOK = Entry("answer.small.search_again_above", 0.4, within=(0, 1))
REPLY_TOKENS = {"fact": 90, "yes_no": 70, "list": 200, "all": 250}
LONG_REPLY_TOKENS = 160
SHORT_TOKENS = 50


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
        if (text := await self._read(task, passages, context)) is None:
            return Written(is_usable=False)
        if task.shape in {"list", "all"} and (items := items_in(text)):
            return _list([check_item(item, passages) for item in items])
        reply = PlainReply.of(text)
        if task.shape == "all":
            return Written()
        if not reply.claims and (reply.missing or not reply.verdict):
            return _search_again(task, passages, context)
        written = await self._checked(reply, task, passages, context)
        return written.in_doubt(*reply.missing) if reply.missing and passed(written.statements) else written

    async def _read(self, task: AnswerTask, passages: Passages, context: CallContext) -> str | None:
        """The best passage goes last, next to the question."""
        harness, shown = context.harness, passages.only(passages.items[::-1]).briefly()
        how = {"fact": BRIEFLY, "yes_no": YES_OR_NO, "list": AS_A_LIST, "all": AS_A_LIST}.get(task.shape, AT_LENGTH)
        text = f"Passages:\n{shown}\n\nQuestion: {task.question}\n\n{harness[how]} {harness[OR_DECLINE]}"
        tokens = REPLY_TOKENS.get(task.shape, LONG_REPLY_TOKENS)
        return await self.model.write(harness[INSTRUCTIONS], text, context, max_tokens=tokens)

    async def _checked(self, reply: PlainReply, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        """If no sentence passes its check, the answer is repaired with the sources' own sentences."""
        claims = [Claimed(text, passages.behind(text).rows, passages.rows) for text in reply.claims]
        checked = await self.checker.check(claims, context, names=task.names)
        checked = [laid_out(result, form="sentence") for result in checked]
        kept, said = passed(checked), " ".join(reply.claims)
        if task.shape in {"fact", "yes_no"} and not reply.verdict:
            short = await self._shortened(task, " ".join(one.statement.shown for one in kept) or said, context)
        else:
            short = reply.verdict or " ".join(result.statement.shown for result in kept[:2])
        if kept:
            opening = phrase_from(short, kept).statements[:1] if short in {"yes", "no"} else []
            cited = passages.holding_any(kept)
            procedure = next((one for one in cited if task.shape == "steps" and one.is_procedure), None)
            is_whole = len(kept) == len(checked)
            conclusion = Conclusion(found="yes" if is_whole else "partly", short_answer=short)
            return Written([*opening, *checked, *(procedure.in_full() if procedure else ())], conclusion)
        if short and any(result.is_contradicted for result in checked):
            return Written(checked)
        repaired = await self._from_quotes(short, said or task.question, task, passages, context)
        return Written([*repaired.statements, *checked], repaired.conclusion)

    async def _from_quotes(
        self, short: str, said: str, task: AnswerTask, passages: Passages, context: CallContext
    ) -> Written:
        behind = passages.behind(said)
        quotes = [quote for passage in behind.items if (quote := passages.only([passage]).nearest(said))]
        if not quotes:
            return Written()
        if short in {"yes", "no"}:
            return phrase_from(short, quotes).in_doubt(IN_DOUBT)
        if short:
            return await check_phrase(short, quotes, task.question, passages, self.checker.entailer, context)
        best = behind.items[0]
        shown = best.in_full() if task.shape == "steps" and best.is_procedure else quotes
        return Written(shown, Conclusion(short_answer=quotes[0].statement.shown)).in_doubt(IN_DOUBT)

    async def _shortened(self, task: AnswerTask, answer: str, context: CallContext) -> str:
        """It may add no word of its own, but for yes or no."""
        harness, text = context.harness, f"Question: {task.question}\nAnswer: {answer}"
        examples = [example.partition("\nShort: ")[::2] for example in harness[SHORTENED].split("\n\n")]
        reply = await self.model.write(harness[SHORTEN], text, context, max_tokens=SHORT_TOKENS, examples=examples)
        short = one_line((reply or "").partition("\n")[0]).removesuffix(".")
        if short.lower() in {"yes", "no"}:
            return short.lower()
        return short if short and _words(short) <= _words(answer) | {"and"} else answer


def _search_again(task: AnswerTask, passages: Passages, context: CallContext) -> Written:
    """The best passage may hold half of the answer, and name what the other half is about."""
    best = passages.only(passages.items[:1])
    quote = best.nearest(task.question)
    if not (task.may_continue and quote and best.rows[0].score >= context.harness[WORTH_A_SECOND_LOOK]):
        return Written()
    return Written([quote], moves=[Move(action="search", argument=f"{task.question} {quote.statement.shown}")])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _list(items: Sequence[Checked]) -> Written:
    if not (kept := passed(items)):
        return Written(items)
    return Written(items, Conclusion(found="yes", short_answer=", ".join(item.statement.text for item in kept)))
