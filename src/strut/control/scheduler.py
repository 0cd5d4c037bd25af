"""Run a plan: each step starts the moment that its inputs are ready."""

import asyncio
from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Any

from strut.control.checks import require_sound
from strut.control.plan import Plan, Step
from strut.control.references import resolve
from strut.journal import CallContext, Failure
from strut.journal.events import StepFailed, StepFinished, StepStarted
from strut.tool_gateway import ToolGateway

Output = dict[str, Any]


async def run_plan(
    plan: Plan, bindings: Mapping[str, Any], tools: ToolGateway, context: CallContext
) -> dict[str, Output]:
    """The output of every step, by id. Steps that this run has already finished are not run again.

    After a failure no new step starts, those under way finish and are kept, and the failure is raised.
    """
    require_sound(plan, bindings, tools.tools)
    steps = {step.id: step for step in plan.steps}
    scope = {**plan.default_bindings, **bindings}
    graph = TopologicalSorter(plan.needs())
    graph.prepare()
    running: dict[asyncio.Task[Output], str] = {}
    ended: asyncio.Queue[asyncio.Task[Output]] = asyncio.Queue()
    failure: BaseException | None = None
    try:
        while running or (graph.is_active() and not failure):
            for ready in () if failure else graph.get_ready():
                task = asyncio.create_task(_run_step(steps[ready], scope, tools, context.within(ready)))
                task.add_done_callback(ended.put_nowait)
                running[task] = ready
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


async def _run_step(step: Step, scope: Mapping[str, Any], tools: ToolGateway, context: CallContext) -> Output:
    run, path = context.run, context.path
    if (finished := run.state.output(path)) is not None:
        return finished
    run.emit(StepStarted(path=path, tool=step.tool))
    try:
        output = await tools.call(step.tool, resolve(step.args, scope), context)
    except Exception as error:
        run.emit(StepFailed(path=path, failure=Failure.of(error)))
        raise
    run.emit(StepFinished(path=path, output=output))
    return output
