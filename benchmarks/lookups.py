"""Lookups with the reranker and without: how high the sentence that answers stands, and what the answer costs.

Without it, the embedded model judges each sentence. Each result is kept in the work folder.
"""

import json
import re
import statistics
import time
from pathlib import Path
from typing import Any

from benchmarks.measure import HERE, read_jsonl, share
from strut import Strut
from strut.base.safe_text import sha256

WAYS = {"With the reranker": {}, "Without": {"extract.reranked": 0}}
SHOWN = 4


def run(data: Path, work: Path, with_model: int) -> list[dict[str, str]]:
    """`with_model` of the questions, evenly spread, are also put to the embedded model, by the two ways in turn."""
    cases = read_jsonl(HERE / "lookups.jsonl")
    with Strut(work, model="none") as strut:
        strut.index([data / name for name in sorted({case["corpus"] for case in cases})])
    few = cases[:: len(cases) // with_model][:with_model] if with_model else []
    rows = []
    for model, asked in {"none": cases, "embedded": few}.items():
        results = [{way: _result(case, model, way, work) for way in WAYS} for case in asked]
        rows += [_row(f"{way}, `{model}`", [each[way] for each in results]) for way in WAYS if results]
    return rows


def _result(case: dict[str, Any], model: str, way: str, work: Path) -> dict[str, Any]:
    kept = work / "results.jsonl"
    key = {"question": case["question"], "model": model, "way": way}
    if known := [each for each in (read_jsonl(kept) if kept.exists() else []) if key.items() <= each.items()]:
        return known[0]
    started = time.perf_counter()
    with Strut(work, model=model, harness=WAYS[way]) as strut:
        answer = strut.ask(case["question"], corpus=case["corpus"], cache=False)
    result = key | {
        "seconds": time.perf_counter() - started,
        "rank": next((row["rank"] for row in answer.rows if answers(row["text"] or "", case)), 0),
        "calls": answer.usage.model_calls,
        "said": answer.answer.partition("**Evidence")[0],
    }
    with kept.open("a") as file:
        print(json.dumps(result), file=file)
    return result


def _row(name: str, results: list[dict[str, Any]]) -> dict[str, str]:
    return {
        "": name,
        "The answer comes first": share([each["rank"] == 1 for each in results]),
        f"In the first {SHOWN}": share([0 < each["rank"] <= SHOWN for each in results]),
        "Shown at all": share([each["rank"] > 0 for each in results]),
        "Median time": f"{statistics.median(each['seconds'] for each in results):.1f} s",
        "Median calls": f"{statistics.median(each['calls'] for each in results):g}",
    }


def answers(text: str, case: dict[str, Any]) -> bool:
    """Whether it has one of the case's phrases. They are the documents' own words, so only their marks are kept here."""
    words = re.findall(r"[a-z0-9]+", text.lower())
    lengths = {int(each.partition(":")[0]) for each in case["evidence"]}
    return any(mark(words[at : at + length]) in case["evidence"] for length in lengths for at in range(len(words)))


def mark(words: list[str]) -> str:
    return f"{len(words)}:{sha256(' '.join(words))[:12]}"
