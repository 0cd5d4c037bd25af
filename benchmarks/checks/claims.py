"""`verify` on SciFact, which no setting was chosen on."""

import random
from pathlib import Path
from typing import Any

from benchmarks.checks.contracts import verdicts_row
from benchmarks.checks.results import Result, resumed
from benchmarks.measure import read_jsonl
from strut import Strut

VERDICTS = {"SUPPORT": "supported", "CONTRADICT": "contradicted", "NOT_ENOUGH_INFO": "unknown"}


def verify(scifact: Path, work: Path, model: str, count: int) -> list[dict[str, str]]:
    """As many claims of each label, each against the abstracts that it cites."""
    claims = read_jsonl(scifact / "claims_train.jsonl")
    random.Random(0).shuffle(claims)
    by_label = [[claim for claim in claims if claim["label"] == label] for label in VERDICTS]
    chosen = [claim for three in zip(*by_label, strict=False) for claim in three][:count]
    cited = {name for claim in chosen for name in claim["cited_doc_ids"]}
    (folder := work / "abstracts").mkdir(exist_ok=True)
    for abstract in read_jsonl(scifact / "corpus.jsonl"):
        if abstract["_id"] in cited:
            (folder / f"{abstract['_id']}.md").write_text(f"# {abstract['title']}\n\n{abstract['text']}\n")
    with Strut(work, model=model) as strut:
        strut.index(folder)

        def judge(claim: dict[str, Any]) -> Result:
            arguments = {"claim": claim["claim"], "evidence": [f"{name}.md" for name in claim["cited_doc_ids"]]}
            return {"label": VERDICTS[claim["label"]], "verdict": strut.tool("verify", arguments, yes=True)["verdict"]}

        return [verdicts_row(resumed(work, f"scifact.{model}", {claim["id"]: claim for claim in chosen}, judge))]
