"""Operators and questions, compiled to SQL, against the same arithmetic in plain Python."""

import operator
import statistics
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import write

COMPARISONS = {"=": operator.eq, "!=": operator.ne, ">": operator.gt, "<=": operator.le}
REDUCERS = {"sum": sum, "mean": statistics.fmean, "min": min, "max": max}
CITIES, TAGS = ["Oslo", "Lima", "St John's"], ["red", "blue", "green"]
WORDS = {"=": "exactly", ">": "over", "<=": "at most"}
FOLDERS = count()

RECORDS = st.lists(
    st.fixed_dictionaries(
        {"city": st.sampled_from(CITIES), "size": st.integers(-20, 20)},
        optional={
            "tags": st.lists(st.sampled_from(TAGS), min_size=1, unique=True),
            "created": st.dates().map(lambda day: f"{2019 + day.year % 3}-{day.month:02}-15"),
            "cost": st.integers(0, 8000).map(lambda quarters: quarters / 4),
        },
    ),
    min_size=1,
    max_size=12,
)
CONDITIONS = st.one_of(
    st.tuples(st.just("city"), st.sampled_from(["=", "!="]), st.sampled_from(CITIES)),
    st.tuples(st.just("tags"), st.sampled_from(["=", "!="]), st.sampled_from(TAGS)),
    st.tuples(st.sampled_from(["size", "cost"]), st.sampled_from(list(COMPARISONS)), st.integers(-5, 500)),
    st.tuples(st.just("created"), st.sampled_from(list(COMPARISONS)), st.sampled_from(["2020", "2020-06"])),
)


def meets(record, condition):
    key, sign, value = condition
    if key not in record:
        return False
    if key == "tags":
        return (value in record[key]) == (sign == "=")
    return COMPARISONS[sign](record[key][: len(value)] if key == "created" else record[key], value)


def written(conditions):
    return [f"{key}{sign}{value}" for key, sign, value in conditions]


def groups_of(records, key):
    groups = {}
    for record in records:
        names = {"tags": record.get("tags"), "city": [record["city"]], "year(created)": [record.get("created", "")[:4]]}
        for name in names[key] or [""]:
            groups.setdefault(name or "unassigned", []).append(record)
    return groups


def reduced(records, function):
    values = [record["cost"] for record in records if "cost" in record]
    return pytest.approx(REDUCERS[function](values), rel=1e-5) if values else None


@settings(max_examples=25)
@given(
    RECORDS,
    st.lists(CONDITIONS, max_size=2),
    st.lists(CONDITIONS, max_size=2),
    st.lists(CONDITIONS, max_size=1),
    st.sampled_from(["city", "tags", "year(created)"]),
    st.sampled_from(list(REDUCERS)),
)
def test_the_exact_operators_agree_with_plain_python(strut, records, where, either, unless, key, function):
    records = [*records, {"city": "Oslo", "size": 0, "tags": ["red"], "created": "2020-06-15", "cost": 1.5}]
    records = [record | {"n": number} for number, record in enumerate(records)]
    expected = [
        record
        for record in records
        if all(meets(record, one) for one in where)
        and (not either or any(meets(record, one) for one in either))
        and not any(meets(record, one) for one in unless)
    ]
    conditions = {"where": written(where), "either": written(either), "unless": written(unless)}
    kept = strut.tool("filter", {"items": records, **conditions})["items"]
    assert [row["n"] for row in kept] == [record["n"] for record in expected]

    groups = strut.tool("groupby", {"items": records, "key": key})["groups"]
    totals = strut.tool("aggregate", {"groups": groups, "reducer": f"{function} cost"})["aggregates"]
    assert {row["key_value"]: row["value"] for row in totals} == {
        name: reduced(members, function) for name, members in groups_of(records, key).items()
    }
    ranked = strut.tool("rank", {"items": records, "criterion": "lowest size"})["ranked"]
    assert [row["n"] for row in ranked] == [record["n"] for record in sorted(records, key=lambda own: own["size"])]


@settings(max_examples=12)
@given(RECORDS, st.sampled_from(list(WORDS)), st.integers(1, 15), st.sampled_from(list(REDUCERS)), st.booleans())
def test_a_question_and_its_query_agree_with_plain_python(workspace, strut, records, sign, bound, function, as_table):
    records = [*records, {"city": "Oslo", "size": bound + (sign == ">"), "cost": 2.25}]
    fields = [{key: record.get(key, "") for key in ("city", "size", "cost")} for record in records]
    files = {"items.csv": "city,size,cost\n" + "".join("{city},{size},{cost}\n".format(**own) for own in fields)}
    if not as_table:
        note = "---\ncity: {city}\nsize: {size}\ncost: {cost}\n---\nA note.\n"
        files = {f"{n}.md": note.format(**own) for n, own in enumerate(fields)}
    folder = write(workspace / f"set{next(FOLDERS)}", files)
    answer = strut.ask(f"What is the {function} cost per city of the items with size {WORDS[sign]} {bound}?", folder)
    groups = groups_of([record for record in records if meets(record, ("size", sign, bound))], "city")
    expected = {name: reduced(members, function) for name, members in groups.items()}
    assert {row["key_value"]: row["value"] for row in answer.rows} == expected
    assert dict(strut.sql(answer.query, corpus=folder.name).rows) == expected
