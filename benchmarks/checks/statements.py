"""The statement check on model-labelled statements, true and subtly false, about passages of five kinds."""

import asyncio
import shutil
import statistics
import tomllib
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.checks.results import Result, resumed
from benchmarks.measure import share
from strut import Strut
from strut.base.budget import Limits
from strut.base.config.settings import load_settings
from strut.base.progress import ignore
from strut.evidence.backend_choice import choose_backends
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_rows import Row
from strut.evidence.row_loader import RowLoader
from strut.evidence.verification.statements import Checked, Claimed
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext, Journal, Run
from strut.journal.events import RunStarted
from strut.models.llm.model_pool import ModelPool

HERE = Path(__file__).parent
LABELS = ("true", "false")


def run(data: Path, work: Path, half: str, model: str) -> list[dict[str, str]]:
    cases = tomllib.loads((HERE / f"{half}.toml").read_text())["case"]
    (folder := work / "documents").mkdir(exist_ok=True)
    for path in {place.partition(":")[0] for case in cases for place in case["cites"]}:
        shutil.copyfile((HERE if path.startswith("own/") else data) / path, folder / Path(path).name)
    with Strut(work, model="none") as strut:
        strut.index(folder)
    settings = load_settings(work, {})
    with closing(KnowledgeBase(work, work / ".strut", settings)) as knowledge:

        def check(case: dict[str, Any]) -> Result:
            rows = [_passage(knowledge, place) for place in case["cites"]]
            # Sorted, so that their order doesn't tell a model which are true.
            texts = sorted(text for label in LABELS for text in case[label])
            pool = ModelPool(settings, knowledge.embedder)
            checked = asyncio.run(_check([Claimed(text, rows) for text in texts], knowledge, pool, model, work))
            reasons = {text: result.statement.reason for text, result in zip(texts, checked, strict=True)}
            return {"kind": case["kind"]} | {label: {text: reasons[text] for text in case[label]} for label in LABELS}

        results = resumed(work, f"statements.{model}", {" ".join(case["cites"]): case for case in cases}, check)
    kinds = dict.fromkeys(result["kind"] for result in results)
    return [_row(kind, [result for result in results if kind in {result["kind"], "all"}]) for kind in (*kinds, "all")]


def _passage(knowledge: KnowledgeBase, place: str) -> Row:
    path, _, lines = place.partition(":")
    first, last = map(int, lines.split("-"))
    with knowledge.document_store() as store:
        passages = RowLoader(store).passages([Row(document=store.named(Path(path).name)[0])])
    sources = (source for passage in passages for source in passage.sources)
    return Row(sources=tuple(source for source in sources if source.lines[0] <= last and source.lines[1] >= first))


async def _check(
    claims: list[Claimed], knowledge: KnowledgeBase, pool: ModelPool, model: str, work: Path
) -> list[Checked]:
    started = RunStarted(command="check", request={}, model=model, profile="development", limits=Limits(), harness={})
    try:
        with closing(Journal(work / ".strut")) as journal, Run.start(journal, started, ignore) as running:
            context = CallContext.of(running)
            backends = await choose_backends(pool.gateway(model), IndexReader(knowledge), context)
            return await backends.checker.check(claims, context)
    finally:
        await pool.close()


def _row(kind: str, results: list[Result]) -> dict[str, str]:
    seconds = statistics.median(result["cpu_seconds"] / len(result["true"] | result["false"]) for result in results)
    return {
        "Passages": kind,
        "True, passed": share([reason is None for result in results for reason in result["true"].values()]),
        "False, stopped": share([reason is not None for result in results for reason in result["false"].values()]),
        "CPU-s a statement": f"{seconds:.1f}",
    }
