"""Put cases to Strut or to the baseline, and append each result to a file as it comes."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

from benchmarks.answers import plain
from benchmarks.answers.cases import Case
from benchmarks.answers.scoring import Result
from benchmarks.measure import read_jsonl
from strut import Strut, StrutError
from strut.base.errors import Cancelled
from strut.models.llm.messages import Reply

Side = Callable[[Case], Result]
"""Gives at least `short` (None if it declines), `found`, `text` and `usage`."""

BRIEF_TOKENS = 64
FULL_TOKENS = 300


def ask_strut(strut: Strut, case: Case, *, use_cache: bool) -> Result:
    answer = strut.ask(case.question, case.source, cache=use_cache, yes=True)
    return {
        "short": answer.short_answer,
        "found": answer.found,
        "text": answer.answer,
        "usage": asdict(answer.usage),
        "query": answer.query,
        "run": answer.run,
    }


@contextmanager
def plain_side(strut: Strut, model: str, *, is_brief: bool) -> Iterator[Side]:
    instructions, tokens = (plain.BRIEF, BRIEF_TOKENS) if is_brief else (plain.FULL, FULL_TOKENS)
    with plain.connected(model, strut.workspace) as complete:

        def ask(case: Case) -> Result:
            hits = strut.search(case.question, corpus=_corpus(strut, case.source), limit=plain.PASSAGES)
            return _result(complete(plain.request(instructions, case.question, hits, tokens)))

        yield ask


@contextmanager
def whole_table_side(strut: Strut, model: str) -> Iterator[Side]:
    with plain.connected(model, strut.workspace) as complete:

        def ask(case: Case) -> Result:
            return _result(complete(plain.table_request(case.question, case.source, BRIEF_TOKENS)))

        yield ask


def _result(reply: Reply) -> Result:
    short = short_answer_in(reply.text)
    return {"short": short, "found": "yes" if short else "no", "text": reply.text, "usage": asdict(reply.usage)}


def short_answer_in(reply: str) -> str | None:
    """The baseline's first line, less any label. A line that only leads into a list is joined to that list."""
    text = re.sub(r"^\W*(short )?answer\W*:\W*", "", reply.strip(), flags=re.IGNORECASE)
    first = text.partition("\n")[0].strip()
    if not first or "unanswerable" in first.lower():
        return None
    return " ".join(text.split()) if first.endswith(":") else first


def stored(file: Path) -> dict[str, Result]:
    """The latest result of each case."""
    return {result["id"]: result for result in read_jsonl(file)} if file.exists() else {}


def to_do(cases: list[Case], file: Path) -> list[Case]:
    """A case that failed is tried again."""
    done = {name for name, result in stored(file).items() if "error" not in result}
    return [case for case in cases if case.id not in done]


def run(side: Side, cases: list[Case], strut: Strut, file: Path) -> None:
    """Indexing is not timed."""
    file.parent.mkdir(parents=True, exist_ok=True)
    for number, case in enumerate(cases, 1):
        _corpus(strut, case.source)
        started, cpu_before = time.perf_counter(), _cpu_seconds()
        try:
            result = side(case)
        except StrutError as error:
            if error.code == Cancelled.code:
                raise KeyboardInterrupt from None
            result = {"error": str(error)}
        result["seconds"] = round(time.perf_counter() - started, 3)
        result["cpu_seconds"] = round(_cpu_seconds() - cpu_before, 3)
        with file.open("a") as results:
            results.write(json.dumps({"id": case.id, "question": case.question, **result}) + "\n")
        print(f"{file.stem} {number}/{len(cases)} {case.id} {result.get('error', '')}", file=sys.stderr)


@cache
def _corpus(strut: Strut, source: Path) -> str:
    return strut.index(source, yes=True)[0].corpus


def _children() -> list[str]:
    """Their ids. Linux only."""
    found = []
    for file in Path("/proc/self/task").glob("*/children"):
        with suppress(OSError):
            found += file.read_text().split()
    return found


def _cpu_seconds() -> float:
    """Of this process and its children, running or ended."""
    ticks = 0
    for child in _children():
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return sum(os.times()[:4]) + ticks / os.sysconf("SC_CLK_TCK")
