"""Answer with no language model: one encoder marks the answer's span, and another says yes or no."""

from dataclasses import dataclass
from itertools import accumulate

from strut.base.config.harness import Entry
from strut.base.errors import DownloadError
from strut.base.progress import Notice
from strut.base.safe_text import one_line
from strut.evidence.answers.passages import Passages, quote_sentence
from strut.evidence.answers.protocol import AnswerTask, Written, laid_out, phrase_from
from strut.evidence.answers.small_model_overviews import as_item
from strut.evidence.answers.table_cells import named_cell
from strut.evidence.entailer import Entailer
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_output import Conclusion
from strut.evidence.selection.sentence_picking import is_latin
from strut.index.text.notation import STRUCK
from strut.index.text.sentences import sentence_spans
from strut.index.text.terms import terms
from strut.journal import CallContext

SURE_SPAN = Entry("answer.span_sure_above", 3.0, within=(-10, 20))
LEAST_SPAN = Entry("answer.span_declined_below", -6.0, within=(-20, 10))
LEAST_SPAN_IF_RELEVANT = Entry("answer.span_in_a_relevant_passage_declined_below", -11.0, within=(-20, 10))
"""The span model was trained on single passages, and doubts any answer that takes two."""
RELEVANT = Entry("answer.passage_relevant_above", 0.4, within=(0, 1))
SURELY_RELEVANT = Entry("answer.passage_surely_relevant_above", 0.5, within=(0, 1))
DECIDED = Entry("answer.yes_or_no_above", 0.3, within=(0, 1))
PASSAGES_READ = 4


@dataclass
class EncoderAnswerer:
    index: IndexReader

    async def answer(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        quotable = [passage for passage in passages.items if passage.row.sources]
        if not quotable:
            return Written()
        passages = passages.only(quotable)
        if task.shape in {"survey", "all"}:
            quotes = [quote for finding in passages.items for quote in as_item(finding)]
            return Written(quotes, Conclusion(found="partly", short_answer=quotes[0].statement.shown))
        if max(row.score for row in passages.rows) < context.harness[RELEVANT]:
            return Written()
        best = passages.only(passages.items[:PASSAGES_READ])
        if task.shape == "fact" and (written := _from_a_cell(task, best)).statements:
            return written
        try:
            if is_latin(task.question) and task.shape in {"fact", "yes_no"}:
                written = await (self.span if task.shape == "fact" else self._yes_or_no)(task, best, context)
                return written if written.statements else _nearest(task, best, context.harness[SURELY_RELEVANT])
        except DownloadError as error:
            context.report(Notice(f"Going on with the nearest passage. {error}"))
        return _nearest(task, best, context.harness[RELEVANT])

    async def span(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        """The passages are read as one text, so that a fact in one can lead to the answer in another."""
        sources = [source for passage in passages.items for source in passage.row.sources]
        parts = [f"{_blanked(source.wording)} " for source in sources]
        text, ends = "".join(parts), list(accumulate(map(len, parts)))
        finder = self.index.knowledge.span_finder
        spans = await context.blocking(lambda report: finder(report).find(task.question, [text]))
        is_relevant = max(row.score for row in passages.rows) >= context.harness[SURELY_RELEVANT]
        if not spans or spans[0].score < context.harness[LEAST_SPAN_IF_RELEVANT if is_relevant else LEAST_SPAN]:
            return Written()
        span = spans[0]
        at = next(at for at, end in enumerate(ends) if span.start < end)
        offset, wording = span.start - (ends[at] - len(parts[at])), sources[at].wording
        sentence = next((wording[start:end] for start, end in sentence_spans(wording) if offset < end), wording)
        written = phrase_from(
            one_line(text[span.start : min(span.end, ends[at])]), [quote_sentence(sentence, sources[at])]
        )
        is_sure = span.score >= context.harness[SURE_SPAN] and sources[at].kind != "row"
        return written if is_sure else written.in_doubt()

    async def _yes_or_no(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        claim = task.question.partition(" ")[2].rstrip("? ") + "."
        premise = " ".join(passage.row.wording for passage in passages.items[:2])
        verdict = await Entailer(self.index.knowledge).judge(premise, claim, context)
        quotes = [quote for passage in passages.items[:2] if (quote := passages.only([passage]).nearest(task.question))]
        if max(verdict.entailment, verdict.contradiction) < context.harness[DECIDED] or not quotes:
            return Written()
        return phrase_from("yes" if verdict.entailment > verdict.contradiction else "no", quotes).in_doubt()


def _from_a_cell(task: AnswerTask, passages: Passages) -> Written:
    """A cell answers only if no sentence has more of the question's words than its row has."""
    sources, words = [source for row in passages.rows for source in row.sources], set(terms(task.question))
    if not (cell := named_cell(task.question, sources)):
        return Written()
    if any(
        len(words.intersection(terms(source.wording))) > cell.fit[0] for source in sources if source.kind == "prose"
    ):
        return Written()
    written = phrase_from(cell.value, [quote_sentence(cell.source.wording, cell.source)])
    is_accounted_for = words <= {*terms(cell.source.in_context()), *terms("many much")}
    return written if is_accounted_for else written.in_doubt()


def _blanked(text: str) -> str:
    """Struck words are no answer. Spaces take their place, so that offsets still hold."""
    return STRUCK.sub(lambda struck: " " * len(struck[0]), text)


def _nearest(task: AnswerTask, passages: Passages, least: float) -> Written:
    """The best passage, whole. Nothing has judged whether it answers the question."""
    relevant = [passage for passage in passages.items if passage.row.score >= least]
    if not relevant:
        return Written()
    procedures = [passage for passage in relevant[:2] if task.shape == "steps" and passage.is_procedure]
    best = (procedures or relevant)[0]
    first, *rest = best.in_full()
    opening = laid_out(first, form="paragraph") if first.statement.form == "sentence" else first
    short = (passages.only([best]).nearest(task.question) or first).statement.shown
    return Written([opening, *rest], Conclusion(found="partly", short_answer=short))
