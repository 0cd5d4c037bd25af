"""The default strategy: one agent. If asked, it first proposes a plan, with no way to change anything."""

from dataclasses import replace

from strut.agent import Agent, AgentRuntime, Task
from strut.agent.conversation import Conversation
from strut.agent.prompt.initial_prompt import first_check
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.base.progress import Approval
from strut.journal import CallContext
from strut.tool_gateway.policy import narrow_profile

PROPOSE = Entry(
    "agent.propose",
    "{task}\n\nDon't do this yet. Look into it, and answer with a plan for the user to approve: what you would change in "
    "which files, how you would check it, and what the user has to decide. Until the user's next message you can't edit, "
    "and what commands write is thrown away.",
)
APPROVED = Entry("agent.plan_approved", "The plan is approved, and you can now make changes. Carry it out.")


async def react(task: Task, runtime: AgentRuntime, context: CallContext) -> None:
    if task.is_question:
        context = replace(context, profile=narrow_profile(context.profile, "testing"))
    if task.propose and not Conversation(context).count("plan_approved"):
        exploring = replace(context, profile=narrow_profile(context.profile, "testing"))
        proposal = task.but(text=context.harness[PROPOSE].format(task=task.text), verify="", critic=False)
        plan = await Agent(runtime, proposal, exploring).run()
        if not await context.approved(Approval("Carry out this plan?", plan, is_markdown=True)):
            return
        text = context.harness[APPROVED]
        if task.verify:
            check = VerifyCommand(task.verify, runtime.tools, runtime.workspace.root, context, runtime.model)
            text += f"\n\n{await first_check(check)}"
        Conversation(context).add_user(text, kind="plan_approved")
    await Agent(runtime, task, context).run()
