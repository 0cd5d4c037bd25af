import pytest

from strut.evidence.answers.protocol import AnswerTask
from strut.evidence.answers.short_forms import short_form, without_echo


@pytest.mark.parametrize(
    ("question", "sentence", "short"),
    [
        ("How is the quality measured?", "The quality is measured by two scores.", "by two scores"),
        ("What is the retry delay?", "The retry delay is 5 seconds.", "5 seconds"),
        ("Why is the cache shared?", "The cache is not shared.", "not shared"),
        ("Why did we move?", "The rent had doubled.", "The rent had doubled."),
        ("How are the gold labels of tweets made?", "Tweets come from 2019.", "Tweets come from 2019."),
        ("Is the cache shared?", "The cache is shared.", "The cache is shared."),
    ],
)
def test_a_short_answer_does_not_repeat_the_question(question, sentence, short):
    assert without_echo(sentence, question) == short


def test_an_explanation_is_a_sentence_and_a_fact_is_the_models_own_phrase():
    question, sentence = "How are scores combined?", "Scores are combined by a mean, weighted by length."
    shorts = [
        short_form("a mean", sentence, AnswerTask(question=question, shape=shape)) for shape in ("fact", "explanation")
    ]
    assert shorts == ["a mean", "by a mean, weighted by length"]
