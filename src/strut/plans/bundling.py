"""Run a chain of operators as one model call, for models where each call is costly.

A step joins the previous one if it takes that step's rows and no other step needs them. A step that needs no model ends
the chain. If the request is too large or the reply fails a check, the steps run one by one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Notice
from strut.evidence.batch_request import BatchRejected, BatchStep, dispatch
from strut.journal import CallContext, RunState
from strut.operators.base import READ_ONLY, Operator
from strut.plans.plan import Plan, Step
from strut.plans.references import resolve
from strut.plans.validation import Tools
from strut.tool_gateway import Tool

Bundling = Literal["auto", "always", "never"]

BUNDLE = "bundle"


class ChainStep(Data):
    id: str
    tool: str
    args: dict[str, Any]
    """Only the first step's arguments include rows."""


class BundleInput(Data):
    steps: list[ChainStep]


class BundleOutput(Data):
    outputs: dict[str, dict[str, Any]]
    """By step id. Empty if the steps must run one by one instead."""


class Bundle(Tool[BundleInput, BundleOutput]):
    name = BUNDLE
    description = Entry("bundle.description", "Do a chain of operators in one model call. The scheduler calls this.")
    contract = READ_ONLY
    is_internal = True

    def __init__(self, operators: Mapping[str, Operator[Any, Any]]) -> None:
        self._operators = operators

    async def _arguments(self, step: ChainStep, context: CallContext) -> Any:
        operator = self._operators[step.tool]
        return await operator.resolve_rows(operator.validate_arguments(step.args), context)

    async def batch_steps(self, steps: Sequence[ChainStep], context: CallContext) -> list[BatchStep[Any]]:
        """Describe the steps for one request, up to the first step that needs no model."""
        first = self._operators[steps[0].tool]
        rows = first.input_rows(await self._arguments(steps[0], context))
        keys = set((await first.index.columns(rows, context)).filled)
        batch: list[BatchStep[Any]] = []
        for step in steps:
            arguments = await self._arguments(step, context)
            batch_step = await self._operators[step.tool].batch_step(arguments, keys, context)
            if not batch_step:
                break
            batch.append(batch_step)
            keys |= set(batch_step.adds)
        return batch

    async def run(self, arguments: BundleInput, context: CallContext) -> BundleOutput:
        steps, first = arguments.steps, self._operators[arguments.steps[0].tool]
        rows = await first.rows_to_read(await self._arguments(steps[0], context), context)
        if not (first.model and rows):
            return BundleOutput(outputs={})
        try:
            outputs = await dispatch(first.model, rows, await self.batch_steps(steps, context), context)
        except BatchRejected as reason:
            context.report(Notice(f"The steps of {context.path} run one by one. As a single call, {reason}."))
            return BundleOutput(outputs={})
        tally = await first.index.tally(rows, context)
        outputs[-1] = outputs[-1].but(tally=outputs[-1].tally + tally)
        by_step = {}
        for step, output in zip(steps, outputs, strict=True):
            persisted = await self._operators[step.tool].persist_citations(output, context)
            by_step[step.id] = persisted.model_dump(mode="json")
        return BundleOutput(outputs=by_step)


class Chains:
    """Finds the chains of steps in a prepared plan that can be bundled."""

    def __init__(self, plan: Plan, tools: Tools, bundling: Bundling) -> None:
        self._bundling = bundling
        self._bundle = tools.get(BUNDLE)
        self._operators = {step.id: tool for step in plan.steps if isinstance(tool := tools[step.tool], Operator)}
        needs = plan.needs()
        users = Counter(name for needed in needs.values() for name in needed)
        self._next = {
            previous: step
            for step in plan.steps
            for previous in needs[step.id]
            if sum(reference.name in needs for reference in step.references) == users[previous] == 1
            and needs[step.id] == {previous}
            and self._takes_rows_of(step, previous)
        }

    async def take(self, step: Step, scope: Mapping[str, Any], context: CallContext) -> list[dict[str, Any]]:
        """The bundle that starts at this step, or an empty list. A step is never returned twice."""
        if not (isinstance(self._bundle, Bundle) and step.id in self._next and await self._is_worth_it(step, context)):
            return []
        chain = [ChainStep(id=step.id, tool=step.tool, args=resolve(step.args, scope))]
        while following := self._next.get(chain[-1].id):
            arguments: dict[str, Any] = following.args | {str(self._operators[following.id].rows_argument): []}
            chain.append(ChainStep(id=following.id, tool=following.tool, args=resolve(arguments, scope)))
        chain = chain[: len(await self._bundle.batch_steps(chain, context))]
        for member in chain:
            self._next.pop(member.id, None)
        return [dict(member) for member in chain] if len(chain) > 1 else []

    async def _is_worth_it(self, step: Step, context: CallContext) -> bool:
        if self._bundling == "never" or not (model := self._operators[step.id].model):
            return False
        profile = await model.profile(context)
        return self._bundling == "always" or (
            profile.costly_dispatch and profile.budgets(context.harness).texts_per_call > 1
        )

    def _takes_rows_of(self, step: Step, previous: str) -> bool:
        if not ((operator := self._operators.get(step.id)) and (producer := self._operators.get(previous))):
            return False
        rows = f"${previous}.{producer.rows_output}"
        return step.args.get(operator.rows_argument or "") in (rows, [rows])


def bundles(state: RunState, within: str = "") -> dict[str, dict[str, dict[str, Any]]]:
    """The outputs of each successful bundle's steps, by the bundle's name."""
    steps = _finished_steps(state, within)
    return {name: output["outputs"] for name, (tool, output) in steps.items() if tool == BUNDLE and output["outputs"]}


def finished_outputs(state: RunState, within: str = "") -> dict[str, dict[str, Any]]:
    """The output of each finished step of one plan, bundled or not."""
    unbundled = {name: output for name, (tool, output) in _finished_steps(state, within).items() if tool != BUNDLE}
    return unbundled | {name: output for inner in bundles(state, within).values() for name, output in inner.items()}


def _finished_steps(state: RunState, within: str) -> dict[str, tuple[str, dict[str, Any]]]:
    steps = {}
    for path, step in state.steps.items():
        parent, _, name = path.rpartition("/")
        if parent == within and step.output is not None:
            steps[name] = (step.tool, step.output)
    return steps
