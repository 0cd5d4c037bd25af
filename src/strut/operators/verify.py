"""verify: whether the evidence supports a claim, contradicts it, or does not say."""

from collections.abc import Collection
from typing import Any

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.evidence.batch_request import NUMBER, BatchStep, Numbered
from strut.evidence.document_scope import Scope
from strut.evidence.operator_output import OperatorOutput, Tally, View
from strut.evidence.operator_rows import Row, Rows, Statement
from strut.evidence.verification.claim_verdicts import VERDICT_OF, Conclusion, Verdict
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema, one_of
from strut.operators.base import Operator, main_input
from strut.operators.search import Search, SearchInput

TASK = Entry(
    "verify.task",
    'Judge the claim "{claim}". Give the verdict, which is unknown unless the items settle it; your confidence from 0 '
    "to 10; and the numbers of the few items that settle it.",
)


class VerifyInput(Data):
    claim: str = Field(pattern=r"\S")
    evidence: Rows | None = Field(None, description="By default, what a search for the claim finds.")
    read: int = Field(3, ge=1, description="The most documents or texts that are judged, nearest first.")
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
    rows_argument, task_argument, rows_output = "evidence", "claim", "rows"
    aliases = main_input("evidence")

    def input_rows(self, arguments: VerifyInput) -> list[Row]:
        return arguments.evidence or []

    async def work(self, arguments: VerifyInput, context: CallContext) -> VerifyOutput:
        searched = Tally()
        if arguments.evidence is None:
            search = SearchInput(query=[arguments.claim], scope=arguments.scope)
            result = await Search(self.knowledge, self.model).work(search, context)
            arguments, searched = arguments.but(evidence=result.rows), result.tally
        output = await self.in_one_request(arguments, context) or await self._row_by_row(arguments, context)
        return output.but(tally=output.tally + searched)

    async def rows_to_read(self, arguments: VerifyInput, context: CallContext) -> list[Row]:
        return [piece for row in await super().rows_to_read(arguments, context) for piece in row.pieces()]

    async def batch_step(
        self, arguments: VerifyInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[VerifyOutput]:
        def apply(reply: Any, items: Numbered) -> tuple[VerifyOutput, Numbered]:
            rows = [items[number] for number in dict.fromkeys(reply["items"])]
            verdict: Verdict = reply["verdict"] if rows and reply["confidence"] else "unknown"
            return _output(Conclusion(verdict, reply["confidence"] / 10, rows)), items

        verdict, confidence = one_of([*VERDICT_OF.values(), "unknown"]), {"type": "integer", "enum": list(range(11))}
        schema = object_schema(verdict=verdict, confidence=confidence, items=list_schema(NUMBER))
        return BatchStep(context.harness[TASK].format(claim=arguments.claim), schema, apply)

    async def _row_by_row(self, arguments: VerifyInput, context: CallContext) -> VerifyOutput:
        entailment = (await self.backends(context)).entailment
        conclusion, tally = await entailment.verify(
            arguments.claim, self.input_rows(arguments), arguments.read, context
        )
        return _output(conclusion).but(tally=tally)


def _output(conclusion: Conclusion) -> VerifyOutput:
    verdict, confidence, rows, why_unknown, against = conclusion
    reason = f"{verdict.capitalize()} by the evidence (confidence {confidence:.2f})"
    if verdict == "unknown":
        why_unknown = why_unknown or f"the evidence that was read does not settle it (confidence {confidence:.2f})"
        reason = f"Unknown: {why_unknown}"
    return VerifyOutput(
        verified=verdict == "supported",
        verdict=verdict,
        confidence=round(confidence, 3),
        reason=f"{reason}. The last of the evidence points the other way." if against else f"{reason}.",
        citations=[] if verdict == "unknown" else [source.chash for row in rows for source in row.sources],
        rows=[*rows, *against],
    )
