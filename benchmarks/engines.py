"""The CPU engine beside llama.cpp, on one model file. Each has a process and one thread, and they take turns."""

import json
import multiprocessing
import os
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import Any

from benchmarks.answers.scoring import matches_gold
from benchmarks.measure import read_jsonl, share, with_interval
from strut.base.config.settings import machine_settings
from strut.base.progress import ignore
from strut.base.safe_text import fingerprint
from strut.models.llm.json_schemas import object_schema
from strut.models.llm.messages import Request
from strut.models.local.engine import EngineOptions
from strut.models.local.weights_and_engine import LLAMA_CPP, LocalModel

ENGINES = {"llama.cpp": LLAMA_CPP, "CPU engine": "strut.models.local.cpu.engine:CpuEngine"}
WINDOW = 8192
SPEED = {
    # What is timed: the task, how many characters of a document it comes with, the reply's tokens, and the rounds.
    "Reading about 500 tokens": ("Give it a title.", 2200, 1, 3),
    "Reading about 1,500 tokens": ("Give it a title.", 7000, 1, 1),
    "Writing new text": ("Write a long poem about that.", 100, 33, 3),
    "Writing that copies the prompt": ("Copy that text exactly.", 220, 33, 3),
}

Result = dict[str, Any]
_engine: Any = None


def speed(scifact: Path, work: Path) -> list[dict[str, str]]:
    abstracts = (abstract["text"] for abstract in read_jsonl(scifact / "corpus.jsonl"))
    rows = []
    with _engines(work) as (ask, loads):
        ask(_complete, Request.of("Be brief.", "Hello", max_tokens=1))
        for name, (task, length, tokens, rounds) in SPEED.items():
            pairs = []
            for _ in range(rounds):
                text = " ".join(next(abstracts) for _ in range(10))[:length]
                pairs.append(ask(_complete, Request.of("Be brief.", f"{text}\n\n{task}", max_tokens=tokens)))
            rate = _reading if tokens == 1 else _writing
            rows.append(_compared(f"{name}, a CPU-second", [[rate(result) for result in pair] for pair in pairs]))
        rows.append(_compared("Loading, CPU-seconds", [[load["seconds"] for load in loads]]))
        rows.append(_compared("Peak memory, GB", [ask(_peak_gigabytes)]))
    return [*rows, _row("Engine", *(load["description"] for load in loads), "")]


def kernel(scifact: Path, work: Path) -> list[dict[str, str]]:
    """The CPU engine reads about 500 tokens, by turns with its matrix kernel alone."""
    abstracts = (abstract["text"] for abstract in read_jsonl(scifact / "corpus.jsonl"))
    _load(
        EngineOptions(
            ENGINES["CPU engine"], LocalModel("", machine_settings().models_dir).fetch(ignore), WINDOW, 1, work
        )
    )
    texts = [" ".join(next(abstracts) for _ in range(10))[:2200] for _ in range(3)]
    rounds = [(_reading(_complete(Request.of("", text, max_tokens=1))), _bare_rate()) for text in texts]
    reading, bare = (f"{statistics.mean(side):.1f}" for side in zip(*rounds, strict=True))
    ratio = with_interval([whole / alone for whole, alone in rounds], 2)
    return [{"Reading, a CPU-second": reading, "The matrix kernel alone": bare, "Share": ratio}]


def accuracy(data: Path, work: Path) -> list[dict[str, str]]:
    cases = [*_questions(data / "hotpotqa"), *_claims(data / "scifact")]
    files = [work / f"{fingerprint(request.model_dump_json())[:16]}.json" for request, _ in cases]
    if missing := [(file, request) for file, (request, _) in zip(files, cases, strict=True) if not file.exists()]:
        with _engines(work) as (ask, _):
            for file, request in missing:
                file.write_text(json.dumps(ask(_complete, request)))
    pairs = [json.loads(file.read_text()) for file in files]
    right = [[_is_right(result, *case) for result in pair] for case, pair in zip(cases, pairs, strict=True)]
    gain = with_interval([new - old for old, new in right], 2)
    same = share(
        [_answer(old, request) == _answer(new, request) for (request, _), (old, new) in zip(cases, pairs, strict=True)]
    )
    odds = [abs(old["odds"]["yes"] - new["odds"]["yes"]) for old, new in pairs if old["odds"] and new["odds"]]
    return [
        _row("Right", *(share(list(side)) for side in zip(*right, strict=True)), f"{gain} more"),
        _row("The same answer", "", "", same),
        _row("Distance between the odds of yes", "", "", with_interval(odds)),
        _compared(
            "Reading these, a CPU-second", [[_reading(result) for result in pair] for pair in pairs if pair[0]["odds"]]
        ),
    ]


def _claims(scifact: Path) -> Iterator[tuple[Request, list[str]]]:
    """The first 38 of each kind that have one short sentence as evidence."""
    claims = read_jsonl(scifact / "claims_train.jsonl")
    for label, answer in (("SUPPORT", "yes"), ("CONTRADICT", "no")):
        texts = [
            f"Evidence: {' '.join(claim['evidence'][0]['text'])}\nClaim: {claim['claim']}"
            for claim in claims
            if claim["label"] == label and len(claim["evidence"][0]["text"]) == 1
        ]
        for text in [text for text in texts if len(text) < 300][:38]:
            task = "Does the evidence support the claim? Answer yes or no."
            yield Request.of(task, text, max_tokens=1, labels=("yes", "no")), [answer]


def _questions(hotpotqa: Path) -> Iterator[tuple[Request, list[str]]]:
    """The 24 with the shortest evidence: half are answered under a schema, and half under a grammar."""
    cases = [
        (
            "\n".join([*(evidence["text"] for evidence in case["evidence"]), f"Question: {case['question']}"]),
            case["answers"],
        )
        for case in read_jsonl(hotpotqa / "cases.jsonl")
    ]
    forms = [
        ('Reply as {"answer": "a few words"}.', {"json_schema": object_schema(answer={"type": "string"})}),
        ("Reply with ANSWER: and a few words.", {"grammar": r'root ::= "ANSWER: " [^\n]+'}),
    ]
    for number, (text, answers) in enumerate(sorted(cases, key=lambda case: len(case[0]))[:24]):
        task, form = forms[number // 12]
        yield Request.of(f"Answer the question from the text. {task}", text, max_tokens=32, **form), answers


def _answer(result: Result, request: Request) -> str:
    if request.labels:
        return max(result["odds"], key=result["odds"].get) if result["odds"] else ""
    if request.json_schema:
        return "" if result["cut"] else json.loads(result["text"])["answer"]
    return result["text"].strip().removeprefix("ANSWER: ")


def _is_right(result: Result, request: Request, answers: list[str]) -> bool:
    return matches_gold({"short": _answer(result, request)}, {"answers": answers})


def _reading(result: Result) -> float:
    return (result["usage"]["input_tokens"] - result["cached_tokens"][0]) / result["seconds"]


def _writing(result: Result) -> float:
    return (result["usage"]["output_tokens"] - 1) / (result["seconds"] - result["first"])


def _row(name: str, old: str, new: str, comparison: str) -> dict[str, str]:
    return {"": name, "llama.cpp": old, "CPU engine": new, "Compared": comparison}


def _compared(name: str, pairs: list[list[float]]) -> dict[str, str]:
    ratios = [new / old for old, new in pairs]
    times = with_interval(ratios, 2) if len(ratios) > 1 else f"{ratios[0]:.2f}"
    return _row(name, *(f"{statistics.mean(side):.1f}" for side in zip(*pairs, strict=True)), f"{times} times")


@contextmanager
def _engines(work: Path) -> Iterator[tuple[Callable[..., list[Any]], list[Result]]]:
    """Gives a function that makes one call in each engine's process, and what loading the engines took."""
    model = LocalModel("", machine_settings().models_dir).fetch(ignore)
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, spawn, os.chdir, (work,))) for _ in ENGINES]
        options = [EngineOptions(engine, model, WINDOW, 1, work / "prompts") for engine in ENGINES.values()]
        loads = [pool.submit(_load, own).result() for pool, own in zip(pools, options, strict=True)]
        yield (lambda *call: [pool.submit(*call).result() for pool in pools]), loads


def _load(options: EngineOptions) -> Result:
    global _engine
    module, _, name = options.engine.partition(":")
    started = time.process_time()
    _engine = getattr(import_module(module), name)(options)
    return {"seconds": time.process_time() - started, "description": _engine.description}


def _complete(request: Request) -> Result:
    started, shown = time.process_time(), []
    reply = _engine.complete(request, lambda text: text.strip() and shown.append(time.process_time()), Event())
    ended = time.process_time()
    return reply.model_dump() | {"seconds": ended - started, "first": min(shown, default=ended) - started}


def _bare_rate() -> float:
    """Tokens for a CPU-second if a full batch went through every layer's matrices and nothing else."""
    from strut.models.local.cpu.kernel_runner import Batch, Program, aligned
    from strut.models.local.cpu.matrices import BATCH

    network = _engine.network
    matrices = [term for terms in network.matrices.values() for term in terms]
    outputs = aligned((BATCH, max(matrix.rows for matrix in matrices)), "float32")
    program = Program(network.runner, [matrix.times(network.inputs, outputs, add=False) for matrix in matrices])
    started = time.process_time()
    program.run(Batch(BATCH), Event())
    return BATCH / (time.process_time() - started)


def _peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
