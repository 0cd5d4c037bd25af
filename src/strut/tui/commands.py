"""The slash commands. Each runs in the background, and returns its reply as Markdown."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from strut.answering.layout import markdown_table
from strut.base.errors import InputError
from strut.base.safe_text import counted, escape_markdown, listed, only_if
from strut.evidence.operator_rows import decoded
from strut.service.chat import split_arguments
from strut.service.requests.history import ListConversations, ListRuns, Timeline
from strut.service.requests.index import ListCorpora
from strut.service.requests.models import ListModels
from strut.service.requests.plans import ListPlans
from strut.service.requests.runs import Resume, RunPlan, Undo
from strut.service.requests.workspace import CheckHealth, GetStatus
from strut.service.run_history import ConversationSummary
from strut.tool_gateway.policy import PROFILES
from strut.tui.session import Session

HISTORY = 200
KEYS = (
    "**Enter** sends · **Ctrl+J** new line · **Tab** completes · **@** names a file · **↑ ↓** history · **PgUp PgDn** scroll · "
    "**F1**–**F5** or **Shift+Tab** views · **Esc** cancels · **Ctrl+D** quits"
)


@dataclass(frozen=True)
class SlashCommand:
    usage: str
    summary: str
    run: Callable[[Session, str], Coroutine[Any, Any, str]] | None = None
    """None if the app handles the command itself."""


async def welcome(session: Session) -> str:
    status = session.status = await session.run(GetStatus())
    past = (item.text for item in await session.run(ListRuns()) if item.command in {"ask", "do"})
    session.history[:0] = reversed(list(dict.fromkeys(past))[:HISTORY])
    corpora, model = list(await session.run(ListCorpora())), status.model
    name = escape_markdown(session.service.workspace.name)
    lines = [
        f"**Strut**, in {name}. Ask a question or describe a change. `/help` lists the commands.",
        f"Indexed: {escape_markdown(listed(corpora))}."
        if corpora
        else "Nothing is indexed yet. Use `/index FOLDER`, or ask a question and Strut will offer to index this folder.",
    ]
    if model.note == "not downloaded":
        ready = [f"`/model {item.spec}`" for item in status.others if item.ready and item.tier == "local"][:3]
        lines.append(
            "The first answer downloads Strut's own model, 1.8 GB, which then runs on this machine. To avoid that, use "
            f"{listed([*ready, '`/model none`'], 'or')}. With none, counts and quotes still work."
        )
    elif not model.ready:
        lines.append(f"{escape_markdown(f'{model.spec} is not ready: {model.note}')} `/model` lists the others.")
    lines += only_if(not status.sandbox, "There is no sandbox, so no command can run. `/doctor` says how to get one.")
    if run := status.interrupted:
        lines.append(f"**A run was interrupted:** {escape_markdown(run.text[:200])}  \n`/resume` continues it.")
    return "\n\n".join(lines)


async def ask_or_do(session: Session, text: str) -> str:
    await session.ask_or_do(text)
    return ""


async def _ask(session: Session, question: str) -> str:
    await session.ask(question)
    return ""


async def _do(session: Session, task: str) -> str:
    await session.do(task)
    return ""


async def _propose(session: Session, task: str) -> str:
    await session.propose(task)
    return ""


async def _continue(session: Session, run: str) -> str:
    conversation = await _conversation(session, run)
    session.follows["do"] = conversation.run
    return f"The next task goes on from these:\n\n{_turns(conversation)}"


async def _rewind(session: Session, turn: str) -> str:
    if not turn:
        conversation = await _conversation(session, "", session.follows.get("do"))
        return f"{_turns(conversation)}\n\n`/rewind N` takes the files and the conversation back to before turn N."
    if not (turn.isdecimal() and len(turn) < 9):
        raise InputError("Give the number of a turn. `/rewind` lists them.")
    undone = await session.run(Undo(session.follows.get("do"), turn=int(turn)))
    # A task that continues a turn which was taken off goes on from the last one that is left.
    session.follows["do"], session.draft, session.is_proposing = undone.undone, undone.task or "", False
    return ""


async def _conversation(session: Session, run: str, current: str | None = None) -> ConversationSummary:
    conversations = await session.run(ListConversations())
    found = [own for own in conversations if own.run == (run or current)] or ([] if run else conversations)
    if not found:
        raise InputError(f"No conversation ends with run {run}." if run else "There has been no task yet.")
    return found[0]


def _turns(conversation: ConversationSummary) -> str:
    return _table(("turn", "task"), [(str(turn), task[:100]) for turn, task in enumerate(conversation.tasks, 1)])


async def _verify(session: Session, command: str) -> str:
    return session.set_check(command)


async def _plan(session: Session, line: str) -> str:
    if not line:
        rows = [(plan.name, plan.error or plan.description) for plan in await session.run(ListPlans())]
        return f"{_table(('plan', 'what it answers'), rows)}\n\nRun one with `/plan NAME KEY=VALUE`."
    name, *pairs = split_arguments(line)
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"{wrong[0]!r} is not KEY=VALUE. For example: /plan breakdown key=status")
    await session.run(RunPlan(name, {key: decoded(value) for key, _, value in (pair.partition("=") for pair in pairs)}))
    return ""


async def _resume(session: Session, run: str) -> str:
    await session.run(Resume(run or None))
    return "" if session.turns[-1].state else f"Run {run} has already finished. `/replay {run}` shows it."


async def _undo(session: Session, run: str) -> str:
    await session.run(Undo(run or None))
    return ""


async def _replay(session: Session, run: str) -> str:
    session.timeline = await session.run(Timeline(run or None))
    return f"Replayed run {session.timeline[0].run}, which has {counted(len(session.timeline), 'event')}."


async def _runs(session: Session, _: str) -> str:
    rows = [
        (run.run, run.command, "undone" if run.undone_by else run.status, run.text[:60])
        for run in await session.run(ListRuns(limit=20))
    ]
    return _table(("run", "command", "status", "what"), rows) if rows else "There are no runs yet."


async def _model(session: Session, spec: str) -> str:
    if spec:
        model = (await session.change(model=spec)).model
        where = "Your text will leave this machine." if model.tier == "cloud" else "It is local."
        return escape_markdown(f"The model is {model.spec} until you quit. {where}") + " `strut models use` saves it."
    rows = [(info.spec, info.role or "", info.tier, info.note) for info in await session.run(ListModels())]
    return f"{_table(('model', 'role', 'tier', ''), rows)}\n\nChoose one with `/model SPEC`, or `/model none`."


async def _profile(session: Session, name: str) -> str:
    if name:
        return f"The profile is {escape_markdown((await session.change(profile=name)).profile)} until you quit."
    return f"Choose {listed(list(PROFILES), 'or')} with `/profile NAME`."


async def _index(session: Session, line: str) -> str:
    return await session.index(split_arguments(line))


async def _doctor(session: Session, _: str) -> str:
    marks = {"ok": "✓", "warning": "!", "failed": "✗"}
    checks = await session.run(CheckHealth())
    return "  \n".join(
        f"{marks[check.status]} **{escape_markdown(check.name)}**: {escape_markdown(check.detail)}" for check in checks
    )


async def _help(session: Session, _: str) -> str:
    rows = [(f"/{name} {command.usage}", command.summary) for name, command in COMMANDS.items()]
    return f"{_table(('command', ''), rows)}\n\n{KEYS}"


COMMANDS = {
    "ask": SlashCommand("QUESTION", "Answer from what is indexed.", _ask),
    "do": SlashCommand("TASK", "Have the agent make a change.", _do),
    "propose": SlashCommand("TASK", "Have the agent explore and propose a plan before it changes anything.", _propose),
    "continue": SlashCommand("[RUN]", "Go on with an earlier conversation of tasks.", _continue),
    "rewind": SlashCommand("[N]", "List the turns, or take files and conversation back to before one.", _rewind),
    "cite": SlashCommand("N", "Open a citation. You can also click on it."),
    "verify": SlashCommand("[COMMAND]", "Set the check that tasks must pass.", _verify),
    "plan": SlashCommand("[NAME KEY=VALUE…]", "List the plans, or run one.", _plan),
    "resume": SlashCommand("[RUN]", "Continue an interrupted run.", _resume),
    "replay": SlashCommand("[RUN]", "Step back and forth through a run.", _replay),
    "undo": SlashCommand("[RUN]", "Restore the files that a run changed.", _undo),
    "runs": SlashCommand("", "List the latest runs.", _runs),
    "model": SlashCommand("[SPEC]", "List the models, or choose one.", _model),
    "profile": SlashCommand("[NAME]", "Choose what the agent may do.", _profile),
    "index": SlashCommand("[PATH…]", "Index paths, or refresh the index.", _index),
    "doctor": SlashCommand("", "Check each component.", _doctor),
    "clear": SlashCommand("", "Start a new conversation."),
    "help": SlashCommand("", "Show this list.", _help),
    "quit": SlashCommand("", "Quit Strut."),
}


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return markdown_table(headings, [list(map(escape_markdown, row)) for row in rows])
