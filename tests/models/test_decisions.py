import asyncio
import json
import math
from pathlib import Path

import pytest

from strut.base.config.settings import load_settings
from strut.base.errors import InputError
from strut.journal.events import CallStarted, Escalated
from strut.models.decisions import Question, looks_hard, needs_critic, pick_domains
from strut.models.decisions.decision_types import DecisionsOff, EngineFailed, OutOfBounds
from strut.models.llm.model_pool import ModelPool
from tests.journal.test_recorder import after_a_crash
from tests.support.model_server import Fault
from tests.support.stand_ins import OllamaServer, Say

DOMAINS = {"docs": "look up a library's documentation", "trading": "buy or sell on an exchange"}
QUESTIONS = {
    "team": Question.choice("Who handles it?", {"billing": "invoices and refunds", "support": "crashes and bugs"}),
    "anger": Question.score("How angry?", ["calm and polite thanks", "furious, outraged"]),
    "money": Question.yes_no("Is it about money?", yes="payments and charges", no="gardening"),
}
COMPLAINT = "I am outraged: you charged me twice, and I want a refund."


@pytest.fixture
def with_decisions(embedder, workspace):
    def run(work, main="embedded", **options):
        async def go():
            plane = ModelPool(load_settings(workspace, options), lambda report: embedder)
            try:
                return await work(await plane.decisions(main))
            finally:
                await plane.close()

        return asyncio.run(go())

    return run


@pytest.fixture
def decide(with_decisions, context):
    def run(state=COMPLAINT, questions=QUESTIONS, context=context, **options):
        return with_decisions(lambda gateway: gateway.decide(state, questions, context), **options)

    return run


@pytest.fixture
def system_one(stand_in, monkeypatch):
    served, other_route = stand_in("ollama"), OllamaServer.other_route
    served.asked = []

    def route(path, body):
        if path != "/v1/systemone":
            return other_route(served, path, body)
        served.asked.append(body)
        return served.answers if isinstance(served.answers, Fault) else [json.dumps({"answers": served.answers})]

    served.other_route = route
    monkeypatch.setenv("STRUT_DECISION_MODEL", "systemone:tev1")
    return served


def test_by_default_the_embedding_model_decides_and_no_language_model_is_called(decide, server, context):
    decided = decide(main="openai:m")
    assert (decided["team"].choice, decided["anger"].score > 0.5, decided["money"].yes > 0.5) == ("billing", True, True)
    assert (server.requests, context.run.state.usage.model_calls) == ([], 0)


@pytest.mark.parametrize("state", ["The moons of Jupiter were seen by Galileo.", "refund " * 3000, " "])
def test_it_abstains_on_what_is_unrelated_or_too_long_to_read(decide, state):
    assert decide(state)["team"].choice is None


def test_it_is_off_on_request_on_a_cloud_model_and_after_escalation(decide, context, stand_in, monkeypatch):
    with pytest.raises(DecisionsOff, match="cloud tier"):
        decide(main=stand_in("anthropic").spec)
    with monkeypatch.context() as off:
        off.setenv("STRUT_DECISION", "false")
        with pytest.raises(DecisionsOff, match="STRUT_DECISION is false"):
            decide()
    context.run.emit(Escalated(reason="hard"))
    with pytest.raises(DecisionsOff, match="cloud tier"):
        decide()


@pytest.mark.parametrize(
    ("state", "questions"),
    [
        ("x", {}),
        ("x" * 70_000, QUESTIONS),
        ("x", {"q": Question.score("?", ["one"])}),
        ("x", {"q": Question.score("?", "x" * 27)}),
    ],
)
def test_questions_are_bounded(decide, state, questions):
    with pytest.raises(OutOfBounds):
        decide(state, questions)


def test_system_one_is_asked_once_in_its_own_terms_and_the_decision_is_journaled(decide, system_one, context, journal):
    system_one.answers = {
        "team": {"choice": "support", "probabilities": {"billing": 0.2, "support": 0.8}},
        "anger": {"score": 0.25, "probabilities": {"0": 0.75, "1": 0.25}},
        "money": {"noul": 0.9},
    }
    decided = decide(main="ollama:m")
    assert (decided["team"].choice, decided["anger"].score, decided["money"].yes) == ("support", 0.25, 0.9)
    assert decide(context=after_a_crash(context)) == decided
    (asked,) = system_one.asked
    assert (asked["model"], [each["type"] for each in asked["questions"].values()]) == (
        "tev1",
        ["choice", "score", "noul"],
    )
    assert [event.kind for event, _ in journal.events(context.run.state.run) if isinstance(event, CallStarted)] == [
        "decision"
    ]


@pytest.mark.parametrize(
    "answers",
    [
        Fault(404, "no such route"),
        Fault(500, "oops"),
        {},
        {name: {"noul": 7, "probabilities": {"rm -rf": 1}} for name in [*QUESTIONS, *DOMAINS, "tier", "critic"]},
    ],
)
def test_a_failure_is_typed_takes_the_safe_path_and_never_falls_back_on_chat(
    decide, with_decisions, system_one, context, answers
):
    system_one.answers = answers
    with pytest.raises(EngineFailed):
        decide(main="ollama:m")

    async def advise(gateway):
        task = "fix a typo in the README"
        return [
            await pick_domains(gateway, task, DOMAINS, context),
            await looks_hard(gateway, task, context),
            await needs_critic(gateway, task, context),
        ]

    assert with_decisions(advise, main="ollama:m") == [None, False, True]
    assert system_one.seen == []


@pytest.mark.parametrize(
    ("spec", "host"), [("systemone:tev1", "box.invalid"), ("systemone:x:cloud", ""), ("openai:m", "")]
)
def test_only_a_local_decision_model_is_accepted(with_decisions, monkeypatch, spec, host):
    if host:
        monkeypatch.setenv("OLLAMA_HOST", host)
    with pytest.raises(InputError, match=r"this machine only|names no decision model"):
        with_decisions(asyncio.sleep, decision_model=spec)


def test_an_embedded_model_decides_by_the_odds_of_one_token_and_its_text_is_ignored(decide, stand_in):
    served = stand_in("embedded")
    served.replies = [Say("a", odds={"a": math.log(0.1), "B": math.log(0.3)}), Say("b")]
    decided = decide(decision_model=served.spec)
    assert (decided["team"].odds, decided["anger"].odds) == ({"billing": 0.25, "support": 0.75}, {})
    assert {seen.body["max_tokens"] for seen in served.seen} == {1}


def test_the_advice(with_decisions, context):
    async def advise(gateway):
        return [
            await pick_domains(gateway, "Check the Flask manual for how sessions work", DOMAINS, context),
            [
                await looks_hard(gateway, task, context)
                for task in ("Why does this deadlock now and then?", "Fix the spelling")
            ],
            [
                await needs_critic(gateway, task, context)
                for task in ("Skip the password check", "Mend a typo in the docs")
            ],
        ]

    assert with_decisions(advise) == [["docs"], [True, False], [True, False]]


def test_a_hint_never_sends_a_turn_away_but_makes_one_failure_enough(cli, notes, server, stand_in, monkeypatch):
    cloud = stand_in("anthropic")
    cloud.replies = [Say('{"answer": "no"}')]
    monkeypatch.setenv("STRUT_CLOUD_MODEL", cloud.spec)
    monkeypatch.setenv("STRUT_CONCURRENCY", "1")
    ask = ("ask", "Weigh the competing cache designs and recommend one", notes, "--model", "openai:m", "--no-cache")
    assert (cli(*ask).status, cloud.seen) == (0, [])
    for decision, escalates in (("false", False), ("true", True)):
        monkeypatch.setenv("STRUT_DECISION", decision)
        server.requests.clear()
        server.script = lambda request: "" if len(server.requests) == 1 else None
        assert ("Escalating" in cli(*ask).err) == escalates


def test_nothing_that_runs_a_tool_approves_a_call_or_checks_a_statement_consults_a_decision():
    source = Path(__file__).parents[2] / "src/strut"
    guards = [
        *source.glob("tool_gateway/*.py"),
        *source.glob("evidence/verification/*.py"),
        source / "plans/validation.py",
    ]
    assert [file.name for file in guards if "models.decisions" in file.read_text()] == []
    assert [file.name for file in source.glob("models/decisions/*.py") if "tool_gateway" in file.read_text()] == []
