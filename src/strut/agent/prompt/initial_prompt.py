"""The first message of a task: the project's files, the code that seems to matter, the check's result, and the task."""

from contextlib import suppress

from strut.agent.prompt.relevant_files import likely_parts
from strut.agent.task import Task
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.base.errors import InputError, Refused
from strut.base.safe_text import encodable, only_if
from strut.tools.read_files import ReadFile, ReadOutput
from strut.workspace import Workspace, WorkspaceScan

FILES = Entry("agent.files", "The project's files: {files}")
FILE_SHOWN = Entry("agent.file_shown", "{name}:\n```\n{text}\n```")
FAILS = Entry("agent.check_fails_at_first", "`{command}` must pass when you are done. Now it gives:\n{result}")
PASSES = Entry("agent.check_passes_at_first", "`{command}` passes now, and must still pass when you are done.")
TASK = Entry("agent.task", "Task: {task}")
FILES_NAMED = Entry("agent.files_named_at_first", 30)
CODE_CHARACTERS = Entry("agent.characters_of_code_at_first", 2200, within=(500, 12000))

Hashes = dict[str, str]


async def initial_prompt(
    task: Task, check: VerifyCommand, workspace: Workspace, *, with_code: bool
) -> tuple[str, Hashes]:
    """The text, and the hashes of the files that it shows whole. The task comes last, where a small model attends most."""
    context, harness, hashes = check.context, check.context.harness, Hashes()
    failure, before, after = "", [], [harness[TASK].format(task=task.text)]
    if task.verify:
        output = await check.run_first()
        template = FAILS if output.exit_status else PASSES
        after.insert(0, harness[template].format(command=task.verify, result=check.render(output)))
        failure = f"{task.verify}\n{output.output[-20_000:]}" if output.exit_status else ""
    if not task.follows:
        files = await context.blocking(lambda report: WorkspaceScan.of(workspace.root).files)
        files.sort(key=lambda name: (name.count("/"), name))
        named = _listing(files, harness[FILES_NAMED])
        before.append(harness[FILES].format(files=encodable(", ".join(named)) or "none"))
        if with_code and (context.offered is None or ReadFile.name in context.offered):
            room = harness[CODE_CHARACTERS]
            excerpts = await context.blocking(lambda report: likely_parts(task.text, failure, files, workspace, room))
            for name, lines in excerpts:
                with suppress(InputError, Refused):
                    arguments = {"path": name} | dict(zip(("start", "end"), lines or (), strict=False))
                    read = ReadOutput.model_validate(await check.tools.call(ReadFile.name, arguments, context))
                    title = f"{name}, in part" if lines else name
                    before.append(harness[FILE_SHOWN].format(name=title, text=read.text))
                    hashes |= {read.path: read.sha256} if read.is_whole else {}
    return "\n\n".join([*before, *after]), hashes


def _listing(files: list[str], limit: int) -> list[str]:
    """If there are too many files, only the top-level files and folders."""
    if len(files) <= limit:
        return files
    shown = (name for name in files if not name.startswith("."))
    top = list(dict.fromkeys("".join(name.partition("/")[:2]) for name in shown))
    return [*top[-limit:], *only_if(len(top) > limit, "and more")]
