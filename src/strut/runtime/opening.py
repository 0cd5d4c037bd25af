"""The first message of a task: the user's words, the project's files, and how its check stands."""

from strut.base.harness import Entry
from strut.base.text import encodable, only_if
from strut.runtime.check import Check
from strut.runtime.task import Task
from strut.workspace import Survey, Workspace

FILES = Entry("agent.files", "The project's files: {files}")
FAILS = Entry("agent.check_fails_at_first", "`{command}` must pass when you are done. Now it gives:\n{result}")
PASSES = Entry("agent.check_passes_at_first", "`{command}` passes now, and must still pass when you are done.")
FILES_NAMED = Entry("agent.files_named_at_first", 30)


async def opening(task: Task, check: Check, workspace: Workspace) -> str:
    context, harness, parts = check.context, check.context.harness, [task.text]
    if not task.follows:
        files = await context.blocking(lambda report: Survey.of(workspace.root).files)
        files.sort(key=lambda name: (name.count("/"), name))
        named = [*files[: harness[FILES_NAMED]], *only_if(len(files) > harness[FILES_NAMED], "and more")]
        parts.append(harness[FILES].format(files=encodable(", ".join(named)) or "none"))
    if task.verify:
        output = await check.run_first()
        parts.append(
            harness[FAILS if output.exit_status else PASSES].format(command=task.verify, result=check.shown(output))
        )
    return "\n\n".join(parts)
