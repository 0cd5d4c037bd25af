"""check: whether items meet a condition, with a quote from each and whether it supports or contradicts it."""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.safe_text import only_if
from strut.evidence.batch_request import NUMBER, BatchStep, Numbered
from strut.evidence.operator_output import OperatorOutput, Tally, View, tag
from strut.evidence.operator_rows import Row, Rows, Statement
from strut.evidence.selection.criteria import Criterion
from strut.evidence.verification.claim_verdicts import ROLES, Role
from strut.journal import CallContext
from strut.models.llm.json_schemas import list_schema, object_schema, one_of
from strut.operators.base import Operator, main_input

TASK = Entry(
    "check.task",
    "Check this of the items: {instruction}\nSay whether it holds, and for each item whether it supports that, "
    "contradicts it, or is neutral.",
)


class CheckInput(Data):
    items: Rows
    check_instruction: str = Field(pattern=r"\S", description="What must hold.")


class Evidence(Data):
    item_id: str
    quote: str
    role: Role
    citations: list[str]


class CheckOutput(OperatorOutput):
    ok: bool
    """Something supports it, nothing contradicts it, and every item got a verdict."""
    reason: str
    evidence: list[Evidence]
    rows: list[Row]

    def view(self) -> View:
        decisive = [row for row in self.rows if row.fields["role"] != "neutral"]
        citations = tuple(source.chash for row in decisive for source in row.sources)
        statement = Statement(text=self.reason, kind="inferred" if citations else "computed", citations=citations)
        return View([statement], self.rows, {"role": "role", "quote": "quote"})


class Check(Operator[CheckInput, CheckOutput]):
    name = "check"
    description = Entry("check.description", "Pass or fail items against a condition, with a reason and quotes.")
    rows_argument, task_argument, rows_output = "items", "check_instruction", "rows"
    aliases = main_input("items", condition="check_instruction", criterion="check_instruction")

    async def work(self, arguments: CheckInput, context: CallContext) -> CheckOutput:
        if output := await self.in_one_request(arguments, context):
            return output
        claim = Criterion.of(arguments.check_instruction).claim
        stances, tally = await (await self.backends(context)).entailment.stances(claim, arguments.items, context)
        judged = [(row, role) for row, role, _ in stances if role]
        output = _output(judged, [row for row, role, _ in stances if not role])
        return output.but(tally=output.tally + tally)

    async def rows_to_read(self, arguments: CheckInput, context: CallContext) -> list[Row]:
        return await self.digests(arguments.items, arguments.check_instruction, context)

    async def batch_step(
        self, arguments: CheckInput, keys: Collection[str], context: CallContext
    ) -> BatchStep[CheckOutput]:
        def apply(reply: Any, items: Numbered) -> tuple[CheckOutput, Numbered]:
            roles = {entry["item"]: entry["role"] for entry in reply["roles"]}
            judged = [(items[number], role) for number, role in roles.items()]
            return _output(judged, [row for number, row in items.items() if number not in roles], reply["holds"]), items

        role = object_schema(item=NUMBER, role=one_of(list(ROLES.values())))
        schema = object_schema(roles=list_schema(role), holds={"type": "boolean"})
        return BatchStep(context.harness[TASK].format(instruction=arguments.check_instruction), schema, apply, 16)


def _output(judged: Sequence[tuple[Row, Role]], unjudged: Sequence[Row], holds: bool = True) -> CheckOutput:
    counts = {role: sum(given == role for _, given in judged) for role in ROLES.values()}
    ok = holds and counts["supports"] > 0 and not counts["contradicts"] and not unjudged
    parts = [f"{counts['supports']} for", f"{counts['contradicts']} against", f"{counts['neutral']} neutral"]
    parts += only_if(unjudged, f"{len(unjudged)} with no verdict")
    outcome = "Passed" if ok else "Unknown" if unjudged and holds and not counts["contradicts"] else "Failed"
    evidence = [_evidence(row, role) for row, role in judged]
    return CheckOutput(
        ok=ok,
        reason=f"{outcome}: of the items, {', '.join(parts)}.",
        evidence=evidence,
        rows=[row.having(role=role, quote=item.quote) for (row, role), item in zip(judged, evidence, strict=True)],
        tally=Tally(unknown=[tag(row) for row in unjudged]),
    )


def _evidence(row: Row, role: Role) -> Evidence:
    quote = " … ".join(source.quote for source in row.sources) or row.wording
    return Evidence(item_id=row.id, quote=quote, role=role, citations=[source.chash for source in row.sources])
