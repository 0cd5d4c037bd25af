"""The Ruby runners as tools. Each calls `run_shell`, which provides the sandbox, the policy, the log and undo."""

import re
import shlex
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from strut.base.safe_text import counted, only_if
from strut.domains.ruby import reports
from strut.domains.ruby.reports import MARK, RunnerFailure, RunnerReport
from strut.plugin import LOOKING, CallContext, Capability, Data, Entry, Host, InputError, Tool

SHOWN = 20
REPORT = "/tmp/report.json"
# The passing examples of a large suite would exceed the limit on a command's output.
ONLY_FAILED = (
    'r = JSON.parse(STDIN.read); r["examples"].select! { |e| e["status"] == "failed" }; print JSON.generate(r)'
)
LOAD_ALL = 'files = ARGV.dup; ARGV.clear; require "minitest/autorun"; files.each { |f| require File.expand_path(f) }'


class RunnerInput(Data):
    paths: list[str] = []
    timeout: float = Field(600, gt=0, le=1800)
    fix: bool = False

    @field_validator("paths", mode="before")
    @classmethod
    def _several(cls, paths: object) -> object:
        return [paths] if isinstance(paths, str) else paths


class RunnerOutput(Data):
    passed: bool
    total: int
    """Examples, tests or files."""
    skipped: int
    failures: list[RunnerFailure]
    corrected: list[str]


class RubyRunner(Tool[RunnerInput, RunnerOutput]):
    contract = replace(LOOKING, capabilities=frozenset({Capability.SHELL}), timeout=None)
    offered: tuple[str, ...] = ("paths",)
    gem: str
    unit: str
    read: Callable[[str, str], RunnerReport | None]

    def __init__(self, host: Host) -> None:
        self._host = host

    @abstractmethod
    def command(self, paths: list[str], arguments: RunnerInput) -> str: ...

    async def run(self, arguments: RunnerInput, context: CallContext) -> RunnerOutput:
        root = self._host.workspace
        for path in arguments.paths:
            if not (root / re.sub(r"(?::\d+)+$|\[[\d:,]+\]$", "", path)).exists():
                raise InputError(f"There is no folder or file {path}.")
        command = self.command([f"./{name}" if name.startswith("-") else name for name in arguments.paths], arguments)
        result = await self._host.call(
            "run_shell", {"command": command, "timeout": arguments.timeout, "repeatable": True}, context
        )
        if result["exit_status"] == 127:
            raise InputError(
                f"The sandbox can't run {self.gem}: {result['output'].partition(MARK)[0].strip()[-200:]}. "
                "Install it, or build an image that has it."
            )
        total, skipped, failures = self.read(result["output"], str(root)) or RunnerReport(0, 0, [])
        if result["exit_status"] and not failures:
            crash = reports.of_crash(result["output"], str(root))
            failures = [crash.but(name=f"It was killed ({result['killed']})") if result["killed"] else crash]
        return RunnerOutput(
            passed=bool(total) and not failures,
            total=total,
            skipped=skipped,
            failures=failures,
            corrected=result["changes"] if arguments.fix else [],
        )

    def render(self, output: RunnerOutput) -> str:
        lines = (
            f"{f'{item.path}:{item.line}: ' if item.path else ''}{item.name}\n  " + item.message.replace("\n", "\n  ")
            for item in output.failures[:SHOWN]
        )
        counts = [
            counted(output.total, self.unit),
            counted(len(output.failures), "failure"),
            *only_if(output.skipped, f"{output.skipped} skipped"),
            *only_if(output.corrected, f"{counted(len(output.corrected), 'file')} corrected"),
        ]
        note = f" The first {SHOWN} are shown." if len(output.failures) > SHOWN else ""
        return "\n".join([*lines, f"{', '.join(counts)}.{note}"])

    def _command_line(self, *words: str) -> str:
        """The command line, through Bundler if the project has locked the gem."""
        lock = self._host.workspace / "Gemfile.lock"
        is_locked = lock.is_file() and f"    {self.gem}" in lock.read_text(errors="replace")
        return shlex.join([*only_if(is_locked, "bundle", "exec"), *words])


class RSpec(RubyRunner):
    name = "ruby_rspec"
    description = Entry("ruby_rspec.description", "Run RSpec, and list the failures.")
    gem, unit = "rspec", "example"
    read = staticmethod(reports.of_rspec)

    def command(self, paths: list[str], arguments: RunnerInput) -> str:
        command = self._command_line("rspec", "--no-color", "--format", "json", "--out", REPORT, *paths)
        return _reporting(command, f"ruby -rjson -e {shlex.quote(ONLY_FAILED)}")


class Minitest(RubyRunner):
    name = "ruby_minitest"
    description = Entry("ruby_minitest.description", "Run Minitest, and list the failures.")
    gem, unit = "minitest", "test"
    read = staticmethod(reports.of_minitest)

    def command(self, paths: list[str], arguments: RunnerInput) -> str:
        if ((root := self._host.workspace) / "bin/rails").is_file():
            return shlex.join(["bin/rails", "test", *paths])
        candidates: list[Path] = []
        for path in (root / name for name in paths or ["test"]):
            candidates += sorted([*path.rglob("*_test.rb"), *path.rglob("test_*.rb")]) if path.is_dir() else [path]
        files = [str(file) for file in dict.fromkeys(candidates) if file.is_file()]
        if not files:
            raise InputError(f"There is no file like *_test.rb or test_*.rb in {', '.join(paths) or 'test'}.")
        return self._command_line("ruby", "-Ilib", "-Itest", "-e", LOAD_ALL, *files)


class RuboCop(RubyRunner):
    name = "ruby_rubocop"
    description = Entry(
        "ruby_rubocop.description", "Run RuboCop, and list the offences. With fix, correct what is safe to."
    )
    offered = ("paths", "fix")
    gem, unit = "rubocop", "file"
    read = staticmethod(reports.of_rubocop)

    def command(self, paths: list[str], arguments: RunnerInput) -> str:
        options = ("--cache", "false", "--format", "json", "--out", REPORT, *only_if(arguments.fix, "-a"))
        return _reporting(self._command_line("rubocop", *options, *paths), "cat")


def _reporting(command: str, reader: str) -> str:
    """The report comes after whatever the code under test prints."""
    return f"{command}; status=$?; echo; echo '{MARK}'; [ -s {REPORT} ] && {reader} < {REPORT}; exit $status"


def tools(host: Host) -> list[Tool[Any, Any]]:
    return [RSpec(host), Minitest(host), RuboCop(host)]
