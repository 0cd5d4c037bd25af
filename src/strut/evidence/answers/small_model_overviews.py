"""A survey, a comparison or a briefing by a small model. Code gives it its structure, and the model fills that in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from strut.base.config.harness import Entry
from strut.base.safe_text import one_line
from strut.evidence.answers.passages import Passage, Passages
from strut.evidence.answers.plain_replies import PlainReply
from strut.evidence.answers.protocol import AnswerTask, Written, laid_out, passed
from strut.evidence.answers.quoted_sources import with_replacements
from strut.evidence.answers.small_model_overview_forms import SIDES, THEMES, Cell, cells_in, labelled_lines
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

POINTS = Entry(
    "answer.small.briefing",
    "Give the main points in up to {most} short sentences, the most important first. Each must make sense alone.",
)
OF_A_THING = Entry("answer.small.side", "How does {side} work, and why?")
OF_A_CORPUS = Entry("answer.small.side_of_documents", "What was decided, and why?")
"""The model would put a corpus's name in its sentences, which the passages can't bear out."""
READING = "The model's own reading"
UNRELATED = "its sources do not speak of this"
ON_TOPIC = 0.25
MOST_POINTS = 6
MOST_POINTS_OF_A_SIDE = 3
LONGEST_NAME = 8
"""Of a theme or an axis, in words."""
TOKENS_IN_A_POINT = 50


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
        """Each side is read alone first. Shown both at once, the model gives one side what the other's passages say."""
        sides = {side: own for side in task.sides if (own := _of_side(side, passages)).items}
        if len(sides) < 2:
            return await self.briefing(task, passages, context)
        harness, points, failed = context.harness, dict[str, list[Checked]](), list[Checked]()
        for side, own in sides.items():
            question = harness[OF_A_CORPUS] if _from(side, own) else harness[OF_A_THING].format(side=side)
            checked = await self._points(question, MOST_POINTS_OF_A_SIDE, task, own, context) or []
            points[side] = passed(checked) or as_item(own.items[0])
            failed += [result for result in checked if not passed([result])]
        shown = "\n\n".join(
            "\n".join([f"Side: {side}", *(point.statement.shown for point in own)]) for side, own in points.items()
        )
        reply = await SIDES.ask(self.model, task.question, shown, context) or ""
        outlook = [(dict(labelled_lines(reply)).get("outlook", ""), passages)]
        opening = await self._check(outlook, task, context, is_theme=True)
        return _written([*opening, *_side_by_side(cells_in(reply, list(sides)), points), *failed])

    async def briefing(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        if (checked := await self._points(task.question, MOST_POINTS, task, passages, context)) is None:
            return Written(is_usable=False)
        first = next(iter(passed(checked)), None)
        return _written([result if result is first else laid_out(result, form="item") for result in checked])

    async def _points(
        self, question: str, most: int, task: AnswerTask, passages: Passages, context: CallContext
    ) -> list[Checked] | None:
        how = context.harness[POINTS].format(most=most)
        text = f"Passages:\n{passages.briefly()}\n\nQuestion: {question}\n\n{how}"
        reply = await self.model.write(
            context.harness[INSTRUCTIONS], text, context, max_tokens=most * TOKENS_IN_A_POINT
        )
        if reply is None:
            return None
        points = PlainReply.of(reply).claims[:most]
        checked = await self._check([(point, passages.behind(point)) for point in points], task, context)
        return [result for result in with_replacements(checked, passages) if result.statement.form != "code"]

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


def _side_by_side(cells: Sequence[Cell], points: Mapping[str, Sequence[Checked]]) -> list[Checked]:
    """The checked points, under the concerns that the model found on more than one side. Its own wording is not used."""
    left = {side: list(own) for side, own in points.items()}
    shared = []
    for concern, group in groupby(cells, lambda cell: cell.concern):
        chosen = {cell.side: point for cell in group if (point := _retold(cell.text, left[cell.side]))}
        for side, point in chosen.items() if len(chosen) > 1 and _name(concern) else ():
            left[side].remove(point)
            shared.append(laid_out(point, form="item", heading=_name(concern), label=side))
    return shared + [laid_out(point, form="item", heading=side) for side, own in left.items() for point in own]


def _retold(text: str, points: Sequence[Checked]) -> Checked | None:
    words = set(terms(text))
    best = max(points, key=lambda point: len(words & set(terms(point.statement.shown))), default=None)
    return best if best and 2 * len(words & set(terms(best.statement.shown))) > len(words) else None


def _of_side(side: str, passages: Passages) -> Passages:
    """A side is a corpus, a document, or a thing that the passages name."""
    named = _from(side, passages)
    words = set(terms(side))
    return passages.only(
        named or [item for item in passages.items if words <= set(terms(f"{item.heading} {item.text}"))]
    )


def _from(place: str, passages: Passages) -> list[Passage]:
    return [item for item in passages.items if item.row.origin and place in {item.row.origin.corpus, item.address}]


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
