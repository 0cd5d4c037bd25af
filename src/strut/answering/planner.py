"""Have the model write a plan when no plan in the library matches a question.

The model only names operators, gives each one argument, and says which earlier steps feed it. Code builds the references,
so a small model can do this, and no model can put rows or citations of its own into a plan.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from strut.base.config.harness import Entry
from strut.base.errors import ModelError
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.json_schemas import list_schema, object_schema, one_of
from strut.operators import CORE_OPERATORS, OPERATORS
from strut.plans.plan import Plan, Step
from strut.plans.references import escaped
from strut.plans.validation import Tools, validate
from strut.questions import QuestionContext

INSTRUCTIONS = Entry(
    "planner.instructions",
    """Write a short plan that answers a question from documents. Reply in JSON with steps. Each has a tool, an argument, \
and as inputs the numbers of the earlier steps whose rows it takes, counted from 1. The first step is a search.
The tools and their arguments:
search: words to find passages by, or nothing for every document
traverse: a link type (requires, supersedes, cites), then in or out
filter: KEY=VALUE on an aspect or field, or what to keep in words
extract: names of fields, with commas
groupby: an aspect or field
aggregate: count, sum KEY, mean KEY, best-by KEY, or what to say of each group
rank: what the best rows do
compare: the axis
check: what must hold of the rows
verify: a claim
summarize: what to say
generate: what to write
Question: Extract the costs in the notes on hosting, and rank them by size.
{"steps": [{"tool": "search", "argument": "hosting costs", "inputs": []}, {"tool": "extract", "argument": "item, cost", \
"inputs": [1]}, {"tool": "rank", "argument": "highest cost", "inputs": [2]}]}
Question: Write a paragraph on why the queue was replaced.
{"steps": [{"tool": "search", "argument": "why the queue was replaced", "inputs": []}, {"tool": "generate", "argument": \
"Write a paragraph on why the queue was replaced.", "inputs": [1]}]}""",
)
REQUEST = Entry("planner.request", "The documents' aspects: {aspects}\nQuestion: {question}")
REPAIR = Entry("planner.repair", "\n\nThis plan was refused: {plan}\nThe reasons: {errors}\nWrite one that can run.")
MAX_STEPS = 8
KEYS_SHOWN, VALUES_SHOWN = 10, 6

_STEP = object_schema(
    tool=one_of([operator.name for operator in CORE_OPERATORS]),
    argument={"type": "string"},
    inputs=list_schema({"type": "integer"}, MAX_STEPS),
)


async def write_plan(
    question: str, question_context: QuestionContext, model: ModelGateway, tools: Tools, context: CallContext
) -> Plan:
    """If the plan is not valid, the model gets one chance to fix it."""
    harness, schema = context.harness, object_schema(steps=list_schema(_STEP, MAX_STEPS))
    text = harness[REQUEST].format(aspects=_aspects(question_context), question=question)
    for _ in range(2):
        reply = await model.structured(harness[INSTRUCTIONS], text, schema, context, max_tokens=600)
        written = reply["steps"] if reply else []
        errors = _numbering_errors(written)
        if not errors:
            steps = [_step(number, written) for number in range(1, len(written) + 1)]
            plan = Plan(name="written", description=question, steps=steps)
            errors = validate(plan, {}, tools).errors
            if not errors:
                return plan
        text += harness[REPAIR].format(plan=json.dumps(reply), errors="; ".join(errors))
    raise ModelError(
        f"The model did not write a valid plan: {'; '.join(errors)}. Reword the question, or pass --plan lookup."
    )


def _numbering_errors(steps: Sequence[Mapping[str, Any]]) -> list[str]:
    if not steps or steps[0]["tool"] != "search":
        return ["step 1, tool: the first step must be a search"]
    return [
        f"step {number}, inputs: they must be the numbers of earlier steps"
        for number, step in enumerate(steps, 1)
        if step["tool"] != "search" and not all(0 < earlier < number for earlier in step["inputs"])
    ]


def _step(number: int, steps: Sequence[Mapping[str, Any]]) -> Step:
    written = steps[number - 1]
    operator, argument = OPERATORS[written["tool"]], escaped(written["argument"].strip())
    args: dict[str, Any] = {operator.task_argument: argument}
    if operator.name == "traverse":
        words = argument.replace(",", " ").split()
        args = {operator.task_argument: [word for word in words if word not in {"in", "out", "both"}]}
        args["direction"] = next((word for word in words if word in {"in", "out"}), "both")
    if operator.rows_argument:
        inputs = dict.fromkeys(map(int, written["inputs"] or [number - 1]))
        args[operator.rows_argument] = [f"$step{n}.{OPERATORS[steps[n - 1]['tool']].rows_output}" for n in inputs]
    return Step(id=f"step{number}", tool=operator.name, args=args)


def _aspects(question_context: QuestionContext) -> str:
    columns = question_context.vocabulary.columns
    keys = [key for key, _ in columns.filled.most_common() if key not in {"path", "content_type"}][:KEYS_SHOWN]

    def describe(key: str) -> str:
        commonest = columns[key].tallies.most_common(VALUES_SHOWN)
        values = [value for value, count in commonest if count > 1 and len(value) < 30]
        return f"{key} ({', '.join(values)})" if values and columns[key].kind == "text" else key

    return "; ".join(map(describe, keys)) or "none"
