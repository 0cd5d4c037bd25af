"""The first message of a task: the project's files, the code that seems to matter, the check's result, and the task."""

from contextlib import suppress
from typing import Self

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
CHARACTERS_IN_A_TOKEN = 4
FEWEST_FILES_NAMED = 5


class InitialPrompt:
    def __init__(self, task: Task, check: VerifyCommand, shown: ShownFiles) -> None:
        """`shown` has the files that the user named."""
        self._task, self._check, self._shown = task, check, shown
        self._context, self._harness = check.context, check.context.harness
        self._request = task.text
        if task.background:
            self._request = self._harness[BACKGROUND].format(task=task.text, notes=task.background)
        self._result = self._failure = ""
        self._files: list[str] = []
        self._files_named = self._harness[FILES_NAMED]
        self._attached = len(shown.texts)

    async def prepare(self) -> Self:
        """Run the check, and list the files."""
        if self._task.verify:
            self._result = await first_check(self._check)
            if (output := self._check.latest) and output.exit_status:
                self._failure = f"{self._task.verify}\n{output.output[-20_000:]}"
        if not self._task.follows:
            root = self._shown.workspace.root
            files = await self._context.blocking(lambda report: WorkspaceScan.of(root).files)
            self._files = sorted(files, key=lambda name: (name.count("/"), name))
        return self

    @property
    def text(self) -> str:
        """The task comes last, where a small model attends most."""
        task, harness = self._task, self._harness
        listing = encodable(", ".join(_listing(self._files, self._files_named))) or "none"
        parts = [
            *only_if(not task.follows, harness[FILES].format(files=listing)),
            *only_if(task.folder, harness[FOLDER].format(folder=task.folder)),
            *self._shown.texts,
            *only_if(self._result, self._result),
        ]
        return "\n\n".join([*parts, harness[TASK].format(task=self._request)])

    async def add_code(self, tokens: int) -> None:
        """About `tokens` at most, the best last. None is added if the user has named files."""
        offered, workspace, room = self._context.offered, self._shown.workspace, self._harness[CODE_CHARACTERS]
        room = min(room, tokens * CHARACTERS_IN_A_TOKEN)
        if self._task.follows or self._attached or not (offered is None or ReadFile.name in offered):
            return
        for name, lines in await self._context.blocking(
            lambda report: likely_parts(self._request, self._failure, self._files, workspace, room)
        ):
            with suppress(InputError, Refused):
                await self._shown.add(name, lines)

    def shorten(self) -> bool:
        """Leave out the least likely code, or else a file's name. False if there is nothing more to spare."""
        if len(self._shown.texts) > self._attached:
            self._shown.drop_first()
        elif self._files_named > FEWEST_FILES_NAMED and not self._attached:
            self._files_named -= 1
        else:
            return False
        return True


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
