"""Read a question, with no model, into a built-in plan and its bindings. The rules are for English.

`exact` reads what aspects and `links` can answer, and `names` what the code's syntax can. `prose` reads what takes the
text, by way of `topics`.
"""

from strut.questions.code_names import read_name
from strut.questions.exact import read_exactly
from strut.questions.interpretation import Interpretation, QuestionContext
from strut.questions.named_documents import read_documents
from strut.questions.prose import read_prose

__all__ = ["Interpretation", "QuestionContext", "read"]


def read(question: str, setting: QuestionContext) -> list[Interpretation]:
    """Every way in which it can be read, the likeliest first."""
    narrow = (reader(question, setting) for reader in (read_exactly, read_name, read_documents))
    readings = [*filter(None, narrow), *read_prose(question, setting)]
    return sorted(readings, key=lambda reading: -reading.confidence)
