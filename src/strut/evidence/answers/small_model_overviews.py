"""A survey, a comparison or a briefing by a small model. Code gives it its structure, and the model fills that in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from strut.base.config.harness import Entry
from strut.base.safe_text import one_line
from strut.evidence.answers.passages import Passage, Passages
from strut.evidence.answers.plain_replies import PlainReply
from strut.evidence.answers.protocol import AnswerTask, Written, laid_out, passed
from strut.evidence.answers.small_model_overview_forms import SIDES, THEMES, cells_in, labelled_lines
from strut.evidence.answers.small_model_prompt import INSTRUCTIONS
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_output import Conclusion
from strut.evidence.selection.clustering import themes
from strut.evidence.verification.figures_and_names import Facts
from strut.evidence.verification.statements import Checked, Claimed, StatementChecker
from strut.index.text.sentences import sentences
from strut.index.text.terms import terms
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway

POINTS = Entry("answer.small.briefing", "Give the main points in up to six short sentences, the most important first.")
READING = "The model's own reading"
UNRELATED = "its sources do not speak of this"
ON_TOPIC = 0.25
MOST_POINTS = 8
LONGEST_NAME = 8
"""Of a theme or an axis, in words."""
REPLY_TOKENS = 350


@dataclass
class Overviews:
    model: ModelGateway
    checker: StatementChecker
    index: IndexReader

    async def survey(self, task: AnswerTask, findings: Passages, context: CallContext) -> Written:
        """The embedder groups the findings, and the model names the groups and what runs through them."""
        texts = [f"{finding.heading}\n{finding.text}" for finding in findings.items]
        clusters = themes(texts, await self.index.embed(texts, context))
        groups = [[findings.items[at] for at in sorted(members)] for members in sorted(clusters.values(), key=min)]
        keys = [f"group {number}" for number in range(1, len(groups) + 1)]
        shown = "\n\n".join(
            "\n".join([f"{key.title()}:", *(f"- {one_line(finding.text)}" for finding in group)])
            for key, group in zip(keys, groups, strict=True)
        )
        reply = dict(labelled_lines(await THEMES.ask(self.model, task.question, shown, context) or ""))
        # After its first sentence, the model goes on to retell the groups.
        pattern = [(sentence, findings) for sentence in sentences(reply.get("pattern", ""))[:1]]
        statements = await self._check(pattern, task, context, is_theme=True)
        for key, group, words in zip(keys, groups, sorted(clusters, key=lambda name: min(clusters[name])), strict=True):
            name = _name(reply.get(key, "")) or words
            statements += [laid_out(quote, heading=name) for finding in group for quote in as_item(finding)]
        return _written(statements)

    async def comparison(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        sides = {side: own for side in task.sides if (own := _of_side(side, passages)).items}
        if len(sides) < 2:
            return await self.briefing(task, passages, context)
        shown = "\n\n".join(f"Side: {side}\n{own.briefly()}" for side, own in sides.items())
        if (reply := await SIDES.ask(self.model, task.question, shown, context)) is None:
            return Written(is_usable=False)
        cells = [cell for cell in cells_in(reply, list(sides)) if terms(cell.text)]
        outlook = [(dict(labelled_lines(reply)).get("outlook", ""), passages)]
        statements = await self._check(outlook, task, context, is_theme=True)
        claims = [(cell.text, sides[cell.side].behind(cell.text)) for cell in cells]
        for cell, result in zip(cells, await self._check(claims, task, context), strict=True):
            statements.append(laid_out(result, form="item", heading=_name(cell.concern), label=cell.side))
        return _written(statements)

    async def briefing(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        text = f"Passages:\n{passages.briefly()}\n\nQuestion: {task.question}\n\n{context.harness[POINTS]}"
        reply = await self.model.write(context.harness[INSTRUCTIONS], text, context, max_tokens=REPLY_TOKENS)
        if reply is None:
            return Written(is_usable=False)
        points = PlainReply.of(reply).claims[:MOST_POINTS]
        checked = await self._check([(point, passages.behind(point)) for point in points], task, context)
        first = next(iter(passed(checked)), None)
        return _written([result if result is first else laid_out(result, form="item") for result in checked])

    async def _check(
        self, texts: Sequence[tuple[str, Passages]], task: AnswerTask, context: CallContext, *, is_theme: bool = False
    ) -> list[Checked]:
        claims = [Claimed(text, passages.rows, is_theme=is_theme) for text, passages in texts if terms(text)]
        # A theme need not be entailed, so it must at least speak of its findings.
        claims = [
            replace(claim, flaw=UNRELATED) if Facts(claim.rows).share_of_words(claim.text) < ON_TOPIC else claim
            for claim in claims
        ]
        checked = await self.checker.check(claims, context, names=task.names)
        return [laid_out(result, form="paragraph", label=READING if is_theme else None) for result in checked]


def as_item(finding: Passage) -> list[Checked]:
    """A short passage as one item of a list."""
    quotes = finding.in_full()
    return [laid_out(quote, form="sentence" if at else "item") for at, quote in enumerate(quotes)]


def _of_side(side: str, passages: Passages) -> Passages:
    """A side is a corpus, a document, or a thing that the passages name."""
    named = [item for item in passages.items if item.row.origin and side in {item.row.origin.corpus, item.address}]
    words = set(terms(side))
    return passages.only(
        named or [item for item in passages.items if words <= set(terms(f"{item.heading} {item.text}"))]
    )


def _name(text: str) -> str | None:
    """A heading cites nothing, so it may name a topic but not state a figure."""
    words = text.split()
    is_topic = 0 < len(words) <= LONGEST_NAME and not any(word[0].isdigit() for word in words)
    return one_line(text).rstrip(".") if is_topic else None


def _written(statements: Sequence[Checked]) -> Written:
    """It rests on the best passages alone, so it never claims to be whole."""
    if not (kept := passed(statements)):
        return Written(statements)
    return Written(statements, Conclusion(found="partly", short_answer=kept[0].statement.shown))
