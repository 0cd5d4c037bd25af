import json

import pytest

from strut import RunStopped, Strut
from strut.base.progress import Notice
from tests.support.files import write
from tests.support.model_server import asked_for, replying
from tests.support.stand_ins import Say

CHAIN = """
steps:
  - {id: found, tool: search, args: {query: how many entries the cache holds, limit: 1}}
  - {id: facts, tool: extract, args: {inputs: $found.ids, fields: fact}}
  - {id: kept, tool: filter, args: {items: $facts.extractions, criterion: is a limit}}
  - {id: ranked, tool: rank, args: {items: $kept.items, criterion: importance}}
  - {id: said, tool: summarize, args: {content: $ranked.ranked}}
"""
REPLY = {
    "step1": [{"item": 1, "record": {"fact": fact}} for fact in ("not safe to share", "holds 10 entries")],
    "step2": [{"item": 2, "reason": "a size"}],
    "step3": [{"item": 2, "score": 9}],
    "step4": [{"text": f"The cache holds {size} entries.", "findings": [2]} for size in (10, 100)],
}


@pytest.fixture
def run(notes, workspace):
    def start(model, plan=CHAIN, **options):
        with Strut(workspace, model=model, **options.pop("settings", {})) as strut:
            strut.index(notes)
            return strut.plans.run(write(workspace, {"p.yml": plan}) / "p.yml", **options)

    return start


def bundled(answer):
    return [step.id for step in answer.plan.steps if step.bundle]


def scripted(server, reply=REPLY):
    server.script = replying(step1=reply, numbered={"1": [{"fact": "holds 10 entries"}]})


def test_on_claude_four_operators_are_one_dispatch_and_the_citations_are_still_checked(run, stand_in):
    claude = stand_in("claude-cli")
    claude.replies = [Say(json.dumps(REPLY))]
    answer = run("claude-cli:sonnet")
    assert (len(claude.seen), list(answer.outputs), bundled(answer)) == (
        1,
        ["found", "said"],
        ["facts", "kept", "ranked", "said"],
    )
    assert [each.kind for each in answer.statements[:2]] == ["cited", "unsupported"]
    assert [row["fact"] for row in answer.rows] == ["holds 10 entries"]
    assert "10 entries" in answer.citations[0].quote


@pytest.mark.parametrize("model", ["openai:small-3b", "openai:large-70b"])
def test_auto_does_not_bundle_where_dispatch_is_cheap(run, server, model):
    scripted(server)
    assert (bundled(run(model)), len(server.requests)) == ([], 4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"step2": [{"item": 7, "reason": ""}]}, "failed a check (there is no item 7)"),
        ({"step3": [{"item": 1, "score": 1}]}, "failed a check (there is no item 1)"),
        ({"step3": None}, "could not be read"),
    ],
)
def test_a_reply_that_fails_its_checks_falls_back_to_single_steps_and_says_why(run, server, change, cause):
    scripted(server, REPLY | change)
    reports = []
    answer = run("openai:large-70b", bundle="always", settings={"watch": reports.append})
    assert (
        Notice(f"The steps of facts+kept+ranked+said run one by one. As a single call, the reply {cause}.") in reports
    )
    assert (bundled(answer), len(answer.outputs), len(answer.rows)) == ([], 5, 1)
    assert [asked_for(request)[0] for request in server.requests][-4:] == ["1", "answer", "answer", "statements"]


def test_too_much_text_is_never_sent_as_a_bundle(run, server):
    texts = json.dumps([f"{n} {'word ' * 300}" for n in range(2)])
    plan = f"default_bindings: {{t: {texts}}}\nsteps:\n- {{tool: rank, args: {{items: [{'$t, ' * 70}], criterion: size, limit: 1}}}}\n"
    plan, reports = plan + "- {tool: summarize, args: {content: $step1.ranked}}", []
    answer = run("openai:large-70b", plan, bundle="always", settings={"watch": reports.append})
    assert Notice("The steps of step1+step2 run one by one. As a single call, the request is too large.") in reports
    assert bundled(answer) == []
    assert not any("step1" in asked_for(request) for request in server.requests)


def test_an_exact_reducer_ends_a_bundle_and_runs_in_code(run, server):
    scripted(server, {name: REPLY[name] for name in ("step1", "step2")})
    tail = "{id: groups, tool: groupby, args: {items: $kept.items, key: fact}}\n"
    tail += "  - {tool: aggregate, args: {groups: $groups.groups, reducer: count}}"
    answer = run("openai:large-70b", CHAIN.partition("{id: ranked")[0] + tail, bundle="always")
    assert (bundled(answer), len(server.requests), answer.estimate) == (["facts", "kept"], 1, True)
    assert [(row["key_value"], row["value"]) for row in answer.rows] == [("holds 10 entries", 1)]


def test_groups_in_words_are_reduced_inside_a_bundle(run, server):
    groups = [{"name": "Size", "items": [2]}, {"name": "Threads", "items": [1]}]
    scripted(
        server,
        {"step1": REPLY["step1"], "step2": groups, "step3": [{"group": "size", "statements": REPLY["step4"][:1]}]},
    )
    tail = "{id: g, tool: groupby, args: {items: $facts.extractions, key: concern}}\n"
    tail += "  - {tool: aggregate, args: {groups: $g.groups, reducer: sum up}}"
    answer = run("openai:large-70b", CHAIN.partition("{id: kept")[0] + tail, bundle="always")
    assert {row["key_value"]: row["summary"] for row in answer.rows} == {
        "Threads": "",
        "Size": "The cache holds 10 entries.",
    }
    assert (len(server.requests), answer.coverage.unknown) == (1, 1)


def test_a_step_whose_rows_two_others_need_is_not_hidden_in_a_bundle(run, server):
    scripted(server, {"step1": [{"item": 1, "reason": ""}], "step2": [{"item": 1, "score": 5}], "step3": []})
    answer = run(
        "openai:large-70b",
        CHAIN + "  - {tool: aggregate, args: {groups: $facts.extractions, reducer: count}}",
        bundle="always",
    )
    assert bundled(answer) == ["kept", "ranked", "said"]


def test_a_resumed_run_does_not_repeat_its_bundle(run, server, workspace):
    scripted(server)
    plan = CHAIN + "".join(
        f"  - {{tool: generate, args: {{context: $said.summary, template: {word}}}}}\n" for word in "ab"
    )
    with pytest.raises(RunStopped):
        run("openai:large-70b", plan, bundle="always", cache=False, settings={"max_calls": 1})
    with Strut(workspace, max_calls=9) as strut:
        assert (strut.resume().status, len(server.requests)) == ("completed", 3)
