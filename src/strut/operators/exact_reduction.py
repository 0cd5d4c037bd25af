"""The exact half of `aggregate`: one query reduces every group."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from strut.base.safe_text import counted
from strut.evidence.extraction.best_row_per_metric import winners
from strut.evidence.operator_rows import Row, as_text
from strut.index.text.numbers_and_dates import is_version
from strut.operators.groupby import Group
from strut.tables.columns import Columns
from strut.tables.compiling.clauses import Clauses
from strut.tables.compiling.measures import SQL_FUNCTIONS, measure
from strut.tables.compiling.terms import each_value, value
from strut.tables.query import run_query
from strut.tables.reducers import Reducer, shown

_MEMBERS = """JOIN (SELECT key + 1 AS _row, json_extract(value, '$[0]') AS _group, json_extract(value, '$[1]') AS _identity
              FROM json_each(?) LIMIT -1) ON _row = {table}.rowid"""


class ExactReduction:
    def __init__(self, groups: Sequence[Group], columns: Columns, reducer: Reducer) -> None:
        """`columns` has a record for each row of each group, in order."""
        self._groups, self._columns, self._reducer = groups, columns, reducer
        self._table = columns.table([reducer.key])
        self._measure = measure(self._table, reducer.key) if reducer.function in {*SQL_FUNCTIONS, "best"} else None
        self._values, self._joins = each_value(self._table, reducer.key if reducer.function == "distinct" else "")
        self.notes = self._measure.notes if self._measure else []

    def rows(self, out_of: int | None) -> Iterator[Row]:
        """`out_of` is what a count of documents is a share of."""
        for group, row in self._winners() if self._reducer.function == "best" else self._reduced(out_of):
            yield row.but(fields={"key_value": group.key_value} | row.fields | {"key_value": group.key_value})

    def clauses(self, rows: Sequence[Row]) -> Clauses | None:
        """What gave these rows. The winners of several metrics or groups come from no one query."""
        if self._reducer.function != "best":
            return Clauses(select=[self._result()], joins=self._joins)
        if not self._measure or self._reducer.lowest is None or len(rows) != 1 or "metric" in rows[0].fields:
            return None
        order = f"{self._measure.sql} {'ASC' if self._reducer.lowest else 'DESC'} NULLS LAST"
        select = ["document", value(self._table, self._reducer.key)]
        return Clauses(select=select, order=[order], limit=len(rows[0].fields["winners"]))

    def _result(self) -> str:
        function, key = self._reducer.function, self._reducer.key
        if self._measure:
            is_undefined = self._measure.is_date and function in {"sum", "mean"}
            return f"{SQL_FUNCTIONS[function]}({'NULL' if is_undefined else self._measure.sql})"
        if function == "distinct":
            return f"count(DISTINCT {self._values})"
        return "count(*) > 0" if function == "any" else f"count({value(self._table, key) if key else '*'})"

    def _reduced(self, out_of: int | None) -> Iterator[tuple[Group, Row]]:
        table, reducer = self._table, self._reducer
        identities = [counted_as(group.items) for group in self._groups]
        members = [[number, identity] for number, (own, _) in enumerate(identities) for identity in own]
        cell = value(table, reducer.key)
        counting = (
            f"iif({cell} IS NULL, NULL, _identity)" if reducer.function == "count" and reducer.key else "_identity"
        )
        # Beside min or max, a bare column has its value in the row that was picked.
        detail = f"json_group_array(DISTINCT {self._values})" if reducer.function == "distinct" else cell
        select = [f"count(DISTINCT {counting})", self._result(), detail]
        joins = [_MEMBERS.format(table=table.name), *self._joins]
        query = Clauses(group=["_group"], select=select, joins=joins).sql(table.name)
        results = run_query(query, [table], [json.dumps(members)], most_rows=len(self._groups)).rows
        by_group: dict[Any, list[Any]] = {number: rest for number, *rest in results}
        for number, (group, (_, noun)) in enumerate(zip(self._groups, identities, strict=True)):
            count, result, detail = by_group.get(number, (0, None, "[]"))
            fields = self._fields(count, noun, result, detail, out_of)
            yield group, Row(fields=fields | {"count": count, "documents": documents_of(group.items)})

    def _fields(self, count: int, noun: str, result: Any, detail: Any, out_of: int | None) -> dict[str, Any]:
        function, key = self._reducer.function, self._reducer.key
        if function == "count" and out_of and noun == "document":
            return {"value": count, "summary": f"{count:,} of {counted(out_of, noun)} ({count / out_of:.1%})"}
        if function == "count":
            return {"value": count, "summary": counted(count, noun)}
        if function == "any":
            return {"value": count > 0, "summary": "Yes" if count else "No"}
        if function == "distinct":
            names = sorted(as_text(name) for name in json.loads(detail) if name is not None)
            return {
                "value": len(names),
                "summary": f"{counted(len(names), 'distinct value')} of {key}",
                "values": names,
            }
        if result is not None and function in {"min", "max"} and is_version(key):
            result = detail
        elif isinstance(result, float):
            result = int(result) if result.is_integer() and abs(result) < 2**53 else round(result, 10)
        text = "none" if result is None else result if isinstance(result, str) else shown(result)
        return {"value": result, "summary": f"{function} of {key}: {text}"}

    def _winners(self) -> Iterator[tuple[Group, Row]]:
        assert self._measure
        figure, table = self._measure.sql, self._table
        number = (
            f"CAST(replace(substr({figure} || '-01-01', 1, 10), '-', '') AS INTEGER)"
            if self._measure.is_date
            else figure
        )
        query = f"SELECT {number} FROM {table.name} ORDER BY rowid"
        figures = [figure for (figure,) in run_query(query, [table], most_rows=table.rows).rows]
        starts = accumulate((len(group.items) for group in self._groups), initial=0)
        for group, start in zip(self._groups, starts, strict=False):
            part = slice(start, start + len(group.items))
            values = {at: figure for at, figure in enumerate(figures[part]) if isinstance(figure, int | float)}
            rows = winners(group.key_value, group.items, Columns(self._columns.records[part]), self._reducer, values)
            yield from ((group, row) for row in rows)


def counted_as(rows: Sequence[Row]) -> tuple[list[int], str]:
    """A number for each row, and what they are. Passages of one document share one, and each record has its own."""
    if not all(row.document or (row.sources and not row.fields and not row.text) for row in rows):
        return list(range(len(rows))), "row"
    numbers = {origin: number for number, origin in enumerate(row.origin for row in rows)}
    return [numbers[row.origin] for row in rows], "document"


def documents_of(rows: Sequence[Row]) -> list[str]:
    return [origin.document for origin in dict.fromkeys(row.origin for row in rows) if origin]
