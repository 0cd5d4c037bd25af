"""verify: whether the evidence supports a claim, contradicts it, or does not say."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from pydantic import Field

from strut.base.data_model import Data
from strut.base.harness import Entry
from strut.evidence.batch_request import NUMBER, BatchStep, Numbered
from strut.evidence.results import OperatorOutput, Tally, View, tag
from strut.evidence.rows import Row, Rows, Statement
from strut.evidence.scope import Scope
from strut.evidence.selection.yes_no_judge import with_progress
from strut.evidence.verification import stances
from strut.evidence.verification.quoting import is_stated
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema, one_of
from strut.operators.base import Operator, main_input
from strut.operators.search import Search, SearchInput

TASK = Entry(
    "verify.task",
    'Judge the claim "{claim}". Give the verdict, which is unknown unless the items settle it; your confidence from 0 '
    "to 10; and the numbers of the few items that settle it.",
)

Verdict = Literal["supported", "contradicted", "unknown"]
VERDICTS: dict[str, Verdict] = {"supports": "supported", "contradicts": "contradicted"}


class VerifyInput(Data):
    claim: str = Field(pattern=r"\S")
    evidence: Rows | None = Field(None, description="By default, what a search for the claim finds.")
    read: int = Field(3, ge=1, description="The documents or texts that a small model reads, nearest first.")
    scope: Scope = Scope()


class VerifyOutput(OperatorOutput):
    verified: bool
    verdict: Verdict
    confidence: float
    """In the verdict, from 0 to 1. It is 0 if there was no usable one."""
    reason: str
    citations: list[str]
    rows: list[Row]

    def view(self) -> View:
        kind: Any = "inferred" if self.citations else "computed"
        return View([Statement(text=self.reason, kind=kind, citations=tuple(self.citations))], self.rows)


class Verify(Operator[VerifyInput, VerifyOutput]):
    name = "verify"
    description = Entry("verify.description", "Say whether evidence supports or contradicts a claim, and how surely.")
    input = VerifyInput
    output = VerifyOutput
    rows_argument, task_argument, rows_output = "evidence", "claim", "rows"
    aliases = main_input("evidence")

    def input_rows(self, arguments: VerifyInput) -> list[Row]:
        return arguments.evidence or []

    async def work(self, arguments: VerifyInput, context: CallContext) -> VerifyOutput:
        searched = Tally()
        if arguments.evidence is None:
            search = SearchInput(query=[arguments.claim], scope=arguments.scope)
            found = await Search(self.knowledge, self.model).work(search, context)
            arguments, searched = arguments.but(evidence=found.rows), found.tally
        output = await self.at_once(arguments, context) or await self._in_turn(arguments, context)
        return output.but(tally=output.tally + searched)

    async def rows_to_read(self, arguments: VerifyInput, context: CallContext) -> list[Row]:
        return [piece for row in await super().rows_to_read(arguments, context) for piece in row.pieces()]

    async def batch_step(
        self, arguments: VerifyInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[VerifyOutput]:
        def apply(reply: Any, items: Numbered) -> tuple[VerifyOutput, Numbered]:
            rows = [items[number] for number in dict.fromkeys(reply["items"])]
            return _output(
                reply["verdict"] if rows and reply["confidence"] else "unknown", reply["confidence"] / 10, rows
            ), items

        verdict, confidence = one_of([*VERDICTS.values(), "unknown"]), {"type": "integer", "enum": list(range(11))}
        schema = object_schema(verdict=verdict, confidence=confidence, items=list_schema(NUMBER))
        return BatchStep(context.harness[TASK].format(claim=arguments.claim), schema, apply)

    async def _in_turn(self, arguments: VerifyInput, context: CallContext) -> VerifyOutput:
        claim, rows = arguments.claim, await self._nearest(arguments, context)
        if not self.model or not rows:
            stating = [row for row in rows if is_stated(claim, row)]
            unjudged = (
                "Unknown: no language model was used to weigh the evidence."
                if rows
                else "Unknown: there is no evidence."
            )
            return _output("supported", 1, stating) if stating else _output("unknown", 0, rows).but(reason=unjudged)
        if not (near := [row for row in rows if not stances.is_off_subject(claim, row, context)]):
            return _output("unknown", 0, rows).but(reason="Unknown: nothing in the evidence is on the claim's subject.")
        rows = near
        found = await with_progress(
            "Verifying", [stances.stance(self.model, claim, row, context) for row in rows], context
        )
        tally = await self.index.tally(rows, context)
        tally = tally.but(unknown=[tag(row) for row, stance in zip(rows, found, strict=True) if stance is None])
        return _weighed([(row, stance) for row, stance in zip(rows, found, strict=True) if stance]).but(tally=tally)

    async def _nearest(self, arguments: VerifyInput, context: CallContext) -> list[Row]:
        """Of each document or text, the few sentences nearest the claim."""
        if not (pieces := await self.rows_to_read(arguments, context)):
            return []
        vectors = await self.index.embed([arguments.claim, *(piece.wording for piece in pieces)], context)
        scores = stances.closeness(arguments.claim, pieces, vectors, context)
        places: dict[str, list[int]] = {}
        for at, piece in enumerate(pieces):
            places.setdefault(tag(piece), []).append(at)
        most = context.harness[stances.PIECES]
        rows = [stances.nearest([pieces[at] for at in own], scores[own], most) for own in places.values()]
        return sorted(rows, key=lambda row: -row.score)[: arguments.read]


def _weighed(judged: Sequence[tuple[Row, stances.Stance]]) -> VerifyOutput:
    """The side with more weight wins, and what weighs against it lowers the confidence."""
    weights = {role: sum(row.score * its.confidence for row, its in judged if its.role == role) for role in VERDICTS}
    if weights["supports"] == weights["contradicts"]:
        sure = 0 if weights["supports"] else min((stance.confidence for _, stance in judged), default=0)
        output = _output("unknown", sure, [row for row, _ in judged])
        return output if judged else output.but(reason="Unknown: the model gave no usable verdict.")
    role = max(weights, key=weights.__getitem__)
    own = [(row, stance) for row, stance in judged if stance.role == role]
    confidence = max(stance.confidence for _, stance in own) * weights[role] / sum(weights.values())
    output = _output(VERDICTS[role], confidence, [row for row, _ in own])
    if against := [row for row, stance in judged if stance.role not in {role, "neutral"}]:
        return output.but(
            reason=f"{output.reason} The last of the evidence points the other way.", rows=[*output.rows, *against]
        )
    return output


def _output(verdict: Verdict, confidence: float, rows: list[Row]) -> VerifyOutput:
    settled = verdict != "unknown"
    finding = (
        f"{verdict.capitalize()} by the evidence"
        if settled
        else "Unknown: the evidence that was read does not settle it"
    )
    return VerifyOutput(
        verified=verdict == "supported",
        verdict=verdict,
        confidence=round(confidence, 3),
        reason=f"{finding} (confidence {confidence:.2f}).",
        citations=[source.chash for row in rows for source in row.sources] if settled else [],
        rows=rows,
    )
