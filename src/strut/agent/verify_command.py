"""The user's own check, which must pass for a task to count as done."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from pathlib import Path

from strut.base.errors import StepFailure, StrutError
from strut.base.harness import Entry
from strut.base.progress import Activity
from strut.base.safe_text import one_line
from strut.journal import CallContext, step
from strut.tool_gateway import ToolGateway
from strut.tool_gateway.policy import profile_named
from strut.tools.shell.run_shell import RunShell, ShellOutput

QUICK = Entry("check.quick_under_seconds", 10.0)
SHOWN = Entry("check.characters_shown", 1000, within=(300, 4000))
SECONDS = 1800

_ORNAMENT = re.compile(r"^[\s=~^_-]*\n|[=_-]{8,}", re.MULTILINE)
_NO_RUNNER = re.compile(r"python[\d.]*: No module named (?:pytest|nose2?|tox|mypy|ruff|pip|coverage)\b")


class Unverified(StepFailure):
    code = "unverified"


class BrokenEnvironment(StrutError):
    code = "broken_environment"


@dataclass(frozen=True)
class VerifyCommand:
    command: str
    tools: ToolGateway
    root: Path
    context: CallContext

    async def run(self) -> ShellOutput:
        """Each time is a new step, so a resumed run checks again."""
        arguments = {"command": self.command, "timeout": SECONDS, "repeatable": True}
        own = self.context.within(f"verify-{len(self._earlier()) + 1}")
        output = ShellOutput.model_validate(
            await step(own, RunShell.name, partial(self.tools.call, RunShell.name, arguments))
        )
        self.context.report(Activity(f"`{self.command}` {'fails' if output.exit_status else 'passes'}."))
        return output

    async def run_first(self) -> ShellOutput:
        """A check that can't so much as start says nothing about the code, and no edit will mend it."""
        output, is_to_be_written = await self.run(), self.command.startswith("./")
        cannot_start = output.exit_status in {125, 126, 127} and not is_to_be_written
        if cannot_start or (output.exit_status and _NO_RUNNER.search(output.output)):
            raise BrokenEnvironment(
                f"`{self.command}` can't run in the {output.backend} sandbox: {one_line(output.output)[-300:]}. That is "
                "the environment's fault and not a failing test. Try it with `strut exec`."
            )
        return output

    @property
    def latest(self) -> ShellOutput | None:
        outputs = filter(None, map(self.context.run.state.output, reversed(self._earlier())))
        return next(map(ShellOutput.model_validate, outputs), None)

    @property
    def is_cheap(self) -> bool:
        """Enough to run after each edit: it is quick, and nobody has to approve it."""
        latest, profile = self.latest, profile_named(self.context.profile)
        return bool(latest and latest.seconds < self.context.harness[QUICK] and not profile.mutations_ask)

    def shown(self, output: ShellOutput) -> str:
        """Less the rules and underlines of a test runner, and the workspace's own path. The first failure says the most."""
        text, room = _ORNAMENT.sub("", output.output.replace(f"{self.root}/", "")).strip(), self.context.harness[SHOWN]
        if len(text) > room:
            head, tail = text[: room * 3 // 4].rpartition("\n")[0], text[-(room // 4) :].partition("\n")[2]
            text = f"{head}\n[Run it to see the rest.]\n{tail}" if head and tail else text[-room:]
        return self.tools.tools[RunShell.name].render(output.but(output=text))

    def failure(self, output: ShellOutput) -> Unverified:
        return Unverified(
            f"`{self.command}` still fails: {one_line(output.output)[-200:] or f'its exit status is {output.exit_status}.'}"
        )

    def _earlier(self) -> list[str]:
        paths = (self.context.within(f"verify-{number}").path for number in count(1))
        return list(takewhile(self.context.run.state.steps.__contains__, paths))
