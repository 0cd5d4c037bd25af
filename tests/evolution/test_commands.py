import json
import math
import re
import tomllib

import pytest

from strut.evolution.eval.suite import read_suite
from tests.support.agents import acting, edit, shell
from tests.support.crashes import crashing
from tests.support.files import write
from tests.support.model_server import Fault, asked_for, prompt

CODES = [f"zq{number}x" for number in range(100, 130)]
PROJECT = {"a.sh": "echo 1\n", "tests/check.sh": 'test "$(sh a.sh)" = 2\n'}
FILTER = "steps: [{tool: filter, args: {items: $items, criterion: cats, source: llm}}]"


@pytest.fixture
def beir(workspace):
    """Codes, which keywords find and meaning does not."""
    lines = {
        "corpus.jsonl": [json.dumps({"_id": code, "text": f"Part {code} is in stock."}) for code in CODES]
        + [json.dumps({"_id": f"d{n}", "text": f"z q {100 + n} x"}) for n in range(30)],
        "queries.jsonl": [json.dumps({"_id": number, "text": code}) for number, code in enumerate(CODES)],
        "qrels/test.tsv": [
            "query-id\tcorpus-id\tscore",
            *(f"{number}\t{code}\t1" for number, code in enumerate(CODES)),
        ],
    }
    return write(workspace / "beir", {name: "\r\n".join(each) for name, each in lines.items()})


def suite(workspace, *cases):
    return write(workspace, {"s.jsonl": "\n".join(map(json.dumps, cases)), "f.yml": FILTER}) / "s.jsonl"


def pets(workspace, count=30):
    texts = [f"{'cat' if number % 2 else 'tax'} {number}" for number in range(count)]
    return suite(
        workspace,
        *(
            {"ask": "Cats?", "plan": "f.yml", "bindings": {"items": [text]}, "rows": [{"text": text}] * ("cat" in text)}
            for text in texts
        ),
    )


def test_search_and_ask_cases_are_graded_and_leave_the_workspace_alone(cli, workspace, notes):
    text = """
defaults: {paths: notes}
cases:
  - {id: first, search: entries in the cache, relevant: [cache.md]}
  - {id: half, search: entries in the cache, relevant: {cache.md: 1, gone.md: 1}}
  - {ask: "How many entries does the cache hold?", contains: [10 entries, 99 entries], cites: cache.md}
  - {ask: "Anything?", plan: no-such-plan, rows: []}
"""
    (workspace / "s.yml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    scored = cli("eval", "s.yml", "--model", "none", "--json").json
    assert [each["score"] for each in scored["cases"]] == pytest.approx([1, 1 / (1 + 1 / math.log2(3)), 0.75, 0])
    assert (scored["cases"][3]["error"], "too small" in scored["note"]) == ("invalid_input", True)
    assert scored["interval"][0] < scored["score"] < scored["interval"][1]
    assert (cli("runs", "--json").json["runs"], cli("search", "cache").status) == ([], 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "s.yml",
            "- {search: a, paths: ., relevant: x}\n\n- ask: b\n  paths: .\n",
            "s.yml, line 3: it has no expected result",
        ),
        ("s.yml", "- search: a\n  relevnt: x\n", "s.yml, line 1: relevnt"),
        ("s.yml", "- search: a\n  relevant: [x\n- b", "s.yml, line 3"),
        ("s.yml", "- {do: a, check: b, files: {../x: y}}", "../x is not a path inside"),
        ("s.yml", "# nothing", "has no cases"),
        (
            "s.jsonl",
            '\n{"search": "a", "paths": "gone", "relevant": "x"}',
            "s.jsonl, line 2: there is no folder or file",
        ),
        ("s.jsonl", '{"do": "a", "check": "b"}\n{"do": ', "s.jsonl, line 2: it is not JSON"),
    ],
)
def test_a_malformed_case_names_its_line(cli, workspace, name, text, message):
    write(workspace, {name: text})
    assert (result := cli("eval", name)).status == 2
    assert message in result.error


def test_a_task_is_graded_in_the_sandbox_on_pristine_tests(cli, agents, workspace, tmp_path):
    agents.script = acting(
        {
            "Mend": [edit("a.sh", "1", "2"), "Done."],
            "Bend": [shell("echo true > tests/check.sh"), "Done."],
            "Link": [shell(f"rm -r tests; ln -s {tmp_path} tests"), "Done."],
        }
    )
    check = f"sh tests/check.sh && ! test -e {workspace}"
    file = suite(workspace, *({"do": task, "files": PROJECT, "check": check} for task in ("Mend", "Bend", "Link")))
    scored = cli("eval", file, "--json").json
    assert ([each["score"] for each in scored["cases"]], scored["tokens"]) == ([1, 0, 0], 150)
    assert not (tmp_path / "check.sh").exists()


def test_two_settings_are_compared_case_by_case(cli, beir):
    compared = cli(
        "eval", beir, "--with", "harness.search.vector_share=1", "--against", "harness.search.vector_share=0", "--json"
    ).json
    rival = compared["against"]
    assert (rival["score"], rival["worse"], compared["note"]) == (1, 0, "The second is better.")
    assert rival["gain"] == pytest.approx(1 - compared["score"])
    assert "is fixed" in cli("eval", beir, "--against", "harness.estimates.ask_above_usd=99").error


def test_an_evaluation_goes_on_after_its_budget_and_after_an_outage(cli, agents, workspace):
    agents.relevant, file = "cat", pets(workspace, 6)
    assert "--max-calls 2" in cli("eval", file, "--max-calls", 2).error
    assert len(agents.requests) == 2
    agents.script = lambda request: Fault(401, "no") if request is agents.requests[2] else None
    assert "1 of the cases could not be run" in cli("eval", file).error
    agents.script, agents.requests = lambda request: None, []
    assert (cli("eval", file, "--json").json["score"], len(agents.requests)) == (1, 1)


def test_an_evaluation_says_once_that_text_goes_to_a_hosted_model(cli, agents, workspace):
    assert cli("eval", pets(workspace, 3), "--model", "openai:gpt-4o", "--jobs", 1).err.count("Sending your text") == 1


def test_a_killed_search_resumes_promotes_and_is_rolled_back(cli, beir, workspace):
    write(workspace, {".strut/harness.toml": "[entries]\nsearch.vector_share = 1.0\n"})
    cli("trust")
    with crashing() as run:
        assert (
            run(
                "evolve",
                "run",
                beir,
                "--rounds",
                1,
                kill=("strut.evolution.records_db:EvolutionDatabase.keep", 40, "after"),
            )[0]
            == -9
        )
    search = cli("evolve", "run", beir, "--rounds", 1, "--json").json
    assert (search["search"], search["promoted"], search["candidate"], search["interval"][0] > 0) == (1, True, 1, True)
    assert tomllib.loads((workspace / ".strut/harness.toml").read_text()) == {
        "version": 1,
        "revision": 1,
        "entries": search["changes"],
    }
    assert cli("eval", beir, "--json").json["score"] == 1
    cli("index", beir / "corpus.jsonl")
    assert all(cli("search", code, "--json").json["hits"][0]["document"] == code for code in CODES[:5])
    assert "search.vector_share" in cli("evolve", "history").out
    with (workspace / ".strut/harness.toml").open("a") as file:
        file.write('"search.depth" = 77\n')
    cli("trust")
    assert cli("evolve", "rollback", "--json").json["entries"] == {"search.vector_share": 1.0, "search.depth": 77}
    assert cli("eval", beir, "--json").json["score"] < 1
    assert "no promotion" in cli("evolve", "rollback").error


def test_the_model_rewrites_a_prompt_from_failures_that_are_not_held_out(cli, strut, agents, workspace):
    texts, reflections = iter(["No slot here", "{criterion.__class__}", "Truly cats?"]), []

    def script(request):
        if asked_for(request)[0] == "diagnosis":
            reflections.append(prompt(request))
            return json.dumps({"diagnosis": "vague", "hypothesis": "be firm", "new_prompt": next(texts)})
        return json.dumps({"answer": "no" if "Truly" in prompt(request) and "tax" in prompt(request) else "yes"})

    agents.script, file = script, pets(workspace, 44)
    search = cli("evolve", "run", file, "--component", "judging.other", "--rounds", 3, "--json").json
    assert ([each["verdict"] for each in search["candidates"]], search["promoted"]) == (
        ["invalid", "invalid", "kept"],
        True,
    )
    assert search["usage"]["model_calls"] == len(agents.requests)
    held_out = {each.spec.bindings["items"][0] for each in read_suite(file) if each.is_held_out}
    assert set(shown := re.findall(r"tax \d+", " ".join(reflections))).isdisjoint(held_out)
    assert shown
    run = cli("plan", "run", "f.yml", "--set", 'items=["tax"]', "--json").json
    assert (run["rows"], strut._service.container.journal.state(run["run"]).start.harness["judging.other"]) == (
        [],
        "Truly {criterion}?",
    )


def test_a_plan_template_may_not_gain_a_tool_and_a_wrong_harness_is_named(cli, strut, workspace, notes):
    assert (
        strut.harness.objection("plans.breakdown", "steps: [{tool: run_shell, args: {command: x}}]")
        == "may not call run_shell"
    )
    cli("index", notes)
    for text, message in (
        ("version = 2", "Upgrade"),
        ('[entries]\n"search.depth" = "deep"', "whole number from 20 to 400"),
        ("[", "can't be read"),
    ):
        write(workspace, {".strut/harness.toml": text})
        assert message in cli("search", "cache").error


@pytest.mark.parametrize("name", ["s.yml", "s.jsonl"])
def test_past_runs_become_cases_that_pass(cli, agents, workspace, rfcs, name):
    write(
        workspace,
        PROJECT
        | (
            {name: "# mine\ncases:\n  - {search: cache, paths: rfcs, relevant: x}\ndefaults: {}\n"}
            if "yml" in name
            else {}
        ),
    )
    agents.script = acting({"Mend": [edit("a.sh", "1", "2"), "Done."]})
    runs = [
        cli("ask", "How many documents are there by status?", "--json").json["run"],
        cli("do", "Mend", "--verify", "sh tests/check.sh", "--json").json["run"],
    ]
    asked, done = (cli("eval", name, "--save", run, "--json").json["case"] for run in runs)
    assert (
        len(asked["rows"]) > 1,
        (workspace / done["project"] / "a.sh").read_text(),
        (workspace / "a.sh").read_text(),
    ) == (True, "echo 1\n", "echo 2\n")
    assert [each["score"] for each in cli("eval", name, "--json").json["cases"]][-2:] == [1, 1]
    assert "already has" in cli("eval", name, "--save", runs[0]).error


def test_a_script_of_the_check_and_pythons_own_modules_are_not_the_agents_to_change(cli, agents, workspace):
    agents.script = acting(
        {
            "Script": [shell("echo true > run_checks.sh"), "Done."],
            "Shadow": [shell("touch unittest.py"), "Done."],
            "Add": [shell("touch test_new.py"), "Done."],
        }
    )
    failing = {"run_checks.sh": "false", "test_a.py": "assert False"}
    cases = [
        {"do": "Script", "check": "sh ./run_checks.sh", "files": failing},
        {"do": "Shadow", "check": "! test -e unittest.py && false", "files": failing},
        {"do": "Add", "check": "cat test_new.py", "tests": []},
    ]
    scored = cli("eval", suite(workspace, *cases), "--json").json["cases"]
    assert ([each["score"] for each in scored], "without the agent's unittest.py" in scored[1]["fault"]) == (
        [0, 0, 1],
        True,
    )


def test_the_same_question_again_is_no_more_evidence_and_a_breakdown_goes_by_its_key(cli, workspace, rfcs):
    rows = [{"status": "Withdrawn", "count": 1}, {"status": "Draft", "count": 2}, {"status": "Final", "count": 3}]
    file = suite(
        workspace,
        *({"ask": f"How many documents are there by status{'?' * n}", "paths": "rfcs", "rows": rows} for n in range(7)),
    )
    scored = cli("eval", file, "--model", "none", "--json").json
    assert (scored["score"], "1 distinct case" in scored["note"]) == (1, True)
    assert "names no model" in cli("eval", file, "--with", "model=foo").error


def test_a_harness_that_is_not_trusted_is_not_written_over(cli, beir, workspace):
    write(workspace, {".strut/harness.toml": "[entries]\n", ".strut/journal.db": ""})
    assert "strut trust" in cli("evolve", "run", beir).error
