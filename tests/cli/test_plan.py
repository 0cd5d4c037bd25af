import json

import pytest
from markdown_it import MarkdownIt

from tests.support.files import write
from tests.support.model_server import prompt, replying

IN_NEXUS_FORMAT = """
name: neighbours
description: What the records on a subject, and those that they lead to, say.
dimensions: {verb: research, scope: repo}
tags: "team,records"
required_bindings: [concept]
optional_bindings: [limit, author]
default_bindings: {limit: 2}
ttl: 30
plan_json:
  steps:
    - tool: mcp__plugin_nx__search
      args: {query: "notes on $concept", limit: $limit, corpus: knowledge, mode: broad, where: "section!=references", rerank: true}
      scope: {taxonomy_domain: prose, topic: $concept}
    - tool: traverse
      purpose: decision-evolution
      args: {seeds: $step1.tumblers, depth: 2}
    - tool: query
      args: {question: $concept, corpus: rdr__rfcs, author: $author, follow_links: requires, limit: 1}
    - tool: plan_search
      args: {query: count}
    - tool: store_get_many
      args: {ids: [$step1.ids, $step2.ids, $step3.ids], collections: [$step1.collections], limit_per_source: 6}
    - tool: operator_rank
      args: {inputs: $step5.contents, criterion: relevance to $concept}
    - tool: operator_summarize
      args: {inputs: $step6.ranked}
    - tool: generate
      args: {outline: an overview, inputs: [$step7.summary], with_citations: true}
"""
BY_STATUS = """
name: roll-call
description: Make a roll call of the records that have a given status.
required_bindings: [status]
steps: [{tool: search, args: {where: status=$status}}]
"""


@pytest.fixture
def plans(workspace, rfcs):
    return lambda **files: write(workspace / ".strut/plans", {f"{name}.yml": text for name, text in files.items()})


@pytest.fixture
def chosen(cli):
    return lambda question, *options: cli("plan", "match", question, "--model", "none", "--json", *options).json["plan"]


@pytest.mark.parametrize("saved_as", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_a_plan_in_nexus_format_runs_with_its_aliases_and_keeps_its_citations(cli, workspace, rfcs, server, saved_as):
    server.statements = [{"text": "Frames carry a checksum.", "findings": [1]}]
    server.relevant = "Frames"
    file = write(workspace, {"p.yml": saved_as(IN_NEXUS_FORMAT)}) / "p.yml"
    result = cli("plan", "run", file, "--set", "concept=frames and checksum", "--model", "openai:small-3b", "--json")
    answer = result.json
    assert (answer["status"], answer["plan"]["source"], len(answer["outputs"])) == ("completed", "file", 8)
    assert "[chash:" in answer["outputs"]["step8"]["text"]
    assert [each["document"] for each in answer["citations"]][:1] == ["rfc-101.md"]
    assert all(word in result.err for word in ("unknown key ttl", "rerank: search has no such", "step4: no step uses"))


@pytest.mark.parametrize(
    ("step", "named"),
    [
        ("{tool: serch}", "step step2, tool: there is no tool serch (did you mean search?)"),
        ("{tool: rank, args: {items: $step1.hits, criterion: x}}", "step step2, items: search has no output hits"),
        ("{tool: rank, args: {items: $step2.ranked, criterion: x}}", "step step2, items: a cycle"),
        ("{tool: rank, args: {items: $step1.ids, criterion: $how}}", "step step2, criterion: $how is neither"),
        ("{tool: rank, args: {items: $step1.ids}}", "step step2, criterion: Field required"),
        ("{tool: search, args: {where: 'size>big'}}", "step step2, where:"),
        ("{tool: extract, args: {inputs: $step1.ids}}", "step step2, args:"),
        ("{tool: rank", "not valid YAML"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_is_spent(cli, workspace, rfcs, server, step, named):
    write(workspace, {"bad.yml": f"steps:\n- {{tool: search, args: {{query: x}}}}\n- {step}"})
    checked, ran = (
        cli("plan", "check", "bad.yml", "--json"),
        cli("plan", "run", "bad.yml", "--model", "openai:m", "--json"),
    )
    assert (checked.status, checked.json["ok"], ran.status, server.requests) == (2, False, 2, [])
    for message in (checked.json["errors"][0], ran.error):
        assert "bad.yml" in message
        assert named in message


def test_a_missing_binding_passes_the_check_and_stops_the_run(cli, plans):
    plans(roll=BY_STATUS)
    assert cli("plan", "check", "roll-call", "--json").json == {"ok": True, "errors": [], "warnings": []}
    assert (
        "roll.yml can't run: step step1, where: the binding status is missing" in cli("plan", "run", "roll-call").error
    )


def test_every_built_in_plan_passes_its_check_and_prints_as_a_plan(cli, workspace):
    names = [plan["name"] for plan in cli("plan", "list", "--json").json["plans"]]
    assert {
        "lookup",
        "survey",
        "comparison",
        "count",
        "breakdown",
        "winner",
        "linked",
        "history",
        "claim-check",
        "themes",
    } <= set(names)
    for name in names:
        write(workspace, {"copy.yml": cli("plan", "show", name).out})
        assert cli("plan", "check", "copy.yml", "--json").json == {"ok": True, "errors": [], "warnings": []}


def test_a_projects_plan_is_matched_by_meaning_and_bound_from_the_corpus_own_values(cli, plans, chosen):
    plans(roll=BY_STATUS, broken="steps: [")
    question = "Make a roll call of the withdrawn records"
    result = cli("ask", question, "--model", "none", "--json")
    assert (result.json["plan"]["name"], [row["document"] for row in result.json["rows"]]) == (
        "roll-call",
        ["rfc-105.md"],
    )
    assert "broken.yml is not valid YAML" in result.err
    assert chosen("Make a roll call of the records that are not withdrawn") != "roll-call"
    assert chosen("Make a roll call of the withdrawn records from 2020") != "roll-call"
    assert chosen(question, "--dimension", "verb=lookup") == "lookup"


def test_a_plan_tagged_for_another_corpus_is_passed_over(cli, plans, notes, chosen):
    plans(roll=BY_STATUS + "tags: notes")
    cli("index", notes)
    assert chosen("Make a roll call of the draft records", "--corpus", "rfcs") != "roll-call"


def test_a_saved_run_answers_its_own_question_and_none_of_its_near_misses(cli, rfcs, chosen):
    first = cli("ask", "Which Final RFCs require RFC-101?", "--model", "none", "--json").json
    assert cli("plan", "save", first["run"], "--name", "mine").status == 0
    assert cli("plan", "run", "mine", "--model", "none", "--json").json["rows"] == first["rows"]
    assert chosen("Which Final RFCs require RFC-101?") == "mine"
    for near in (
        "Final RFCs are required by RFC-101",
        "non-Final RFCs require RFC-101",
        "Draft RFCs require RFC-101",
        "Final RFCs require RFC-102",
    ):
        assert chosen(f"Which {near}?") == "linked"
    assert "already a plan" in cli("plan", "save", "--name", "mine").error
    assert "not a valid plan name" in cli("plan", "save", "--name", "../x").error
    assert "built in" in cli("plan", "delete", "count").error
    assert cli("plan", "delete", "mine").status == 0
    assert chosen("Which Final RFCs require RFC-101?") == "linked"


def test_a_plan_that_ask_picks_is_read_only_and_one_that_keeps_failing_is_dropped(cli, plans):
    plans(
        tag="description: Stamp the wire format record.\n"
        "steps: [{tool: store_aspects, args: {items: [{document: rfc-101.md, seen: 'yes'}]}}]"
    )
    results = [cli("ask", "Stamp the wire format record.", "--model", "none", "--json") for _ in range(4)]
    assert [result.json["plan"]["name"] for result in results] == ["tag", "tag", "tag", "lookup"]
    assert "readonly" in results[0].error
    assert cli("catalog", "list", "--where", "seen=yes", "--json").json["documents"] == []
    assert cli("plan", "run", "tag", "--model", "none").status == 0
    assert len(cli("catalog", "list", "--where", "seen=yes", "--json").json["documents"]) == 1
    assert [(each["uses"], each["failures"]) for each in cli("plan", "list", "--json").json["plans"][:1]] == [(4, 3)]


def test_a_plan_reads_nothing_outside_the_callers_scope(cli, plans, notes):
    plans(everything="steps: [{tool: search, args: {corpus: all}}]")
    cli("index", notes)
    assert (
        len(cli("plan", "run", "everything", "--corpus", "rfcs", "--where", "status=Draft", "--json").json["rows"]) == 2
    )


def steps(*written):
    return {"steps": [{"tool": tool, "argument": argument, "inputs": inputs} for tool, argument, inputs in written]}


def test_on_a_miss_the_model_writes_a_plan_which_is_repaired_once_and_can_be_saved(cli, rfcs, server):
    good = steps(("search", "", []), ("filter", "title!=$5", [1]), ("groupby", "type", [2]), ("aggregate", "count", []))
    server.script = replying(
        steps=lambda text: good if "refused" in text else steps(("search", "", []), ("rank", "", [1]))
    )
    answer = cli("ask", "Classify what we have, and then write up the sizes", "--model", "openai:m", "--json").json
    assert (answer["plan"]["source"], answer["rows"][0]["value"], len(server.requests)) == ("planner", 4, 2)
    assert "step step2, criterion" in prompt(server.requests[1])
    cli("plan", "save", "--name", "sizes")
    assert cli("plan", "run", "sizes", "--model", "none", "--json").json["rows"] == answer["rows"]


def test_a_planner_that_fails_twice_runs_nothing_and_one_that_drops_a_condition_is_reported(cli, rfcs, server):
    server.script = replying(steps=steps(("search", "", []), ("summarize", "", [5])))
    assert "did not write a valid plan" in cli("ask", "How many drafts?", "--replan", "--model", "openai:m").error
    assert len(server.requests) == 2
    server.script = replying(steps=steps(("search", "", []), ("aggregate", "count", [1])))
    assert cli("ask", "How many RFCs are Final?", "--replan", "--model", "openai:m", "--json").json["unapplied"] == [
        "status=Final"
    ]


def test_a_dry_run_shows_the_bound_plan_and_runs_none_of_it(cli, rfcs, server):
    result = cli("ask", "How many Final RFCs are about frames?", "--dry-run", "--model", "openai:m")
    assert "status=Final" in result.out
    assert "criterion: is about frames" in result.out
    assert server.requests == []


def test_a_history_follows_the_documents_that_replaced_one(cli, workspace):
    files = {
        "adr-1.md": "Status: Superseded by ADR-2\n\nWe use files.",
        "adr-2.md": "We use a database.",
        "adr-3.md": "Lunch is at noon.",
    }
    answer = cli(
        "ask", "What is the history of ADR-1?", write(workspace / "adr", files), "--model", "none", "--json"
    ).json
    assert (answer["plan"]["name"], {row["document"] for row in answer["rows"]}) == (
        "history",
        {"adr-1.md", "adr-2.md"},
    )


def test_tool_prints_its_data_or_its_error(cli, rfcs):
    assert cli("tool", "search", "--args", json.dumps({"where": "type=Process"}), "--json").json["data"][
        "tumblers"
    ] == ["rfc-104.md"]
    for arguments in ("{", "[]", '{"limit": 0}', '{"corpus": "none"}'):
        result = cli("tool", "search", "--args", arguments, "--json")
        assert (result.status, result.json["ok"], result.json["error"]["code"]) == (2, False, "invalid_input")


def test_cells_from_documents_stay_text_in_a_table(cli, workspace):
    folder = write(workspace / "odd", {"a.md": '---\nkind: "a|b <i> \\e[31m"\n---\nText.'})
    out = cli("ask", "Count the documents by kind", folder, "--model", "none").out
    assert "<td>a|b &lt;i&gt;</td>" in MarkdownIt().enable("table").render(out)
    assert "\x1b" not in out
