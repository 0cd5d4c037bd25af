"""The first message of a task: the project's files, the code that seems to matter, the check's result, and the task."""

from contextlib import suppress

from strut.agent.prompt.named_files import ShownFiles
from strut.agent.prompt.relevant_files import likely_parts
from strut.agent.task import Task
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.base.errors import InputError, Refused
from strut.base.safe_text import encodable, only_if
from strut.tools.read_files import ReadFile
from strut.workspace import WorkspaceScan

FILES = Entry("agent.files", "The project's files: {files}")
FOLDER = Entry("agent.folder", "The user is in {folder}. Paths and commands start at the project's root.")
FAILS = Entry("agent.check_fails_at_first", "`{command}` must pass when you are done. Now it gives:\n{result}")
PASSES = Entry("agent.check_passes_at_first", "`{command}` passes now, and must still pass when you are done.")
TASK = Entry("agent.task", "Task: {task}")
BACKGROUND = Entry("delegate.notes", "{task}\n\nFor background:\n{notes}")
FILES_NAMED = Entry("agent.files_named_at_first", 30)
CODE_CHARACTERS = Entry("agent.characters_of_code_at_first", 2200, within=(500, 12000))


async def initial_prompt(task: Task, check: VerifyCommand, shown: ShownFiles, *, with_code: bool) -> str:
    """It has the files in `shown`, or adds to them if there are none. The task comes last, where a small model attends most."""
    context, harness, workspace = check.context, check.context.harness, shown.workspace
    text = harness[BACKGROUND].format(task=task.text, notes=task.background) if task.background else task.text
    failure, before, after = "", [], [harness[TASK].format(task=text)]
    if task.verify:
        after.insert(0, await first_check(check))
        output = check.latest
        failure = f"{task.verify}\n{output.output[-20_000:]}" if output and output.exit_status else ""
    if not task.follows:
        files = await context.blocking(lambda report: WorkspaceScan.of(workspace.root).files)
        files.sort(key=lambda name: (name.count("/"), name))
        named = _listing(files, harness[FILES_NAMED])
        before.append(harness[FILES].format(files=encodable(", ".join(named)) or "none"))
        if with_code and not shown.texts and (context.offered is None or ReadFile.name in context.offered):
            room = harness[CODE_CHARACTERS]
            for name, lines in await context.blocking(
                lambda report: likely_parts(text, failure, files, workspace, room)
            ):
                with suppress(InputError, Refused):
                    await shown.add(name, lines)
    before += only_if(task.folder, harness[FOLDER].format(folder=task.folder))
    return "\n\n".join([*before, *shown.texts, *after])


async def first_check(check: VerifyCommand) -> str:
    output = await check.run_first()
    template = FAILS if output.exit_status else PASSES
    return check.context.harness[template].format(command=check.command, result=await check.render(output))


def _listing(files: list[str], limit: int) -> list[str]:
    """If there are too many files, only the top-level files and folders."""
    if len(files) <= limit:
        return files
    shown = (name for name in files if not name.startswith("."))
    top = list(dict.fromkeys("".join(name.partition("/")[:2]) for name in shown))
    return [*top[-limit:], *only_if(len(top) > limit, "and more")]
