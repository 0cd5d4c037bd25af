"""Decide whether the passages that a model's statement cites support it.

Code holds it to their quotations, figures and names, and the entailment model to their meaning. A large model, if
there is one, has the last word on what those two leave in doubt.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import NamedTuple, Self

from strut.base.concurrency import gather_all
from strut.base.config.harness import Entry
from strut.base.errors import DownloadError
from strut.base.progress import Notice
from strut.base.safe_text import counted, one_line
from strut.evidence.entailer import Entailer
from strut.evidence.operator_rows import Row, Source, Statement
from strut.evidence.selection.clauses import is_rejected
from strut.evidence.verification.figures_and_names import Facts
from strut.evidence.verification.premises import covering, lines_of
from strut.evidence.verification.quoting import REFERENCE_MARKS, cite
from strut.evidence.verification.second_opinion import Doubt, second_opinions
from strut.evidence.verification.sentence_parsing import parse
from strut.evidence.verification.support import Support, SupportFinder
from strut.index.text.sentences import sentences
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway

PASSES = Entry("checking.passes_from", 0.95, within=(0.5, 0.99))
SURE = Entry("checking.sure_from", 0.985, within=(0.5, 1))
SUMMARY_PASSES = Entry("checking.summary_passes_from", 0.35, within=(0.05, 0.99))
OWN_WORDS = 0.5
"""A statement with a smaller share of its sources' words sums them up, and does not restate them."""
NEARLY_ALL_WORDS = 0.8
QUOTED_IN_A_REASON = 300
MOST_BEFORE_A_JUDGE = 6
"""Of a long text, the rest go straight to the large model. The encoder takes seconds for each long statement."""


@dataclass(frozen=True)
class Claimed:
    """A statement as a model wrote it."""

    text: str
    rows: Sequence[Row]
    """The whole passages that it cites."""
    others: Sequence[Row] = ()
    """All that the model was shown. If it cited the wrong one, the right one is looked for here."""
    flaw: str = ""
    """What is already known to be wrong with it."""
    is_theme: bool = False
    """It was asked for as a reading of several findings, which they suggest and can't prove. They must not contradict it."""

    @classmethod
    def numbered(cls, text: str, numbers: Sequence[int], rows: Sequence[Row]) -> Self:
        """`numbers` count the `rows` from 1, as the model saw them."""
        if wrong := [number for number in numbers if not 1 <= number <= len(rows)]:
            return cls(text, [], flaw=f"it cites number {wrong[0]} of {counted(len(rows), 'finding')}")
        return cls(text, [rows[number - 1] for number in dict.fromkeys(numbers)], rows)

    @property
    def bare_text(self) -> str:
        return one_line(REFERENCE_MARKS.sub("", self.text))


class Checked(NamedTuple):
    statement: Statement
    sources: tuple[Source, ...] = ()
    """The excerpts behind its citations."""
    is_contradicted: bool = False


class _Result(NamedTuple):
    checked: Checked
    is_final: bool = True


@dataclass
class StatementChecker:
    entailer: Entailer
    judge: ModelGateway | None = None
    """A large model, for what is left in doubt."""

    async def check(
        self, claims: Sequence[Claimed], context: CallContext, *, names: Sequence[str] = (), question: str = ""
    ) -> list[Checked]:
        """One result for each claim. `names` are from the question: a model is apt to repeat them as if it read them."""
        most = MOST_BEFORE_A_JUDGE if self.judge else len(claims)
        results = await gather_all(self._by_encoder(claim, names, context) for claim in claims[:most])
        results += [_by_code(claim, claim.rows, names) or _unchecked(claim) for claim in claims[most:]]
        checked = [result.checked for result in results]
        if self.judge is None:
            return checked
        open_ = [at for at, result in enumerate(results) if not result.is_final]
        doubts = [Doubt(claims[at].bare_text, lines_of(claims[at].rows)) for at in open_]
        opinions = await second_opinions(self.judge, doubts, question, context)
        for at, doubt, opinion in zip(open_, doubts, opinions, strict=True):
            if opinion and opinion.is_supported:
                checked[at] = _inferred(doubt.text, opinion.lines)
            elif opinion:
                reason = one_line(opinion.problem).removesuffix(".") or checked[at].statement.reason
                checked[at] = _unsupported(doubt.text, reason or "its sources do not say this")
        return checked

    async def _by_encoder(self, claim: Claimed, names: Sequence[str], context: CallContext) -> _Result:
        try:
            result = await self._against(claim, claim.rows, names, context)
            has_failed = result.checked.statement.kind == "unsupported"
            for rows in _other_sources(claim, result.checked) if has_failed and claim.rows else ():
                again = await self._against(claim, rows, names, context)
                if again.checked.statement.kind != "unsupported" and again.is_final:
                    return again
        except DownloadError as error:
            if self.judge is None:
                raise
            context.report(Notice(f"Going on without the entailment model. {error}"))
            return _unchecked(claim)
        return result

    async def _against(
        self, claim: Claimed, rows: Sequence[Row], names: Sequence[str], context: CallContext
    ) -> _Result:
        if decided := _by_code(claim, rows, names):
            return decided
        text, facts, lines = claim.bare_text, Facts(rows), lines_of(rows)
        finder = SupportFinder(self.entailer, context, context.harness[PASSES])
        used: list[Row] = []
        is_sure = True
        for sentence in sentences(text):
            sums_up = claim.is_theme or (len(rows) > 1 and facts.share_of_words(sentence) < OWN_WORDS)
            support = await _best_support(finder, sentence, facts, lines, sums_up=sums_up)
            needed = 0 if claim.is_theme else context.harness[SUMMARY_PASSES if sums_up else PASSES]
            if support.entailment < context.harness[SURE] and (original := facts.rearranged(sentence)):
                reason = f"it swaps two things or changes a preposition; the source says “{original}”"
                return _Result(_unsupported(text, reason), is_final=False)
            if finder.is_contradicted(support):
                said = shorten(" ".join(line.wording for line in support.lines), QUOTED_IN_A_REASON, placeholder="…")
                return _Result(
                    _unsupported(text, f"its sources say otherwise: “{said}”")._replace(is_contradicted=True), False
                )
            if support.entailment < needed:
                return _Result(_unsupported(text, "its sources do not say this, or not all of it"), is_final=False)
            used += _of_each(sentence, rows) if sums_up else await _corroborated(finder, sentence, support, rows)
            is_sure = is_sure and support.entailment >= context.harness[SURE]
            is_sure = is_sure and not any(is_rejected(source) for line in support.lines for source in line.sources)
        return _Result(_inferred(text, used), is_sure or self.judge is None)


def _by_code(claim: Claimed, rows: Sequence[Row], names: Sequence[str]) -> _Result | None:
    """`None` if it is no copy, and its quotations, figures and names are in the rows."""
    text, sources = claim.bare_text, list(dict.fromkeys(source for row in rows for source in row.sources))
    if claim.flaw or not rows:
        return _Result(_unsupported(text, claim.flaw or "it cites nothing"))
    if not parse(text).words:
        return _Result(_unsupported(text, "it says nothing that can be checked"))
    if cited := cite(text, sources):
        return _Result(Checked(cited, tuple(source for source in sources if source.chash in cited.citations)))
    facts = Facts(rows)
    if objections := [objection for part in sentences(text) if (objection := facts.objection(part, names))]:
        reason, is_final = max(objections, key=lambda objection: objection.is_final)
        return _Result(_unsupported(text, reason), is_final)
    return None


def _unchecked(claim: Claimed) -> _Result:
    return _Result(_unsupported(claim.bare_text, "its meaning could not be checked"), is_final=False)


async def _best_support(
    finder: SupportFinder, sentence: str, facts: Facts, lines: Sequence[Row], *, sums_up: bool
) -> Support:
    uncounted = facts.without_counts(sentence)
    support = await (finder.together if sums_up or uncounted != sentence else finder.whole)(sentence, lines)
    if not finder.is_settled(support) and uncounted != sentence:
        support = await finder.together(uncounted, lines)
    if finder.is_settled(support):
        return support
    return await finder.by_parts(uncounted, lines) or support


async def _corroborated(finder: SupportFinder, sentence: str, support: Support, rows: Sequence[Row]) -> list[Row]:
    """The supporting lines, and those of each other cited row that says the same."""
    lines = list(support.lines)
    for row in rows:
        own = lines_of([row])
        if not any(line in lines for line in own) and Facts([row]).share_of_words(sentence) >= OWN_WORDS:
            other = await finder.whole(sentence, own)
            lines += other.lines if other.entailment >= finder.enough else []
    return lines


def _other_sources(claim: Claimed, failed: Checked) -> Iterator[list[Row]]:
    """What else may bear out a claim that failed: its rows with one that has more of its words, or another row alone.

    A paper gives its result in the abstract and again in a tangle of detail, and a table has many rows that are alike.
    """
    others = [row for row in claim.others if row not in claim.rows]
    if failed.is_contradicted:
        # Another contract may well give another notice period.
        others = [row for row in others if row.origin in {own.origin for own in claim.rows}]
    shares = [(Facts([row]).share_of_words(claim.text), row) for row in others]
    share, row = max(shares, key=lambda pair: pair[0], default=(0, None))
    if row is None:
        return
    if share > Facts(claim.rows).share_of_words(claim.text) and not failed.is_contradicted:
        yield [*claim.rows, row]
    elif share >= NEARLY_ALL_WORDS:
        yield [row]


def _of_each(sentence: str, rows: Sequence[Row]) -> list[Row]:
    """What sums up several rows rests on all of them."""
    return [line for lines in (lines_of([row]) for row in rows) for line in covering(sentence, lines) or lines]


def _inferred(text: str, lines: Sequence[Row]) -> Checked:
    sources = tuple(dict.fromkeys(source for line in lines for source in line.sources))
    return Checked(Statement(text=text, kind="inferred", citations=tuple(source.chash for source in sources)), sources)


def _unsupported(text: str, reason: str) -> Checked:
    return Checked(Statement(text=text, kind="unsupported", reason=reason))
