"""Tell a model that its background processes are gone, as they are after a resume or in a continued conversation."""

from strut.agent.conversation import Conversation
from strut.base.config.harness import Entry
from strut.base.safe_text import listed, one_line
from strut.journal import CallContext
from strut.journal.events import CallFinished, MessageAdded
from strut.tools.shell.background import BackgroundProcesses, reports_of
from strut.tools.shell.run_shell import WAIT_FOR_JOBS

ENDED = Entry(
    "agent.processes_ended",
    "[These background processes ended when the run last stopped: {processes}. Start again any that you need.]",
)


def tell_of_ended_processes(conversation: Conversation, processes: BackgroundProcesses, context: CallContext) -> None:
    """Call it before a request to the model."""
    reports = reports_of(context.run)
    known = {
        *processes.of(context.run.state.run),
        *(report.process for report in reports if not report.is_running),
        *(number for event in conversation.events for number in event.ended_processes),
    }
    ended = {report.process: report.command for report in reports if report.process and report.process not in known}
    is_new_child = context.path and not conversation.turns
    if ended and not is_new_child and not _has_unused_reply(context):
        commands = {
            number: " ".join(words).removeprefix("sh -c ").removesuffix(WAIT_FOR_JOBS)
            for number, words in ended.items()
        }
        named = listed([f"{number} (`{one_line(commands[number])[:200]}`)" for number in sorted(ended)])
        conversation.add_user(context.harness[ENDED].format(processes=named), ended_processes=sorted(ended))


def _has_unused_reply(context: CallContext) -> bool:
    """A crash came just after the model replied. Another message now would have that reply paid for again."""
    is_unused = False
    for event, _ in context.run.journal.events(context.run.state.run):
        if isinstance(event, MessageAdded) and event.path == context.path:
            is_unused = False
        elif isinstance(event, CallFinished) and event.call.startswith(f"{context.path}:"):
            is_unused = True
    return is_unused
