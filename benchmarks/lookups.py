"""How high the sentence that answers a question stands in the evidence, with the reranker and without."""

import re
import statistics
import time
from pathlib import Path
from typing import Any

from benchmarks.measure import read_jsonl, share
from strut import Strut

SHOWN = 4


def run(file: Path, data: Path, work: Path) -> list[dict[str, str]]:
    cases = read_jsonl(file)
    with Strut(work, model="none") as strut:
        strut.index([data / name for name in sorted({case["corpus"] for case in cases})])
    ways = {"With the reranker": {}, "By the embedder alone": {"extract.reranked": 0}}
    return [_row(name, harness, cases, work) for name, harness in ways.items()]


def _row(name: str, harness: dict[str, int], cases: list[dict[str, Any]], work: Path) -> dict[str, str]:
    ranks, seconds = [], []
    with Strut(work, model="none", harness=harness) as strut:
        for case in cases:
            started = time.perf_counter()
            rows = strut.ask(case["question"], corpus=case["corpus"]).rows
            seconds.append(time.perf_counter() - started)
            ranks.append(next((row["rank"] for row in rows if answers(row["text"] or "", case)), 0))
    return {
        "": name,
        "The answer comes first": share([rank == 1 for rank in ranks]),
        f"In the first {SHOWN}": share([0 < rank <= SHOWN for rank in ranks]),
        "A question, the median": f"{statistics.median(seconds):.1f} s",
    }


def answers(text: str, case: dict[str, Any]) -> bool:
    return any(_words(phrase) in _words(text) for phrase in case["evidence"])


def _words(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "
