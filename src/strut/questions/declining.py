"""Words that the rules took or passed over, though they change what is asked. A question with any is not answered by rule."""

import re
from collections.abc import Iterator

from strut.questions.document_selection import DocumentSelection
from strut.questions.result_shapes import SHARE, Shape
from strut.tables.columns import source_of
from strut.tables.phrasing import TaggedQuestion
from strut.tables.phrasing.conditions import NOT
from strut.tables.phrasing.vocabulary import NOT_A_ROW

_REDUCING = r"average|mean|avg|sum|total|combined|max(?:imum)?|min(?:imum)?"
_FIGURE = rf"{_REDUCING}|count|number|highest|lowest|largest|smallest|biggest|greatest|longest|shortest|top"
_BOUND = (
    r"over|under|above|below|exceeds?|(?:more|less|fewer|greater|higher|lower) than|at (?:least|most)|between|[<>]=?"
)
_PLACE = re.compile(r"rank|pos|place|seed|priority")


def misread(asked: TaggedQuestion, shape: Shape, selection: DocumentSelection) -> list[str]:
    """`asked` is the question before any rule took from it."""
    checks = (
        _groups(asked, shape),
        _measures(asked, shape),
        _conditions(asked, shape, selection),
        _keys_of_rows(asked, selection),
    )
    return list(dict.fromkeys(asked.wording(match[0]) for check in checks for match in check if match))


def _groups(asked: TaggedQuestion, shape: Shape) -> Iterator[re.Match[str] | None]:
    """A grouping that the shape lacks, or a figure taken for a group."""
    grouped, columns = {source_of(key) for key in shape.keys}, asked.vocabulary.columns
    measured = source_of(shape.reducer.key) if shape.reducer else ""
    introduced = set()
    for match in asked.each(r"(?P<word>each|every|per|by)(?: (?:the|their|its|of|different))* (?P<key>KEY)"):
        introduced.add(key := asked.marks[match["key"]].key)
        is_a_condition = re.match(r" (?:is )?<[vq]", asked.text[match.end() :])
        if key not in {*grouped, measured} and not is_a_condition:
            yield match
    if not shape.keys and not introduced:
        yield asked.find(r"(?:each|per) (?:year|month)|(?:in|for) each|per(?= [a-z])")
    for key in shape.keys:
        if key not in introduced and source_of(key) == key and columns[key].kind == "number" and shape.reducer:
            yield _mention(asked, key) if key != "year" else None


def _measures(asked: TaggedQuestion, shape: Shape) -> Iterator[re.Match[str] | None]:
    """A figure other than the one that the shape gives, or a second one."""
    function = shape.reducer.function if shape.reducer else "count"
    if function != "sum":
        yield asked.find(r"how much(?! (?:of )?(?:the )?(?:DOCS|VALUE|of))")
    if function != "count" or shape.plan != "count":
        yield asked.find(SHARE)
    yield asked.find(rf"(?:{_FIGURE})(?: KEY)? (?:and|plus|as well as)(?: (?:the|their|its|also))* (?:{_FIGURE})")
    reducing = [match for match in asked.each(_REDUCING) if not asked.text.startswith(" number", match.end())]
    yield from reducing[1:] if shape.reducer else (match for match in reducing if match[0] not in {"total", "combined"})
    if function in {"sum", "mean", "min", "max"} and shape.reducer and "(" not in shape.reducer.key:
        yield asked.find(r"(?:how many|number of|count of|count) DOCS|count and|and count")
    if function == "distinct" and shape.reducer and asked.vocabulary.columns[shape.reducer.key].kind == "number":
        yield None if asked.find("different|distinct|unique") else _mention(asked, shape.reducer.key)
    if function == "sum" and shape.keep and not reducing:
        yield asked.find("highest|lowest|largest|smallest|biggest|greatest|longest|shortest")
    if shape.reducer and _PLACE.match(shape.reducer.key) and (function == "best" or shape.keep):
        yield _mention(asked, shape.reducer.key)


def _conditions(asked: TaggedQuestion, shape: Shape, selection: DocumentSelection) -> Iterator[re.Match[str] | None]:
    """A condition on groups of rows, or one that no rule read."""
    yield asked.find(rf"(?:{_REDUCING})(?: of)?(?: the)? KEY(?: (?:is|of|was))? (?:{_BOUND})")
    conditioned = {source_of(condition.key) for condition in selection.conditions}
    head = asked.find(r"(?:which|what|how many|list|number of)(?: (?:the|all|different))* (?P<key>KEY)")
    is_of_groups = _opens_with_a_category(asked, conditioned) or asked.find("(?<=^ )who")
    if (head and asked.marks[head["key"]].key not in conditioned) or is_of_groups:
        yield asked.find(rf"(?:{NOT}|only|all|both|always)(?: \S+){{0,2}} (?:VALUE|DOCS)")
        yield asked.find(r"NUMBER DOCS") if not shape.top else None
    for match in asked.each(
        r"(?:where|whose|if)(?: the| their)? (?P<key>KEY)|(?P<other>KEY) (?:is|=|equals)(?! (?:the|there))"
    ):
        key = asked.marks[match["key"] or match["other"]].key
        if key not in conditioned and not selection.either and shape.plan == "list" and not selection.named:
            yield match if match["key"] or not (head and head.end() > match.start()) else None


def _keys_of_rows(asked: TaggedQuestion, selection: DocumentSelection) -> Iterator[re.Match[str]]:
    """A column of a file's table, where its rows are left out."""
    for match in asked.each("KEY") if selection.kind == NOT_A_ROW else ():
        key = source_of(asked.marks[match[0]].key)
        if key in asked.vocabulary.columns and asked.vocabulary.is_only_of_rows(key):
            yield match


def _opens_with_a_category(asked: TaggedQuestion, conditioned: set[str]) -> bool:
    """Whether its subject is a column whose values repeat, as in "cities with no refunds"."""
    first = asked.find(r"(?<=^ )(?:(?!(?:by|per|each|every) )[a-z]+ )*(?P<key>KEY)")
    if not first or (key := asked.marks[first["key"]].key) in conditioned:
        return False
    column = asked.vocabulary.columns[key]
    return column.kind != "number" and max(column.tallies.values(), default=0) > 1


def _mention(asked: TaggedQuestion, key: str) -> re.Match[str] | None:
    return next((match for match in asked.each("KEY") if asked.marks[match[0]].key == key), None)
