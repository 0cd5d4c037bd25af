"""run_shell: one command, in the sandbox."""

import shlex
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from pydantic import Field, field_validator

from strut.base.concurrency import alongside
from strut.base.config.harness import Entry
from strut.base.config.settings import Rule
from strut.base.data_model import Data
from strut.base.errors import Refused
from strut.base.progress import Report
from strut.base.safe_text import encodable, only_if
from strut.base.scratch import scratch_folder
from strut.journal import CallContext
from strut.sandbox import Job, Mount, Sandbox
from strut.tool_gateway import Capability, Contract, Risk, Tool
from strut.tool_gateway.policy import profile_named
from strut.tools.git.command import GitCommand, may_change_git, notes_on_read_only_git
from strut.tools.shell.background import BackgroundProcesses
from strut.tools.shell.mounts import mounts, throwaway_copy
from strut.tools.shell.output import ShellOutput
from strut.tools.shell.report import changed_files, conflict_warnings, notes_on_guards, notes_on_secrets
from strut.workspace import History, WorkspaceScan
from strut.workspace.copy.command_changes import CommandChanges
from strut.workspace.copy.location import using_copy
from strut.workspace.copy.sync import Sync
from strut.workspace.copy.working_copy import Layout, WorkingCopy

NETWORKED = "It will have network access."
UNGUARDED = "It may change files that are too large to undo."
IN_BACKGROUND = "It will keep running until the run ends."
APART = "A command with the network can't reach the background processes."
WAIT_FOR_JOBS = "\nstatus=$?; wait; exit $status"
"""A background command may itself end in `&`, and whatever a command leaves behind is killed."""


class ShellInput(Data):
    command: str | list[str] = Field(min_length=1, description="A line for sh, or a program and its arguments.")
    timeout: float = Field(120, gt=0, le=1800)
    network: bool = False
    unguarded: bool = Field(False, description="Ask to change what is too large for undo.")
    repeatable: bool = Field(False, description="It does no harm to run it again after a crash.")
    background: bool = Field(False, description="Keep it running until the run ends.")

    @field_validator("command")
    @classmethod
    def _can_be_passed(cls, command: str | list[str]) -> str | list[str]:
        if "\0" in (whole := "".join(command)) or len(whole.encode(errors="replace")) > 100_000:
            raise ValueError("it holds a NUL, or is longer than 100,000 bytes")
        return command


class RunShell(Tool[ShellInput, ShellOutput]):
    name = "run_shell"
    description = Entry(
        "run_shell.description", "Run a shell command in the project's folder. The timeout is in seconds."
    )
    more_if_large = Entry(
        "run_shell.for_a_large_model",
        "What it starts ends with it, so start a server with background. Git works; the user approves its changes.",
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
    offered_if_large = ("background",)
    long_field = "output"

    def __init__(self, history: History, sandbox: Sandbox, rules: Sequence[Rule]) -> None:
        self.background = BackgroundProcesses(history, sandbox)
        self._history = history
        self._sandbox = sandbox
        self._rules = rules
        self._copy: WorkingCopy | None = None

    def contract_for(self, arguments: ShellInput) -> Contract:
        """A background process leaves nothing behind, so one that a crash cut short can be started again."""
        is_final = arguments.network or arguments.unguarded
        if is_final and arguments.background:
            raise Refused("A background process can't have the network, or be unguarded.")
        return replace(
            self.contract,
            network=arguments.network,
            reversible=not is_final,
            confirmation=arguments.unguarded,
            idempotent=arguments.repeatable or arguments.background,
        )

    def subject(self, arguments: ShellInput) -> str:
        return arguments.command if isinstance(arguments.command, str) else shlex.join(arguments.command)

    def preview(self, arguments: ShellInput) -> str:
        flags = {NETWORKED: arguments.network, UNGUARDED: arguments.unguarded, IN_BACKGROUND: arguments.background}
        return "\n".join([f"$ {self.subject(arguments)}", *(warning for warning, is_set in flags.items() if is_set)])

    def lock(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        keeps_changes = profile_named(context.profile).keeps_changes
        return self._history.lock(context.report) if keeps_changes else nullcontext()

    async def run(self, arguments: ShellInput, context: CallContext) -> ShellOutput:
        await self._sandbox.backend()
        if arguments.background:
            return await self.background.start(self._job(arguments, context), context)
        with scratch_folder(beside=self._history.folder) as scratch:
            if profile_named(context.profile).keeps_changes:
                with using_copy(self._history.folder) as home:
                    return await self._run_on_copy(arguments, home, scratch, context)
            return await self._run_on_throwaway(arguments, scratch, context)

    def render(self, output: ShellOutput) -> str:
        return output.rendered()

    async def _run_on_throwaway(self, arguments: ShellInput, scratch: Path, context: CallContext) -> ShellOutput:
        def prepare(report: Report) -> tuple[GitCommand | None, list[Mount]]:
            git = self._git(arguments, scan := WorkspaceScan.of(self._history.root), scratch)
            return git, mounts(scan, throwaway_copy(scan, scratch), {}, scratch, git.snapshot if git else None)

        output = await self._execute(arguments, *await context.blocking(prepare), context)
        return output.but(notes=[*output.notes, f"Under the {context.profile} profile, no change to a file is kept."])

    async def _run_on_copy(self, arguments: ShellInput, home: Path, scratch: Path, context: CallContext) -> ShellOutput:
        history = self._history

        def prepare(report: Report) -> tuple[CommandChanges, GitCommand | None, list[Mount]]:
            layout = Layout.of(history.root, history.disposable, is_unguarded=arguments.unguarded)
            if not (self._copy and self._copy.is_current(home)):
                self._copy = WorkingCopy(history.root, home)
            self._copy.refresh(layout, report)
            git = self._git(arguments, layout.scan, scratch)
            shown = mounts(layout.scan, self._copy.root, layout.large, scratch, git.snapshot if git else None)
            return (
                CommandChanges(self._copy, layout, history, context.run.state.run, context.idempotency_key),
                git,
                shown,
            )

        command, git, shown = await context.blocking(prepare)
        sync = Sync(command)
        if git:
            with sync.held_back():
                output = await git.conclude(
                    await self._execute(arguments, git, shown, context), sync, self._rules, context
                )
        else:
            async with alongside(sync.follow):
                output = await self._execute(arguments, None, shown, context)
        changes, diff = await context.blocking(lambda report: changed_files(command)) if command.deltas else ([], "")
        warnings, guards = conflict_warnings(command), notes_on_guards(command, output.output)
        notes = list(map(encodable, [*warnings, *sync.notes, *notes_on_secrets(command), *guards, *output.notes]))
        return output.but(changes=changes, diff=diff, notes=notes, warnings=warnings, met_guard=bool(guards))

    def _git(self, arguments: ShellInput, scan: WorkspaceScan, scratch: Path) -> GitCommand | None:
        """An unguarded command's changes can't be held back for an approval, and a commit must not be repeated."""
        text = self.subject(arguments)
        may_change = may_change_git(text) and not (arguments.unguarded or arguments.repeatable)
        return GitCommand.prepare(text, scan, scratch) if may_change else None

    def _job(self, arguments: ShellInput, context: CallContext) -> Job:
        command = arguments.command
        if isinstance(command, str):
            command = ["sh", "-c", command + WAIT_FOR_JOBS if arguments.background and "&" in command else command]
        return Job(command, self._history.root, (), arguments.timeout, arguments.network, context.run.state.run)

    async def _execute(
        self, arguments: ShellInput, git: GitCommand | None, shown: list[Mount], context: CallContext
    ) -> ShellOutput:
        network = await self.background.join(context.run.state.run)
        job = replace(
            self._job(arguments, context),
            mounts=shown,
            shared_network="" if arguments.network else network,
            variables=git.snapshot.settings.identity if git else {},
        )
        output = ShellOutput.of(*await self._sandbox.run(job, context.path))
        notes = [*notes_on_read_only_git(output.output), *only_if(network and arguments.network, APART)]
        if git and output.exit_status:
            notes += git.notes_on_failure(output.output)
        return output.but(notes=[*output.notes, *notes])
