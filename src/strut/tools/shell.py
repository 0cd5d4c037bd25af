"""run_shell: one command, in the sandbox."""

import shlex
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field, field_validator

from strut.base.data import Data
from strut.base.harness import Entry
from strut.base.text import encodable, only_if
from strut.journal import CallContext
from strut.sandbox import Execution, Job, Sandbox
from strut.tool_gateway import Capability, Contract, Risk, Tool
from strut.tool_gateway.policy import profile_named
from strut.tools.mounts import disarm, mounts
from strut.workspace import Survey, Workspace

HEAD, TAIL = 1000, 3000
ENDINGS = {
    "timeout": "It ran out of time, and was killed.",
    "output": "It printed more than 2 MiB, and was killed.",
    "memory": "It ran out of memory, and was killed.",
    "pids": "It started too many processes, and was killed.",
}


class ShellInput(Data):
    command: str | list[str] = Field(min_length=1, description="A line for sh, or a program and its arguments.")
    timeout: float = Field(120, gt=0, le=1800)
    network: bool = False

    @field_validator("command")
    @classmethod
    def _can_be_passed(cls, command: str | list[str]) -> str | list[str]:
        if "\0" in (whole := "".join(command)) or len(whole.encode(errors="replace")) > 100_000:
            raise ValueError("it holds a NUL, or is longer than 100,000 bytes")
        return command


class ShellOutput(Execution):
    output: str
    changes: list[str]
    notes: list[str]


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
    input = ShellInput
    output = ShellOutput
    offered = ("command", "timeout", "network")

    def __init__(self, workspace: Workspace, sandbox: Sandbox) -> None:
        self._root = workspace.root
        self._sandbox = sandbox

    def contract_for(self, arguments: ShellInput) -> Contract:
        return replace(self.contract, network=arguments.network, reversible=not arguments.network)

    def subject(self, arguments: ShellInput) -> str:
        return arguments.command if isinstance(arguments.command, str) else shlex.join(arguments.command)

    def preview(self, arguments: ShellInput) -> str:
        return f"$ {self.subject(arguments)}" + ("\nIt will have the network." if arguments.network else "")

    async def run(self, arguments: ShellInput, context: CallContext) -> ShellOutput:
        await self._sandbox.backend()
        command = ["sh", "-c", arguments.command] if isinstance(arguments.command, str) else arguments.command
        before, keep = (
            await context.blocking(lambda report: Survey.of(self._root)),
            profile_named(context.profile).keeps_changes,
        )
        with TemporaryDirectory(prefix="strut-", ignore_cleanup_errors=True) as scratch:
            seen = await context.blocking(lambda report: mounts(before, Path(scratch), keep_changes=keep))
            job = Job(command, self._root, seen, arguments.timeout, arguments.network)
            try:
                execution, output = await self._sandbox.run(job, context.run.state.run, context.path)
            finally:
                notes = disarm(before, after := Survey.of(self._root) if keep else before)
        return ShellOutput(
            **dict(execution), output=output, changes=list(map(encodable, after.changed_since(before))), notes=notes
        )

    def render(self, output: ShellOutput) -> str:
        text, left_out = output.output.strip(), len(output.output.strip()) - HEAD - TAIL
        if left_out > 0:
            text = f"{text[:HEAD]}\n[{left_out:,} characters are left out.]\n{text[-TAIL:]}"
        ending = ENDINGS[output.killed] if output.killed else f"Exit status {output.exit_status}."
        return "\n".join([*only_if(text, text), *(f"[{note}]" for note in (*output.notes, ending))])
