"""Workbooks beside contracts: which of them a question is for."""

import re

import pytest

from strut.questions.which_documents import which_documents
from tests.support.files import write

SALES = "account_no,name,ext_price,date\n"
FILES = {
    "sales-jan-2014.csv": f"{SALES}1,Halden,10.5,2014-01-03\n2,Mora,20,2014-01-09\n",
    "sales-feb-2014.csv": f"{SALES}1,Halden,7,2014-02-03\n2,Mora,1,2014-02-11\n",
    "sales-mar-2014.csv": f"{SALES}1,Halden,9,2014-03-03\n2,Mora,2,2014-03-11\n",
    "cleanup.csv": "customer,sales\nHalden,500.5\nMora,300\n",
    "tiers.csv": "account_no,name,tier\n1,Halden,gold\n2,Mora,silver\n",
    "other-shop.csv": "account_no,buyer,sum_paid,date\n8,A,5,2016-01-03\n9,B,7,2016-01-09\n",
    "salesfunnel.csv": "rep,product,stage\nAda,CPU,won\nBen,CPU,lost\nAda,Disk,won\n",
    "rates.csv": "item,priority,shipping_cost\nCereal,slow,8\nCereal,express,11\nFruit,express,6\n",
    "contracts/halden.md": "---\ndate: 2013-05-01\n---\n# Halden\n\nThis agreement is governed by the laws of Norway.\n\n"
    "The total price of the extra insulation is 500 euros.\n",
    "contracts/mora.md": "# Mora\n\nThis agreement is governed by the laws of Peru.\n\nThe buyer bears the shipping cost.\n",
    "travel.md": "# Travel\n\nThis policy is governed by the laws of Norway.\n",
}


@pytest.fixture
def shown(workspace, modelled, server):
    """The tables that the model is shown for a question."""
    folder = write(workspace / "office", FILES)

    def tables(question):
        server.requests.clear()
        server.script = lambda request: "READ" if "SQLite queries" in request["messages"][0]["content"] else None
        modelled.ask(question, folder, dry_run=True)
        asked = [request for request in server.requests if "SQLite queries" in request["messages"][0]["content"]]
        return asked[0]["messages"][-1]["content"] if asked else ""

    return tables


def test_a_table_is_asked_if_it_has_more_of_the_question_than_any_passage(shown):
    assert "20" in shown("What were total sales in January 2014?").partition("ext_price:")[2].partition("\n")[0]
    quarter = shown("Which customer bought the most in Q1 2014, by revenue?")
    assert ("Table all_sales" in quarter, "BETWEEN 7 AND 9" in quarter) == (True, True)
    assert "Table salesfunnel" in shown("How many deals in the funnel were won?")
    assert "Table rates" in shown("What does it cost to ship cereal express?")


def test_tables_are_joined_on_values_that_they_share(workspace, modelled, server):
    query = (
        "SELECT SUM(ext_price) FROM sales_jan_2014 JOIN tiers USING (account_no) WHERE tier = 'gold' AND year(date) = 1"
    )
    server.script = lambda request: query
    answer = modelled.ask("how much did gold accounts spend in january", write(workspace / "office", FILES))
    assert (answer.short_answer, "other_shop" in server.requests[0]["messages"][-1]["content"]) == ("10.5", False)


def test_a_quarter_is_three_months_and_a_name_that_both_tables_have_is_one(workspace, modelled, server):
    joined = "all_sales JOIN customers ON all_sales.account_no = customers.account_no"
    best = "GROUP BY name ORDER BY SUM(ext_price) DESC LIMIT 1"
    server.script = lambda request: f"SELECT name FROM {joined} WHERE year(date) = 2014 AND month(date) = 1 {best}"
    files = {name: text for name, text in FILES.items() if name.startswith("sales-")}
    folder = write(workspace / "office", files | {"customers.csv": FILES["tiers.csv"]})
    answer = modelled.ask("Which customer bought the most in Q1 2014, by revenue?", folder)
    assert (answer.short_answer, "BETWEEN 1 AND 3" in answer.query) == ("Halden", True)


@pytest.mark.parametrize("where", ["", " WHERE month(date) = 1", " WHERE date >= '2014-01-01' AND date < '2014-02-01'"])
def test_a_month_that_the_file_or_the_query_has_is_applied(workspace, modelled, server, where):
    server.script = lambda request: f"SELECT SUM(ext_price) FROM t{where}"
    answer = modelled.ask("What were total sales in January 2014?", write(workspace / "office", FILES))
    assert (answer.short_answer, answer.unapplied) == ("30.5", [])


def test_the_text_is_read_if_a_passage_has_as_much_of_the_question(shown):
    assert not shown("What is the total price of the extra insulation?")
    assert not shown("Who bears the shipping cost?")
    assert not shown("How many products must a dealer stock?")
    assert not shown("How many employees resigned in 2014?")


@pytest.mark.parametrize("period", ["since February", "before March 2014", "in January and March"])
def test_a_range_of_time_is_asked_of_all_the_files(shown, period):
    assert re.findall(r"Table (\w+)", shown(f"What was the median ext price of sales {period}?")) == ["all_sales"]


def test_tables_that_each_have_their_own_ids_are_joined_by_a_key(workspace, modelled, server):
    files = {"orders.csv": "id,customer_id,amount\n71,1,5\n72,2,7\n", "customers.csv": "id,country\n1,Norway\n2,Peru\n"}
    server.script = lambda request: (
        "SELECT COUNT(*) FROM orders JOIN customers ON customer_id = customers.id WHERE country = 'Norway'"
    )
    assert modelled.ask("How many orders came from Norway?", write(workspace / "shop", files)).short_answer == "1"


def test_a_column_of_a_file_is_never_added_up_over_the_other_documents(workspace, strut):
    answer = strut.ask("What were total sales in January 2014?", write(workspace / "office", FILES))
    assert (answer.short_answer, answer.query) == (None, None)


def test_decision_records_in_restructured_text_are_listed_by_their_status(workspace, strut):
    record = (
        "{0}\n####\n\nStatus\n******\n\n**{1}** 2023-05-11\n\nContext\n*******\n\nWe had to choose, and so we chose.\n"
    )
    states = {"0001-bus": "Accepted", "0002-avro": "Accepted", "0003-outbox": "Provisional"}
    files = {f"docs/decisions/{name}.rst": record.format(name[5:8], status) for name, status in states.items()}
    answer = strut.ask("which ADRs are not accepted yet", write(workspace / "repo", files | {"README.md": "Events."}))
    assert answer.short_answer == "docs/decisions/0003-outbox.rst"


def test_a_question_about_which_documents_judges_each_of_that_kind(workspace, modelled):
    answer = modelled.ask("Which contracts are governed by Norwegian law?", write(workspace / "office", FILES))
    assert (answer.plan.name, answer.short_answer) == ("list", "contracts/halden.md")
    assert answer.coverage.total == 2


@pytest.mark.parametrize(
    ("question", "criterion"),
    [
        ("which of our contracts allow subletting", "allow subletting"),
        ("Which papers discuss clocks?", "discuss clocks"),
        ("Which documents are needed for a visa?", None),
        ("What reports are due in March?", None),
        ("Which contracts did Mora sign?", None),
        ("Which cities have a port?", None),
        ("Which contracts have the highest value?", None),
        ("Which contracts are due first?", None),
        ("Which articles cover erasure?", None),
        ("Which contracts are governed by English law and when do they expire?", None),
        ("What contracts are there?", None),
    ],
)
def test_only_a_question_about_these_documents_is_taken_for_one(question, criterion):
    which = which_documents(question, lambda: ["contracts/a.pdf", "contracts/b.pdf", "c.md"], ["office"])
    assert (which and which.criterion) == criterion
