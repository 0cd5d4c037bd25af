"""Run a plan, starting each step as soon as its inputs are ready."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

from strut.base.errors import StepFailure
from strut.journal import CallContext
from strut.journal import step as run_step
from strut.plans.bundling import BUNDLE, Bundling, Chains, finished_outputs
from strut.plans.plan import Plan, Step
from strut.plans.references import resolve
from strut.plans.validation import ancestors, prepare_plan, require_valid
from strut.tool_gateway import ToolGateway

Output = dict[str, Any]

UNLESS_CHANGED_BY = "unless_changed_by"


class UnmetExpectation(StepFailure):
    code = "unexpected"


async def run_plan(
    plan: Plan, bindings: Mapping[str, Any], tools: ToolGateway, context: CallContext, bundling: Bundling = "never"
) -> dict[str, Output]:
    """The output of every step, by id. Steps that this run has already finished are not run again.

    After a failure no new step starts. Running steps finish and are recorded, and then the failure is raised.
    """
    require_valid(plan, bindings, tools.tools)
    plan, scope = prepare_plan(plan, bindings, tools.tools)
    finished = finished_outputs(context.run.state, context.path)
    runner = _Runner(plan, scope, tools, Chains(plan, tools.tools, bundling), context, finished)
    steps = {step.id: step for step in plan.steps}
    graph = TopologicalSorter(plan.needs())
    graph.prepare()
    running: dict[asyncio.Task[Output], str] = {}
    ended: asyncio.Queue[asyncio.Task[Output]] = asyncio.Queue()
    failure: BaseException | None = None
    try:
        while True:
            for ready in (name for name in graph.get_ready() if not failure or runner.was_started(name)):
                task = asyncio.create_task(runner.output(steps[ready]))
                task.add_done_callback(ended.put_nowait)
                running[task] = ready
            if not running:
                break
            task = await ended.get()
            name = running.pop(task)
            if error := task.exception():
                failure = failure or error
            else:
                scope[name] = task.result()
                graph.done(name)
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    if failure:
        raise failure
    return {name: scope[name] for name in steps}


@dataclass
class _Runner:
    plan: Plan
    scope: Mapping[str, Any]
    tools: ToolGateway
    chains: Chains
    context: CallContext
    finished: dict[str, Output]

    def was_started(self, name: str) -> bool:
        return self.context.within(name).path in self.context.run.state.steps

    async def output(self, step: Step) -> Output:
        output = await self._output(step)
        for name, expected in step.expect.items():
            if output[name] != expected:
                raise UnmetExpectation(
                    f"Step {step.id} gave {name} {output[name]!r:.200}, where the plan expects {expected!r}. "
                    "Fix the cause, and run the plan again."
                )
        return output

    async def _output(self, step: Step) -> Output:
        """A bundle runs when its first step is ready. Its later steps then find their outputs in `finished`."""
        if step.id not in self.finished and (chain := await self.chains.take(step, self.scope, self.context)):
            bundled = await self._call("+".join(member["id"] for member in chain), BUNDLE, {"steps": chain})
            self.finished |= bundled["outputs"]
        if step.id in self.finished:
            return self.finished[step.id]
        return await self._call(step.id, step.tool, resolve(step.args, self.scope) | self._conflict_check(step))

    def _conflict_check(self, step: Step) -> dict[str, list[str]]:
        """Tell a step that overwrites a file which steps it does not wait for: they may have changed that file."""
        if UNLESS_CHANGED_BY not in self.tools.tools[step.tool].input.model_fields:
            return {}
        earlier = {step.id, *ancestors(step.id, self.plan.needs())}
        others = [self.context.within(other.id).path for other in self.plan.steps if other.id not in earlier]
        return {UNLESS_CHANGED_BY: others}

    async def _call(self, name: str, tool: str, arguments: Mapping[str, Any]) -> Output:
        return await run_step(self.context.within(name), tool, partial(self.tools.call, tool, arguments))
