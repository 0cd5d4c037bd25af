"""Read conditions on aspects from an English question, without a model.

`tagged_question` tags the words that the corpus's `vocabulary` knows: keys, values, ids and dates. The rules in
`conditions` turn tags into conditions, and `and_or` combines them. Words that no rule used are left for the caller.
"""

from strut.index.catalog.where import Condition
from strut.tables.columns import Columns
from strut.tables.phrasing.conditions import take_conditions
from strut.tables.phrasing.tagged_question import TaggedQuestion
from strut.tables.phrasing.vocabulary import Vocabulary

__all__ = ["TaggedQuestion", "Vocabulary", "conditions_in", "take_conditions"]


def conditions_in(text: str, columns: Columns) -> list[Condition]:
    """The conditions that the text amounts to, or none if it says anything more."""
    skeleton = TaggedQuestion(text, Vocabulary(columns))
    conditions = take_conditions(skeleton)
    return [] if skeleton.leftovers() or skeleton.either else conditions
