"""Questions on the EIPs whose answers are in their front matter, beside plain retrieve-and-summarize."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from benchmarks.answers import plain
from benchmarks.measure import read_jsonl, share
from strut import Answer, Strut, StrutError

PASSAGES = 3
REPLY_TOKENS = 50
INSTRUCTIONS = "Answer the question from the numbered passages, and cite them by number."


def run(files: list[Path], eips: Path, work: Path, *, baseline: int) -> list[dict[str, str]]:
    with Strut(work, model="none") as strut:
        strut.index(eips)
        return [_row(file, strut, baseline=baseline) for file in files]


def _row(file: Path, strut: Strut, *, baseline: int) -> dict[str, str]:
    cases = read_jsonl(file)
    row = {"Questions": file.stem, "`ask --model none`": share([_ask(case, strut) for case in cases])}
    found = [" ".join(f"{hit.document} {hit.text}" for hit in strut.search(case["question"])) for case in cases]
    row["Anywhere in the ten best passages"] = share(list(map(_is_in, cases, found)))
    if baseline:
        row["Retrieve-and-summarize"] = share(
            [_is_in(case, _plain(case["question"], strut)) for case in cases[:baseline]]
        )
    return row


def _ask(case: dict[str, Any], strut: Strut) -> bool:
    try:
        answer = strut.ask(case["question"])
    except StrutError as error:
        print(f"FAILED {case['question']}\n  {error}", file=sys.stderr)
        return False
    if not (right := _is_exact(case, answer)) or answer.unapplied:
        said = answer.plan.reading if answer.plan else ""
        print(f"{'noted' if right else 'WRONG'} {case}\n  {said}; not applied: {answer.unapplied}", file=sys.stderr)
    return right


def _is_exact(case: dict[str, Any], answer: Answer) -> bool:
    rows = [row for row in answer.rows if row.get("key_value") != "unassigned"]
    if "breakdown" in case:
        return {row.get("key_value"): row.get("value") for row in rows} == case["breakdown"]
    if "documents" in case:
        named = [
            name
            for row in rows
            for name in row.get("winners") or [row.get("document") or f"eip-{row.get('key_value')}.md"]
        ]
        return sorted(named) == sorted(case["documents"])
    wanted = str(case.get("count", case.get("value")))
    if len(rows) != 1:
        return False
    bookkeeping = {"rank", "score", "count", "text", "summary"}
    return wanted in {str(value) for name, value in rows[0].items() if name not in bookkeeping}


def _plain(question: str, strut: Strut) -> str:
    """Kept in a file, so that an interrupted run goes on from there."""
    file = strut.workspace / "plain.json"
    known = json.loads(file.read_text()) if file.exists() else {}
    if question not in known:
        hits = strut.search(question, limit=PASSAGES)
        with plain.connected("embedded", strut.workspace) as complete:
            known[question] = complete(plain.request(INSTRUCTIONS, question, hits, REPLY_TOKENS)).text
        file.write_text(json.dumps(known, indent=1))
    return str(known[question])


def _is_in(case: dict[str, Any], text: str) -> bool:
    """Lenient: the right figures or names anywhere in the reply will do, whatever else it says."""
    wanted = [
        *map(str, case.get("breakdown", {}).values()),
        *(re.sub(r"\D", "", name) for name in case.get("documents", ())),
        *(str(case[kind]) for kind in ("count", "value") if kind in case),
    ]
    prose = re.sub(r"\[\d+\]", "", text)
    return all(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", prose, re.IGNORECASE) for each in wanted)
