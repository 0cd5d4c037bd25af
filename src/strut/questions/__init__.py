"""Interpret an English question, by rules and with no model, as a built-in plan and its bindings.

`count_and_list_rules` handles what metadata and links can answer, `code_usage_rules` code, and `free_text_rules` the rest.
"""

from strut.questions.code_usage_rules import read_name
from strut.questions.count_and_list_rules import read_exactly
from strut.questions.free_text_rules import read_prose
from strut.questions.interpretation import Interpretation, QuestionContext
from strut.questions.named_documents import read_documents

__all__ = ["Interpretation", "QuestionContext", "read"]


def read(question: str, setting: QuestionContext) -> list[Interpretation]:
    """Every possible interpretation of the question, the likeliest first."""
    narrow = (reader(question, setting) for reader in (read_exactly, read_name, read_documents))
    readings = [*filter(None, narrow), *read_prose(question, setting)]
    return sorted(readings, key=lambda reading: -reading.confidence)
