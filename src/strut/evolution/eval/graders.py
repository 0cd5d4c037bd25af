"""Score results from 0 to 1 without a model. Each score says what was wrong, in words that a model can learn from."""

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


def grade_ranking(documents: Sequence[str], relevant: Mapping[str, float]) -> Grade:
    """nDCG@10, with the grade as the gain, as trec_eval has it."""

    def gain(grades: Sequence[float]) -> float:
        return sum(max(grade, 0) / math.log2(rank + 2) for rank, grade in enumerate(grades[:DEPTH]))

    grades = [relevant.get(document, 0) for document in dict.fromkeys(documents)]
    score = gain(grades) / gain(sorted(relevant.values(), reverse=True))
    hits, total = sum(grade > 0 for grade in grades[:DEPTH]), sum(grade > 0 for grade in relevant.values())
    return Grade(score, "" if score > 0.999 else f"{hits} of {total} relevant documents are in the first {DEPTH}")


def grade_answer(answer: "Answer", spec: Spec) -> Grade:
    """The mean of the scores for what the case expects: rows, words in the answer, and cited documents."""
    text = " ".join(answer.answer.replace("\\", "").casefold().split())
    cited = {citation.document for citation in answer.citations}
    grades = [grade_rows(answer.rows, spec.rows)] if spec.rows is not None else []
    for wanted, missing, verb in (
        (spec.contains, [words for words in spec.contains if " ".join(words.casefold().split()) not in text], "say"),
        (spec.cites, [document for document in spec.cites if document not in cited], "cite"),
    ):
        if wanted:
            fault = f"it does not {verb} {listed(list(map(repr, missing)))}" if missing else ""
            grades.append(Grade(1 - len(missing) / len(wanted), fault))
    return Grade(fmean(grade.score for grade in grades), "; ".join(grade.fault for grade in grades if grade.fault))


def grade_rows(rows: Sequence[Mapping[str, Any]], expected: Sequence[Mapping[str, Any]]) -> Grade:
    """F1, in any order. A row is right if it has each field of an expected one."""
    left, matched = [{name.casefold(): _normalized(value) for name, value in row.items()} for row in rows], 0
    for wanted in sorted(expected, key=len, reverse=True):
        fits = (
            at
            for at, row in enumerate(left)
            if all(row.get(name.casefold(), row.get(GROUP)) == _normalized(value) for name, value in wanted.items())
        )
        if (at := next(fits, None)) is not None:
            del left[at]
            matched += 1
    if matched == len(rows) == len(expected):
        return Grade(1)
    names = {name for row in expected for name in row} or {"text"}
    got = [{name: row[name] for name in names} if names <= row.keys() else row for row in rows[:10]]
    fault = f"it should give {_shown(expected)}, and gave {_shown(got)}"
    return Grade(2 * matched / (len(rows) + len(expected)), fault)


def _normalized(value: object) -> object:
    """`3`, `3.0` and `"3"` are the same, as are `Final` and `final`."""
    try:
        return f"{float(str(value)):.9g}" if "." in str(value) else str(int(str(value)))
    except ValueError:
        return " ".join(str(value).casefold().split())


def _shown(rows: Sequence[Mapping[str, Any]]) -> str:
    return f"the rows {json.dumps(rows, default=str, ensure_ascii=False)[:SHOWN]}" if rows else "no rows"
