"""Tables of stored results. They show no question."""

import statistics
from collections.abc import Callable

from benchmarks.answers.cases import TABLES, TYPED, Case
from benchmarks.answers.scoring import Labels, Result, has_every_item, is_right, matches_gold, token_f1
from benchmarks.measure import share, with_interval

Row = dict[str, str]
Sides = dict[str, dict[str, Result]]
"""For each side's name, its results by the case's id. Strut's come first."""
Pairs = list[tuple[Result, Case]]

SCORES = {TYPED: is_right, TABLES: has_every_item}


def tables(cases: list[Case], sides: Sides, set_name: str) -> list[Row]:
    summary = {TYPED: _typed, TABLES: _on_tables}.get(set_name, _public)
    done = {name: [(results[case.id], case) for case in cases if case.id in results] for name, results in sides.items()}
    done = {name: pairs for name, pairs in done.items() if pairs}
    rows = [{"": name, **summary(pairs)} for name, pairs in done.items()]
    if set_name == TYPED:
        rows += _by_kind(done)
    rows += [{"": name, **_costs([result for result, _ in pairs])} for name, pairs in done.items()]
    return rows + _difference(cases, sides, SCORES.get(set_name, token_f1))


def _public(pairs: Pairs) -> Row:
    return {
        "F1": _mean([token_f1(result, case.labels) for result, case in pairs]),
        "Right": share([matches_gold(result, case.labels) for result, case in pairs]),
        "Declined": str(sum(result.get("found") == "no" for result, _ in pairs)),
    }


def _on_tables(pairs: Pairs) -> Row:
    right = [has_every_item(result, case.labels) for result, case in pairs]
    computed = [bool(result.get("query") and result["short"]) for result, _ in pairs]
    return {
        "Right": share(right),
        "By a query": str(sum(computed)),
        "By a query, and wrong": str(sum(by and not is_so for by, is_so in zip(computed, right, strict=True))),
        "Declined": str(sum(result.get("found") == "no" for result, _ in pairs)),
    }


def _typed(pairs: Pairs) -> Row:
    return {
        "Right": share([is_right(result, case.labels) for result, case in pairs]),
        "Unanswerable, declined": share(
            [is_right(result, case.labels) for result, case in pairs if case.labels["answer"] is None]
        ),
        "Wrong with no sign of doubt": share([_is_surely_wrong(result, case) for result, case in pairs]),
    }


def _is_surely_wrong(result: Result, case: Case) -> bool:
    return result.get("found") == "yes" and not is_right(result, case.labels)


def _by_kind(done: dict[str, Pairs]) -> list[Row]:
    rows = []
    for kind in sorted({case.labels["kind"] for pairs in done.values() for _, case in pairs}):
        row = {"Kind": kind}
        for name, pairs in done.items():
            of_kind = [(result, case) for result, case in pairs if case.labels["kind"] == kind]
            right = sum(is_right(result, case.labels) for result, case in of_kind)
            row[f"{name}: right"] = f"{right} of {len(of_kind)}"
            row[f"{name}: wrong, no doubt"] = str(sum(_is_surely_wrong(result, case) for result, case in of_kind))
        rows.append(row)
    return rows


def _costs(results: list[Result]) -> Row:
    """Medians. A reply from the cache costs nothing."""
    ended = [result for result in results if "error" not in result]
    usages = [result["usage"] for result in ended]
    return {
        "Calls": _median([usage["model_calls"] for usage in usages], 0),
        "Tokens in": _median([usage["input_tokens"] for usage in usages], 0),
        "Tokens out": _median([usage["output_tokens"] for usage in usages], 0),
        "CPU seconds": _median([result["cpu_seconds"] for result in ended if "cpu_seconds" in result], 1),
        "Seconds": _median([result["seconds"] for result in ended], 1),
        "Failed": str(len(results) - len(ended)),
    }


def _difference(cases: list[Case], sides: Sides, score: Callable[[Result, Labels], float]) -> list[Row]:
    """Strut's score less the baseline's, on the cases that both have answered."""
    ours, plain = sides.values()
    differences = [
        float(score(ours[case.id], case.labels) - score(plain[case.id], case.labels))
        for case in cases
        if case.id in ours and case.id in plain
    ]
    row = {
        "Paired cases": str(len(differences)),
        f"Difference in {'F1' if score is token_f1 else 'share right'}": _mean(differences),
        "Better": str(sum(difference > 0 for difference in differences)),
        "Worse": str(sum(difference < 0 for difference in differences)),
    }
    return [row] if differences else []


def _mean(scores: list[float]) -> str:
    return with_interval(scores) if len(scores) > 1 else f"{sum(scores):.3f}"


def _median(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):,.{digits}f}" if values else "unknown"
