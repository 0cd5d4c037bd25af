"""Two strategies: `graph` runs the user's plan, and `plan_execute` has the model write one."""

from dataclasses import replace
from pathlib import Path

from strut.agent import AgentRuntime, Task, critic
from strut.agent.conversation import Conversation
from strut.agent.delegation.registry import DEFAULT, AgentRegistry
from strut.agent.prompt.initial_prompt import InitialPrompt
from strut.agent.prompt.named_files import ShownFiles
from strut.agent.strategies.task_planner import write_steps
from strut.agent.verify_command import VerifyCommand
from strut.answering.answer import answer_of
from strut.answering.pipeline import AnswerPipeline
from strut.answering.request import AnswerRequest
from strut.base.config.harness import Entry
from strut.base.errors import NotApproved, StepFailure
from strut.base.progress import Activity, Approval, Notice
from strut.base.safe_text import listed, one_line
from strut.journal import CallContext
from strut.journal.events import PlanAdopted, PlanFailed
from strut.models.llm.messages import Message
from strut.plans.plan import Plan, Step
from strut.plans.references import escaped, resolve
from strut.plans.scheduler import run_plan
from strut.tools.read_files import READ_CHARACTERS

REVISIONS = Entry("plan_execute.most_revisions", 2)
EARLIER = Entry("plan_execute.earlier", "{text}\n\nBefore this, the user asked: {asked}\nThe answer was: {answer}")
REVISE = Entry(
    "plan_execute.revise",
    "{text}\n\nThese steps are done:\n{done}\nThen this went wrong: {reason}\nWrite only the steps that are still needed.",
)
LONGEST_NOTE = 600


async def graph(task: Task, pipeline: AnswerPipeline, root: Path, context: CallContext) -> None:
    conversation, check = Conversation(context), VerifyCommand(task.verify, pipeline.tools, root, context)
    if not conversation.has_begun:
        if task.verify:
            await check.run_first()
        conversation.add_user(task.text)
    await pipeline.run(AnswerRequest.model_validate(task.graph), context)
    if task.verify and (output := await check.run()).exit_status:
        raise check.failure(output)
    conversation.conclude(answer_of(replace(context.run.state, status="completed")).answer)


class PlanExecute:
    """A revised plan keeps the steps that are done, and appends its own."""

    def __init__(self, task: Task, runtime: AgentRuntime, agents: AgentRegistry, context: CallContext) -> None:
        self.task = task
        self.runtime = runtime
        self.agents = agents
        self.context = context
        self._conversation = Conversation(context)
        self._check = VerifyCommand(task.verify, runtime.tools, runtime.workspace.root, context)

    async def run(self) -> None:
        run, conversation = self.context.run, self._conversation
        if not conversation.has_begun:
            shown = ShownFiles(self.runtime.tools, self.runtime.workspace, self.context)
            await shown.add_mentioned(self.task.text, self.task.folder, self.context.harness[READ_CHARACTERS])
            conversation.add_user((await InitialPrompt(self.task, self._check, shown).prepare()).text)
        while True:
            if run.state.needs_plan:
                run.emit(await self._write_plan())
            try:
                await run_plan(self._plan(), {"task": self.task.text}, self.runtime.tools, self.context)
                await self._review()
            except StepFailure as failure:
                if len(run.state.plan_failures) >= self.context.harness[REVISIONS]:
                    raise
                self.context.report(Notice(f"Revising the plan: {failure}"))
                run.emit(PlanFailed(reason=str(failure)))
            else:
                return conversation.conclude("\n".join(answer for _, answer in self._done()))

    def _plan(self) -> Plan:
        assert self.context.run.state.plan
        return Plan.model_validate(self.context.run.state.plan.plan)

    def _done(self) -> list[tuple[Step, str]]:
        state = self.context.run.state
        steps = self._plan().steps if state.plan else []
        return [(step, output["answer"]) for step in steps if (output := state.output(step.id))]

    async def _write_plan(self) -> PlanAdopted:
        state, context = self.context.run.state, self.context
        first = int(self._plan().steps[-1].id.removeprefix("step")) + 1 if state.plan else 1
        agents = self.agents.all(context.harness)
        planner_context = context.within(f"planner{len(state.plan_failures) + 1}")
        steps = await write_steps(self._planner_input(), first, agents, self.runtime.model, planner_context)
        coders = [step for step in steps if step.args["agent"] == DEFAULT]
        if self.task.verify and len(coders) == 1:
            # This agent makes the whole change, so it should see the check's results.
            checked = coders[0].but(args=coders[0].args | {"verify": escaped(self.task.verify)})
            steps = [checked if step is coders[0] else step for step in steps]
        listing = list(map(_describe, steps))
        if self.task.confirm_plan and not await context.approved(Approval("Run this plan?", "\n".join(listing))):
            raise NotApproved("The plan was not approved. `strut resume --yes` runs it.")
        if not self.task.confirm_plan:
            for line in listing:
                context.report(Activity(line))
        plan = Plan(name="task", description=self.task.text, steps=[*(step for step, _ in self._done()), *steps])
        return PlanAdopted(plan=plan.model_dump(mode="json"), source="planner", bindings={"task": self.task.text})

    def _planner_input(self) -> str:
        """Built only from the journal, so that a resumed run sends the same request and reuses the recorded reply."""
        conversation, harness = self._conversation, self.context.harness
        text = _last(conversation.own_messages, "user")
        if earlier := self.context.run.earlier:
            asked, answer = earlier[0].start.request["text"], _last(conversation.messages, "assistant")
            text = harness[EARLIER].format(text=text, asked=asked[:LONGEST_NOTE], answer=answer[:LONGEST_NOTE])
        if failures := self.context.run.state.plan_failures:
            done = [f"- {resolve(step.args['task'], {})} {answer[:LONGEST_NOTE]}" for step, answer in self._done()]
            text = harness[REVISE].format(text=text, done="\n".join(done) or "none", reason=failures[-1])
        return text

    async def _review(self) -> None:
        if self.task.verify and (output := await self._check.run()).exit_status:
            raise self._check.failure(output)
        if self.task.critic and not self.context.run.state.plan_failures:
            decisions = await self.runtime.decisions()
            if fault := await critic.objection(self.task.text, self.runtime.model, decisions, self.context):
                raise StepFailure(f"A reviewer says: {fault}")


def _last(messages: list[Message], role: str) -> str:
    return next((message.content for message in reversed(messages) if message.role == role), "")


def _describe(step: Step) -> str:
    waits = [reference.name for reference in step.references if reference.field]
    after = f", after {listed(waits)}" if waits else ""
    return one_line(f"{step.id} ({step.args['agent']}{after}): {resolve(step.args['task'], {})}")
