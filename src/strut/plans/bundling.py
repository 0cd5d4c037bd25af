"""Run a chain of model operators as one dispatch, where each dispatch is costly.

A step joins the one before it if it takes that step's rows and nothing else needs them. A step that code can do exactly
ends the chain. If the request is too large or the reply fails a check, the steps run one by one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from strut.base.data_model import Data
from strut.base.harness import Entry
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
    """After the first link, with no rows."""


class BundleInput(Data):
    steps: list[ChainStep]


class BundleOutput(Data):
    outputs: dict[str, dict[str, Any]]
    """By step. None at all means that the steps are to run one by one."""


class Bundle(Tool[BundleInput, BundleOutput]):
    name = BUNDLE
    description = Entry("bundle.description", "Do a chain of operators in one model call. The scheduler calls this.")
    contract = READ_ONLY
    input = BundleInput
    output = BundleOutput
    is_internal = True

    def __init__(self, operators: Mapping[str, Operator[Any, Any]]) -> None:
        self._operators = operators

    async def briefs(self, links: Sequence[ChainStep], context: CallContext) -> list[BatchStep[Any]]:
        """For as many of the first links as need a model."""
        head = self._operators[links[0].tool]
        rows = head.input_rows(await head.resolve_rows(head.validate_arguments(links[0].args), context))
        keys = set((await head.index.columns(rows, context)).filled)
        briefs: list[BatchStep[Any]] = []
        for link in links:
            operator = self._operators[link.tool]
            if not (
                brief := await operator.batch_step(
                    await operator.resolve_rows(operator.validate_arguments(link.args), context), keys, context
                )
            ):
                break
            briefs.append(brief)
            keys |= set(brief.adds)
        return briefs

    async def run(self, arguments: BundleInput, context: CallContext) -> BundleOutput:
        links, head = arguments.steps, self._operators[arguments.steps[0].tool]
        rows = await head.rows_to_read(
            await head.resolve_rows(head.validate_arguments(links[0].args), context), context
        )
        if not (head.model and rows):
            return BundleOutput(outputs={})
        try:
            outputs = await dispatch(head.model, rows, await self.briefs(links, context), context)
        except BatchRejected as why:
            context.report(Notice(f"The steps of {context.path} run one by one, since as one call {why}."))
            return BundleOutput(outputs={})
        outputs[-1] = outputs[-1].but(tally=outputs[-1].tally + await head.index.tally(rows, context))
        kept = [
            await self._operators[link.tool].persist_citations(output, context)
            for link, output in zip(links, outputs, strict=True)
        ]
        return BundleOutput(
            outputs={link.id: each.model_dump(mode="json") for link, each in zip(links, kept, strict=True)}
        )


class Chains:
    """The steps of one prepared plan that could be bundled."""

    def __init__(self, plan: Plan, tools: Tools, bundling: Bundling) -> None:
        self._bundling = bundling
        self._bundle = tools.get(BUNDLE)
        self._operators = {step.id: tool for step in plan.steps if isinstance(tool := tools[step.tool], Operator)}
        needs = plan.needs()
        users = Counter(name for needed in needs.values() for name in needed)
        self._next = {
            before: step
            for step in plan.steps
            for before in needs[step.id]
            if sum(each.name in needs for each in step.references) == users[before] == 1
            and needs[step.id] == {before}
            and self._takes_rows_of(step, before)
        }

    async def take(self, step: Step, scope: Mapping[str, Any], context: CallContext) -> list[dict[str, Any]]:
        """The links of the bundle that starts at this step, or none. No step is offered twice."""
        if not (isinstance(self._bundle, Bundle) and step.id in self._next and await self._pays(step, context)):
            return []
        links = [ChainStep(id=step.id, tool=step.tool, args=resolve(step.args, scope))]
        while later := self._next.get(links[-1].id):
            arguments: dict[str, Any] = later.args | {str(self._operators[later.id].rows_argument): []}
            links.append(ChainStep(id=later.id, tool=later.tool, args=resolve(arguments, scope)))
        links = links[: len(await self._bundle.briefs(links, context))]
        for link in links:
            self._next.pop(link.id, None)
        return [dict(link) for link in links] if len(links) > 1 else []

    async def _pays(self, step: Step, context: CallContext) -> bool:
        if self._bundling == "never" or not (model := self._operators[step.id].model):
            return False
        profile = await model.profile(context)
        return self._bundling == "always" or (profile.costly_dispatch and not profile.small)

    def _takes_rows_of(self, step: Step, before: str) -> bool:
        if not ((operator := self._operators.get(step.id)) and (producer := self._operators.get(before))):
            return False
        rows = f"${before}.{producer.rows_output}"
        return step.args.get(operator.rows_argument or "") in (rows, [rows])


def bundles(state: RunState, within: str = "") -> dict[str, dict[str, dict[str, Any]]]:
    """The outputs inside each bundle that held up, by the bundle's name."""
    own = _steps(state, within)
    return {name: output["outputs"] for name, (tool, output) in own.items() if tool == BUNDLE and output["outputs"]}


def finished_outputs(state: RunState, within: str = "") -> dict[str, dict[str, Any]]:
    """The output of each finished step of one plan, bundled or not."""
    alone = {name: output for name, (tool, output) in _steps(state, within).items() if tool != BUNDLE}
    return alone | {name: output for inner in bundles(state, within).values() for name, output in inner.items()}


def _steps(state: RunState, within: str) -> dict[str, tuple[str, dict[str, Any]]]:
    places = ((path.rpartition("/"), step) for path, step in state.steps.items())
    return {
        name: (step.tool, step.output)
        for (parent, _, name), step in places
        if parent == within and step.output is not None
    }
