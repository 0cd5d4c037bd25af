import math
import random
import statistics
from collections import defaultdict

import pytest

from strut import InputError
from strut.base.limited_process import ProcessLimits
from strut.tables import query
from strut.tables.query import run_query
from strut.tables.records import table_of
from strut.tables.table import AmbiguousColumn, QueryError
from tests.support.tables import read_in

COSTS = [
    {"item": "rope", "shop": "Zürich", "cost": "$10", "day": "01/02/2024", "place": "1st", "bought": "3 May 2024"},
    {"item": "hook", "shop": "Oslo", "cost": "€20", "day": "03/04/2024", "place": "2nd", "bought": "4 May 2024"},
    {"item": "net", "shop": "Zürich", "cost": "$30", "day": "05/06/2024", "place": "Ret", "bought": "5 June 2024"},
]


def ask(sql, **options):
    return run_query(sql, [table_of(COSTS, "t")], **options)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(cost) FROM t",
        "SELECT cost_unit, avg(cost * 2) FROM t",
        "SELECT median(cost) FROM t WHERE cost_unit != '¥'",
        "SELECT item FROM t ORDER BY cost DESC LIMIT 1",
        "SELECT sum(cost) OVER (ORDER BY rowid) FROM t",
        "SELECT shop, sum(cost) AS spent FROM t GROUP BY shop ORDER BY spent DESC LIMIT 1",
        "WITH a AS (SELECT cost + 0 AS x FROM t) SELECT total(x) FROM a",
        "WITH a(x) AS (SELECT cost FROM t) SELECT sum(x) FROM a",
        "SELECT sum(s) FROM (SELECT sum(cost) AS s FROM t GROUP BY shop)",
        'SELECT sum(u."Cost") FROM (SELECT * FROM t) AS u',
        "SELECT max(day) FROM t",
        "SELECT count(*) FROM t WHERE day = '2024-02-01'",
        "SELECT month(day) FROM t",
    ],
)
def test_what_is_ambiguous_is_named_and_gives_no_figure(sql):
    with pytest.raises(AmbiguousColumn, match=r"\$ and €|day or the month first"):
        ask(sql)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT cost_unit, sum(cost) FROM t GROUP BY 1", [["$", 40], ["€", 20]]),
        ("SELECT cost_unit, sum(cost) AS s FROM t GROUP BY 1 ORDER BY s", [["€", 20], ["$", 40]]),
        ("SELECT sum(cost) FROM t WHERE shop = 'Zürich'", [[40]]),
        ("SELECT sum(CASE WHEN shop = 'Oslo' THEN cost ELSE 0 END) FROM t", [[20]]),
        ("SELECT sum(cost * iif(cost_unit = '€', 2, 1)) FROM t", [[80]]),
        ("SELECT count(cost), count(DISTINCT day), min(year(day)) FROM t", [[3, 3, 2024]]),
        ("SELECT group_concat(item), sum(shop = 'Oslo'), sum(length(item)) FROM t", [["rope,hook,net", 1, 11]]),
        ("SELECT item FROM t WHERE place = '2' AND place_text = '2nd' AND month(bought) = 5", [["hook"]]),
        ("SELECT item FROM t WHERE rowid = 1 + (SELECT rowid FROM t WHERE fold(shop) = 'oslo')", [["net"]]),
        ("WITH files AS (SELECT 1) SELECT count(*), 0.1 + 0.2, 1e999, x'00' FROM files", [[1, 0.3, None, "00"]]),
    ],
)
def test_what_has_one_meaning_is_answered(sql, rows):
    assert ask(sql).rows == rows


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ('SELECT sum("plaec") FROM t', "There is no column plaec. The columns are item, shop"),
        ("SELECT sum(item) FROM t", "number(item)"),
        ("SELECT avg(CAST(cost_text AS REAL)) FROM t", "number(cost_text)"),
        ("SELECT item FROM t WHERE shop > 5", "number(shop)"),
        ("SELECT item FROM t WHERE place = 'Ret'", "use place_text"),
        ("SELECT item FROM t WHERE bought = '3 May 2024'", "YYYY-MM-DD"),
        ("SELECT max(bought) - min(bought) FROM t", "julianday(bought)"),
        ("SELECT * FROM nothing_here", "The tables are t."),
    ],
)
def test_a_query_that_sqlite_would_answer_wrongly_is_told_what_to_change(sql, advice):
    with pytest.raises(QueryError) as caught:
        ask(sql)
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    ("files", "table", "cause"),
    [
        ({"t.csv": "id,amount,currency\n1,10,USD\n2,20,EUR\n"}, "t", "by currency"),
        ({"t.csv": "item,amount,unit\nrice,5,kg\nsalt,300,g\n"}, "t", "kg and g"),
        ({"t.csv": "item,amount\nrice,5%\nsalt,0.07\n"}, "t", "% and figures with no unit"),
        ({"t.csv": "item;amount\nrope;1,234\nhook;2,500\n"}, "t", "decimal mark or a thousands separator"),
        ({"a.csv": "item,amount\nrope,$10\n", "b.csv": "item,amount\nhook,€20\n"}, "all_data", "€"),
    ],
)
def test_a_plain_sum_of_a_file_is_refused_with_the_cause(strut, files, table, cause):
    read_in(strut, files)
    with pytest.raises(InputError, match=cause):
        strut.sql(f"SELECT sum(amount) FROM {table}")


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT item FROM t ORDER BY bought DESC LIMIT 2", [3, 2]),
        ("SELECT shop, count(*) AS n FROM t GROUP BY shop HAVING n > 1", [1, 3]),
        ("SELECT DISTINCT shop FROM t WHERE shop != 'Oslo'", [1, 3]),
        ("SELECT item FROM t WHERE place > (SELECT min(place) FROM t)", [2]),
        ("SELECT (SELECT place FROM t WHERE item = 'hook') - (SELECT place FROM t WHERE item = 'rope')", [2, 1]),
        ("SELECT b.item FROM t AS a JOIN t AS b ON b.rowid = a.rowid + 1 WHERE a.item = 'hook'", [2, 3]),
    ],
)
def test_a_result_names_the_rows_behind_it(sql, rows):
    assert ask(sql, with_sources=True).sources == {"t": rows}


@pytest.mark.parametrize("rows", [2, 50_001], ids=["copied", "read in place"])
def test_no_query_writes_attaches_loads_or_reads_anything_else(strut, workspace, rows):
    read_in(strut, {"t.csv": "x\n" + "1\n" * rows, "a.md": "Private words."})
    forbidden = [
        *["DELETE FROM t", "SELECT 1; DROP TABLE t", "WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a", "/* */ ;"],
        *[f"ATTACH '{workspace}/new.db' AS a", f"VACUUM INTO '{workspace}/new.db'", "PRAGMA query_only = OFF"],
        *[
            "SELECT load_extension('x') FROM t",
            "SELECT readfile('data/a.md')",
            "SELECT fts3_tokenizer('simple') FROM t",
        ],
        *["SELECT text FROM t, chunks", "SELECT count(*) FROM t, chunks", "SELECT sql FROM t, sqlite_temp_master"],
        *[
            "SELECT file FROM t, pragma_database_list",
            'SELECT c0 FROM t, "STRUT$cells_4"',
            "SELECT name FROM t, dbstat",
        ],
    ]
    for sql in forbidden:
        with pytest.raises(InputError):
            strut.sql(sql)
    assert strut.sql("SELECT count(*) FROM t").rows == [[rows]]
    assert not (workspace / "new.db").exists()


@pytest.mark.parametrize(
    ("sql", "limit"),
    [
        ("WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n", "seconds"),
        (f"SELECT '{'a' * 50}!' REGEXP '(a+)+$'", "seconds"),
        (
            "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT zeroblob(1e7) || x FROM n ORDER BY 1",
            "memory",
        ),
    ],
)
def test_a_query_is_stopped_at_its_limits(monkeypatch, sql, limit):
    monkeypatch.setattr(query, "limits_for", lambda tables: ProcessLimits(0.5 if limit == "seconds" else 20, 200))
    with pytest.raises(QueryError, match=limit):
        ask(sql)


def test_a_result_without_end_is_cut_and_says_so():
    result = ask("WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT x FROM n", most_rows=5)
    assert (len(result.rows), result.notes) == (5, ["The result is cut off after 5 rows."])


SPELLINGS = [
    (",", lambda value: f"{value:.2f}"),
    (",", lambda value: f"${value:,.2f}" if value >= 0 else f"(${-value:,.2f})"),
    (",", lambda value: f"{value:,.2f}"),
    (";", lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,"))),
    ("\t", lambda value: f"{value:.2f} kg"),
]
AGGREGATES = {
    "count(amount)": len,
    "sum(amount)": math.fsum,
    "avg(amount)": statistics.fmean,
    "min(amount)": min,
    "max(amount)": max,
    "median(amount)": statistics.median,
    "stddev_pop(amount)": statistics.pstdev,
    "percentile(amount, 25)": lambda values: statistics.quantiles(
        values * (1 + (len(values) == 1)), method="inclusive"
    )[0],
}


@pytest.mark.parametrize("seed", range(len(SPELLINGS)))
def test_random_queries_agree_with_plain_python(strut, seed):
    chance, (delimiter, spell) = random.Random(seed), SPELLINGS[seed]
    cities = ["Oslo", "São Paulo", "Portland, OR", "O'Fallon"]
    rows = [
        (
            chance.choice(cities),
            chance.randint(2020, 2023),
            chance.choice([None, *[chance.randint(-(10**5), 10**7) / 100] * 5]),
        )
        for _ in range(60)
    ]
    lines = [
        (city, f"{chance.randint(13, 28)}/03/{year}", "" if amount is None else spell(amount))
        for city, year, amount in rows
    ]
    lines = [("City", "Day", "Amount"), *lines, ("Total", "", spell(sum(row[2] or 0 for row in rows)))]
    read_in(strut, {"t.csv": "\n".join(delimiter.join(f'"{cell}"' for cell in line) for line in lines)})
    for _ in range(20):
        aggregate, key = chance.choice(list(AGGREGATES)), chance.randrange(2)
        year, least, city = chance.randint(2020, 2023), chance.randint(-1000, 50_000), chance.choice(cities)
        groups = defaultdict(list)
        for row in rows:
            if row[2] is not None and row[2] > least and (row[1] >= year or row[0] == city):
                groups[row[key]].append(row[2])
        name = city.replace("'", "''")
        result = strut.sql(
            f"""SELECT {["city", "year(day)"][key]}, {aggregate} FROM t
                WHERE amount > {least} AND (day >= '{year}-01-01' OR city = '{name}') GROUP BY 1"""
        )
        assert dict(result.rows) == pytest.approx(
            {group: AGGREGATES[aggregate](values) for group, values in groups.items()}
        )
