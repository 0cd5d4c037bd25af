"""From what a runner printed to its failures, each at its file and line."""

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


class Failure(Data):
    path: str | None
    line: int | None
    name: str
    message: str


class Report(NamedTuple):
    total: int
    skipped: int
    failures: list[Failure]


def of_rspec(output: str, root: str) -> Report | None:
    if (report := _json(output)) is None:
        return None
    failures = []
    for each in report["examples"]:
        error = each["exception"]
        own = [frame for frame in error.get("backtrace") or () if each["file_path"].removeprefix("./") in frame]
        failures.append(
            _failure(
                each["full_description"],
                f"{error['class']}: {error['message']}".removeprefix("RSpec::Expectations::ExpectationNotMetError: "),
                [*own, f"{each['file_path']}:{each['line_number']}"],
                root,
            )
        )
    if report["summary"].get("errors_outside_of_examples_count"):
        failures += [
            _failure("Outside the examples", text, [text.partition("Failure/Error")[2], text], root)
            for text in report.get("messages", ())
            if "error occurred" in text
        ]
    return Report(report["summary"]["example_count"], report["summary"]["pending_count"], failures)


def of_minitest(output: str, root: str) -> Report | None:
    """It has no format but its text."""
    if not (summaries := _SUMMARY.findall(output)):
        return None
    total, failed, raised, skipped = map(int, summaries[-1])
    found = _RESULT.findall(output)[-(failed + raised) :] if failed + raised else []
    return Report(
        total,
        skipped,
        [
            _failure(name, _TRACE.sub("", text), [f"{path}:{line}", *_TRACE.findall(text)], root)
            for name, path, line, text in found
        ],
    )


def of_rubocop(output: str, root: str) -> Report | None:
    if (report := _json(output)) is None:
        return None
    failures = [
        Failure(
            path=file["path"],
            line=each["location"]["line"],
            name=each["cop_name"],
            message=each["message"].removeprefix(f"{each['cop_name']}: "),
        )
        for file in report["files"]
        for each in file["offenses"]
        if not each["corrected"]
    ]
    return Report(report["summary"]["inspected_file_count"], 0, failures)


def of_crash(output: str, root: str) -> Failure:
    """A runner that ended before its report, as when a file does not parse."""
    return _failure("It ended without a report", output.partition(MARK)[0].strip()[-LONGEST_MESSAGE:], [output], root)


def _json(output: str) -> Any:
    try:
        return json.loads(output.rpartition(MARK)[2]) if MARK in output else None
    except ValueError:
        return None


def _failure(name: str, message: str, traces: Sequence[str], root: str) -> Failure:
    path, line = next(_own_frames(traces, root), (None, None))
    return Failure(path=path, line=line, name=name, message=message.strip().replace(f"{root}/", "")[:LONGEST_MESSAGE])


def _own_frames(traces: Sequence[str], root: str) -> Iterator[tuple[str, int]]:
    for trace in traces:
        for path, line in _FRAME.findall(re.sub(r"(?m)(?:^|(?<=\s))(?:# |from )", "", trace.replace(f"{root}/", "./"))):
            if not (path := path.rpartition("./")[2]).startswith(("/", "vendor/", "<")) and " /" not in path:
                yield path, int(line)
