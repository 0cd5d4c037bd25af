"""What the prompt can be told. A command returns what it has to say as Markdown."""

import shlex
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from strut.base.errors import InputError, NotApproved
from strut.base.progress import Approval
from strut.base.safe_text import counted, escape_markdown, listed, only_if
from strut.evidence.rows import decoded
from strut.service.requests.history import ListRuns, Timeline
from strut.service.requests.index import Index, ListCorpora
from strut.service.requests.models import ListModels
from strut.service.requests.plans import ListPlans
from strut.service.requests.runs import Ask, Do, Resume, RunPlan, Undo
from strut.service.requests.workspace import CheckHealth, GetStatus
from strut.tool_gateway.policy import PROFILES
from strut.tui.session import Session

HISTORY = 200
KEYS = (
    "**Enter** sends · **Ctrl+J** new line · **Tab** completes · **↑ ↓** history · **PgUp PgDn** scroll · "
    "**F1**–**F5** or **Shift+Tab** views · **Esc** cancels · **Ctrl+D** quits"
)


@dataclass(frozen=True)
class SlashCommand:
    takes: str
    summary: str
    run: Callable[[Session, str], Coroutine[Any, Any, str]] | None = None
    """With none, it concerns only the screen."""


async def welcome(session: Session) -> str:
    standing = session.standing = await session.run(GetStatus())
    past = (each.text for each in await session.run(ListRuns()) if each.command in {"ask", "do"})
    session.history[:0] = reversed(list(dict.fromkeys(past))[:HISTORY])
    corpora, model, name = (
        list(await session.run(ListCorpora())),
        standing.model,
        escape_markdown(session.service.workspace.name),
    )
    lines = [
        f"**Strut**, in {name}. Ask a question or describe a change. `/help` lists the commands.",
        f"Indexed: {escape_markdown(listed(corpora))}."
        if corpora
        else "Nothing is indexed yet. `/index FOLDER` reads a folder, or just ask, and Strut offers to read all of this one.",
    ]
    if model.note == "not downloaded":
        ready = [f"`/model {each.spec}`" for each in standing.others if each.ready and each.tier == "local"][:3]
        lines.append(
            "The first answer downloads Strut's own model, 1.8 GB, which then runs on this machine. To go without, use "
            f"{listed([*ready, '`/model none`'], 'or')}. With none, counts and quotes still work."
        )
    elif not model.ready:
        lines.append(f"{escape_markdown(f'{model.spec} is not ready: {model.note}')} `/model` lists the others.")
    lines += only_if(not standing.sandbox, "There is no sandbox, so no command can run. `/doctor` says how to get one.")
    if run := standing.interrupted:
        lines.append(f"**A run was interrupted:** {escape_markdown(run.text[:200])}  \n`/resume` goes on with it.")
    return "\n\n".join(lines)


async def _ask(session: Session, question: str) -> str:
    workspace, paths = session.service.workspace, []
    if question and not await session.run(ListCorpora()):
        if not await session.approve(Approval("Nothing is indexed yet. Index this folder?", str(workspace))):
            raise NotApproved("Nothing is indexed. Name a folder with `/index FOLDER`.")
        paths = [workspace]
    await session.run(Ask(question, paths, follow=session.follows.get("ask", False)))
    return ""


async def _do(session: Session, task: str) -> str:
    if not task:
        raise InputError("Say what is to be done: /do TASK.")
    await session.run(Do(task, verify=session.verify, follow=session.follows.get("do", False)))
    return ""


async def _verify(session: Session, command: str) -> str:
    session.verify = command
    return escape_markdown(
        f"A task now counts as done only if this passes: {command}" if command else "Tasks have no check."
    )


async def _plan(session: Session, line: str) -> str:
    if not line:
        rows = [(each.name, each.error or each.description) for each in await session.run(ListPlans())]
        return f"{_table(('plan', 'what it answers'), rows)}\n\nRun one with `/plan NAME KEY=VALUE`."
    name, *pairs = _words(line)
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"{wrong[0]!r} is not KEY=VALUE. For example: /plan breakdown key=status")
    await session.run(RunPlan(name, {key: decoded(value) for key, _, value in (pair.partition("=") for pair in pairs)}))
    return ""


async def _resume(session: Session, run: str) -> str:
    await session.run(Resume(run or None))
    return "" if session.turns[-1].state else f"Run {run} is complete already. `/replay {run}` shows it."


async def _undo(session: Session, run: str) -> str:
    await session.run(Undo(run or None))
    return ""


async def _replay(session: Session, run: str) -> str:
    session.timeline = await session.run(Timeline(run or None))
    return f"Replayed run {session.timeline[0].run}, which has {counted(len(session.timeline), 'event')}."


async def _runs(session: Session, _: str) -> str:
    rows = [
        (each.run, "undone" if each.undone_by else each.status, each.text[:60])
        for each in await session.run(ListRuns(limit=20))
    ]
    return _table(("run", "status", "what"), rows) if rows else "There are no runs yet."


async def _model(session: Session, spec: str) -> str:
    if spec:
        model = (await session.change(model=spec)).model
        where = "Text is sent to it, away from this machine." if model.tier == "cloud" else "It is local."
        return (
            escape_markdown(f"The model is {model.spec} until you quit. {where}")
            + " `strut models use` keeps a choice."
        )
    rows = [(each.spec, each.role or "", each.tier, each.note) for each in await session.run(ListModels())]
    return f"{_table(('model', 'role', 'tier', ''), rows)}\n\nChoose one with `/model SPEC`, or `/model none`."


async def _profile(session: Session, name: str) -> str:
    if name:
        return f"The profile is {escape_markdown((await session.change(profile=name)).profile)} until you quit."
    return f"Choose {listed(list(PROFILES), 'or')} with `/profile NAME`."


async def _index(session: Session, line: str) -> str:
    workspace = session.service.workspace
    paths = [workspace / path.expanduser() for path in map(Path, _words(line))]
    lines = []
    for each in await session.run(Index(paths or ([] if await session.run(ListCorpora()) else [workspace]))):
        counts = (
            f"{each.added:,} added, {each.updated:,} updated, {each.removed:,} removed, {each.unchanged:,} unchanged"
        )
        lines.append(f"{each.corpus}: {counts}; {counted(each.chunks, 'chunk')}.")
        lines += [f"Skipped {skipped.path}: {skipped.reason}" for skipped in each.skipped[:5]]
        lines += only_if(len(each.skipped) > 5, f"And {len(each.skipped) - 5:,} more were skipped.")
    return "  \n".join(map(escape_markdown, lines))


async def _doctor(session: Session, _: str) -> str:
    marks = {"ok": "✓", "warning": "!", "failed": "✗"}
    checks = await session.run(CheckHealth())
    return "  \n".join(
        f"{marks[each.status]} **{escape_markdown(each.name)}**: {escape_markdown(each.detail)}" for each in checks
    )


async def _help(session: Session, _: str) -> str:
    rows = [(f"/{name} {each.takes}", each.summary) for name, each in COMMANDS.items()]
    return f"{_table(('command', ''), rows)}\n\n{KEYS}"


COMMANDS = {
    "ask": SlashCommand("QUESTION", "Answer from what is indexed.", _ask),
    "do": SlashCommand("TASK", "Have the agent make a change.", _do),
    "cite": SlashCommand("N", "Open a citation. A click does too."),
    "verify": SlashCommand("[COMMAND]", "Set the check that tasks must pass.", _verify),
    "plan": SlashCommand("[NAME KEY=VALUE…]", "List the plans, or run one.", _plan),
    "resume": SlashCommand("[RUN]", "Continue an interrupted run.", _resume),
    "replay": SlashCommand("[RUN]", "Step back and forth through a run.", _replay),
    "undo": SlashCommand("[RUN]", "Put back what a run changed.", _undo),
    "runs": SlashCommand("", "List the latest runs.", _runs),
    "model": SlashCommand("[SPEC]", "List the models, or choose one.", _model),
    "profile": SlashCommand("[NAME]", "Choose what the agent may do.", _profile),
    "index": SlashCommand("[PATH…]", "Index these, or refresh the index.", _index),
    "doctor": SlashCommand("", "Test each component.", _doctor),
    "clear": SlashCommand("", "Start a new conversation."),
    "help": SlashCommand("", "Show this.", _help),
    "quit": SlashCommand("", "Leave."),
}


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"That can't be split into words: {error}.") from None


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[escape_markdown(cell).replace("|", "\\|") for cell in row] for row in (headings, *rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], ["---"] * len(headings), *cells[1:]))
