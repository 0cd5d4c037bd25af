"""Telling a question from a task, on model-labelled requests that the classifier has not been fitted to."""

import sys
from pathlib import Path

from benchmarks.measure import HERE, read_jsonl, share
from strut import Strut
from strut.questions.question_or_task import guess_kind
from strut.service.requests.question_or_task import DecideIfTask

FILES = ("question-or-task", "held-out")


def run(model: str, work: Path) -> list[dict[str, str]]:
    with Strut(work, model=model, keep_warm_seconds=0) as strut:
        return [_row(name, strut) for name in FILES]


def _row(name: str, strut: Strut) -> dict[str, str]:
    right, unclear, taken_for_task = [], [], []
    for case in read_jsonl(HERE / "requests" / f"{name}.jsonl"):
        if "is_task" not in case:
            continue
        kind = guess_kind(case["request"])
        is_task = strut.call(DecideIfTask(case["request"])).is_task if kind == "unclear" else kind == "task"
        right.append(is_task == case["is_task"])
        unclear += [right[-1]] if kind == "unclear" else []
        taken_for_task += [] if case["is_task"] else [is_task]
        if not right[-1]:
            print(f"WRONG, guessed {kind}: {case['request']}", file=sys.stderr)
    return {
        "Requests": name,
        "Right": share(right),
        "Questions taken for tasks": share(taken_for_task),
        "Unclear, and then right": share(unclear),
    }
