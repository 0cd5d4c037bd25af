"""The short answer, where a small model gave none, restated the question, or said too little to explain anything."""

from collections.abc import Sequence

from strut.evidence.answers.plain_replies import YES_OR_NO
from strut.evidence.answers.protocol import AnswerTask
from strut.index.text.terms import terms

LONGEST_PHRASE = 8
"""In words. A longer answer is a sentence."""

_NEGATIONS = frozenset({"no", "not", "never", "cannot"})
_COPULAS = frozenset({"is", "are", "was", "were"})


def short_form(given: str, opening: str, task: AnswerTask) -> str:
    """`given` is the model's own short answer, and `opening` the sentence that gives it in full."""
    if not given or (task.shape == "explanation" and given not in YES_OR_NO):
        return without_echo(opening, task.question)
    return without_echo(given, task.question) if len(given.split()) > LONGEST_PHRASE else given


def answering_sentence(sentences: Sequence[str], given: str, question: str) -> int:
    """Its place. The model may begin with background, which has few of the question's words or of its answer's."""
    wanted = [words for text in (question, given) if (words := set(terms(text)))]

    def is_on_the_point(sentence: str) -> bool:
        return any(2 * len(words.intersection(terms(sentence))) >= len(words) for words in wanted)

    return next((at for at, sentence in enumerate(sentences) if is_on_the_point(sentence)), 0)


def without_echo(sentence: str, question: str) -> str:
    """Asked how the quality is measured, "The quality is measured by two scores" becomes "by two scores".

    The sentence stays whole unless it opens with at least half of the question's words.
    """
    asked, words = set(terms(question)), sentence.split()
    echoed, start = set[str](), 0
    for at, word in enumerate(words):
        own = set(terms(word))
        if not own <= asked or word.lower() in _NEGATIONS:
            break
        if own:
            echoed, start = echoed | own, at + 1
    if start < len(words) and words[start].lower() in _COPULAS:
        start += 1
    rest = " ".join(words[start:]).removesuffix(".")
    return rest if echoed and 2 * len(echoed) >= len(asked) and terms(rest) else sentence
