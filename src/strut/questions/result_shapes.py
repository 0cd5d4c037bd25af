"""Find the kind of result that a question wants: a count, a list, a breakdown, a figure, or the top document."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from strut.base.safe_text import listed
from strut.tables.columns import source_of
from strut.tables.phrasing import TaggedQuestion
from strut.tables.phrasing.tagged_question import TAKEN
from strut.tables.reducers import Function, Reducer

SHARE = r"percent(?:age)?|share|fraction|proportion|%"
_COUNT = (
    r"how many|how much(?= <docs| ·)|(?:number|amount|quantity) of|counts?|tally|totals?|headcount|how (?:big|large)"
    rf"|{SHARE}"
)
_COUNT_OF_DOCUMENTS = (
    rf"how many|number of|DOCS (?:counts?|totals?|tally)|(?:{_COUNT})(?: (?:of|up|for|is|the|all))*"
    rf"(?: (?!(?:in|for|do|does|across) )\S+){{0,2}} (?:DOCS|{TAKEN}+|th[eo]se|them)"
)
"""Unlike "the total memory", or "what the RFCs share"."""
_HEAD = (
    r"(?:which|what|whats|how many|(?:number|count) of)"
    r"(?: (?:is|s|was|are|were|the|all|different|distinct|unique|single|one|most|least|common|NUMBER))*"
)
_BREAK_DOWN = (
    r"break(?:s|ing)?|broken|down|breakdown|distribut(?:ion|ed)|split|spread|group(?:ed|s|ing)?|histogram|divided?|mix|makeup"
    r"|buckets?|bucketed|frequenc(?:y|ies)|table|chart|plot|summary|summari[sz]e|overview|pivot|slice[ds]?|composition|rundown|trend|timeline"
)
_SURE_BREAK_DOWN = (
    r"breakdown|(?:break(?:s|ing)?|broken)(?: \S+){0,8} down|histogram|pivot|distribution (?:of|by|across)(?: the)? (?:DOCS|KEY|VALUE)"
    rf"|(?:DOCS|{TAKEN}+|grouped|split|distributed)(?: {TAKEN}+)* (?:by|per) (?:KEY|year|month)|KEY (?:distribution|mix|split)"
)
"""The other words, such as "summary" and "each", stand as often in a question about the text."""
_PERIOD = r"(?:calendar )?(?P<period>year|month)(?:s|ly)?(?: (?:by|over|on|to) (?:year|month))?|(?P<yearly>annual(?:ly)?|over time)"
_MOST = (
    r"(?P<most>most|largest|biggest|highest|greatest|busiest|top|commonest|peak|dominant|longest|max(?:imum)?|leads?)"
)
_FEWEST = r"(?P<fewest>fewest|least|smallest|lowest|rarest|quietest|shortest|min(?:imum)?)"
_OFTEN = r"(?: (?:common|frequent|popular|prolific|active|used|often|frequently|productive|populated|populous))?"
_IN_TIME = (
    r"(?P<new>newest|latest|youngest|most recent(?:ly)?|last)|(?P<old>oldest|earliest|(?:very )?first|longest ago)"
)
_LIST = r"which|list|show|name|enumerate|find|give|get|pull|print|(?:what|any|all|every)(?: (?:are|the|all|other))*(?= <docs| <v| ·)"


@dataclass(frozen=True)
class Shape:
    plan: str
    said: str
    reducer: Reducer | None = None
    """With none, rows are counted or listed. A ranking has its order here."""
    keys: list[str] = field(default_factory=list)
    """To group by."""
    keep: str = ""
    top: int = 0
    show: list[str] = field(default_factory=list)
    is_count: bool = False
    is_explicit: bool = True
    """A word of the question asks for this shape."""
    wants_all: bool = False
    is_share: bool = False

    def bindings(self) -> dict[str, Any]:
        """For its built-in plan."""
        reducer = str(self.reducer or "")
        bindings = {"key": ", ".join(self.keys), "keep": self.keep, "top": self.top, "as_share": self.is_share}
        bindings |= {"order": reducer.removeprefix("best-by ")} if self.plan == "ranking" else {"reducer": reducer}
        return {name: value for name, value in bindings.items() if value}


@dataclass(frozen=True)
class _Asked:
    skeleton: TaggedQuestion
    keys: list[str]
    """Those that the question names and no condition used, in order."""
    all_keys: list[str]
    counts: bool
    head: str | None
    """The key that follows "which" or "how many", if one does."""
    one_document: bool


def take_shape(skeleton: TaggedQuestion, *, one_document: bool, linked: bool) -> Shape | None:
    asked = _survey(skeleton, one_document)
    rules: list[Callable[[_Asked], Shape | None]] = [_of_one, _figure, _top_group, _top_document, _breakdown, _count]
    shape = next(filter(None, (rule(asked) for rule in rules)), None) or _list(asked, linked)
    for word in skeleton.each(
        rf"{_COUNT}|{_BREAK_DOWN}|{_PERIOD}|date|per|each|different|distinct|unique|various|respectively|separately"
    ):
        skeleton.take(word)
    if shape:
        skeleton.used_keys |= set(
            map(source_of, [*shape.keys, *shape.show, shape.reducer.key if shape.reducer else ""])
        )
    return shape


def _survey(skeleton: TaggedQuestion, one_document: bool) -> _Asked:
    vocabulary = skeleton.vocabulary
    marks = [(found.start(), skeleton.marks[found[0]]) for found in skeleton.each("KEY")]
    named = [(at, mark.key) for at, mark in marks if not (mark.is_verb and mark.key == vocabulary.person)]
    dates = [key for _, key in named if vocabulary.columns[key].kind == "date"]
    date = dates[0] if dates else vocabulary.columns.main_date
    heads = {found.end() + 1 for found in skeleton.each(_HEAD)}
    if (period := skeleton.find(_PERIOD)) and date:
        named = [
            (
                min([period.start(), *(at for at, key in named if key == date and period.start() - at < 7)]),
                f"{period['period'] or 'year'}({date})",
            ),
            *((at, key) for at, key in named if key != date),
        ]
    elif (when := skeleton.find(r"when|(?:what|which) (?:date|day)")) and date and date not in dates:
        named.append((when.start(), date))
    if (who := skeleton.find(r"(?<!> )(?:who|whom|whose)")) and vocabulary.person:
        named.append((who.start(), vocabulary.person))
        heads.add(who.start())
    everything = list(dict.fromkeys(key for _, key in sorted(named)))
    keys = [key for key in everything if key not in skeleton.used_keys]
    head = next((key for at, key in sorted(named) if at in heads), None)
    return _Asked(skeleton, keys, everything, bool(skeleton.find(_COUNT)), head, one_document)


def _of_one(asked: _Asked) -> Shape | None:
    if not asked.one_document:
        return None
    if asked.skeleton.find(r"(?<=^ )(?:is|was|does|did|has)") and not asked.keys:
        return Shape("count", "say whether there is any of", Reducer("any"))
    columns = asked.skeleton.vocabulary.columns
    keys = asked.keys or (["title"] if asked.skeleton.find("called|named|name") else [])
    show = [f"count({key})" if asked.counts and columns[key].is_list else key for key in keys]
    return Shape("list", f"give the {listed(show)} of", show=show, is_explicit=bool(asked.head)) if show else None


def _measure(asked: _Asked, key: str) -> str | None:
    column = asked.skeleton.vocabulary.columns[key]
    return (
        f"count({key})" if column.is_list else key if column.kind == "number" and not key.startswith("year(") else None
    )


def _figure(asked: _Asked) -> Shape | None:
    """A sum or a mean, of all or for each group."""
    skeleton = asked.skeleton
    found = skeleton.find(
        r"(?:(?P<mean>average|mean|avg)|sum|total|combined|(?P<extreme>max|min)(?:imum)?)(?: (?:of|the|all|number|count))* (?P<key>KEY)"
    )
    found = found or skeleton.find(r"(?P<key>KEY) (?:\S+ ){0,5}on (?P<mean>average)(?P<extreme>)")
    if not found or not (measure := _measure(asked, key := skeleton.marks[found["key"]].key)):
        return None
    if measure != key and not (found["mean"] or found["extreme"]):
        return None
    extremes: dict[str, Function] = {"min": "min", "max": "max"}
    reducer = Reducer("mean" if found["mean"] else extremes.get(found["extreme"], "sum"), measure)
    skeleton.take(skeleton.find("average|mean|avg|sum|combined|(?:max|min)(?:imum)?"))
    if groups := [each for each in asked.keys if each != key]:
        extreme = skeleton.take(skeleton.find(f"{_MOST}|{_FEWEST}"))
        keep = ("most" if extreme["most"] else "fewest") if extreme else ""
        return Shape("breakdown", f"by {groups[0]}, the {reducer} of", reducer, groups[:1], keep)
    return Shape("count", f"the {reducer} of", reducer)


def _how_many(skeleton: TaggedQuestion) -> int:
    found = skeleton.take(skeleton.find(r"(?:top|which|the|first|last|me|list) (?P<number>NUMBER)"), "number")
    return max(1, int(float(skeleton.marks[found["number"]].value))) if found else 1


def _top_group(asked: _Asked) -> Shape | None:
    skeleton = asked.skeleton
    commonest = next((mark.key for mark in skeleton.marks_in(skeleton.text, "KEY") if mark.value == "commonest"), None)
    extreme = skeleton.find(rf"(?:{_MOST}|{_FEWEST})(?! recent){_OFTEN}")
    beside = extreme and re.match(r"(?: <n\d+>)? (<k\d+>|year|month)", skeleton.text[extreme.end() :])
    names_commonest = extreme and re.search(" |top|busiest|commonest|rarest|peak", extreme[0])
    is_common = beside and (names_commonest or not skeleton.find("DOCS"))
    key = commonest or asked.head or (asked.keys[0] if is_common and asked.keys else None)
    if not key or not (commonest or (extreme and _measure(asked, key) != key)):
        return None
    measures = [each for each in asked.keys if each != key and _measure(asked, each) == each]
    keep, top = "fewest" if extreme and extreme["fewest"] else "most", _how_many(skeleton)
    skeleton.take(skeleton.find(rf"(?:{_MOST}|{_FEWEST}){_OFTEN}"))
    skeleton.take(skeleton.find("sees|holds?|contains?|accounts?|produced"))
    said = f"by {key}, find the {keep}{f' {measures[0]}' if measures else ''} among"
    return Shape("breakdown", said, Reducer("sum", measures[0]) if measures else None, [key], keep, top)


def _top_document(asked: _Asked) -> Shape | None:
    skeleton, columns = asked.skeleton, asked.skeleton.vocabulary.columns
    if skeleton.find("how many(?! KEY)"):
        return None
    if found := skeleton.find(_IN_TIME):
        key, lowest = (
            next((key for key in asked.all_keys if columns[key].kind == "date"), columns.main_date),
            found["old"],
        )
    elif found := skeleton.find(rf"{_MOST}|{_FEWEST}"):
        numbered = next((key for key in (*skeleton.vocabulary.prefixes, "number", "id") if key in columns), None)
        nearest = [mark.key for mark in skeleton.marks_in(skeleton.text[found.end() :], "KEY")] + asked.all_keys
        measures = (key if columns[key].kind == "date" else _measure(asked, key) for key in nearest)
        key, lowest = (
            next(filter(None, measures), numbered if skeleton.find("number(?:ed)?") else None),
            found["fewest"],
        )
    if not found or not key:
        return None
    top = _how_many(skeleton)
    skeleton.take(found)
    skeleton.take(skeleton.find("numbered"))
    order, show = (
        f"{'lowest' if lowest else 'highest'} {key}",
        [each for each in asked.keys if each != key and f"count({each})" != key],
    )
    best = Reducer("best", key, bool(lowest))
    if top > 1:
        return Shape("ranking", f"the {top} with the {order} of", best, top=top, show=show)
    return Shape("count", f"the one with the {order} of", best, show=show)


def _breakdown(asked: _Asked) -> Shape | None:
    skeleton, columns = asked.skeleton, asked.skeleton.vocabulary.columns
    each = skeleton.find(
        rf"(?:by|per|each|every|across)(?: (?:the|their|its|of|different|various))* (?:KEY|{_PERIOD})|yearly|monthly|each(?! other)"
    )
    is_asked = each or skeleton.find(_BREAK_DOWN)
    named_keys = [key for key in asked.keys if key != "title"]
    if (
        asked.head
        and asked.head in asked.keys
        and not is_asked
        and skeleton.find(r"(?:how many|(?:number|count) of)(?: \w+)? (?:KEY|years)")
    ):
        return Shape("count", f"count the distinct {asked.head} values of", Reducer("distinct", asked.head))
    if not named_keys and (
        is_asked or skeleton.find(r"how many .* how many|more|fewer|respectively") or skeleton.compares
    ):
        named_keys = [key for key in skeleton.alternatives if is_asked or not columns[key].is_list]
        named_keys = named_keys or (asked.all_keys[-1:] if each else [])
        skeleton.take(skeleton.find("more|fewer|compare"))
    elif not (
        is_asked or asked.head in named_keys or (asked.counts and skeleton.find(r"KEY (?:counts|totals|tally|stats)"))
    ):
        return None
    # "Created" often says only that a document exists, as in "how many were created in each category".
    keys = [key for key in named_keys if columns[key].kind != "date"] or [f"year({key})" for key in named_keys]
    sums = [key for key in keys if columns[key].kind == "number" and "(" not in key and len(keys) > 1][:1]
    if not (keys := [key for key in keys if key not in sums]):
        return None
    skeleton.take(skeleton.find("represented"))
    return Shape(
        "breakdown",
        f"by {listed(keys)}, {f'sum {sums[0]} over' if sums else 'count'}",
        Reducer("sum", sums[0]) if sums else None,
        keys,
        is_explicit=bool(asked.counts or skeleton.find(_SURE_BREAK_DOWN)),
    )


def _count(asked: _Asked) -> Shape | None:
    is_explicit = bool(asked.skeleton.find(_COUNT_OF_DOCUMENTS))
    is_share = bool(asked.skeleton.find(SHARE))
    return Shape("count", "count", is_count=True, is_explicit=is_explicit, is_share=is_share) if asked.counts else None


def _list(asked: _Asked, linked: bool) -> Shape | None:
    skeleton = asked.skeleton
    if not linked and not skeleton.find(rf"DOCS|{TAKEN}+"):
        return None
    is_explicit = bool(skeleton.find(rf"(?:{_LIST})(?: (?:me|all|the|of|out|every|are|{TAKEN}+))* (?:DOCS|{TAKEN}+)"))
    skeleton.take(skeleton.find("enumerate"))
    return Shape(
        "list",
        "list",
        show=asked.keys,
        is_explicit=is_explicit,
        wants_all=bool(skeleton.find("all|every|list|enumerate")),
    )
