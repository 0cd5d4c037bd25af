"""Decide whether a request is a question or a task. An unclear one counts as a question, which changes nothing.

A linear classifier, fitted to `request_examples.toml`, is quick enough to run on every key. It needs no download.
Where it is unsure, the language model can be asked.
"""

import re
import tomllib
from collections import Counter
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

import numpy as np

from strut.models.llm.json_schemas import label_schema

if TYPE_CHECKING:
    from strut.journal import CallContext
    from strut.models.llm.gateway import ModelGateway

Kind = Literal["question", "task", "unclear"]

READ_CHARACTERS = 600
"""Of a longer request, half are read from each end. The middle is usually pasted text."""
COMMON_FROM = 4
"""A word in fewer examples than this is also read as a blank, so that an unknown verb still makes an imperative."""
RIDGE = 0.3
QUESTION_BELOW = -0.3
TASK_ABOVE = 0.5
"""Further from 0, since to start a task by mistake costs more."""

INSTRUCTIONS = """A user typed a message to a coding assistant. Say what the user wants it to do.
"explain": only to tell them something: an answer, explanation, summary, list or comparison. A bare topic is this too.
"edit": to write or change code, tests or files, to run a command, or to debug a failure. An order about the code, or \
a wish for how it should behave, is this.

draft a memo on the trade-offs -> {"answer": "explain"}
inline that helper -> {"answer": "edit"}
upgrade path from version 2 -> {"answer": "explain"}
the build is broken, investigate -> {"answer": "edit"}
make me a timeline of the incident -> {"answer": "explain"}
errors should include the file name -> {"answer": "edit"}
I have to add a provider. How is that done? -> {"answer": "explain"}
could you split this up? -> {"answer": "edit"}
check if the policy allows pets -> {"answer": "explain"}
i need a script to resize the images -> {"answer": "edit"}
check that the tests still pass -> {"answer": "edit"}

If it is neither, answer "explain"."""
REPLY_TOKENS = 32

_TOKEN = re.compile(r"\w+(?:[./]\w+)*|[?,.:;!\n]| - ")
_NAME = re.compile(r"\w[_./]\w|[a-z][A-Z]")
_BREAKS = {"?", ",", "and", "then"}
_WORD_CLASSES = {
    "WH": "what whats which who whos whom whose when where wheres why how hows whether",
    "AUXILIARY": "is are was were does did has have isnt arent doesnt didnt am",
    "MODAL": "can could would will should shall may might must",
    "TELL": "explain describe summarize summarise list compare contrast outline recap define quote tell clarify count",
    "REPLY": "summary overview briefing brief comparison explanation timeline report memo rundown difference differences",
    "FAILURE": "fails fail failing failed broke broken breaks crashes crashing hangs throws errors flaky",
    "ARTICLE": "the a an this that these those my our your all every each",
}
"""What is learned about one word of a class carries over to the others."""
_CLASS_OF = {word: name for name, words in _WORD_CLASSES.items() for word in words.split()}


def guess_kind(text: str) -> Kind:
    score = _classifier().score(text)
    return "task" if score > TASK_ABOVE else "question" if score < QUESTION_BELOW else "unclear"


async def model_says_task(text: str, model: "ModelGateway", context: "CallContext") -> bool:
    schema = label_schema(("explain", "edit"))
    reply = await model.structured(INSTRUCTIONS, _ends(text), schema, context, max_tokens=REPLY_TOKENS)
    return reply == {"answer": "edit"}


class Classifier:
    """Ridge regression on a request's words, its pairs of words, and how its clauses open."""

    def __init__(self, questions: list[str], tasks: list[str]) -> None:
        examples = [_tokens(text) for text in (*questions, *tasks)]
        counts = Counter(token for tokens in examples for token in set(tokens))
        self._common = {token for token, count in counts.items() if count >= COMMON_FROM}
        rows = [self._features(tokens) for tokens in examples]
        columns = {name: column for column, name in enumerate(dict.fromkeys(name for row in rows for name in row))}
        matrix = np.zeros((len(rows), len(columns)), np.float32)
        for vector, row in zip(matrix, rows, strict=True):
            vector[[columns[name] for name in row]] = list(row.values())
        labels = np.repeat([-1.0, 1.0], [len(questions), len(tasks)])
        weights = np.linalg.solve(matrix @ matrix.T + RIDGE * np.eye(len(rows)), labels) @ matrix
        self._weights: dict[str, float] = dict(zip(columns, weights.tolist(), strict=True))

    def score(self, text: str) -> float:
        """About -1 for a clear question, and 1 for a clear task."""
        return sum(self._weights.get(name, 0) * value for name, value in self._features(_tokens(text)).items())

    def _features(self, tokens: list[str]) -> dict[str, float]:
        """A vector of length 1."""
        shape = [_CLASS_OF.get(token, token if token in self._common else "_") for token in tokens]
        features = dict.fromkeys([*tokens, *shape], 1.0)
        for words in (tokens, shape):
            features |= {f"{first} {second}": 0.7 for first, second in pairwise(["^", *words, "$"])}
            for at, before in enumerate(["?", *words[:-1]]):
                if before in _BREAKS:
                    features |= {f"opens {' '.join(words[at : at + length])}": 1.0 for length in (1, 2)}
            features |= {f"starts {word}": 2.0 for word in words[:1]}
        length = sum(value**2 for value in features.values()) ** 0.5
        return {name: value / length for name, value in features.items()}


@cache
def _classifier() -> Classifier:
    examples = tomllib.loads(files("strut.questions").joinpath("request_examples.toml").read_text(encoding="utf-8"))
    return Classifier(examples["questions"].splitlines(), examples["tasks"].splitlines())


def _tokens(text: str) -> list[str]:
    """All names from code are one token, and so are all the marks that end a clause, but for the question mark."""
    tokens = []
    for token in _TOKEN.findall(re.sub("['’]", "", _ends(text).rstrip(" \n.!"))):
        if _NAME.search(token):
            tokens.append("NAME")
        else:
            tokens.append(token.lower() if token.isalnum() or token == "?" else ",")
    return tokens


def _ends(text: str) -> str:
    half = READ_CHARACTERS // 2
    return text if len(text) <= READ_CHARACTERS else f"{text[:half]}\n{text[-half:]}"
