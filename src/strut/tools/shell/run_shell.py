"""run_shell: one command, in the sandbox."""

import operator
import re
import shlex
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field, field_validator

from strut.base.concurrency import alongside
from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.base.safe_text import encodable, only_if
from strut.journal import CallContext
from strut.sandbox import Execution, Job, Mount, Sandbox
from strut.tool_gateway import Capability, Contract, Risk, Tool
from strut.tool_gateway.policy import profile_named
from strut.tools.shell.mounts import mounts, throwaway_mounts
from strut.tools.shell.report import changed_files, conflict_warnings, notes_on_guards, notes_on_secrets
from strut.workspace import History, WorkspaceScan
from strut.workspace.copy.command_changes import CommandChanges
from strut.workspace.copy.location import using_copy
from strut.workspace.copy.sync import Sync
from strut.workspace.copy.working_copy import Layout, WorkingCopy

ENDINGS = {
    "timeout": "It ran out of time, and was killed.",
    "output": "It printed more than 2 MiB, and was killed.",
    "memory": "It ran out of memory, and was killed.",
    "pids": "It started too many processes, and was killed.",
}
NETWORKED = "It will have network access."
UNGUARDED = "It may change files that are too large to undo."

SHORT_OF_MEMORY = "It could not allocate memory. The setting sandbox_memory_mb sets the limit."
_NO_MEMORY = re.compile(r"\bMemoryError\b|Cannot allocate memory|bad_alloc|out of memory", re.IGNORECASE)


class ShellInput(Data):
    command: str | list[str] = Field(min_length=1, description="A line for sh, or a program and its arguments.")
    timeout: float = Field(120, gt=0, le=1800)
    network: bool = False
    unguarded: bool = Field(False, description="Ask to change what is too large for undo.")
    repeatable: bool = Field(False, description="It does no harm to run it again after a crash.")

    @field_validator("command")
    @classmethod
    def _can_be_passed(cls, command: str | list[str]) -> str | list[str]:
        if "\0" in (whole := "".join(command)) or len(whole.encode(errors="replace")) > 100_000:
            raise ValueError("it holds a NUL, or is longer than 100,000 bytes")
        return command


class ShellOutput(Execution):
    output: str
    changes: list[str] = []
    diff: str = ""
    notes: list[str] = []
    warnings: list[str] = []
    """The notes on changes that were not applied."""
    met_guard: bool = Field(False, exclude_if=operator.not_)
    """It seems to have failed on something that only an `unguarded` command may change."""


class RunShell(Tool[ShellInput, ShellOutput]):
    name = "run_shell"
    description = Entry(
        "run_shell.description", "Run a shell command in the project's folder. The timeout is in seconds."
    )
    contract = Contract(
        risk=Risk.MEDIUM,
        capabilities=frozenset({Capability.SHELL}),
        side_effects=True,
        idempotent=False,
        reversible=True,
        timeout=None,
        concurrency=1,
        confirmation=False,
        network=False,
    )
    offered = ("command", "timeout", "network", "unguarded")
    long_field = "output"

    def __init__(self, history: History, sandbox: Sandbox) -> None:
        self._history = history
        self._sandbox = sandbox
        self._copy: WorkingCopy | None = None

    def contract_for(self, arguments: ShellInput) -> Contract:
        is_final = arguments.network or arguments.unguarded
        return replace(
            self.contract,
            network=arguments.network,
            reversible=not is_final,
            confirmation=arguments.unguarded,
            idempotent=arguments.repeatable,
        )

    def subject(self, arguments: ShellInput) -> str:
        return arguments.command if isinstance(arguments.command, str) else shlex.join(arguments.command)

    def preview(self, arguments: ShellInput) -> str:
        warnings = [*only_if(arguments.network, NETWORKED), *only_if(arguments.unguarded, UNGUARDED)]
        return "\n".join([f"$ {self.subject(arguments)}", *warnings])

    def lock(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        keeps_changes = profile_named(context.profile).keeps_changes
        return self._history.lock(context.report) if keeps_changes else nullcontext()

    async def run(self, arguments: ShellInput, context: CallContext) -> ShellOutput:
        await self._sandbox.backend()
        if profile_named(context.profile).keeps_changes:
            with using_copy(self._history.folder) as home:
                return await self._run_on_copy(arguments, home, context)
        scan = await context.blocking(lambda report: WorkspaceScan.of(self._history.root))
        output = await self._execute(arguments, partial(throwaway_mounts, scan), context)
        return output.but(notes=[*output.notes, f"Under the {context.profile} profile, no change to a file is kept."])

    async def _run_on_copy(self, arguments: ShellInput, home: Path, context: CallContext) -> ShellOutput:
        history = self._history

        def prepare(report: Report) -> CommandChanges:
            layout = Layout.of(history.root, history.disposable, is_unguarded=arguments.unguarded)
            if not (self._copy and self._copy.is_current(home)):
                self._copy = WorkingCopy(history.root, home)
            self._copy.refresh(layout, report)
            return CommandChanges(self._copy, layout, history, context.run.state.run, context.idempotency_key)

        command = await context.blocking(prepare)
        sync, seen = Sync(command), partial(mounts, command.layout.scan, command.copy.root, command.layout.large)
        async with alongside(sync.follow):
            output = await self._execute(arguments, seen, context)
        changes, diff = await context.blocking(lambda report: changed_files(command)) if command.deltas else ([], "")
        warnings, guards = conflict_warnings(command), notes_on_guards(command, output.output)
        notes = list(map(encodable, [*warnings, *sync.notes, *notes_on_secrets(command), *guards, *output.notes]))
        return output.but(changes=changes, diff=diff, notes=notes, warnings=warnings, met_guard=bool(guards))

    async def _execute(
        self, arguments: ShellInput, seen: Callable[[Path], list[Mount]], context: CallContext
    ) -> ShellOutput:
        command = ["sh", "-c", arguments.command] if isinstance(arguments.command, str) else arguments.command
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            shown = await context.blocking(lambda report: seen(Path(scratch)))
            job = Job(command, self._history.root, shown, arguments.timeout, arguments.network, context.run.state.run)
            execution, output = await self._sandbox.run(job, context.path)
        is_short = execution.exit_status and not execution.killed and _NO_MEMORY.search(output[-2000:])
        return ShellOutput(**dict(execution), output=output, notes=only_if(is_short, SHORT_OF_MEMORY))

    def render(self, output: ShellOutput) -> str:
        text = output.output.strip()
        ending = ENDINGS[output.killed] if output.killed else f"Exit status {output.exit_status}."
        return "\n".join([*only_if(text, text), *(f"[{note}]" for note in (*output.notes, ending))])
