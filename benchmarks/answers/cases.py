"""The labelled questions, each set in a tuning half and a held-out half."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import read_jsonl
from strut.base.safe_text import sha256

TABLES = "wikitablequestions"
PUBLIC_SETS = ("hotpotqa", "qasper", TABLES)
TYPED = "typed"
"""The model-labelled questions in this folder, which are worded as people type them."""
HALVES = ("tuning", "held-out")


@dataclass(frozen=True)
class Case:
    id: str
    question: str
    source: Path
    """The folder or file that it is asked of."""
    labels: dict[str, Any]


def load(name: str, half: str, folder: Path) -> list[Case]:
    """In a fixed, mixed order, so that the first few are a fair sample."""
    if name == TYPED:
        rows = read_jsonl(Path(__file__).with_name(f"{half}.jsonl"))
        cases = [Case(row["id"], row["question"], folder / row["corpus"], row) for row in rows]
    else:
        rows = _half([row for row in read_jsonl(folder / name / "cases.jsonl") if not row.get("needs_figure")], half)
        cases = [Case(row["id"], row["question"], folder / name / "docs" / row.get("scope", ""), row) for row in rows]
    return sorted(cases, key=lambda case: sha256(f"order {case.id}"))


def _half(rows: list[dict[str, Any]], half: str) -> list[dict[str, Any]]:
    """Questions about one paper or table stay together."""
    groups = [row.get("scope", row["id"]) for row in rows]
    chosen = set(sorted(set(groups), key=sha256)[HALVES.index(half) :: 2])
    return [row for row, group in zip(rows, groups, strict=True) if group in chosen]
