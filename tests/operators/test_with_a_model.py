import json
import re

import pytest

from strut import RunStopped, Strut
from tests.support.files import write
from tests.support.model_server import Fault, asked_for, prompt, replying

CACHE = "The cache holds 10 entries."


@pytest.fixture
def passages(notes, strut):
    strut.index(notes)
    return strut.tool("search", {"query": "how many entries the cache holds", "limit": 1})["ids"]


def quotes(row):
    return [source["quote"] for source in row["_row"]["sources"]]


def test_extract_fills_the_callers_schema_and_drops_a_figure_that_the_source_lacks(passages, modelled, server):
    size = {"type": "integer", "description": "entries"}
    schema = {
        "type": "object",
        "$defs": {"n": size},
        "properties": {"thing": {"type": "string"}, "size": {"$ref": "#/$defs/n"}},
    }
    server.script = replying(numbered={"1": [{"thing": "cache", "size": 10}, {"thing": "cache", "size": 100}]})
    output = modelled.tool("extract", {"inputs": passages, "template": schema})
    assert [(row["thing"], row["size"]) for row in output["extractions"]] == [("cache", 10), ("cache", None)]
    assert CACHE in quotes(output["extractions"][0])[0]
    assert "1 extracted value" in output["tally"]["notes"][0]


def test_a_reply_that_breaks_the_schema_is_unknown(passages, modelled, server):
    server.script = replying(numbered={"1": [{"size": "ten"}]})
    output = modelled.tool("extract", {"inputs": passages, "template": {"size": "integer"}})
    assert (output["extractions"], output["tally"]["unknown"]) == ([], ["notes:cache.md"])


def test_a_filter_keeps_nothing_that_got_no_verdict(modelled, strut, server):
    server.script = lambda request: "{" if "pear" in prompt(request) else None
    server.relevant = "apple"
    arguments = {"items": ["apple", "pear", "brick"], "criterion": "is a fruit"}
    output = modelled.tool("filter", arguments)
    assert ([row["text"] for row in output["items"]], output["tally"]["unknown"]) == (["apple"], ["2"])
    assert strut.tool("filter", arguments)["items"] == []


def test_rank_scores_every_row_and_drops_none(modelled, server):
    server.relevant = "fast"
    ranked = modelled.tool("rank", {"items": ["slow", "fast", "slow"], "criterion": "speed"})["ranked"]
    assert [(row["id"], row["score"]) for row in ranked] == [("2", 1), ("1", 0), ("3", 0)]


def test_groupby_in_words_merges_the_models_spellings(modelled, server):
    names = {"one": "Graph nets", "two": "graph-nets", "six": ""}
    server.script = replying(group=lambda text: {"group": names[text[6:9]]})
    groups = modelled.tool("groupby", {"items": list(names), "key": "kind of method"})["groups"]
    assert [(group["key_value"], len(group["items"])) for group in groups] == [("Graph nets", 2), ("unassigned", 1)]


def test_themes_are_found_with_no_model(workspace, strut):
    texts = [
        "Tomatoes need water and sun.",
        "Water the tomatoes and beans daily.",
        "The database index speeds queries.",
        "Queries on a database use an index.",
    ]
    answer = strut.ask(
        "What are the main themes?", write(workspace / "mixed", {f"{n}.txt": text for n, text in enumerate(texts)})
    )
    assert sorted(sorted(row["documents"]) for row in answer.rows) == [["0.txt", "1.txt"], ["2.txt", "3.txt"]]


def test_much_text_is_reduced_in_a_tree_and_the_citations_survive(workspace, modelled, server):
    modelled.index(
        write(workspace / "many", {f"{n}.txt": f"Pump {n} moves water. " + "It is blue. " * 60 for n in range(40)})
    )
    server.statements = [{"text": "Pumps move water.", "findings": [1, 2]}]
    output = modelled.tool(
        "summarize", {"content": modelled.tool("search")["rows"], "mode": "evidence", "sentences": 1}
    )
    assert all(f"Pump {n} moves" in "".join(map(prompt, server.requests)) for n in range(40))
    assert "It is blue" not in prompt(server.requests[-1])
    assert len({modelled.cite(chash).document for chash in output["citations"]}) == 4
    assert output["summary"].startswith("Pumps move water. [chash:")
    assert len(output["tally"]["whole"]) == 40


def test_generate_may_state_a_computed_figure_and_no_other(rfcs, modelled, server):
    counted = modelled.tool("aggregate", {"groups": modelled.tool("search")["rows"], "reducer": "count"})["aggregates"]
    server.statements = [{"text": f"There are {number} documents.", "findings": [1]} for number in (6, 7)]
    output = modelled.tool("generate", {"outline": "Report.", "inputs": counted})
    assert [each["kind"] for each in output["statements"]] == ["inferred", "unsupported"]
    assert output["text"] == output["output"] == "There are 6 documents."


def test_two_corpora_are_compared_on_shared_axes_with_both_sides_cited(workspace, modelled, server):
    ours = {
        "a.md": "We store vectors in a local database that we run ourselves.",
        "b.md": "Failed uploads are retried three times.",
    }
    theirs = {
        "a.md": "Vectors are stored in a hosted cloud database service.",
        "b.md": "A failed upload is retried with backoff.",
    }
    modelled.index([write(workspace / "north", ours), write(workspace / "south", theirs)])
    server.script = replying(
        axis=lambda text: (
            {"axis": "storage", "relation": "differ"}
            if "database" in text
            else {"axis": "retries", "relation": "agree"}
        )
    )
    server.statements = [{"text": "Both store vectors in a database.", "findings": [1, 2, 3, 4]}]
    answer = modelled.ask("How does south compare with north?", plan="comparison")
    assert {(row["axis"], row["a"], row["a_says"], row["b_says"]) for row in answer.rows} == {
        ("storage", "south", theirs["a.md"], ours["a.md"]),
        ("retries", "south", theirs["b.md"], ours["b.md"]),
    }
    assert "They diverge on: storage." in answer.answer
    assert {citation.corpus for citation in answer.citations} == {"north", "south"}
    assert answer.statements[0].kind == "inferred"


def table(caption, *rows):
    return f"# {caption}\n\n| Model | Cora | Pub-Med |\n|---|---|---|\n" + "".join(f"| {row} |\n" for row in rows)


def test_winners_compare_like_metrics_and_show_ties_and_conflicts(workspace, modelled, server):
    papers = {
        "a.md": table("Test accuracy", "Alpha | 81.5 ± 0.2 | 79.0", "Beta | 83.0% | 79.0")
        + table("Error", "Alpha | 18 | 90", "Beta | 17 | 95"),
        "b.md": table("Accuracy", "alpha (Doe et al.) | 0.82 | 0.79", "Gamma | 0.84 | —").replace("Pub-Med", "PubMed"),
    }
    server.script = replying(answer=lambda text: {"answer": "yes" if "datasets" in text else "no"})
    answer = modelled.ask("For each dataset, which method won?", write(workspace / "papers", papers))
    assert [step.tool for step in answer.plan.steps[1:]] == ["extract", "filter", "groupby", "aggregate"]
    rows = {(row["key_value"].replace("-", ""), row["metric"]): row for row in answer.rows}
    assert {key: sorted(name.lower() for name in row["winners"]) for key, row in rows.items()} == {
        ("Cora", "accuracy"): ["gamma"],
        ("Cora", "error"): ["beta"],
        ("PubMed", "accuracy"): ["alpha", "beta"],
        ("PubMed", "error"): ["alpha"],
    }
    assert [each.lower() for each in rows["Cora", "accuracy"]["conflicts"]] == ["alpha: 82 in b.md, 81.5 in a.md"]
    assert rows["PubMed", "accuracy"]["tie"]
    assert any("Gamma" in citation.quote for citation in answer.citations)


SIZES_AND_RESULTS = """# Table 6: Results of tuning. Speed was measured in full precision.

| Model | SST-2 | Attn Size | Params (M) |
|---|---|---|---|
| Small | 93.5 | 768 | 110 |
| Large | 92.0 | 1024 | 336 |
"""


def test_a_size_or_a_setting_is_no_dataset(workspace, modelled):
    answer = modelled.ask(
        "For each dataset, which method won?", write(workspace / "papers", {"a.md": SIZES_AND_RESULTS})
    )
    assert [(row["key_value"], row["winners"], row["value"]) for row in answer.rows] == [("SST-2", ["Small"], 93.5)]
    assert "precision" not in answer.answer


def test_a_large_model_lays_out_a_table_and_code_reads_its_cells(workspace, server):
    columns = [
        {"column": "SST-2", "dataset": "SST-2", "method": "", "metric": "exact match"},
        {"column": "Params (M)", "dataset": "ImageNet", "method": "", "metric": "Params"},
    ]
    server.script = replying(by_row={"by_row": {"dataset": "", "method": "Model", "metric": ""}, "columns": columns})
    with Strut(workspace, model="openai:large-70b") as strut:
        answer = strut.ask(
            "For each dataset, which method won?", write(workspace / "papers", {"a.md": SIZES_AND_RESULTS})
        )
    assert [(row["key_value"], row["winners"], row["value"]) for row in answer.rows] == [("SST-2", ["Small"], 93.5)]
    assert "exact match" not in answer.answer


def test_a_long_scan_shows_its_estimate_and_waits_for_a_yes(workspace, server):
    arguments, asked = {"items": [f"thing {n}" for n in range(201)], "criterion": "is red", "recall": 1}, []
    with Strut(workspace, model="openai:small-3b", approve=lambda approval: bool(asked.append(approval))) as strut:
        with pytest.raises(RunStopped, match=r"201 model calls.*--yes"):
            strut.tool("filter", arguments)
        assert (len(asked), server.requests) == (1, [])
        assert len(strut.resume(yes=True)["items"]) == 201


def test_a_large_model_gets_batches_and_one_that_overflows_is_split(workspace, server):
    def script(request):
        if len(numbers := asked_for(request)) > 8:
            return Fault(400, "maximum context length exceeded")
        return json.dumps(
            {
                number: [{"n": int(found)}]
                for number, found in zip(numbers, re.findall(r"pump (\d+)", prompt(request)), strict=True)
            }
        )

    server.script = script
    with Strut(workspace, model="openai:large-70b") as strut:
        rows = strut.tool("extract", {"inputs": [f"pump {n}" for n in range(20)], "template": {"n": 0}})["extractions"]
    assert [row["n"] for row in rows] == list(range(20))
    assert {len(asked_for(request)) for request in server.requests} == {16, 8, 4}


def test_extracted_aspects_are_paid_for_once_outlive_a_rebuild_and_lapse_with_an_edit(cli, notes, workspace, server):
    server.script = replying(numbered=lambda text: {"1": [{"field": "garden" if "Tomatoes" in text else "software"}]})
    assert cli("index", notes, "--extract", "field", "--model", "openai:small-3b", "--json").json["extracted"] == 3
    for file in (workspace / ".strut").glob("index.db*"):
        file.unlink()
    answer = cli("ask", "How many notes are there per field?", "--model", "none", "--json").json
    assert ({row["key_value"]: row["value"] for row in answer["rows"]}, answer["estimate"]) == (
        {"software": 2, "garden": 1},
        True,
    )
    write(notes, {"retries.md": "Something else."})
    assert cli("index", "--extract", "field", "--model", "openai:small-3b", "--json").json["extracted"] == 1
    assert len(server.requests) == 4


def test_documents_of_one_name_are_two_sides_and_an_unjudged_pair_names_no_axis(workspace, strut):
    strut.index([write(workspace / name, {"a.md": f"The cache is kept in {name}."}) for name in ("memory", "files")])
    output = strut.tool("compare", {"items": ["memory:a.md", "files:a.md"]})
    assert ([(row["a"], row["relation"]) for row in output["matrix"]], output["shared"]) == (
        [("memory:a.md", "unknown")],
        [],
    )


def test_a_template_may_have_a_field_named_items(modelled, server):
    server.script = replying(numbered={"1": [{"vendor": "Acme", "items": {"name": "pump"}}]})
    output = modelled.tool(
        "extract", {"inputs": "Acme sold a pump.", "template": {"vendor": "string", "items": {"name": "string"}}}
    )
    assert output["extractions"][0]["items"] == {"name": "pump"}
