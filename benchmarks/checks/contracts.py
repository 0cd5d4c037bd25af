"""`verify`, `filter` and `rank` on ContractNLI. Every other agreement is for tuning, and the rest are held out."""

import math
import random
import shutil
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.checks.results import Result, resumed
from benchmarks.measure import read_jsonl, share, with_interval
from strut import Strut

VERDICTS = {"supported": "supported", "contradicted": "contradicted", "not_mentioned": "unknown"}


def agreements(data: Path, work: Path, half: str, strut: Strut) -> list[str]:
    """Indexes this half, and gives its names in a fixed shuffled order."""
    files = sorted((data / "docs").iterdir())[half == "held-out" :: 2]
    (folder := work / "agreements").mkdir(exist_ok=True)
    for file in files:
        if not (folder / file.name).exists():
            shutil.copyfile(file, folder / file.name)
    strut.index(folder)
    return [file.name for file in random.Random(0).sample(files, len(files))]


def verify(data: Path, work: Path, half: str, model: str, count: int | None) -> list[dict[str, str]]:
    """The balanced cases, each against its whole agreement."""
    with Strut(work, model=model) as strut:
        names = agreements(data, work, half, strut)
        cases = [case for name in names for case in read_jsonl(data / "cases.jsonl") if case["scope"] == name]

        def judge(case: dict[str, Any]) -> Result:
            output = strut.tool("verify", {"claim": case["claim"], "evidence": [case["scope"]]}, yes=True)
            return {"label": VERDICTS[case["label"]], "verdict": output["verdict"]}

        return [verdicts_row(resumed(work, f"verify.{model}", {case["id"]: case for case in cases[:count]}, judge))]


def verdicts_row(results: Sequence[Result]) -> dict[str, str]:
    row = {"Right": share([result["verdict"] == result["label"] for result in results])}
    for label in VERDICTS.values():
        row[f"On {label}"] = share([result["verdict"] == label for result in results if result["label"] == label])
    others = [result for result in results if result["label"] != "supported"]
    return row | {"Wrongly supported": share([result["verdict"] == "supported" for result in others])}


def filter_(data: Path, work: Path, half: str, model: str, count: int | None) -> list[dict[str, str]]:
    """Each of the 17 claims as a criterion, over `count` agreements. One that none meets scores 1 if none is kept."""
    with Strut(work, model=model) as strut:
        names = agreements(data, work, half, strut)[:count]

        def keep(case: dict[str, Any]) -> Result:
            output = strut.tool("filter", {"items": names, "criterion": case["criterion"]}, yes=True)
            kept = [row["document"] for row in output["items"]]
            return {"kept": kept, "wanted": _wanted(case, names), "reasons": output["rationale"]}

        results = resumed(work, f"filter.{model}.{len(names)}", _criteria(data), keep)
    reasons = [entry["reason"] for result in results for entry in result["reasons"]]
    return [
        {
            "F1": with_interval([_f1(result["kept"], result["wanted"]) for result in results], 2),
            "Precision": share([name in result["wanted"] for result in results for name in result["kept"]]),
            "Recall": share([name in result["kept"] for result in results for name in result["wanted"]]),
            "Kept as probable": share([reason.startswith("probably") for reason in reasons]),
            "F1 of keeping all": f"{statistics.mean(_f1(names, result['wanted']) for result in results):.2f}",
        }
    ]


def rank(data: Path, work: Path, half: str, model: str, count: int | None) -> list[dict[str, str]]:
    """Search orders `count` agreements by each claim, and `rank` is given them in that order."""
    with Strut(work, model=model) as strut:
        names = agreements(data, work, half, strut)[:count]

        def order(case: dict[str, Any]) -> Result:
            among = {"where": f"path={'|'.join(names)}", "per_document": True, "limit": len(names)}
            found = strut.tool("search", {"query": case["criterion"], **among})["tumblers"]
            ranked = strut.tool("rank", {"items": found, "criterion": case["criterion"]}, yes=True)["ranked"]
            return {"search": found, "rank": [row["document"] for row in ranked], "wanted": _wanted(case, names)}

        criteria = {key: case for key, case in _criteria(data).items() if _wanted(case, names)}
        results = resumed(work, f"rank.{model}.{len(names)}", criteria, order)
    return [ranking_row(results)]


def ranking_row(results: Sequence[Result]) -> dict[str, str]:
    before, after = ([_ndcg_at_3(result[side], result["wanted"]) for result in results] for side in ("search", "rank"))
    gains = [new - old for old, new in zip(before, after, strict=True)]
    return {
        "NDCG@3, search": with_interval(before, 2),
        "search → rank": with_interval(after, 2),
        "Difference": with_interval(gains, 2),
        "Better, same, worse": ", ".join(
            str(sum((gain > 0) - (gain < 0) == sign for gain in gains)) for sign in (1, 0, -1)
        ),
    }


def _criteria(data: Path) -> dict[str, dict[str, Any]]:
    return {case["id"]: case for case in read_jsonl(data / "filters.jsonl")}


def _wanted(case: dict[str, Any], names: Sequence[str]) -> list[str]:
    return [name for name in names if name in case["answers"]]


def _f1(kept: Sequence[str], wanted: Sequence[str]) -> float:
    return 2 * len({*kept} & {*wanted}) / (len(kept) + len(wanted)) if wanted else float(not kept)


def _ndcg_at_3(ranked: Sequence[str], wanted: Sequence[str]) -> float:
    def gain(hits: Sequence[bool]) -> float:
        return sum(hit / math.log2(place + 2) for place, hit in enumerate(hits[:3]))

    return gain([name in wanted for name in ranked]) / gain([True] * len(wanted))
