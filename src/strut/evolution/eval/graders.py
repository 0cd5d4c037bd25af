"""Scores from 0 to 1, by code alone. Each comes with what was wrong, in words that a model can learn from."""

import json
import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from strut.base.safe_text import listed
from strut.evolution.eval.cases import Spec

if TYPE_CHECKING:
    from strut import Answer

DEPTH = 10
SHOWN = 300
GROUP = "key_value"
"""In a breakdown, it has the value of whatever the rows are grouped by."""


class Grade(NamedTuple):
    score: float
    fault: str = ""


def of_ranking(documents: Sequence[str], relevant: Mapping[str, float]) -> Grade:
    """nDCG@10, with the grade as the gain, as trec_eval has it."""

    def gain(grades: Sequence[float]) -> float:
        return sum(max(grade, 0) / math.log2(rank + 2) for rank, grade in enumerate(grades[:DEPTH]))

    grades = [relevant.get(each, 0) for each in dict.fromkeys(documents)]
    score, found = (
        gain(grades) / gain(sorted(relevant.values(), reverse=True)),
        sum(each > 0 for each in grades[:DEPTH]),
    )
    return Grade(
        score,
        ""
        if score > 0.999
        else f"{found} of {sum(each > 0 for each in relevant.values())} relevant documents are in the first {DEPTH}",
    )


def of_answer(answer: "Answer", spec: Spec) -> Grade:
    """The mean of whichever the case gives: its rows, words that the answer has, documents that it cites."""
    said, cited = (
        " ".join(answer.answer.replace("\\", "").casefold().split()),
        {each.document for each in answer.citations},
    )
    grades = [of_rows(answer.rows, spec.rows)] if spec.rows is not None else []
    for wanted, missing, verb in (
        (spec.contains, [each for each in spec.contains if " ".join(each.casefold().split()) not in said], "say"),
        (spec.cites, [each for each in spec.cites if each not in cited], "cite"),
    ):
        if wanted:
            grades.append(
                Grade(
                    1 - len(missing) / len(wanted),
                    f"it does not {verb} {listed(list(map(repr, missing)))}" * bool(missing),
                )
            )
    return Grade(fmean(each.score for each in grades), "; ".join(filter(None, (each.fault for each in grades))))


def of_rows(rows: Sequence[Mapping[str, Any]], expected: Sequence[Mapping[str, Any]]) -> Grade:
    """F1, in any order. A row is right if it has each field of an expected one."""
    left, matched = [{name.casefold(): _plain(value) for name, value in row.items()} for row in rows], 0
    for wanted in sorted(expected, key=len, reverse=True):
        fits = (
            at
            for at, row in enumerate(left)
            if all(row.get(name.casefold(), row.get(GROUP)) == _plain(value) for name, value in wanted.items())
        )
        if (at := next(fits, None)) is not None:
            del left[at]
            matched += 1
    if matched == len(rows) == len(expected):
        return Grade(1)
    names = {name for row in expected for name in row} or {"text"}
    got = [{name: row[name] for name in names} if names <= row.keys() else row for row in rows[:10]]
    return Grade(
        2 * matched / (len(rows) + len(expected)), f"it should give {_shown(expected)}, and gave {_shown(got)}"
    )


def _plain(value: object) -> object:
    """`3`, `3.0` and `"3"` are the same, as are `Final` and `final`."""
    try:
        return f"{float(str(value)):.9g}" if "." in str(value) else str(int(str(value)))
    except ValueError:
        return " ".join(str(value).casefold().split())


def _shown(rows: Sequence[Mapping[str, Any]]) -> str:
    return f"the rows {json.dumps(rows, default=str, ensure_ascii=False)[:SHOWN]}" if rows else "no rows"
