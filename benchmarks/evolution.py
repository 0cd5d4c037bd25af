"""Real closed loops, from the default harness and from weakened ones, and searches in which nothing is better."""

import json
import random
from pathlib import Path

from benchmarks.answers.cases import load
from benchmarks.measure import STRUT, measure, read_jsonl
from strut.base.config.harness_file import promote
from strut.base.config.trust import Trust
from strut.evolution.eval.suite import read_suite

SEARCHES = {
    "Cranfield": {},
    "Cranfield, by meaning alone": {"search.vector_share": 1.0, "search.feedback": 2.0, "search.feedback_hits": 10},
    "Cranfield, by a chunk's words alone": {"search.vector_share": 0.0, "search.document_share": 0.0},
}
WEAK_PROMPT = {"judging.other": "Is the text written in English? (Topic: {criterion})"}
FILTER = "steps: [{tool: filter, args: {items: $items, criterion: $criterion, source: llm}}]"
TOPICS = {"cranfield": "aerodynamics or aircraft", "scifact": "medicine or biology"}


def loop(
    name: str, suite: Path, weakened: dict[str, object], work: Path, *options: object, model: str = "embedded"
) -> dict[str, str]:
    """`work` keeps what has been done, so a second call goes on with it."""
    (work := work / name.replace(" ", "-").replace(",", "")).mkdir(parents=True, exist_ok=True)
    common = ("--workspace", work, "--model", model, "--json")
    if not (done := work / "search.json").exists():
        Trust(work).seal()
        promote(work, weakened, 0)
        done.write_text(measure(*STRUT, "evolve", "run", suite, *common, *options).output)
    search = json.loads(done.read_text())
    if not (usual := work / "default.json").exists():
        cases = [
            each.spec.but(paths=[str(suite / path) for path in each.spec.paths])
            for each in read_suite(suite)
            if each.is_held_out
        ]
        held_out = (suite if suite.is_file() else work / "x").with_name("held-out.jsonl")
        held_out.write_text("\n".join(each.model_dump_json(exclude_defaults=True) for each in cases))
        usual.write_text(measure(*STRUT, "eval", held_out, "--with", "harness=default", *common).output)
    low, high = search["interval"]
    return {
        "Loop": name,
        "Held out": str(search["held_out"]),
        "Candidates": str(len(search["candidates"])),
        "Default": f"{json.loads(usual.read_text())['score']:.3f}",
        "Baseline": f"{search['baseline']:.3f}",
        "Candidate": f"{search['candidate']:.3f}",
        "Gain": f"{low:+.3f} to {high:+.3f}",
        "Promoted": "yes" if search["promoted"] else "no",
        "Time": f"{search['seconds']:.0f} s",
    }


def retrieval(data: Path, work: Path) -> list[dict[str, str]]:
    return [loop(name, data / "cranfield", weakened, work) for name, weakened in SEARCHES.items()]


def answers(data: Path, work: Path, count: int = 48) -> list[dict[str, str]]:
    """Qasper's questions whose answer is a few of the paper's words, which the answer or its quotations must have."""
    cases = []
    for case in load("qasper", "tuning", data):
        answer = next(iter(case.labels["answers"]), "")
        if 0 < len(answer.split()) <= 4 and answer.lower() not in {"yes", "no"} and answer in case.source.read_text():
            cases.append({"ask": case.question, "paths": [str(case.source)], "contains": [answer]})
    (suite := work / "qasper.jsonl").write_text("\n".join(map(json.dumps, cases[:count])))
    options = ("--component", "retrieve.*", "--component", "answer.*", "--rounds", 5)
    return [loop("Qasper, by the encoders", suite, {}, work, *options, model="none")]


def prompt(data: Path, work: Path, count: int = 48) -> list[dict[str, str]]:
    """A title is to pass a filter on a subject if it comes from the collection on that subject."""
    chance, cases = random.Random(0), []
    for collection in TOPICS:
        titles = sorted(
            {each["title"] for each in read_jsonl(data / collection / "corpus.jsonl") if 30 < len(each["title"]) < 110}
        )
        for number, title in enumerate(chance.sample(titles, count // 2)):
            topic = list(TOPICS)[number % 2]
            bindings, rows = {"items": [title], "criterion": TOPICS[topic]}, [{"text": title}] * (topic == collection)
            cases.append(
                {
                    "ask": f"Keep the text only if it is about {TOPICS[topic]}",
                    "plan": "filter.yml",
                    "bindings": bindings,
                    "rows": rows,
                }
            )
    (work / "filter.yml").write_text(FILTER)
    (suite := work / "titles.jsonl").write_text("\n".join(map(json.dumps, cases)))
    return [loop("A prompt, weakened", suite, WEAK_PROMPT, work, "--component", "judging.other", "--rounds", 4)]
