"""The limits on a query."""

from collections.abc import Sequence

from strut.base.limited_process import ProcessLimits
from strut.tables.table import Table

LONGEST_QUERY = 100_000
MOST_ROWS = 10_000
MOST_CHARACTERS = 50_000_000
"""Of a result."""
LONGEST_VALUE = 100_000_000
SECONDS, SECONDS_PER_MILLION_ROWS = 10, 20
MEGABYTES, MEGABYTES_PER_MILLION_ROWS = 500, 400
LARGEST_COPIED = 50_000
"""The rows of a table that is copied for a query, even if that reads it only once."""


def limits_for(tables: Sequence[Table]) -> ProcessLimits:
    millions = sum(table.rows for table in tables) / 1e6
    return ProcessLimits(
        SECONDS + SECONDS_PER_MILLION_ROWS * millions, MEGABYTES + MEGABYTES_PER_MILLION_ROWS * millions
    )
