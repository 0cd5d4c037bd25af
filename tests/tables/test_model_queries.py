import pytest
from llguidance import LLMatcher

from strut.models.local.cpu.gbnf import to_lark
from strut.tables.model_queries.checks import checked
from strut.tables.model_queries.expectations import Expectations
from strut.tables.model_queries.fixed_forms import beside_the_row_before
from strut.tables.model_queries.grammar import grammar
from strut.tables.model_queries.in_words import in_words
from strut.tables.model_queries.neighbours import pairing_of
from strut.tables.model_queries.parsed_query import parse
from strut.tables.model_queries.reading import reading_in, with_verdicts
from strut.tables.query import run_query
from strut.tables.records import table_of
from strut.tables.samples import sample_of
from strut.tables.ties import with_ties

HEADER = ("place", "rider", "team", "beat", "level", "time", "day", "points", "prize")
ROWS = [
    ("1st", "Ana Lind (NOR)", "Alfa", "Beta", "Tier 10", "59:07.2", "6 May 1998", "25", "$10"),
    ("2nd", "Bo Chén (CHN)", "Beta", "Gamma", "Tier 2", "1:01:30", "1 June 1998", "20", "€20"),
    ("3rd", "Eva Roth (KEN)", "alfa", "Beta", "Tier 9", "1:02:00", "2 May 1999", "20", "$30"),
    ("Ret", "Tom O'Hara (KEN)", "Beta", "Alfa", "Tier 2", "", "9 May 2001", "", ""),
]
RACE = table_of([dict(zip(HEADER, row, strict=True)) for row in ROWS], "race")
BEFORE_ROTH = "SELECT team FROM race WHERE rowid < (SELECT rowid FROM race WHERE rider = 'Roth')"


def expecting(question):
    return Expectations(question, [sample_of(RACE)])


def results(written, question=""):
    sql = with_ties(checked(written, expecting(question)).sql, [RACE])
    return [row[0] for row in run_query(sql, [RACE]).rows]


def test_code_corrects_a_query_to_what_it_plainly_means():
    expected = {
        "SELECT points FROM race WHERE rider = 'bo chen'": [20],
        "SELECT points FROM race WHERE team = 'Betas'": [20, None],
        "SELECT points FROM race WHERE says('Ana Lind')": [25],
        "SELECT team FROM race WHERE NOT says('Tom O''H…')": ["Alfa", "Beta", "alfa"],
        "SELECT COUNT(*) FROM race WHERE team = 'ALFA'": [2],
        "SELECT COUNT(*) FROM race WHERE team != 'ALFA'": [2],
        "SELECT COUNT(*) FROM race WHERE team NOT IN ('beta')": [2],
        "SELECT COUNT(*) FROM race WHERE rider = 'Kenya'": [2],
        "SELECT COUNT(*) FROM race WHERE rider LIKE 'KEN%'": [2],
        "SELECT COUNT(*) FROM race WHERE rider NOT LIKE '%chen%'": [3],
        "SELECT points FROM race WHERE team = 'Ana Lind'": [25],
        "SELECT COUNT(*) FROM race WHERE team = 'Gamma'": [0],
        "SELECT team FROM race WHERE place = 'Ret'": ["Beta"],
        "SELECT place FROM race WHERE place = '2nd'": ["2nd"],
        "SELECT COUNT(*) FROM race WHERE level = 2": [2],
        "SELECT level FROM race ORDER BY level DESC LIMIT 1": ["Tier 10"],
        "SELECT points FROM race WHERE day = 'May 2, 1999'": [20],
        "SELECT COUNT(*) FROM race WHERE day > 1998": [2],
        "SELECT COUNT(*) FROM race WHERE day LIKE '%May%'": [3],
        "SELECT COUNT(*) FROM race WHERE month(day) = 'June'": [1],
        "SELECT month(day) FROM race GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1": ["May"],
        "SELECT MAX(day) FROM race": ["9 May 2001"],
        "SELECT team FROM race ORDER BY time LIMIT 1": ["Alfa"],
        "SELECT (SELECT time FROM race WHERE place = 3) - (SELECT time FROM race WHERE place = 2)": [30],
        "SELECT SUM(points) / COUNT(*) FROM race": [16.25],
        "SELECT (SELECT points FROM race WHERE team != 'St. X') / 2": [12.5],
        "SELECT DISTINCT year(day) / 10 * 10 FROM race": [1990, 2000],
        "SELECT team FROM race ORDER BY time LIMIT 2 OFFSET 1": ["Beta"],
        "SELECT day FROM race ORDER BY 1 LIMIT 2": ["6 May 1998", "1 June 1998"],
        "SELECT place FROM race WHERE points > (SELECT MAX(points) FROM race)": ["1st"],
        "SELECT SUM(prize) FROM race WHERE points > 0": [40, 20],
        "```sql\nSELECT place FROM race ORDER BY points LIMIT 1;\n```": ["2nd", "3rd"],
    }
    assert {written: results(written) for written in expected} == expected


def test_the_row_before_another_is_one_row_unless_all_are_asked_for():
    assert results(BEFORE_ROTH, "who is before roth") == ["Beta"]
    assert results(BEFORE_ROTH, "list all before roth") == ["Alfa", "Beta"]


@pytest.mark.parametrize(
    ("question", "written", "problem"),
    [
        ("total points against Gamma", "SELECT SUM(points) FROM race", "It ignores beat = 'Gamma'."),
        ("how many had over 20 points", "SELECT COUNT(*) FROM race", "It ignores 20."),
        ("points in 1999", "SELECT points FROM race", "It ignores 1999."),
        ("how many riders", "SELECT rider FROM race", "It gives no number."),
        ("the difference in points", "SELECT MAX(points) FROM race", "It subtracts nothing."),
        ("points of Delta", "SELECT SUM(points) FROM race WHERE team = 'Delta'", "No row has team = 'Delta'."),
        ("", "SELECT 42", "It reads no table."),
        ("", "SELECT speed FROM race", "There is no column speed."),
        ("", "SELECT FROM WHERE (", "It is not valid SQL"),
        ("", "DROP TABLE race", "Only one SELECT"),
        ("", "SELECT 1 FROM race; DROP TABLE race", "Only one SELECT"),
        ("", "SELECT 1 FROM race WHERE says('a') AND says('b')", "may be used once"),
    ],
)
def test_a_faulty_query_gets_a_reason_to_repair_it_by(question, written, problem):
    assert problem in checked(written, expecting(question)).problem


def test_a_name_or_figure_that_neither_table_nor_query_has_is_reported():
    query = checked("SELECT SUM(points) FROM race", expecting("What were the total points in Paris in 2031?"))
    assert (query.problem, query.unapplied) == ("", ["2031", "Paris"])


def test_the_values_that_a_question_names_are_found_despite_slips():
    named = expecting("did eva rooth or o'hara ride on june 1st, 1998?").named
    assert list(map(str, named)) == ["rider = 'Eva Roth (KEN)'", "rider = 'Tom O''Hara (KEN)'", "day = '1998-06-01'"]


@pytest.mark.parametrize(
    "question",
    [
        "who won?",
        "who was faster, Lind or Roth?",
        "more than 3.5?",
        "what share is Alfa?",
        "share of each",
        "the median in each team",
        'a "b" \\',
    ],
)
def test_the_engine_accepts_the_grammar(question):
    assert not LLMatcher.validate_grammar(to_lark(grammar(expecting(question), "READ")))


def test_a_condition_that_takes_reading_is_split_from_the_exact_ones():
    sql = "SELECT count(*) FROM race WHERE points = 20 AND (NOT says('crashed') OR place = 1)"
    reading = reading_in(sql)
    assert (reading.criterion, run_query(reading.narrowing, [RACE]).rows) == ("crashed", [[2], [3]])
    assert run_query(with_verdicts(sql, [2]), [RACE]).rows == [[1]]


def test_a_query_is_said_in_words():
    sql = "SELECT team, AVG(points) FROM race WHERE year(day) > 1998 AND NOT team IN ('a', 'b') GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
    assert in_words(parse(sql)) == (
        "team and the mean of points in race where the year of day is over 1998 and team is not “a” or “b”, "
        "for each team, in order of the mean of points from the highest, taking 1"
    )


STAFF = table_of(
    [
        {"name": name, "team": team, "contract": contract, "pay_thousands": pay}
        for name, team, contract, pay in [
            ("Ada", "Red", "temporary", 50),
            ("Ben", "Red", "permanent", 50),
            ("Cy", "Red", "permanent", 20),
            ("Di", "Blue", "permanent", 30),
        ]
    ],
    "staff",
)


@pytest.mark.parametrize(
    ("question", "written", "right"),
    [
        (
            "who earns most in each team?",
            "SELECT team, MAX(pay_thousands) FROM staff GROUP BY team",
            [["Red", "Ada", 50], ["Red", "Ben", 50], ["Blue", "Di", 30]],
        ),
        (
            "who earns least in each team?",
            "SELECT name FROM staff WHERE pay_thousands = (SELECT MIN(pay_thousands) FROM staff GROUP BY team)",
            [["Cy"], ["Di"]],
        ),
        ("how many earn over 25 thousand?", "SELECT COUNT(*) FROM staff WHERE pay_thousands > 25000", [[3]]),
        ("what is the 50th percentile of pay?", "SELECT percentile(pay_thousands, 50) FROM staff", [[40]]),
        (
            "standard deviation of pay",
            "SELECT stddev(pay_thousands), var_pop(pay_thousands) FROM staff",
            [[15, 168.75]],
        ),
        (
            "the median pay of the Red team",
            "SELECT pay_thousands FROM staff WHERE team = 'Red' ORDER BY 1 LIMIT 1 "
            "OFFSET (SELECT COUNT(*) / 2 FROM staff WHERE team = 'Red')",
            [[50]],
        ),
        ("how many earn over 25?", "SELECT COUNT(*) FROM staff WHERE pay_thousands > 25", [[3]]),
        ("", "SELECT COUNT(*) AS team, median(pay_thousands) AS median(pay_thousands) FROM staff", [[4, 40]]),
        (
            "what share of the staff is temporary?",
            "SELECT 100.0 * SUM(contract = 'temporary') / COUNT(*) FROM staff WHERE contract = 'temporary'",
            [[25]],
        ),
    ],
)
def test_a_query_on_groups_shares_or_scaled_figures_is_corrected(question, written, right):
    query = checked(written, Expectations(question, [sample_of(STAFF)]))
    assert (query.problem, run_query(query.sql, [STAFF]).rows) == ("", right)
    assert ("PERCENTILE_CONT" in query.sql, "AS team" in query.sql) == (False, False)


@pytest.mark.parametrize(
    ("question", "written", "problem"),
    [
        ("what share is temporary", "SELECT COUNT(*) FROM staff WHERE contract = 'temporary'", "by no total"),
        ("what share is temporary", "SELECT 100.0 * SUM(contract = 'temporary') / 7 FROM staff", "not the total"),
        ("share of each team", "SELECT team, 100.0 * COUNT(*) / SUM(1) * 100 FROM staff GROUP BY 1", "100 twice"),
        ("share of pay", "SELECT pay_thousands / (SELECT SUM(pay_thousands) FROM staff) FROM staff", "each row"),
        ("", "SELECT team, pay_thousands / SUM(pay_thousands) FROM staff GROUP BY team", "any one row"),
        ("the median pay", "SELECT AVG(pay_thousands) FROM staff", "no median"),
        ("the median pay", "SELECT pay_thousands FROM staff ORDER BY 1 LIMIT 2 OFFSET 1", "no median"),
        ("the standard deviation of pay", "SELECT AVG(pay_thousands) FROM staff", "Use stddev()"),
        ("the 90th percentile of pay", "SELECT MAX(pay_thousands) * 90 / 100 FROM staff", "Use percentile()"),
        ("", "SELECT team FROM staff WHERE pay_thousands > 40 GROUP BY team HAVING COUNT(*) = 0", "NOT IN"),
    ],
)
def test_a_query_that_is_wrong_whatever_the_rows_is_sent_back(question, written, problem):
    assert problem in checked(written, Expectations(question, [sample_of(STAFF)])).problem


@pytest.mark.parametrize(
    ("years", "pairing"),
    [
        ([2019, 2020, 2021], "b.rowid = a.rowid + 1"),
        ([2021, 2020, 2019], "b.rowid = a.rowid - 1"),
        ([2020, 2019, 2021], "b.year = a.year + 1"),
        ([2019, 2019, 2020], None),
    ],
)
def test_the_row_before_is_the_earlier_one_however_the_table_is_sorted(years, pairing):
    table = table_of([{"year": year, "visitors": 5} for year in years], "visits")
    rules = grammar(Expectations("when did visitors fall from the previous year?", [sample_of(table)]), "")
    assert pairing in rules if pairing else " AS b ON " not in rules
    assert not LLMatcher.validate_grammar(to_lark(rules))


def sales(rows):
    return table_of([dict(zip(("store", *rows[0]), row, strict=True)) for row in rows[1:]], "sales")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("column", "period", "times"),
    [
        ("month", "month", ["January", "February", "March"]),
        ("year", "year", [2019, 2020, 2021]),
        ("date", "quarter", ["2024-01-05", "2024-04-05", "2024-07-05"]),
    ],
)
def test_a_row_is_compared_with_the_one_before_it_of_the_same_store(column, period, times, step):
    revenues = {"North": [10, 20, 15], "South": [900, 800, 700]}
    rows = [(store, time, revenues[store][at]) for at, time in enumerate(times) for store in revenues]
    table = sales([(column, "revenue"), *rows[::step]])
    expected = Expectations(f"when was revenue lower than the previous {period}?", [sample_of(table)])
    pairing = pairing_of(expected.samples[0], expected)
    written = f"SELECT b.revenue - a.revenue FROM sales AS a JOIN sales AS b ON {pairing} WHERE b.revenue < a.revenue"
    assert sorted(run_query(checked(written, expected).sql, [table]).rows) == [[-100], [-100], [-5]]
    assert "not the next" in checked(written.replace(pairing, "b.rowid = a.rowid + 1"), expected).problem


@pytest.mark.parametrize("question", ["how many times was revenue", "how many months was North's revenue"])
def test_a_count_of_falls_must_compare_the_rows(question):
    table = sales([("month", "revenue"), ("North", "May", 1), ("North", "June", 2)])
    expected = Expectations(f"{question} lower than the previous month?", [sample_of(table)])
    form = beside_the_row_before(expected)
    assert form.startswith(
        '"COUNT(*)" " FROM sales AS a JOIN sales AS b ON b.rowid = a.rowid + 1" " WHERE " ("b.revenue <'
    )
    assert not LLMatcher.validate_grammar(to_lark(grammar(expected, "")))


def test_the_day_before_is_not_taken_for_the_month_before():
    table = sales([("date", "revenue"), *(("North", f"2024-0{1 + day // 3}-0{1 + day}", day) for day in range(6))])
    pairings = [
        pairing_of(sample := sample_of(table), Expectations(f"revenue fell from the previous {period}", [sample]))
        for period in ("day", "month")
    ]
    assert pairings == ["b.rowid = a.rowid + 1", None]


ORDERS = sales(
    [
        ("status", "year", "amount"),
        ("Lyon", "paid", 2020, 10),
        ("Lyon", "open", 2020, 20),
        ("Oslo", "paid", 2020, 50),
        ("Oslo", "paid", 2021, 40),
        ("Oslo", "paid", 2021, 0),
    ]
)
OF_AMOUNT = "SELECT 100.0 * SUM(amount) / (SELECT SUM(amount) FROM sales) FROM sales WHERE store = 'Lyon' AND "


@pytest.mark.parametrize(
    ("question", "written", "percent"),
    [
        ("what share of the paid amount came from Lyon?", OF_AMOUNT + "status = 'paid'", 10),
        ("what is Lyon's share of the paid amount?", OF_AMOUNT + "status = 'paid'", 10),
        ("of the paid amount, what share is Lyon's?", OF_AMOUNT + "status = 'paid'", 10),
        ("what share of the amount came from Lyon in 2020?", OF_AMOUNT + "year = 2020", 37.5),
        ("what share of the overall amount came from Lyon in 2020?", OF_AMOUNT + "year = 2020", 25),
        ("what share of the amount is open and from Lyon?", OF_AMOUNT + "status = 'open'", 100 / 6),
        (
            "what percentage of sales in Lyon were paid?",
            "SELECT 100.0 * SUM(store = 'Lyon' AND status = 'paid') / COUNT(*) FROM sales",
            50,
        ),
        (
            "what percentage of sales in Lyon were paid?",
            "SELECT 100.0 * SUM(store = 'Lyon') / COUNT(*) FROM sales WHERE status = 'paid'",
            50,
        ),
        (
            "what is the percentage of paid sales in Lyon?",
            "SELECT 100.0 * SUM(status = 'paid') / COUNT(*) FROM sales WHERE store = 'Lyon'",
            50,
        ),
        (
            "what is the share of 2021 sales among the paid ones?",
            "SELECT 100.0 * SUM(year = 2021) / COUNT(*) FROM sales WHERE status = 'paid'",
            50,
        ),
        ("what percentage of sales were in 2021?", "SELECT 100.0 * SUM(year = 2021) / COUNT(*) FROM sales", 40),
    ],
)
def test_a_share_is_of_the_whole_that_the_question_names(question, written, percent):
    query = checked(written, Expectations(question, [sample_of(ORDERS)]))
    assert (query.problem, run_query(query.sql, [ORDERS]).rows) == ("", [[pytest.approx(percent)]])
