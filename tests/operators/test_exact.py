import pytest

from strut import StrutError
from strut.tables.name_variants import merged
from tests.support.files import write


def documents(rows):
    return [row["document"] for row in rows]


def reduced(strut, items, key, reducer):
    groups = strut.tool("groupby", {"items": items, "key": key})["groups"]
    return strut.tool("aggregate", {"groups": groups, "reducer": reducer})["aggregates"]


def test_a_search_with_no_query_gives_every_document(rfcs, strut):
    assert len(strut.tool("search")["ids"]) == 6
    assert strut.tool("search", {"where": "status=Draft|Withdrawn", "offset": 1})["tumblers"] == [
        "rfc-105.md",
        "rfc-106.md",
    ]
    assert strut.tool("search", {"where": "type!=*"})["tumblers"] == ["rfc-106.md"]


def test_traverse_says_which_link_reached_each_document(rfcs, strut):
    rows = strut.tool("traverse", {"seeds": "RFC-105", "link_types": "requires", "direction": "out", "depth": 2})[
        "rows"
    ]
    assert [(row["document"], row["link_type"], row["via"], row["depth"]) for row in rows] == [
        ("rfc-103.md", "requires", "rfc-105.md", 1),
        ("rfc-101.md", "requires", "rfc-103.md", 2),
        ("rfc-102.md", "requires", "rfc-103.md", 2),
    ]


@pytest.mark.parametrize(
    "arguments",
    [{"criterion": "status=Draft"}, {"criterion": "status is draft"}, {"criterion": "draft", "aspect_field": "status"}],
)
@pytest.mark.parametrize("carrier", ["rows", "ids", "tumblers"])
def test_a_filter_on_aspects_takes_no_model_whatever_form_its_rows_come_in(rfcs, modelled, server, arguments, carrier):
    output = modelled.tool("operator_filter", {"inputs": modelled.tool("search")[carrier], **arguments})
    assert (documents(output["items"]), len(output["rationale"]), server.requests) == (
        ["rfc-103.md", "rfc-106.md"],
        6,
        [],
    )


def test_passages_count_once_for_their_document_and_a_shared_name_is_told_apart(workspace, strut):
    long = "---\nteam: {}\n---\n" + "".join(f"# Part {n}\n\n{'The cache is warm. ' * 30}\n\n" for n in range(3))
    strut.index([write(workspace / team, {"a.md": long.format(team)}) for team in ("red", "blue")])
    found = strut.tool("search", {"query": "cache"})
    assert (set(found["tumblers"]), len(found["ids"]) > 2) == ({"red:a.md", "blue:a.md"}, True)
    assert [(row["key_value"], row["value"]) for row in reduced(strut, found["rows"], "team", "count")] == [
        ("blue", 1),
        ("red", 1),
    ]


@pytest.mark.parametrize(
    ("reducer", "value"),
    [
        ("count", 3),
        ("sum size", 1012.5),
        ("mean(size)", 337.5),
        ("min size", 2.5),
        ("max of size", 1000),
        ("distinct kind", 2),
    ],
)
def test_exact_reducers(strut, reducer, value):
    items = [{"g": "x", "size": size, "kind": kind} for size, kind in ((10, "A b"), ("1,000", "a-B"), (2.5, "c"))]
    assert reduced(strut, items, "g", reducer)[0]["value"] == value


def test_spellings_of_a_name_merge_and_numbers_and_ids_never_do():
    same = ["CIFAR-10", "cifar10", "CIFAR 10", "The CIFAR-10 dataset", "CIFAR-10 (Krizhevsky, 2009)", "CIFAR-10"]
    assert set(merged(same, "dataset").values()) == {"CIFAR-10"}
    different = [
        "CIFAR-10",
        "CIFAR-100",
        "1.0",
        "10",
        "-10",
        "v1.10",
        "v11.0",
        "C",
        "C++",
        "C#",
        "RFC-1-2",
        "RFC-12",
        "A",
        "A-",
        "M (2019)",
        "M (2021)",
    ]
    assert list(merged(different, "name").values()) == different
    assert len(set(merged(["ab-1", "AB1"], "order_id").values())) == 2


def test_rank_by_a_field_is_exact_and_keeps_every_row(rfcs, strut):
    ranked = strut.tool("rank", {"items": strut.tool("search")["rows"], "criterion": "oldest"})["ranked"]
    assert documents(ranked) == [f"rfc-{number}.md" for number in range(101, 107)]
    assert ranked[0]["score"] > ranked[1]["score"] > ranked[-1]["score"]


def test_a_callers_own_fields_survive_though_they_are_named_like_ours(strut):
    item = {"id": 7, "score": 99, "text": "costs $5", "document": "mine"}
    once = strut.tool("filter", {"items": [item], "criterion": "score>9"})["items"]
    assert strut.tool("filter", {"items": once, "criterion": "score=99"})["items"][0].items() >= item.items()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("sort", {}, "no tool sort"),
        ("filter", {"items": [], "criteria": "x"}, "criteria"),
        ("filter", {"items": ["chash:" + "0" * 64], "criterion": "a=b"}, "No indexed passage"),
        ("search", {"where": "status"}, "not a condition"),
        ("traverse", {"seeds": "RFC-7"}, "no document RFC-7"),
        ("traverse", {"seeds": "RFC-101", "link_types": "likes"}, "no link type"),
        ("groupby", {"items": "rfc-101.md", "key": "colour", "source": "aspects"}, "no aspect colour"),
        ("extract", {"inputs": "x"}, "fields or a template"),
        (
            "extract",
            {"inputs": "x", "template": {"type": "object", "properties": {"a": {"$ref": "http://x.test/a"}}}},
            "own",
        ),
        ("extract", {"inputs": "x", "template": {"type": "object", "properties": {"a": {"type": "text"}}}}, "no valid"),
        ("compare", {"items_a": "x"}, "items_a and items_b"),
    ],
)
def test_bad_arguments_are_named(rfcs, strut, name, arguments, message):
    with pytest.raises(StrutError, match=message) as raised:
        strut.tool(name, arguments)
    assert raised.value.code == "invalid_input"


def test_multiples_are_read_and_a_second_unit_is_not_mixed_in(strut):
    def total(*values):
        return strut.tool("aggregate", {"groups": [{"v": value} for value in values], "reducer": "sum v"})

    assert total("5k", "2M", "300")["aggregates"][0]["value"] == 2_005_300
    mixed = total("900 ms", "100 ms", "2 s")
    assert (mixed["aggregates"][0]["value"], "“2 s”" in mixed["tally"]["notes"][0]) == (1000, True)


def test_the_winner_is_named_by_the_field_asked_for_and_a_training_score_is_another_metric(strut):
    items = [
        {"team": "x", "engine": engine, "metric": f"Acc ({split})", "value": value}
        for engine, split, value in (("a", "val", 70), ("b", "val", 71), ("a", "train", 99))
    ]
    rows = strut.tool("aggregate", {"groups": items, "reducer": "which engine won"})["aggregates"]
    assert {row["metric"]: row["winners"] for row in rows} == {"accuracy (val)": ["b"], "accuracy (train)": ["a"]}


def test_only_what_is_surely_exact_is_taken_for_it(strut):
    items = [{"n": 1, "type": "a"}, {"n": 10, "type": "a"}, {"n": 21, "type": "b"}]

    def kept(**arguments):
        output = strut.tool("filter", {"items": items, **arguments})
        return [row["n"] for row in output["items"]], bool(output["tally"]["unknown"])

    assert kept(criterion="1", aspect_field="n") == ([1], False)
    assert kept(criterion="type=a and n>5") == ([10], False)
    assert kept(criterion="type=a, about caching") == ([], True)
    assert strut.tool("groupby", {"items": items, "key": "risk type"})["groups"][0]["key_value"] == "unassigned"
    assert "value" not in strut.tool("aggregate", {"groups": items, "reducer": "count of failures"})["aggregates"][0]
    assert [row["n"] for row in strut.tool("rank", {"items": items, "criterion": "highest n first"})["ranked"]] == [
        21,
        10,
        1,
    ]


def test_a_scope_that_rests_on_extracted_values_makes_an_estimate_and_is_saved_with_its_plan(rfcs, strut):
    strut.tool("store_aspects", {"items": [{"document": "rfc-101.md", "risk": "high"}]})
    assert strut.ask("How many RFCs are there?", where="risk=high").estimate
    strut.plans.save("risky")
    assert [strut.ask("How many RFCs are there?", plan=plan).rows[0]["value"] for plan in ("risky", None)] == [1, 6]
