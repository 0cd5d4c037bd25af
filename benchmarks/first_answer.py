"""How soon the first answer comes on a new folder, beside the release, and how well the first search ranks."""

import json
import random
import resource
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.measure import STRUT, read_jsonl, with_interval
from benchmarks.retrieval import ndcg_at_10
from strut import Strut
from strut.base.config.harness import Harness
from strut.base.progress import ignore
from strut.index.search.missing_vectors import MissingVectors
from strut.index.search.scoring import Positions

QUESTIONS = {
    "A count": "How many EIPs have status Final?",
    "A lookup's evidence": "By how much can the base fee change from one block to the next?",
}


def _ask(command: tuple[str, ...], question: str, folder: Path, workspace: Path) -> tuple[float, float, dict]:
    """Seconds of CPU and of the clock, on a fresh copy with no language model, and the answer."""
    copy = shutil.copytree(folder, workspace / folder.name)
    arguments = [*command, "ask", question, copy, "--model", "none", "--workspace", workspace, "--json"]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    answer = json.loads(subprocess.check_output(arguments))
    after, seconds = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - started
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, seconds, answer


def speed(release: Path, eips: Path, work: Path) -> Iterator[dict[str, str]]:
    sides = {"before": (str(release),), "now": STRUT}
    # This fetches each side's models and compiles its code.
    (small := work / "small").mkdir()
    (small / "a.md").write_text("The base fee changes from one block to the next.")
    for side, command in sides.items():
        _ask(command, "How does the base fee change?", small, work / side)
    for number, (name, question) in enumerate(QUESTIONS.items()):
        before, now = (_ask(command, question, eips, work / f"{side}-{number}") for side, command in sides.items())
        firsts = [answer["rows"][0] for _, _, answer in (before, now)]
        yield {
            "First question": name,
            "CPU, release / now": f"{before[0]:.0f} / {now[0]:.1f} s = {before[0] / now[0]:.1f}×",
            "Clock, release / now": f"{before[1]:.0f} / {now[1]:.1f} s = {before[1] / now[1]:.1f}×",
            "First row, release / now": " / ".join(str(row.get("value") or row.get("document")) for row in firsts),
            "Chunks left to embed": f"{now[2]['coverage']['chunks_to_embed']:,}",
        }


def _reveal(self: MissingVectors, positions: Positions) -> None:
    self._scorer.has_vector[positions] = True


def quality(collection: Path, workspace: Path) -> dict[str, str]:
    """The collection is embedded once. Before each query its vectors are hidden, and those that the search asks for come back."""
    workspace.mkdir(exist_ok=True)
    queries = read_jsonl(collection / "queries.jsonl")
    with closing(Strut(workspace, model="none")) as strut, mock.patch.object(MissingVectors, "_embed", _reveal):
        strut.index(collection / "corpus.jsonl")
        with strut._service.container.knowledge.searching([], "", Harness(), ignore) as searcher:
            scorer, draw = searcher.scorer, random.Random(0)
            lots = np.array([draw.random() for _ in scorer.document_ids])[scorer.document_of]

            def scores(share: float) -> list[float]:
                hits = {}
                for query in queries:
                    scorer.has_vector[:] = lots < share
                    hits[str(query["_id"])] = [hit.document for hit in searcher.documents(query["text"], 10)]
                return ndcg_at_10(hits, collection)

            whole = scores(1)
            row = {"nDCG@10": f"{collection.name}, {len(lots):,} chunks", "All embedded": with_interval(whole)}
            for name, share in (("First question", 0), ("Half embedded", 0.5)):
                row[f"{name}, change"] = with_interval(list(np.subtract(scores(share), whole).tolist()), 4)
            return row
