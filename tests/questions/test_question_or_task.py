import tomllib
from importlib.resources import files

import pytest

from benchmarks.measure import HERE, read_jsonl
from strut.questions.question_or_task import guess_kind

TRACEBACK = '  File "app/models.py", line 7, in save\n    raise KeyError(name)\n' * 5000


@pytest.mark.parametrize(
    "text",
    [
        "Fix the failing test",
        "can you rename foo to bar?",
        "The parser drops tabs. Please mend it",
        "Find it and fix it",
        "test_keys fails, see why",
    ],
)
def test_a_request_for_a_change_is_a_task(text):
    assert guess_kind(text) == "task"


@pytest.mark.parametrize(
    "text",
    [
        "How do I add a reader?",
        "Which RFCs replace 101?",
        "cache trade-offs",
        "Why do we parse and then drop it?",
        "Support for Windows, is it planned?",
        "write up the differences between A and B",
    ],
)
def test_a_request_for_information_is_a_question(text):
    assert guess_kind(text) == "question"


@pytest.mark.parametrize("text", ["", "...", "Wie lange gilt der Vertrag", "合同的有效期是多久", "zzyzx"])
def test_what_it_has_never_seen_starts_no_task(text):
    assert guess_kind(text) != "task"


def test_a_question_after_a_long_paste_starts_no_task():
    assert guess_kind(f"{TRACEBACK}what does this mean?") != "task"


def test_requests_that_it_was_not_fitted_to_are_seldom_guessed_wrong():
    examples = tomllib.loads(files("strut.questions").joinpath("request_examples.toml").read_text())
    cases = read_jsonl(HERE / "requests/question-or-task.jsonl")
    assert not {case["request"] for case in cases} & set("".join(examples.values()).splitlines())
    guesses = [(guess_kind(case["request"]), "task" if case["is_task"] else "question") for case in cases]
    sure = [guess == label for guess, label in guesses if guess != "unclear"]
    assert len(sure) > 0.6 * len(cases)
    assert sum(sure) > 0.9 * len(sure)
