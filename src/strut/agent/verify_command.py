"""The user's check (`--verify`), which must pass for a task to count as done."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from pathlib import Path

from strut.agent.loop_detection import strip_durations
from strut.base.config.harness import Entry
from strut.base.errors import StepFailure, StrutError
from strut.base.progress import Activity
from strut.base.safe_text import one_line
from strut.journal import CallContext, step
from strut.models.llm.gateway import ModelGateway
from strut.tool_gateway import ToolGateway
from strut.tool_gateway.policy import profile_named
from strut.tools.long_output import shortened
from strut.tools.shell.output import ShellOutput
from strut.tools.shell.run_shell import RunShell

NOW_PASSES = Entry("agent.check_passes_after_edit", "`{command}` now passes. If all of the task is done, answer.")
NOW_FAILS = Entry("agent.check_fails_after_edit", "`{command}` now gives:\n{result}")
FAILS_AS_BEFORE = Entry("agent.check_fails_as_before", "`{command}` still fails as it did before.")
QUICK_SECONDS = Entry("check.quick_under_seconds", 10.0)
CHARACTERS_SHOWN = Entry("check.characters_shown", 1000, within=(300, 4000))
LARGE_CHARACTERS_SHOWN = 3000
TIMEOUT_SECONDS = 1800

_SEPARATOR = re.compile(r"^[\s=~^_-]*\n|[=_-]{8,}", re.MULTILINE)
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
    model: ModelGateway | None = None
    """The model that is shown its output."""

    async def run(self) -> ShellOutput:
        """Each time is a new step, so a resumed run checks again."""
        arguments = {"command": self.command, "timeout": TIMEOUT_SECONDS, "repeatable": True}
        context = self.context.within(f"verify-{len(self._earlier_steps()) + 1}")
        run_shell = partial(self.tools.call, RunShell.name, arguments)
        output = ShellOutput.model_validate(await step(context, RunShell.name, run_shell))
        self.context.report(Activity(f"`{self.command}` {'fails' if output.exit_status else 'passes'}."))
        return output

    async def run_first(self) -> ShellOutput:
        """Run the check before any work. If it can't even start, no edit will fix it, so the task fails at once."""
        output, is_to_be_written = await self.run(), self.command.startswith("./")
        cannot_start = output.exit_status in {125, 126, 127} and not is_to_be_written
        if cannot_start or (output.exit_status and _NO_RUNNER.search(output.output)):
            raise BrokenEnvironment(
                f"`{self.command}` can't run in the {output.backend} sandbox: {one_line(output.output)[-300:]}. This is "
                "a problem of the environment, not a failing test. Try it with `strut exec`."
            )
        return output

    async def report_after_edit(self) -> str:
        """Run the check again, and say for the model how its result has changed."""
        before, output = self.latest, await self.run()
        if not output.exit_status:
            template = NOW_PASSES
        elif before and before.exit_status and strip_durations(before.output) == strip_durations(output.output):
            template = FAILS_AS_BEFORE
        else:
            template = NOW_FAILS
        return self.context.harness[template].format(command=self.command, result=await self.render(output))

    @property
    def is_failing(self) -> bool:
        latest = self.latest
        return bool(latest and latest.exit_status)

    @property
    def latest(self) -> ShellOutput | None:
        outputs = filter(None, map(self.context.run.state.output, reversed(self._earlier_steps())))
        return next(map(ShellOutput.model_validate, outputs), None)

    @property
    def is_cheap(self) -> bool:
        """Whether to run it after each edit: it is quick, and nobody has to approve it."""
        latest, profile = self.latest, profile_named(self.context.profile)
        return bool(latest and latest.seconds < self.context.harness[QUICK_SECONDS] and not profile.mutations_ask)

    async def render(self, output: ShellOutput) -> str:
        """A small model gets it without separator lines and the workspace's path, and mostly its start."""
        shell = self.tools.tools[RunShell.name]
        if self.model and not (await self.model.profile(self.context)).small:
            return shell.render(output.but(output=shortened(output.output, LARGE_CHARACTERS_SHOWN)))
        text = _SEPARATOR.sub("", output.output.replace(f"{self.root}/", "")).strip()
        room = self.context.harness[CHARACTERS_SHOWN]
        if len(text) > room:
            head, tail = text[: room * 3 // 4].rpartition("\n")[0], text[-(room // 4) :].partition("\n")[2]
            text = f"{head}\n[Run it to see the rest.]\n{tail}" if head and tail else text[-room:]
        return shell.render(output.but(output=text))

    def failure(self, output: ShellOutput) -> Unverified:
        reason = one_line(output.output)[-200:] or f"its exit status is {output.exit_status}."
        return Unverified(f"`{self.command}` still fails: {reason}")

    def _earlier_steps(self) -> list[str]:
        paths = (self.context.within(f"verify-{number}").path for number in count(1))
        return list(takewhile(self.context.run.state.steps.__contains__, paths))
