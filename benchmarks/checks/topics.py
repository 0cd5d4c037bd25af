"""`filter` and `rank` by a subject, on the embedded model, against the categories of the EIPs.

Replies are kept in the work folder, so a run that is stopped goes on from where it was.
"""

import asyncio
import math
import random
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.measure import share, with_interval
from strut import Strut
from strut.base.config.settings import machine_settings
from strut.base.progress import ignore
from strut.evidence.selection.cascade import cascade
from strut.models.encoders.embedder_choice import load_embedder

CRITERIA = {
    "Interface": "is about a client API, a JSON-RPC method, a wallet interface or a contract ABI",
    "Networking": "is about the peer-to-peer networking protocol between nodes",
    "Core": "proposes a change to the consensus rules or to the EVM",
}
PER_CATEGORY = 37
OPENING = 700
POOLS, POOL, RELEVANT_IN_POOL = 40, 12, 2
RERANK = """
steps:
  - {tool: search, args: {query: $criterion, where: $pool, per_document: true, limit: 12}}
  - {tool: rank, args: {items: $step1.tumblers, criterion: $criterion}}
"""


def filter_and_rank(eips: Path, work: Path, category: str) -> list[dict[str, str]]:
    labels, criterion = _without_front_matter(eips, work / "bodies"), CRITERIA[category]
    wanted = {name for name in labels if labels[name] == category}
    with Strut(work) as strut:
        strut.index(work / "bodies")
        rows = [_filter(strut, sorted(labels), wanted, criterion, recall) for recall in (0.9, 1)]
        (plan := work / "rerank.yml").write_text(RERANK)
        plain, planned, draw = [], [], random.Random(0)
        for _ in range(POOLS):
            pool = draw.sample(sorted(wanted), RELEVANT_IN_POOL) + draw.sample(
                sorted(labels.keys() - wanted), POOL - RELEVANT_IN_POOL
            )
            outputs = (
                strut.plans.run(plan, {"criterion": criterion, "pool": f"path={'|'.join(pool)}"}, yes=True).outputs
                or {}
            )
            plain.append(_ndcg_at_3(outputs["step1"]["tumblers"], wanted))
            planned.append(_ndcg_at_3([row["document"] for row in outputs["step2"]["ranked"]], wanted))
    gain = [after - before for before, after in zip(plain, planned, strict=True)]
    ranking = {
        "NDCG@3, search": with_interval(plain),
        "search → rank": with_interval(planned),
        "Difference": with_interval(gain),
    }
    return [{"Category": category} | row for row in (*rows, ranking)]


def cascade_on_labels(eips: Path) -> list[dict[str, str]]:
    """What the cascade saves if the model is always right: the labels stand in for it, on every body's opening."""
    bodies = [(category, body) for category, own in _bodies(eips).items() for _, body in own]
    embedder = load_embedder(machine_settings(), Path(), ignore)
    vectors, rows = embedder.embed([body[:OPENING] for _, body in bodies]), []
    for category, criterion in CRITERIA.items():
        truth = [own == category for own, _ in bodies]
        found = asyncio.run(cascade(embedder.embed([criterion])[0], vectors, 0.9, partial(_by_label, truth)))
        row = {"Recall": share([bool(odds) for odds, is_one in zip(found.odds, truth, strict=True) if is_one])}
        row["Precision"] = share([is_one for odds, is_one in zip(found.odds, truth, strict=True) if odds])
        rows.append(
            {"Category": category, **row, "Calls saved": share([at in found.by_embedding for at in range(len(truth))])}
        )
    return rows


async def _by_label(truth: list[bool], positions: Sequence[int]) -> list[float | None]:
    return [float(truth[position]) for position in positions]


def _bodies(eips: Path) -> dict[str, list[tuple[str, str]]]:
    """Each file's name and its text less the front matter, by category."""
    found: dict[str, list[tuple[str, str]]] = {}
    for file in sorted(eips.glob("*.md")):
        _, head, body = file.read_text().split("---", 2)
        if (category := re.search(r"^category: *(\w+)", head, re.MULTILINE)) and "status: Moved" not in head:
            found.setdefault(category[1], []).append((file.name, body))
    return found


def _without_front_matter(eips: Path, folder: Path) -> dict[str, str]:
    """Writes a sample of each category's bodies, and returns their categories."""
    folder.mkdir(exist_ok=True)
    labels = {}
    for category, own in _bodies(eips).items():
        for name, body in random.Random(0).sample(own, min(PER_CATEGORY, len(own))):
            (folder / name).write_text(body)
            labels[name] = category
    return labels


def _filter(strut: Strut, names: list[str], wanted: set[str], criterion: str, recall: float) -> dict[str, str]:
    output = strut.tool("filter", {"items": names, "criterion": criterion, "source": "llm", "recall": recall}, yes=True)
    kept = {row["document"] for row in output["items"]}
    return {
        "Filter": "with the cascade" if recall < 1 else "the model alone",
        "Accuracy": share([(name in kept) == (name in wanted) for name in names]),
        "Precision": share([name in wanted for name in kept]),
        "Recall": share([name in kept for name in wanted]),
        "Calls saved": share(["embedding model" in each["reason"] for each in output["rationale"]]),
    }


def _ndcg_at_3(ranked: list[str], wanted: set[str]) -> float:
    def gain(hits: list[bool]) -> float:
        return sum(hit / math.log2(rank + 2) for rank, hit in enumerate(hits[:3]))

    return gain([name in wanted for name in ranked]) / gain([True] * RELEVANT_IN_POOL)
