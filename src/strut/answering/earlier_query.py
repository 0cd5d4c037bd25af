"""What a follow-up question takes from an answer that came from a query: its tables, and the rows that "those" means."""

import re
from dataclasses import dataclass

from strut.answering.previous_turn import leans_on_earlier
from strut.answering.step_outputs import StepOutputs
from strut.journal import RunState
from strut.operators.compute import ComputeOutput

_MEANS_THE_ROWS = re.compile(r"\b(?:those|them|these|of which|which ones?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class EarlierQuery:
    tables: list[str]
    condition: str | None
    """Set if the follow-up means just the rows of the one table that met this. It is empty if that was all of them."""

    def suits_the_rules(self, question: str) -> bool:
        """They would pass over a word such as "those", so its meaning must be known."""
        return self.condition is not None or not leans_on_earlier(question)

    def narrowing(self, sql: str) -> str:
        from strut.tables.model_queries.parsed_query import narrowed

        return narrowed(sql, self.tables[0], self.condition) if self.condition else sql


def earlier_query(previous: RunState, follow_up: str) -> EarlierQuery | None:
    outputs = [output for output in StepOutputs(previous).results.values() if isinstance(output, ComputeOutput)]
    if not outputs:
        return None
    # The SQL parser takes a tenth of a second to load.
    from strut.tables.model_queries.parsed_query import plain_condition, table_names

    query = outputs[-1].query
    return EarlierQuery(table_names(query), plain_condition(query) if _MEANS_THE_ROWS.search(follow_up) else None)
