import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strut import StrutError
from tests.support.files import ORDERS, write


def figures(answer):
    return {row["key_value"]: row["value"] for row in answer.rows}


def numbers(answer):
    return sorted(int(row["document"][4:7]) for row in answer.rows)


def test_counts_are_exact_and_take_no_model(rfcs, modelled, server):
    expected = {
        "How many RFCs are there?": 6,
        "how many drafts": 2,
        "How many RFCs are Final?": 3,
        "How many RFCs aren't Final?": 3,
        "How many RFCs are neither Final nor Draft?": 1,
        "Count the Protocol RFCs that are Final or Withdrawn.": 3,
        "# of non-Protocol RFCs": 1,
        "How many were created in 2020?": 2,
        "How many RFCs were written before 2021?": 3,
        "How many RFCs date from 2020 or later?": 4,
        "Number of RFCs created between 2019 and 2020": 3,
        "How many RFCs were created in the first half of 2021?": 2,
        "How many RFCs did Ada Moss write?": 3,
        "How many RFCs are by both Ada Moss and Ben Okoro?": 2,
        "How many RFCs have more than one author?": 2,
        "How many RFCs have no type?": 1,
        "How many RFCs were created after 2019 and before 2021?": 2,
        "How many RFCs were created before 2020 or after 2020?": 3,
        "How many RFCs were created between 2020 and 2019?": 3,
        "How many RFCs were created by 2020?": 3,
        "How many RFCs are Draft or Process?": 3,
        "How many RFCs are Withdrawn or were created before 2020?": 2,
        "Count the Draft Protocol RFCs and the Final Process RFCs.": 2,
        "How many Final RFCs and Draft RFCs are there?": 5,
        "How many RFCs were written only by Ada Moss?": 1,
        "How many RFCs have no dependencies?": 3,
        "How many RFCs require RFC-101?": 2,
        "How many RFCs do not require RFC-101?": 4,
        "How many RFCs require RFC-999?": 1,
        "How many RFCs mention checksum?": 2,
        "How many different authors are there?": 3,
        "What is the average number of authors?": 1.6,
        "Quick question. How many Process RFCs are there?": 1,
    }
    answers = {question: modelled.ask(question) for question in expected}
    assert {question: figures(answer).get("all") for question, answer in answers.items()} == expected
    assert not any(answer.estimate or answer.unapplied for answer in answers.values())
    assert server.requests == []


def test_lists_follow_links_the_way_that_the_question_runs(rfcs, strut):
    expected = {
        "Which RFCs require RFC-102?": [103],
        "Which RFCs are required by RFC-102?": [101],
        "What does RFC-103 depend on?": [101, 102],
        "What depends on 103?": [105],
        "What is RFC-101 required by?": [102, 103],
        "List the dependencies of RFC-103.": [101, 102],
        "Which RFCs list RFC-101 as a prerequisite?": [102, 103],
        "If RFC-102 changed, which RFCs depend on it?": [103],
        "Which Final RFCs require RFC-101?": [102],
        "Which RFCs require both RFC-101 and RFC-102?": [103],
        "Which RFCs require RFC-101 but not RFC-102?": [102],
        "What does RFC-105 require, directly or indirectly?": [101, 102, 103],
        "List all Draft RFCs.": [103, 106],
        "Show the 2 newest RFCs": [104, 105],
    }
    assert {question: numbers(strut.ask(question)) for question in expected} == expected
    assert "also requires 999" in strut.ask("What does RFC-105 require?").answer


def test_breakdowns_and_extremes(rfcs, strut):
    expected = {
        "Break the RFCs down by status.": {"Final": 3, "Draft": 2, "Withdrawn": 1},
        "How many Protocol RFCs were created each year?": {"2019": 1, "2020": 2, "2021": 1},
        "RFCs per type": {"Protocol": 4, "Process": 1, "unassigned": 1},
        "Are there more Draft or Withdrawn RFCs?": {"Draft": 2, "Withdrawn": 1},
        "Which status is the most common?": {"Final": 3},
        "Which year had the most RFCs?": {"2020": 2, "2021": 2},
        "Which RFC is required by the most others?": {"101": 2},
        "What is the oldest Final RFC?": {"all": "2019-03-01"},
        "Does RFC-103 require RFC-102?": {"all": True},
        "Does RFC-102 require RFC-103?": {"all": False},
    }
    assert {question: figures(strut.ask(question)) for question in expected} == expected
    assert strut.ask("Who wrote RFC-102?").rows[0]["author"] == "Ada Moss, Ben Okoro"


def test_records_are_totalled_and_a_missing_value_is_reported(workspace, strut):
    strut.index(write(workspace / "data", {"orders.csv": ORDERS}) / "orders.csv")
    answer = strut.ask("What is the total amount per city?")
    assert figures(answer) == {"Portland, OR": 30.5, "Oslo": 30}
    assert "1 row had no amount" in answer.answer
    assert figures(strut.ask("How many orders per product?")) == {"Coffee": 2, "Tea": 2}
    assert figures(strut.ask("How many orders are not paid?")) == {"all": 1}
    assert figures(strut.ask("How many orders have an amount over 15?")) == {"all": 2}
    assert figures(strut.ask("How many orders have an amount over 15 and under 25?")) == {"all": 1}


def test_signs_and_scripts_without_spaces_keep_their_meaning(workspace, strut):
    rows = "id,grade,temp,text\n1,A,3,缓存系统\n2,A-,-7,x\n3,B-,-2,x\n4,B,9,x\n5,A,1,x\n"
    strut.index(write(workspace / "data", {"samples.csv": rows}) / "samples.csv")
    assert figures(strut.ask("How many samples of each grade?")) == {"A": 2, "A-": 1, "B": 1, "B-": 1}
    for condition in ("have temp below -5", "have grade A-", "have grade B", "mention 缓存"):
        assert figures(strut.ask(f"How many samples {condition}?")) == {"all": 1}


@pytest.mark.parametrize(
    "words", ["are not both Final and Protocol", "require RFC-102 or are Final", "are from 2019, 2021 and later"]
)
def test_logic_that_the_plans_lack_is_reported(rfcs, strut, words):
    assert strut.ask(f"How many RFCs {words}?").unapplied


def test_an_answer_says_how_it_was_read_and_how_many_lacked_the_field(rfcs, strut):
    answer = strut.ask("How many RFCs are not Protocol?")
    assert answer.answer.startswith("1 of 6 documents")
    assert "where type!=Protocol" in answer.answer
    assert "1 document had no type" in answer.answer
    assert answer.coverage.model_dump(exclude_defaults=True) == {
        "total": 6,
        "read_whole": 6,
        "unknown": 1,
        "lacking": 1,
    }
    assert strut.ask("What share of Protocol RFCs are Final?").answer.startswith("2 of 4 documents (50.0%)")
    assert strut.ask("What share of Final or Draft RFCs are Protocol?").answer.startswith("3 of 5")


@pytest.mark.parametrize(
    "condition", ["controversial", "about frames", "there? I mean the risky stuff", "not about frames"]
)
def test_a_condition_that_no_rule_reads_gives_no_figure_and_shows_the_columns(rfcs, strut, condition):
    answer = strut.ask(f"How many Final RFCs are {condition}?")
    assert condition.split()[-1] in answer.unapplied[0]
    assert answer.answer.startswith("No figure")
    assert (answer.found, answer.short_answer, answer.query) == ("no", None, None)
    assert "status" in [row["column"] for row in answer.rows]
    assert strut.ask(f"How many Final RFCs are {condition}?", plan="count").answer.startswith("Not applied")


def test_a_model_judges_only_what_the_aspects_leave_and_the_count_is_an_estimate(rfcs, modelled, server):
    server.relevant = "checksum"
    answer = modelled.ask("How many Final RFCs are about frames?")
    assert (figures(answer), answer.estimate, len(server.requests)) == ({"all": 1}, True, 3)
    assert "This is an estimate" in answer.answer


@pytest.mark.parametrize(
    "question",
    ["How many bytes does a frame carry?", "What type of checksum is used?", "How many files fit in a frame?"],
)
def test_a_question_about_the_text_is_not_answered_from_the_catalog(rfcs, strut, question):
    assert strut.ask(question, dry_run=True).plan.name == "lookup"


@pytest.mark.parametrize(
    ("question", "plan"),
    [
        ("Across the RFCs on frame creation, what tradeoffs are named, and how do they weigh on each other?", "survey"),
        ("Across the RFCs, what risks are named for each type of frame?", "survey"),
        ("Summarize the RFCs on frame creation.", "lookup"),
        ("What does each RFC say about frame creation?", "lookup"),
        ("Which RFCs conflict with each other on the type of checksum?", "lookup"),
        ("Give me a summary of the status command in the RFCs", "lookup"),
        ("How do the RFCs split frames by type of payload?", "lookup"),
        ("What is the total memory needed for framing in the RFCs?", "lookup"),
        ("What do the RFCs share in their approach to framing?", "lookup"),
        ("How big can a frame be according to the RFCs?", "lookup"),
        ("What percentage of speedup do the RFCs expect from framing?", "lookup"),
        ("What percentage of the RFCs add a new frame?", "columns"),
        ("Break the interesting RFCs down by status", "columns"),
        ("RFCs by status, for my slides", "columns"),
        ("RFCs by year of creation", "breakdown"),
        ("Summarize the RFCs by status", "breakdown"),
        ("What is the total of interesting RFCs?", "columns"),
    ],
)
def test_a_loose_word_such_as_each_or_total_does_not_by_itself_ask_for_a_count(rfcs, strut, question, plan):
    assert strut.ask(question, dry_run=True).plan.name == plan


def test_a_follow_up_reuses_the_rows_before_it(rfcs, strut):
    strut.ask("How many Protocol RFCs are there?")
    assert figures(strut.ask("How many of those are Final?", follow=True)) == {"all": 2}
    assert [row["document"] for row in strut.scratch()] == ["rfc-101.md", "rfc-102.md"]
    assert figures(strut.ask("Break them down by year.", follow=True)) == {"2019": 1, "2020": 1}
    with pytest.raises(StrutError, match="follow-up"):
        strut.plans.save("partial")
    assert figures(strut.ask("How many RFCs have their status Draft?", follow=True)) == {"all": 2}


WORDS = """how many which not no RFCs RFC-101 101 require required by of most status Final Draft 2020 2021-13 between and or
    , ? each year oldest average authors than more 3 0 about " $x have a total per top who first half title with""".split()


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=10))
def test_any_question_gets_a_plan_that_can_run_or_names_a_missing_document(rfcs, strut, words):
    try:
        outcome = strut.ask(" ".join(words), dry_run=True).status
    except StrutError as error:
        outcome = str(error)
    assert outcome == "completed" or outcome.startswith("There is no document")


def test_numbered_files_go_by_their_folder_and_their_one_date_is_when_they_began(strut, workspace):
    files = {
        "2005-match.md": "- Start Date: 2016-08-12\n\n# Match\n\nIt needs non-lexical\nlifetimes, as in RFC 2094.",
        "2094-nll.md": "- Start Date: 2017-08-02\n\n# Borrows\n\nText.",
        "2100-other.md": "- Start Date: 2017-09-02\n\n# Other\n\nText.",
    }
    strut.index(write(workspace / "rfcs", files))
    for question in ("Which RFCs cite RFC 2094?", "Which RFCs mention non-lexical lifetimes?"):
        assert [row["document"] for row in strut.ask(question).rows] == ["2005-match.md"]
    assert "2005-match.md" in strut.ask("What is the oldest RFC?").answer
    assert strut.ask("How many RFCs were started each year?").unapplied == []
