"""The user's check (`--verify`), which must pass for a task to count as done."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path

from strut.agent.loop_detection import without_noise
from strut.agent.small_model.failure_digest import digest
from strut.base.config.harness import Entry
from strut.base.errors import StepFailure, StrutError
from strut.base.progress import Activity
from strut.base.safe_text import one_line, sha256
from strut.journal import CallContext, step
from strut.models.llm.gateway import ModelGateway
from strut.tool_gateway import ToolGateway
from strut.tool_gateway.policy import narrow_profile, profile_named
from strut.tools.long_output import shortened
from strut.tools.shell.output import ShellOutput
from strut.tools.shell.run_shell import RunShell

NOW_PASSES = Entry("agent.check_passes_after_edit", "`{command}` now passes. If all of the task is done, answer.")
NOW_FAILS = Entry("agent.check_fails_after_edit", "`{command}` now gives:\n{result}")
FAILS_AS_BEFORE = Entry("agent.check_fails_as_before", "`{command}` still fails as it did before.")
QUICK_SECONDS = Entry("check.quick_under_seconds", 10.0)
CHARACTERS_SHOWN = Entry("check.characters_shown", 1000, within=(300, 4000))
LARGE_CHARACTERS_SHOWN = 2000
TIMEOUT_SECONDS = 1800
SHORTEST_FIRST_TIMEOUT = 15
AFTER_EDIT_TIMEOUT = 30
"""For a check that was quick before. An edit may have made it endless."""
SECONDS_FOR_A_TRIAL = 5
TIMED_OUT = 124
"""The exit status of the `timeout` command."""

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

    async def run(self, seconds: float = TIMEOUT_SECONDS) -> ShellOutput:
        """Each time is a new step, so a resumed run checks again."""
        arguments = {"command": self.command, "timeout": seconds, "repeatable": True}
        context = self.context.within(f"verify-{len(self._earlier_steps()) + 1}")
        run_shell = partial(self.tools.call, RunShell.name, arguments)
        output = ShellOutput.model_validate(await step(context, RunShell.name, run_shell))
        self.context.report(Activity(f"`{self.command}` {'fails' if output.exit_status else 'passes'}."))
        return output

    async def run_first(self) -> ShellOutput:
        """Run the check before any work. If it can't even start, no edit will fix it, so the task fails at once."""
        # A test that never ends must not use up a run that has a time limit.
        allowed = self.context.budget.limits.seconds
        timeout = min(max(allowed / 12, SHORTEST_FIRST_TIMEOUT), TIMEOUT_SECONDS) if allowed else TIMEOUT_SECONDS
        output, is_to_be_written = await self.run(timeout), self.command.startswith("./")
        cannot_start = output.exit_status in {125, 126, 127} and not is_to_be_written
        if cannot_start or (output.exit_status and _NO_RUNNER.search(output.output)):
            raise BrokenEnvironment(
                f"`{self.command}` can't run in the {output.backend} sandbox: {one_line(output.output)[-300:]}. This is "
                "a problem of the environment, not a failing test. Try it with `strut exec`."
            )
        return output

    async def report_after_edit(self) -> str:
        """Run the check again, and say for the model how its result has changed."""
        before, output = self.latest, await self.run(AFTER_EDIT_TIMEOUT)
        if not output.exit_status:
            template = NOW_PASSES
        elif before and before.exit_status and without_noise(before.output) == without_noise(output.output):
            template = FAILS_AS_BEFORE
        else:
            template = NOW_FAILS
        return self.context.harness[template].format(command=self.command, result=await self.render(output))

    async def passes_with(self, file: str, text: str) -> bool:
        """Whether it would pass if the file had this text. It runs on a copy, which is thrown away."""
        latest = self.latest
        usual = 0 if self.hangs or not latest else latest.seconds
        line = f"printf %s {shlex.quote(text)} > {shlex.quote(file)} && sh -c {shlex.quote(self.command)}"
        arguments = {"command": line, "timeout": round(2 * usual + SECONDS_FOR_A_TRIAL), "repeatable": True}
        context = replace(
            self.context.within(f"trial-{sha256(text)[:8]}"), profile=narrow_profile(self.context.profile, "testing")
        )
        output = await step(context, RunShell.name, partial(self.tools.call, RunShell.name, arguments))
        return not ShellOutput.model_validate(output).exit_status

    @property
    def hangs(self) -> bool:
        latest = self.latest
        return bool(latest and (latest.killed in {"timeout", "memory"} or latest.exit_status == TIMED_OUT))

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
        """Whether it is quick, and nobody has to approve it."""
        latest, profile = self.latest, profile_named(self.context.profile)
        return bool(latest and latest.seconds < self.context.harness[QUICK_SECONDS] and not profile.mutations_ask)

    @property
    def runs_after_edits(self) -> bool:
        """One that hung is run too, briefly, since the edit may have ended that."""
        return self.is_cheap or (self.hangs and not profile_named(self.context.profile).mutations_ask)

    async def render(self, output: ShellOutput) -> str:
        """The output for the model."""
        shell = self.tools.tools[RunShell.name]
        if self.model and not (await self.model.profile(self.context)).small:
            return shell.render(output.but(output=shortened(output.output, LARGE_CHARACTERS_SHOWN)))
        text = digest(output.output.replace(f"{self.root}/", ""), self.context.harness[CHARACTERS_SHOWN])
        return shell.render(output.but(output=text))

    def failure(self, output: ShellOutput) -> Unverified:
        reason = one_line(output.output)[-200:] or f"its exit status is {output.exit_status}."
        return Unverified(f"`{self.command}` still fails: {reason}")

    def _earlier_steps(self) -> list[str]:
        paths = (self.context.within(f"verify-{number}").path for number in count(1))
        return list(takewhile(self.context.run.state.steps.__contains__, paths))
