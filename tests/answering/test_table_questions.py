import json

import pytest

from strut import Strut
from tests.support.files import RFCS, write

ORDERS = """id,city,status,amount,customer_id
1,Oslo,paid,10,1
2,Oslo,refunded,25,2
3,Lima,paid,40,1
4,Lima,Paid,5,2
5,Pune,open,20,2
"""
CUSTOMERS = "id,name,tier\n1,Halden,pro\n2,Mora,free\n"


@pytest.fixture
def shop(workspace, strut):
    strut.index(folder := write(workspace / "shop", {"orders.csv": ORDERS}))
    return folder


def queries(server, *replies):
    """The model writes these in turn. Returns what it was asked for each."""
    asked, left = [], list(replies)

    def script(request):
        if "SQLite queries" not in request["messages"][0]["content"]:
            return None
        asked.append(request["messages"][-1]["content"])
        return left.pop(0)

    server.script = script
    return asked


def test_the_rules_answer_by_one_query_that_is_shown_and_cites_its_rows(shop, strut):
    answer = strut.ask("What is the total amount of paid orders?")
    assert (answer.answer[:3], answer.short_answer, answer.found, answer.plan.name) == ("55 ", "55", "yes", "count")
    assert (strut.sql(answer.query).rows, answer.query in answer.answer) == ([[55]], True)
    assert sorted(citation.lines[0] for citation in answer.citations) == [2, 4, 5]
    expected = {
        "How many records are there?": "5",
        "What is the largest amount?": "40",
        "Which city has the most orders?": "Oslo: 2, Lima: 2",
        "Which cities have refunded orders?": "Oslo",
        "What share of orders are paid?": "60.0%",
        "List the paid orders": "1, 3, 4",
    }
    assert {question: strut.ask(question).short_answer for question in expected} == expected


def test_what_the_rules_would_misread_gets_no_figure(shop, strut):
    questions = """largest amount in each city
        which cities have no refunded orders
        which cities have only paid orders
        how much did we make in each city
        what is the median amount
        what is the second largest amount
        what share of the total amount is from Oslo
        cities with more than 1 order
        how many cities have one order
        cities with a total amount over 30
        which orders are above the average amount
        how many orders have an amount over the average
        total and average amount per city
        number of orders and total amount by city
        which city has the highest amount
        cities without any refunded orders
        cities with no refunded orders
        total and highest amount of paid orders
        total orders
        what is the number of amount in Oslo""".split("\n")
    answers = {question: strut.ask(question) for question in questions}
    assert [question for question, answer in answers.items() if answer.plan.name != "columns"] == []
    assert all((answer.short_answer, answer.found) == (None, "no") and answer.unapplied for answer in answers.values())


def test_a_year_that_is_asked_for_or_is_the_tables_last_is_not_computed(workspace, strut):
    strut.index(
        write(workspace / "d", {"races.csv": "year,competition\n1994,Games\n1998,Cup\n1998,Games\n1999,Open\n"})
    )
    questions = ("which year had the most competitions?", "what is the competition of the last year listed?")
    assert [strut.ask(question).query for question in questions] == [None, None]


def test_a_condition_on_a_rare_key_is_never_dropped_from_a_list(workspace, strut):
    notes = {f"{n}.md": f"---\nstatus: open\n---\nNote {n}.\n" for n in range(25)}
    strut.index(write(workspace / "notes", notes | {"x.md": "---\nreview owner: field work\n---\nText.\n"}))
    answer = strut.ask("List the documents where review owner is field work")
    assert (answer.plan.name, answer.short_answer) == ("columns", None)


def test_an_everyday_word_is_not_taken_for_a_key_that_few_documents_have(workspace, strut):
    notes = {f"{n}.md": f"---\nstatus: open\n---\nNote {n}.\n" for n in range(25)}
    strut.index(write(workspace / "notes", notes | {"x.md": "---\nnew: 3 fields\nstatus: open\n---\nText.\n"}))
    assert strut.ask("How many new notes are open?").short_answer == "26"


def test_a_word_for_some_documents_counts_only_those(workspace, strut):
    others = {"notes/a.md": "---\nstatus: Final\n---\nA note.\n", "orders.csv": ORDERS}
    strut.index(write(workspace / "all", RFCS | others))
    assert strut.ask("How many RFCs by status?").short_answer == "Final: 3, Draft: 2, Withdrawn: 1"
    counts = [strut.ask(f"How many {noun} are there?").short_answer for noun in ("RFCs", "documents", "orders")]
    assert counts == ["6", "7", "5"]


def test_files_with_the_same_columns_are_one_table_unless_one_is_named(workspace, strut):
    strut.index(write(workspace / "costs", {"north.csv": "item,cost\na,1\nb,2\n", "south.csv": "item,cost\nc,4\n"}))
    assert [strut.ask(f"What is the total cost{end}?").short_answer for end in ("", " in south")] == ["7", "4"]
    strut.index(write(workspace / "costs", {"plan.csv": "year,cost\n2030,90\n"}))
    assert strut.ask("What is the total cost?").answer.startswith("No figure")


def test_mixed_currencies_are_kept_apart_and_a_doubtful_figure_is_named(workspace, strut):
    strut.index(write(workspace / "d", {"costs.csv": "item,amount\nrope,$10\nhook,€20\nnet,$5\n"}))
    answer = strut.ask("What is the total amount?")
    assert (answer.short_answer, "mixes units or currencies" in answer.answer) == ("$: 15, €: 20", True)
    answer = strut.ask("What is the largest amount?")
    assert (answer.short_answer, answer.answer.startswith("No figure")) == (None, True)


def test_a_table_whose_rows_are_no_documents_answers_also_under_where(workspace, strut):
    rows = "".join(f"{n},{'Oslo' if n % 3 else 'Lima'},2\n" for n in range(6000))
    strut.index(write(workspace / "big", {"sales.csv": f"id,city,amount\n{rows}"}))
    assert strut.ask("total amount per city").short_answer == "Oslo: 8000, Lima: 4000"
    assert strut.ask("How many sales are there?", where="city=lima, id<30").short_answer == "10"


def test_a_follow_up_keeps_to_the_rows_of_the_query_before(shop, strut, modelled, server):
    strut.ask("How many orders are paid?")
    assert strut.ask("How many of those are in Lima?", follow=True).short_answer == "2"
    queries(server, "SELECT median(amount) FROM orders")
    assert modelled.ask("What is the median amount of those?", follow=True).short_answer == "22.5"
    assert strut.ask("and in Oslo?", follow=True).short_answer is None


def test_the_model_writes_the_query_and_the_plan_replays_and_is_saved_without_it(shop, strut, modelled, server):
    asked = queries(server, "SELECT city FROM orders GROUP BY city HAVING SUM(status = 'Refunded') = 0")
    answer = modelled.ask("which cities have no refunded orders")
    assert (answer.short_answer, answer.answer[:10], len(server.requests)) == ("Lima, Pune", "Lima, Pune", 1)
    assert "Named: status = 'refunded'" in asked[0]
    assert all(part in answer.answer for part in (answer.query, "for each city", "A language model wrote this query"))
    modelled.plans.save("clean")
    write(shop, {"orders.csv": f"{ORDERS}6,Pune,refunded,1,1\n"})
    assert strut.ask("Which cities have no refunded orders?").answer.startswith("Lima [")
    assert strut.ask("which cities have only refunded orders").short_answer is None
    assert strut.replay(answer.run).steps["compute"]["output"]["short_answer"] == "Lima, Pune"


def test_one_repair_is_allowed_and_a_total_never_loses_its_condition(shop, modelled, server):
    asked = queries(
        server, "SELECT median(amount) FROM orders", "SELECT median(amount) FROM orders WHERE city = 'lima'"
    )
    assert modelled.ask("median amount in Lima").short_answer == "22.5"
    assert asked[1].endswith("It ignores city = 'Lima'.")
    queries(server, "SELECT median(amount) FROM orders WHERE city = 'Paris'", "SELECT median(amount) FROM orders")
    answer = modelled.ask("median amount in Paris")
    assert (answer.short_answer, "No row has city = 'Paris'" in answer.answer) == (None, True)


def test_the_model_is_shown_the_tables_that_the_question_needs(shop, modelled, server):
    write(shop, {"customers.csv": CUSTOMERS, "rain.csv": "month,mm\nMay,3\nJune,9\n"})
    asked = queries(
        server, "SELECT SUM(amount) FROM orders JOIN customers ON customer_id = customers.id WHERE tier = 'pro'"
    )
    assert modelled.ask("How much did pro customers order in all, by amount?").short_answer == "50"
    assert ("Table orders" in asked[0], "Table customers" in asked[0], "rain" in asked[0]) == (True, True, False)
    joined = "SELECT name FROM orders JOIN customers ON customer_id = customers.id GROUP BY 1 ORDER BY MAX(amount) DESC"
    asked = queries(server, f"{joined} LIMIT 1")
    assert "Halden" in modelled.ask("Which customer spent the most?").short_answer
    assert ("Table orders" in asked[0], "Table customers" in asked[0], "rain" in asked[0]) == (True, True, False)


def test_beside_text_only_a_question_in_a_tables_words_costs_a_query(shop, notes, modelled, server):
    write(shop, {"policy.md": "# Refunds\n\nOrders are refunded within 14 days.\n"})
    asked = queries(server, "SELECT median(amount) FROM orders", "READ")
    for question in ("Why are orders refunded?", "How many days does a refund of an order take to reach the bank?"):
        assert modelled.ask(question, dry_run=True).plan.name == "lookup"
    assert asked == []
    assert modelled.ask("median amount of the orders").short_answer == "20"
    assert modelled.ask("median status of the orders", dry_run=True).plan.name == "lookup"


def test_the_fields_of_documents_are_queried_where_the_rules_decline(rfcs, modelled, server):
    queries(server, "SELECT status FROM documents GROUP BY status HAVING COUNT(*) > 2")
    assert modelled.ask("Which statuses have more than 2 RFCs?").short_answer == "Final"


def test_a_condition_that_takes_reading_is_judged_only_on_the_rows_that_sql_leaves(workspace, modelled, server):
    words = "and we would like to hear from you about what will be done next"
    rows = [("Lima", "came late"), ("Lima", "was fine"), ("Oslo", "came late")]
    text = "city,score,comment\n" + "".join(
        f"{city},{n},The parcel {how} {words} {n}\n" for n, (city, how) in enumerate(rows)
    )
    modelled.index(write(workspace / "d", {"reviews.csv": text}))
    queries(server, "SELECT median(score + 1) FROM reviews WHERE city = 'Lima' AND says('is about lateness')")
    server.relevant = "came late"
    answer = modelled.ask("median score of reviews in Lima that grumble at delays")
    assert (answer.short_answer, answer.estimate, answer.plan.name) == ("1", True, "query-and-read")
    assert not any("Oslo" in str(request) for request in server.requests[1:])


def test_a_large_model_sees_the_rows_and_a_cell_stays_text(workspace, server):
    write(workspace / "d", {"2024 links.csv": "name,hits\n<b>[x](y)</b>,3\nplain,1\n"})
    asked = queries(server, "SELECT name FROM t ORDER BY hits DESC LIMIT 1 OFFSET 0")
    with Strut(workspace, model="openai:large-70b") as large:
        answer = large.ask("second least hits?", workspace / "d")
    assert ("plain | 1" in asked[0], '"2024 links"' in answer.query) == (True, True)
    assert answer.answer.startswith(r"\<b>\[x\](y)")


def test_a_collection_of_texts_is_searched_and_its_records_are_still_counted_by_their_words(workspace, strut):
    text = "This paper goes on for a good many words, and then it ends on"
    lines = (
        json.dumps({"_id": f"p{n}", "title": f"Paper {n}", "text": f"{text} {end}."}) for n, end in enumerate("AAB")
    )
    strut.index(write(workspace / "papers", {"corpus.jsonl": "\n".join(lines).replace("on B", "on zebras")}))
    assert [strut.ask(f"How many papers {end}?").short_answer for end in ("are there", "mention zebras")] == ["3", "1"]
    assert strut.ask("How many people attended the largest title fight?", dry_run=True).plan.name == "lookup"


def test_a_table_inside_a_document_answers_only_about_its_figures(workspace, strut):
    page = "# Trial\n\nWe ran three models.\n\n| Model | Cost |\n|---|---|\n| Oak | 3 |\n| Elm | 4 |\n"
    strut.index(write(workspace / "d", {"trial.md": page}))
    answer = strut.ask("What is the total cost?")
    assert (answer.short_answer, [citation.lines[0] for citation in answer.citations]) == ("7", [7, 8])
    for question in ("How many models are used?", "How much does Oak cost?"):
        assert strut.ask(question, dry_run=True).plan.name == "lookup"


def test_a_query_that_is_stopped_while_it_reads_resumes_without_writing_it_again(workspace, cli, server):
    words = "and we would like to hear from you about what will be done next"
    rows = "".join(f"Lima,{n},The parcel {how} {words}\n" for n, how in enumerate(["was fine", "came late"]))
    folder = write(workspace / "d", {"reviews.csv": f"city,score,comment\n{rows}"})
    asked = queries(server, "SELECT median(score + 1) FROM reviews WHERE city = 'Lima' AND says('is about lateness')")
    server.relevant, question = "came late", "median score of reviews in Lima that grumble at delays"
    stopped = cli("ask", question, folder, "--model", "openai:small-3b", "--max-calls", 1, "--json").json
    resumed = cli("resume", "--max-calls", 10, "--json").json
    assert (stopped["status"], resumed["short_answer"], len(asked)) == ("budget_exhausted", "2", 1)


@pytest.mark.parametrize(
    "question",
    [
        "How many RFCs are Final?",
        "How many documents are not Final?",
        "How many RFCs were created after 2020?",
        "How many RFCs are there by status?",
        "How many Final RFCs were created each year?",
    ],
)
def test_the_query_shown_for_a_count_of_documents_gives_its_figures(rfcs, strut, question):
    answer = strut.ask(question)
    assert answer.query in answer.answer
    figures = [row[-1] for row in strut.sql(answer.query).rows]
    assert sorted(figures) == sorted(row["value"] for row in answer.rows) != [0]


def test_a_table_is_asked_when_only_it_has_the_columns_even_among_documents(workspace, strut):
    files = {
        **RFCS,
        "app.py": "def add(a, b):\n    return a + b\n",
        "data/sales.csv": "region,amount\nnorth,5\nsouth,7\n",
    }
    strut.index(write(workspace / "project", files))
    assert strut.ask("What is the total amount by region?").short_answer == "south: 7, north: 5"
    assert strut.ask("What is the sum of amount for documents by region?").short_answer in {None, "south: 7, north: 5"}


def test_plan_match_says_what_a_question_on_a_table_would_get(shop, strut):
    exact, declined = "What is the total amount of paid orders?", "What is the median amount?"
    assert strut.plans.match(exact)[0].bindings["sql"] == strut.ask(exact).query
    assert strut.plans.match(declined)[0].name == strut.ask(declined).plan.name == "columns"
