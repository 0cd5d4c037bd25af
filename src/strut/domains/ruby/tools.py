"""Each runner is one command for `run_shell`, which brings the sandbox, the policy, the ledger and undo."""

import re
import shlex
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import Field, field_validator

from strut.base.safe_text import counted, only_if
from strut.domains.ruby import reports
from strut.domains.ruby.reports import MARK, Failure, Report
from strut.plugin import LOOKING, CallContext, Capability, Data, Entry, Host, InputError, Tool

SHOWN = 20
REPORT = "/tmp/report.json"
# The passing examples of a large suite would pass the ceiling on a command's output.
ONLY_FAILED = (
    'r = JSON.parse(STDIN.read); r["examples"].select! { |e| e["status"] == "failed" }; print JSON.generate(r)'
)
LOAD_ALL = 'files = ARGV.dup; ARGV.clear; require "minitest/autorun"; files.each { |f| require File.expand_path(f) }'


class Asked(Data):
    paths: list[str] = []
    timeout: float = Field(600, gt=0, le=1800)
    fix: bool = False

    @field_validator("paths", mode="before")
    @classmethod
    def _several(cls, paths: object) -> object:
        return [paths] if isinstance(paths, str) else paths


class Ran(Data):
    passed: bool
    total: int
    """Examples, tests or files."""
    skipped: int
    failures: list[Failure]
    corrected: list[str]


class Runner(Tool[Asked, Ran]):
    contract = replace(LOOKING, capabilities=frozenset({Capability.SHELL}), timeout=None)
    input = Asked
    output = Ran
    offered: tuple[str, ...] = ("paths",)
    gem: str
    unit: str
    read: Callable[[str, str], Report | None]

    def __init__(self, host: Host) -> None:
        self._host = host

    @abstractmethod
    def command(self, paths: list[str], asked: Asked) -> str: ...

    async def run(self, arguments: Asked, context: CallContext) -> Ran:
        root = self._host.workspace
        if missing := [
            each for each in arguments.paths if not (root / re.sub(r"(?::\d+)+$|\[[\d:,]+\]$", "", each)).exists()
        ]:
            raise InputError(f"There is no folder or file {missing[0]}.")
        command = self.command([f"./{each}" if each.startswith("-") else each for each in arguments.paths], arguments)
        ran = await self._host.call(
            "run_shell", {"command": command, "timeout": arguments.timeout, "repeatable": True}, context
        )
        if ran["exit_status"] == 127:
            raise InputError(
                f"The sandbox can't run {self.gem}: {ran['output'].partition(MARK)[0].strip()[-200:]}. "
                "Install it, or build an image that has it."
            )
        total, skipped, failures = self.read(ran["output"], str(root)) or Report(0, 0, [])
        if ran["exit_status"] and not failures:
            crash = reports.of_crash(ran["output"], str(root))
            failures = [crash.but(name=f"It was killed ({ran['killed']})") if ran["killed"] else crash]
        return Ran(
            passed=bool(total) and not failures,
            total=total,
            skipped=skipped,
            failures=failures,
            corrected=ran["changes"] if arguments.fix else [],
        )

    def render(self, output: Ran) -> str:
        lines = (
            f"{f'{each.path}:{each.line}: ' * bool(each.path)}{each.name}\n  " + each.message.replace("\n", "\n  ")
            for each in output.failures[:SHOWN]
        )
        counts = [
            counted(output.total, self.unit),
            counted(len(output.failures), "failure"),
            *only_if(output.skipped, f"{output.skipped} skipped"),
            *only_if(output.corrected, f"{counted(len(output.corrected), 'file')} corrected"),
        ]
        return "\n".join(
            [*lines, f"{', '.join(counts)}." + f" The first {SHOWN} are shown." * (len(output.failures) > SHOWN)]
        )

    def _line(self, *words: str) -> str:
        """Through Bundler, if the project has locked the gem."""
        lock = self._host.workspace / "Gemfile.lock"
        is_locked = lock.is_file() and f"    {self.gem}" in lock.read_text(errors="replace")
        return shlex.join([*only_if(is_locked, "bundle", "exec"), *words])


class RSpec(Runner):
    name = "ruby_rspec"
    description = Entry("ruby_rspec.description", "Run RSpec, and list the failures.")
    gem, unit = "rspec", "example"
    read = staticmethod(reports.of_rspec)

    def command(self, paths: list[str], asked: Asked) -> str:
        return _reporting(
            self._line("rspec", "--no-color", "--format", "json", "--out", REPORT, *paths),
            f"ruby -rjson -e {shlex.quote(ONLY_FAILED)}",
        )


class Minitest(Runner):
    name = "ruby_minitest"
    description = Entry("ruby_minitest.description", "Run Minitest, and list the failures.")
    gem, unit = "minitest", "test"
    read = staticmethod(reports.of_minitest)

    def command(self, paths: list[str], asked: Asked) -> str:
        if ((root := self._host.workspace) / "bin/rails").is_file():
            return shlex.join(["bin/rails", "test", *paths])
        found = (
            sorted(file for pattern in ("*_test.rb", "test_*.rb") for file in (root / each).rglob(pattern))
            if (root / each).is_dir()
            else [root / each]
            for each in paths or ["test"]
        )
        if not (files := list(dict.fromkeys(str(file) for own in found for file in own if file.is_file()))):
            raise InputError(f"There is no file like *_test.rb or test_*.rb in {', '.join(paths) or 'test'}.")
        return self._line("ruby", "-Ilib", "-Itest", "-e", LOAD_ALL, *files)


class RuboCop(Runner):
    name = "ruby_rubocop"
    description = Entry(
        "ruby_rubocop.description", "Run RuboCop, and list the offences. With fix, correct what is safe to."
    )
    offered = ("paths", "fix")
    gem, unit = "rubocop", "file"
    read = staticmethod(reports.of_rubocop)

    def command(self, paths: list[str], asked: Asked) -> str:
        return _reporting(
            self._line(
                "rubocop", "--cache", "false", "--format", "json", "--out", REPORT, *only_if(asked.fix, "-a"), *paths
            ),
            "cat",
        )


def _reporting(command: str, reader: str) -> str:
    """The report comes after whatever the code under test prints."""
    return f"{command}; status=$?; echo; echo '{MARK}'; [ -s {REPORT} ] && {reader} < {REPORT}; exit $status"


def tools(host: Host) -> list[Tool[Any, Any]]:
    return [RSpec(host), Minitest(host), RuboCop(host)]
