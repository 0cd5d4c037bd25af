import pytest

from strut.questions.question_or_task import is_task


@pytest.mark.parametrize(
    "text",
    [
        "Fix the failing test",
        "can you rename foo to bar?",
        "The parser drops tabs. Please mend it",
        "Find it and fix it",
    ],
)
def test_a_request_for_a_change_is_a_task(text):
    assert is_task(text)


@pytest.mark.parametrize(
    "text",
    ["How do I add a reader?", "Which RFCs replace 101?", "cache trade-offs", "Why do we parse and then drop it?"],
)
def test_anything_else_only_asks(text):
    assert not is_task(text)
