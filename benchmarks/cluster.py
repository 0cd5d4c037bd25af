"""Indexing on a cluster beside the local pool, an operator on one worker and on eight, and what the coordinator pays."""

import time
from itertools import islice
from pathlib import Path

from strut import Strut
from tests.support.cluster import DaskCluster
from tests.support.model_server import ModelServer

SECONDS_A_CALL = 0.5
ITEMS = 80


def indexing(corpus: Path, scratch: Path, rounds: int = 3) -> list[dict[str, str]]:
    """In turn, so that a drift in the machine's speed falls on both. Each is warmed by a small file first."""
    (warm := scratch / "warm.jsonl").write_text("".join(islice(corpus.open(), 100)).replace(" the ", " a "))
    rates: dict[str, list[tuple[float, float]]] = {"Local pool": [], "Two workers": []}
    with DaskCluster(scratch).add(2) as cluster:
        for number in range(rounds):
            for name, address in zip(rates, ("", cluster.address), strict=True):
                (workspace := scratch / f"{name} {number}").mkdir()
                with Strut(workspace, cluster=address) as strut:
                    strut.index(warm)
                    started, used = time.perf_counter(), time.process_time()
                    chunks = strut.index(corpus)[0].chunks
                    rates[name].append(
                        (chunks / (time.perf_counter() - started), 1000 * (time.process_time() - used) / chunks)
                    )
    size = (workspace / ".strut/index.db").stat().st_size / chunks
    return [
        {
            "": name,
            "Chunks a second": ", ".join(f"{rate:.0f}" for rate, _ in own),
            "Coordinator's CPU, ms a chunk": f"{min(cost for _, cost in own):.2f}",
            "Index, bytes a chunk": f"{size:,.0f}",
        }
        for name, own in rates.items()
    ]


def operator(scratch: Path) -> list[dict[str, str]]:
    rows = []
    with ModelServer() as server, DaskCluster(scratch) as cluster:
        server.script = lambda request: time.sleep(SECONDS_A_CALL)
        for workers in (1, 8):
            cluster.add(workers - len(cluster.workers), OPENAI_BASE_URL=f"{server.url}/v1", OPENAI_API_KEY="")
            with Strut(scratch, model="openai:small-3b", cluster=cluster.address) as strut:
                for name, count in (("warm", 4 * workers), ("item", ITEMS)):
                    started, used = time.perf_counter(), time.process_time()
                    strut.tool(
                        "filter",
                        {
                            "items": [f"{name} {workers} {n}" for n in range(count)],
                            "criterion": "is about cats",
                            "source": "llm",
                        },
                    )
            rows.append(
                {
                    "Workers": str(workers),
                    "Seconds": f"{time.perf_counter() - started:.1f}",
                    "Coordinator's CPU, ms a call": f"{1000 * (time.process_time() - used) / ITEMS:.0f}",
                }
            )
    return rows
