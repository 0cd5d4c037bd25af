"""Whether an answer was found, and the answer in the fewest words, for plans whose last step does not say."""

from collections.abc import Sequence

from strut.evidence.operator_output import Conclusion, View
from strut.evidence.operator_rows import Row, Statement, as_text

MOST_ITEMS = 100


def conclusion_of(view: View, statements: Sequence[Statement]) -> Conclusion:
    """`statements` are those that passed their checks."""
    if view.conclusion:
        return view.conclusion
    rows = view.rows or ()
    if view.counts and rows:
        items = [_item(row, view, alone=len(rows) == 1) for row in rows[:MOST_ITEMS]]
        return Conclusion(found="yes", short_answer=", ".join(items + ["…"] * (len(rows) > MOST_ITEMS)))
    if view.counts and statements:
        return Conclusion(found="yes", short_answer="none")
    if own := [statement for statement in statements if statement.kind != "computed"]:
        return Conclusion(found="yes", short_answer=own[0].shown)
    if rows:
        return Conclusion(found="partly", short_answer=_item(rows[0], view, alone=True))
    return Conclusion()


def _item(row: Row, view: View, *, alone: bool) -> str:
    """A group with its figure, a document's name, or the one field that was asked of a document."""
    values = {name: as_text(row.fields.get(name)) for name in view.columns if name in row.fields}
    if "value" in values or "count" in values:
        result = values.get("winners") or values.get("values") or values.get("value") or values.get("count") or "none"
        return f"{values['key_value']}: {result}" if "key_value" in values else result
    if alone and len(values) == 1:
        return next(iter(values.values())) or row.id
    if "line" in values and row.origin:
        return f"{row.origin.document}:{values['line']}"
    return row.document.document if row.document else row.wording
