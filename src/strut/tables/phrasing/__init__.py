"""Conditions on aspects, read from ordinary English with no model.

A `skeleton` marks the words that the corpus gives a meaning: its keys, their values, ids, dates. Rules in `conditions`
then take from it what they understand. What no rule took is left over, for the caller to report.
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
