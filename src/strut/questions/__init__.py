"""Interpret an English question, by rules and with no model, as a built-in plan and its bindings.

`exact` handles questions that metadata and links can answer, `code_names` those about code, and `prose` the rest.
"""

from strut.questions.code_names import read_name
from strut.questions.exact import read_exactly
from strut.questions.interpretation import Interpretation, QuestionContext
from strut.questions.named_documents import read_documents
from strut.questions.prose import read_prose

__all__ = ["Interpretation", "QuestionContext", "read"]


def read(question: str, setting: QuestionContext) -> list[Interpretation]:
    """Every possible interpretation of the question, the likeliest first."""
    narrow = (reader(question, setting) for reader in (read_exactly, read_name, read_documents))
    readings = [*filter(None, narrow), *read_prose(question, setting)]
    return sorted(readings, key=lambda reading: -reading.confidence)
