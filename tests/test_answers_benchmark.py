import json
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.answers import cases, report
from benchmarks.answers.command import answers_command
from benchmarks.answers.scoring import has_every_item, is_right, matches_gold, token_f1
from benchmarks.answers.sides import short_answer_in
from tests.support.files import write
from tests.support.model_server import Fault, prompt

TOWNS = ["Avonby", "Brimley", "Corfe", "Dunmow"]


def said(short, text=None):
    return {"short": short, "found": "yes" if short else "no", "text": text or short}


@pytest.fixture
def data(tmp_path):
    """Four papers, with two questions about each."""
    rows = [
        {"id": f"{town} {fact}", "question": f"What is the {fact} of {town}?", "scope": f"{town}.md", "answers": [gold]}
        for town in TOWNS
        for fact, gold in {"population": "1,200 people", "river": "the Wend"}.items()
    ]
    papers = {f"qasper/docs/{town}.md": f"# {town}\n\n{town} has 1200 people and lies on the Wend.\n" for town in TOWNS}
    return write(tmp_path / "data", papers | {"qasper/cases.jsonl": "\n".join(map(json.dumps, rows))})


def test_the_halves_share_no_paper_and_leave_none_out(data):
    tuning, held_out = ({case.source.stem for case in cases.load("qasper", half, data)} for half in cases.HALVES)
    assert (len(tuning), sorted([*tuning, *held_out])) == (2, TOWNS)


def test_a_run_goes_on_where_it_stopped_and_tries_failures_again(data, tmp_path, server):
    def run(*options):
        arguments = ["qasper", str(data), str(tmp_path / "work"), "--side=plain", "--model=openai:small-3b", *options]
        return CliRunner().invoke(answers_command, arguments, catch_exceptions=False).stdout

    server.script = lambda request: "1200" if len(server.requests) == 1 else Fault(400, "bad request")
    assert run("--cases=2").strip().endswith("| 1 |")
    server.requests.clear()
    server.script = lambda request: "1200" if "population" in prompt(request) else "Wend"
    assert "| Plain | 0." in run()
    assert [sum(town in prompt(request) for town in TOWNS) for request in server.requests] == [1, 1, 1]


def test_with_no_model_strut_is_scored_alone(data, tmp_path):
    arguments = ["qasper", str(data), str(tmp_path / "work"), "--model=none", "--cases=1", "--label=trial"]
    tables = CliRunner().invoke(answers_command, arguments, catch_exceptions=False).stdout
    (file,) = tmp_path.glob("work/qasper-tuning/results/*")
    assert (file.name, "| Strut |" in tables, "Plain" in tables) == ("strut.none.trial.jsonl", True, False)
    assert {"short", "found", "text", "cpu_seconds"} <= json.loads(file.read_text()).keys()


@pytest.mark.parametrize(
    ("short", "labels", "f1", "right"),
    [
        ("The Café, 1,200.", {"answers": ["cafe 1200"]}, 1, True),
        ("red fox", {"answers": ["grey wolf", "fox"]}, 2 / 3, True),
        ("fox", {"answers": ["red fox"]}, 2 / 3, False),
        ("yes and no", {"answers": ["No"]}, 0.5, False),
        (None, {"answers": []}, 1, True),
        (None, {"answers": ["fox"], "disputed": True}, 1, True),
        (None, {"answers": ["fox"]}, 0, False),
        ("fox", {"answers": []}, 0, False),
    ],
)
def test_a_public_case_is_scored_by_its_words(short, labels, f1, right):
    assert (token_f1(said(short), labels), matches_gold(said(short), labels)) == (pytest.approx(f1), right)


def test_a_failed_run_is_not_taken_for_declining():
    assert token_f1({"error": "x"}, {"answers": []}) == 0
    assert not is_right({"error": "x"}, {"answer": None})


@pytest.mark.parametrize(
    ("short", "text", "right"),
    [
        ("3 days", "3 days, once it is approved.", True),
        ("three days", "Set `max\\_days`.", True),
        ("3 days", "3 days.\n\n**Evidence**\n\nIt needs approval.", False),
        ("30 days", "30 days, once approved [3].", False),
        ("some days", "3. Get approval.", False),
        ("3 or 5 days", "Once approved.", False),
    ],
)
def test_only_the_answers_own_words_count(short, text, right):
    groups = [["3", "three"], ["approv*", "max_days"]]
    labels = {"kind": "fact", "answer": "3 days", "must_have": groups, "must_not_have": ["5"]}
    assert is_right(said(short, text), labels) == right


@pytest.mark.parametrize("half", cases.HALVES)
def test_each_labelled_answer_is_right_and_no_question_answers_itself(half):
    corpora = tomllib.loads(Path(cases.__file__).with_name("corpora.toml").read_text())
    every = [case.labels for case in cases.load(cases.TYPED, half, Path())]
    faulty = [
        labels["id"]
        for labels in every
        if not is_right(said(labels["answer"]), labels)
        or is_right(said(labels["question"]), labels)
        or labels["corpus"] not in corpora
    ]
    assert (len(every), faulty) == ({"tuning": 36, "held-out": 60}[half], [])


@pytest.mark.parametrize(
    ("reply", "short"),
    [("**Answer:** 7%\nSee [1].", "7%"), ("Unanswerable.", None), ("They are:\n- a\n- b", "They are: - a - b")],
)
def test_the_baseline_is_not_marked_down_for_its_layout(reply, short):
    assert short_answer_in(reply) == short


def test_the_difference_is_taken_over_the_cases_that_both_sides_answered():
    asked = [cases.Case(name, "?", Path(), {"answers": ["fox"]}) for name in "abc"]
    cost = {"seconds": 1, "usage": {"model_calls": 1, "input_tokens": 9, "output_tokens": 1}}
    sides = {
        "Strut": {"a": said("fox") | cost, "b": said("fox") | cost, "c": said("owl") | cost},
        "Plain": {"a": said("fox") | cost, "b": said("owl") | cost},
    }
    difference = report.tables(asked, sides, "qasper")[-1]
    assert list(difference.values()) == ["2", "0.500 ± 0.980", "1", "0"]


def test_an_answer_from_a_table_must_have_every_item_and_little_else():
    labels = {"answers": ["Oslo, St. Louis"], "items": ["Oslo", "St. Louis"]}
    shorts = ["st louis and Oslo", "Oslo", "Oslo, St. Louis, Lima, Pune, Bern, Rome, Graz", None]
    assert [has_every_item({"short": short}, labels) for short in shorts] == [True, False, False, False]
