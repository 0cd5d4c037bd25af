"""Parse a runner's output into failures, each with its file and line."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from strut.plugin import Data

MARK = "--- the report follows ---"
LONGEST_MESSAGE = 1000

_FRAME = re.compile(r"(?m)(?:^|[\s\[])([^\s:\[]+(?: [^\s:\[]+){0,20}?\.(?:rb|rake|erb)):(\d+)")
_TRACE = re.compile(r"(?m)^ .+:\d+:in .*\n?")
_SUMMARY = re.compile(r"(?m)^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) skips")
_RESULT = re.compile(
    r"(?ms)^ *(?:\d+\) )?(?:Failure|Error):\n"
    r"(.+?)(?: \[((?:(?! \[)[^\n])+):(\d+)\])?:\n(.*?)"
    r"(?=^ *(?:\d+\) )?(?:Failure|Error|Skipped):\n|^(?:bin/)?rails test |^\d+ runs, |\Z)"
)


class RunnerFailure(Data):
    path: str | None
    line: int | None
    name: str
    message: str


class RunnerReport(NamedTuple):
    total: int
    skipped: int
    failures: list[RunnerFailure]


def of_rspec(output: str, root: str) -> RunnerReport | None:
    if (report := _json(output)) is None:
        return None
    failures = []
    for item in report["examples"]:
        error = item["exception"]
        in_spec = [frame for frame in error.get("backtrace") or () if item["file_path"].removeprefix("./") in frame]
        message = f"{error['class']}: {error['message']}".removeprefix("RSpec::Expectations::ExpectationNotMetError: ")
        frames = [*in_spec, f"{item['file_path']}:{item['line_number']}"]
        failures.append(_failure(item["full_description"], message, frames, root))
    if report["summary"].get("errors_outside_of_examples_count"):
        failures += [
            _failure("Outside the examples", text, [text.partition("Failure/Error")[2], text], root)
            for text in report.get("messages", ())
            if "error occurred" in text
        ]
    return RunnerReport(report["summary"]["example_count"], report["summary"]["pending_count"], failures)


def of_minitest(output: str, root: str) -> RunnerReport | None:
    """Minitest has no machine-readable format, so its text is parsed."""
    if not (summaries := _SUMMARY.findall(output)):
        return None
    total, failed, raised, skipped = map(int, summaries[-1])
    results = _RESULT.findall(output)[-(failed + raised) :] if failed + raised else []
    failures = [
        _failure(name, _TRACE.sub("", text), [f"{path}:{line}", *_TRACE.findall(text)], root)
        for name, path, line, text in results
    ]
    return RunnerReport(total, skipped, failures)


def of_rubocop(output: str, root: str) -> RunnerReport | None:
    if (report := _json(output)) is None:
        return None
    failures = [
        RunnerFailure(
            path=file["path"],
            line=item["location"]["line"],
            name=item["cop_name"],
            message=item["message"].removeprefix(f"{item['cop_name']}: "),
        )
        for file in report["files"]
        for item in file["offenses"]
        if not item["corrected"]
    ]
    return RunnerReport(report["summary"]["inspected_file_count"], 0, failures)


def of_crash(output: str, root: str) -> RunnerFailure:
    """The failure of a runner that exited before its report, as when a file has a syntax error."""
    return _failure("It ended without a report", output.partition(MARK)[0].strip()[-LONGEST_MESSAGE:], [output], root)


def _json(output: str) -> Any:
    try:
        return json.loads(output.rpartition(MARK)[2]) if MARK in output else None
    except ValueError:
        return None


def _failure(name: str, message: str, traces: Sequence[str], root: str) -> RunnerFailure:
    path, line = next(_project_frames(traces, root), (None, None))
    return RunnerFailure(
        path=path, line=line, name=name, message=message.strip().replace(f"{root}/", "")[:LONGEST_MESSAGE]
    )


def _project_frames(traces: Sequence[str], root: str) -> Iterator[tuple[str, int]]:
    for trace in traces:
        for path, line in _FRAME.findall(re.sub(r"(?m)(?:^|(?<=\s))(?:# |from )", "", trace.replace(f"{root}/", "./"))):
            if not (path := path.rpartition("./")[2]).startswith(("/", "vendor/", "<")) and " /" not in path:
                yield path, int(line)
