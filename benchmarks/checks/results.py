"""Results that are kept as they come, so that a benchmark that is stopped goes on where it was."""

import json
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.measure import read_jsonl

Case = TypeVar("Case")
Result = dict[str, Any]


def resumed(work: Path, name: str, cases: Mapping[str, Case], run: Callable[[Case], Result]) -> list[Result]:
    """A result for each case, with its `id` and the CPU time of this process, which excludes a language model's."""
    file = work / (re.sub(r"[^\w.-]+", "_", name) + ".jsonl")
    done = {result["id"]: result for result in read_jsonl(file)} if file.exists() else {}
    for key, case in cases.items():
        if key not in done:
            began = time.process_time()
            done[key] = {"id": key, **run(case), "cpu_seconds": time.process_time() - began}
            with file.open("a") as out:
                print(json.dumps(done[key]), file=out)
    return [done[key] for key in cases]
