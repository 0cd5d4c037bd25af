"""Parse the aggregates that need no model (count, distinct, sum, mean, min, max, best-by), and read numbers in cells."""

import re
from dataclasses import dataclass
from typing import Literal

from strut.index.text.numbers_and_dates import as_number
from strut.tables.columns import Columns

HIGH = "highest|largest|greatest|biggest|most recent|most|newest|latest"
LOW = "lowest|smallest|fewest|least|oldest|earliest"
MEASURES = ("value", "score", "result")

Function = Literal["count", "any", "distinct", "sum", "mean", "min", "max", "best"]

_OF = r"(?:[ _]?\(|[ _:](?:of )?(?:the )?|$)(?P<key>(?:[^()]|\([^()]*\))*)\)?"
_ROWS = r"(?:items|rows|documents|docs|records|papers|files|entries|members|results|them|(?-i:[A-Z]{2,}s))"
_FORMS: list[tuple[Function, str]] = [
    ("distinct", rf"(?:count[ _(](?:the |of )?|number of )?(?:distinct|unique|different){_OF}"),
    (
        "count",
        rf"(?:count|number|how many|tally)(?:\(\*?\)|(?: of)?(?: the)?(?: {_ROWS})?(?: (?:in|per) (?:each |the )?group)?)",
    ),
    ("count", r"count\((?P<key>[^()]+)\)"),
    ("any", "any"),
    ("sum", rf"(?:sum|total){_OF}"),
    ("mean", rf"(?:mean|avg|average){_OF}"),
    ("min", rf"min(?:imum)?{_OF}"),
    ("max", rf"max(?:imum)?{_OF}"),
    (
        "best",
        rf"(?:best[-_ ]by|best|winner by|argmax)[ (]?(?:(?P<low>{LOW})|(?P<high>{HIGH}))?(?:{_OF}|(?P<joined>.+?)\)?)",
    ),
    ("best", rf"(?:(?:which |the )?\w+ (?:with|has) the )?(?:(?P<low>{LOW})|(?P<high>{HIGH})){_OF}"),
    (
        "best",
        r"(?:the )?(?:winner|winning \w+|(?:which|what) (?:\w+ )*?(?P<label>\w+) (?:won|wins|(?:is|was|did|performed) best)\b.*)",
    ),
]
_LEADING = re.compile(r"[-+−]?[\d.,]*\d(?=\s*(?:%|±|\+/?-|\(|[*†‡]|(?P<unit>[a-zµ]{1,3})$|$))", re.IGNORECASE)
_MULTIPLES = {"k": 10**3, "K": 10**3, "M": 10**6, "bn": 10**9}


@dataclass(frozen=True)
class Reducer:
    function: Function
    key: str = ""
    lowest: bool | None = None
    """For `best`, whether low wins. `None` leaves that to the metric's name."""
    label: str = ""
    """For `best`, the field that names the winner."""

    def __str__(self) -> str:
        """As a plan writes it."""
        order = {True: "lowest", False: "highest", None: ""}[self.lowest]
        return " ".join(filter(None, ["best-by" if self.function == "best" else self.function, order, self.key]))


def exact(written: str, field: str, columns: Columns) -> Reducer | None:
    """`None` if it needs a model: the words are no such reducer, or name nothing that the rows have."""
    for function, form in _FORMS:
        if not (match := re.fullmatch(form, written.strip().rstrip("?."), re.IGNORECASE)):
            continue
        if not (parts := match.groupdict()) and function in {"count", "any"}:
            return Reducer(function)
        lowest = True if parts.get("low") else False if parts.get("high") else None
        if words := field or parts.get("key") or parts.get("joined"):
            key = columns.named(words)
        else:
            is_dated = re.search("est$|recent", parts.get("low") or parts.get("high") or "")
            default = columns.main_date if is_dated else None
            key = next((name for name in MEASURES if name in columns), default)
        if key or (not columns.records and words):
            return Reducer(function, key or words or "", lowest, parts.get("label") or "")
    return None


def magnitude(text: str) -> float | None:
    """The number in a cell such as "83.0 ± 0.7%"."""
    if (number := as_number(text)) is None and (match := _LEADING.match(text.strip("* "))):
        number = as_number(match[0])
        number = number and number * _MULTIPLES.get(match["unit"], 1)
    return int(number) if number is not None and number.is_integer() and "." not in text else number


def shown(number: float) -> str:
    return f"{number:,.4f}".rstrip("0").rstrip(".") if abs(number) >= 1 else f"{number:.4g}"
