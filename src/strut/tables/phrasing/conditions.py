"""Rules that read conditions from a tagged question: on dates, on numbers, on having a key, and on values."""

import re
from collections.abc import Callable, Iterator

from strut.index.catalog.document_metadata import PEOPLE
from strut.index.catalog.where import Condition
from strut.index.text.numbers_and_dates import number_of
from strut.tables.columns import Column, source_of
from strut.tables.phrasing.and_or import Placed, combined
from strut.tables.phrasing.tagged_question import TAKEN, Tag, TaggedQuestion
from strut.tables.phrasing.vocabulary import FILLER

NOT = (
    r"not(?! only| just)|non|no longer|never|neither|nor|no|without|except(?:ing)?|exclud(?:e|ing)|outside|besides|minus"
    r"|(?:other|else|different) (?:than|from)|(?:apart|aside) from|(?:anything|everything|all) but|ignor(?:e|ing)|skip(?:ping)?"
    r"|(?:leav(?:e|ing)|filter(?:ing)?|tak(?:e|ing)|throw(?:ing)?) (?:out|aside)|omit(?:ting)?|drop(?:ping)?|yet to|!="
)
ARTICLE = r"(?:(?:a|an|any|the|their|its) )*"

_BEFORE = {
    ">=": r"(?:in|on) or after|since|starting(?: from| in| with)?|at least|no (?:fewer|less) than|(?:not|no) (?:before|earlier than)|>=",
    "<=": r"(?:in|on) or before|until|till|through|up to(?: and including)?|(?:by|before) the end of|at most|no (?:more|later) than|<=",
    ">": r"after|post|(?:later|newer|more recent(?:ly)?|more|greater|higher|larger|bigger) than|over|above|exceed(?:s|ing)?|>",
    "<": r"before|prior to|pre|predat(?:e|es|ing)|(?:earlier|older|less|fewer|lower|smaller) than|under|below|<",
    "=": r"exactly|just|only|equal to|=",
}
_AFTER = {
    ">=": r"(?:or|and) (?:later|after(?:wards)?|newer|more|above|up|higher|greater|beyond|since)|onwards?|forward|on(?= [?.,])",
    "<=": r"(?:or|and) (?:earlier|before|older|fewer|less|below|under|lower|prior)",
}
_OPPOSITE = {"=": "!=", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}
_COMPARED = rf"(?:(?P<before>{'|'.join(_BEFORE.values())}) (?:the (?:(?:start|beginning) of |year ))?)?"
_ONWARD = rf"(?: (?P<after>{'|'.join(_AFTER.values())})(?! (?:than |to |the )?(?:DATE|NUMBER)))?"
_NTH = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_BOOLEANS = {"true", "false", "yes", "no"}


def take_conditions(skeleton: TaggedQuestion) -> list[Condition]:
    rules: list[Callable[[TaggedQuestion], Iterator[Condition]]] = [_texts, _numbers, _dates, _values, _presence]
    skeleton.unread += [
        skeleton.wording(each[0]) for each in skeleton.each(r"(?:not|never)(?: \S+){0,3} both(?: \S+){1,3}")
    ]
    found = []
    for condition in (condition for rule in rules for condition in rule(skeleton)):
        found.append(Placed(skeleton.last_taken, condition))
        skeleton.used_keys.add(source_of(condition.key))
    conditions = combined(found, skeleton)
    skeleton.alternatives += [
        f"year({each.key})" if skeleton.vocabulary.columns[each.key].kind == "date" else each.key
        for each in conditions
        if each.operator == "=" and "|" in each.value
    ]
    return conditions


def is_negated(skeleton: TaggedQuestion, found: re.Match[str]) -> bool:
    """Whether a negation governs the match, with nothing of weight between. The negation is then taken."""
    for negation in skeleton.each(rf"(?:{NOT})"):
        between = skeleton.text[negation.end() : found.start()].split()
        idle = (
            word in FILLER - {"and", "but", "that", "which"} or word.startswith(("<k", "<docs")) for word in between
        )
        if negation.end() < found.start() and len(between) <= 6 and all(idle):
            return bool(skeleton.take(negation))
    afterwards = re.compile(
        r"(?: <docs\d+>)?(?: are| is)? (?:excluded|aside|omitted|left out|not included|removed)(?= )"
    )
    return bool(skeleton.take(afterwards.match(skeleton.text, found.end())))


def _operator(found: re.Match[str]) -> str:
    for words, table in ((found["after"], _AFTER), (found["before"], _BEFORE)):
        if words:
            return next((operator for operator, pattern in table.items() if re.fullmatch(pattern, words)), ">=")
    return "="


def _compared(skeleton: TaggedQuestion, found: re.Match[str], key: str, marks: list[Tag]) -> Iterator[Condition]:
    values, operator = [mark.value for mark in marks], _operator(found)
    is_range = len(values) == 2 and (found["range"] or found["joint"] not in {"and", "or", ",", "nor"})
    if is_range and re.search(rf"(?:{NOT})(?: \S+){{0,2}} $", skeleton.text[: found.start()]):
        return
    if not is_range and operator != "=" and len(values) > 1:
        return
    negated = is_negated(skeleton, found)
    skeleton.take(found)
    if is_range:
        low, high = sorted(values, key=lambda value: (number_of(key, value[:4] if value[4:5] == "-" else value), value))
        yield from (Condition(key, ">=", low), Condition(key, "<=", high))
    else:
        yield Condition(key, _OPPOSITE[operator] if negated else operator, "|".join(values))


def _series(mark: str) -> str:
    joint = r"(?: (?P<joint>and|or|nor|,|to|through|until|vs|versus))?"
    marks = rf"(?P<marks>(?:{mark})(?:{joint}(?: or| and)?(?: in)? (?:{mark}))*)"
    return rf"(?:(?P<range>between) )?{_COMPARED}{marks}{_ONWARD}(?: inclusive(?:ly)?)?"


def _numbers(skeleton: TaggedQuestion) -> Iterator[Condition]:
    columns, vocabulary = skeleton.vocabulary.columns, skeleton.vocabulary
    own_number = next((key for key in (*sorted(vocabulary.prefixes), "number", "id") if key in columns), None)
    amount = _series("NUMBER|DATE")
    rules = [
        rf"{amount} (?:(?:co|listed|different|distinct) )*(?P<key>KEY)",
        rf"(?P<key>KEY|numbered|numbers?)(?: (?:is|are|of|was|were|count|number|strictly|that))* {amount}",
    ]
    for found in skeleton.each(_series("NUMBER")):
        if (versions := skeleton.marks_in(found["marks"], "NUMBER"))[0].key:
            yield from _compared(skeleton, found, versions[0].key, versions)
            skeleton.take(skeleton.find(r"target\w*|aim\w*|planned|slated|scheduled"))
    for leads, rule in enumerate(rules):
        for found in skeleton.each(rule):
            key = skeleton.marks[found["key"]].key if found["key"] in skeleton.marks else own_number
            marks = [skeleton.marks[word] for word in found["marks"].split() if word in skeleton.marks]
            is_rank = re.search(r"(?:top|which|the|first|last) $", skeleton.text[: found.start()]) and not leads
            if key and not is_rank and columns[key].kind == "number":
                yield from _bounds(skeleton, found, key, marks)
            elif key and not is_rank and columns[key].is_list and "<d" not in found["marks"]:
                yield from _bounds(skeleton, found, f"count({key})", marks)
    for found in skeleton.each(r"(?:(?P<one>single|sole|solo|lone)|multiple|several|multi) (?:co )?(?P<key>KEY)"):
        if columns[key := skeleton.marks[found["key"]].key].is_list and skeleton.take(found):
            yield Condition(f"count({key})", "=" if found["one"] else ">", "1")


def _bounds(skeleton: TaggedQuestion, found: re.Match[str], key: str, marks: list[Tag]) -> Iterator[Condition]:
    """A second bound has no key of its own: "size over 10 and under 100"."""
    yield from _compared(skeleton, found, key, marks)
    for second in skeleton.each(rf"(?<={TAKEN} )(?:and|but|or) (?P<bound>{_series('NUMBER')})(?! KEY)"):
        if second.start() == found.end() + 1 and second["before"]:
            start = second.start("bound")
            bound = next(each for each in skeleton.each(_series("NUMBER")) if each.start() == start)
            yield from _compared(skeleton, bound, key, skeleton.marks_in(bound["marks"], "NUMBER"))


def _dates(skeleton: TaggedQuestion) -> Iterator[Condition]:
    columns = skeleton.vocabulary.columns
    for found in skeleton.each(
        r"(?:(?P<nth>first|second|third|fourth|last) (?P<part>half|quarter)|(?P<short>h[12]|q[1-4]))(?: of)? (?P<year>DATE)"
    ):
        months = 6 if (found["part"] or found["short"]).startswith("h") else 3
        nth = int(found["short"][1]) if found["short"] else _NTH.get(found["nth"], 12 // months)
        if (
            (key := columns.main_date)
            and nth * months <= 12
            and not skeleton.find(rf"(?:{NOT})(?: \S+){{0,3}} {re.escape(found[0])}")
        ):
            year = skeleton.marks[found["year"]].value[:4]
            skeleton.take(found)
            yield Condition(key, ">=", f"{year}-{(nth - 1) * months + 1:02}")
            yield Condition(key, "<=", f"{year}-{nth * months:02}")
    for found in skeleton.each(_series("DATE")):
        named = [mark.key for mark in skeleton.marks_in(skeleton.text[: found.start()], "KEY")]
        dated = [key for key in named if columns[key].kind == "date" or key == "year"]
        if key := (dated[-1] if dated else "year" if "year" in columns else columns.main_date):
            is_deadline = skeleton.text[: found.start()].endswith(" by ") and " " not in found[0]
            for condition in _compared(skeleton, found, key, skeleton.marks_in(found["marks"], "DATE")):
                yield condition._replace(operator="<=") if is_deadline and condition.operator == "=" else condition
            skeleton.take(
                skeleton.find(
                    rf"(?:(?:calendar )?year|during)(?= {TAKEN})|dat(?:e|es|ing)(?: back)?(?= (?:from|to|in|of|is|{TAKEN}))"
                )
            )


def _texts(skeleton: TaggedQuestion) -> Iterator[Condition]:
    """Words inside a value, and values that no document has."""
    has = r"contain(?:s|ing)?|includ(?:es?|ing)|mention(?:s|ing)?|has|have|with"
    word = r"(?:the (?:word|phrase|term) )?(?P<word>QUOTE|VALUE|[a-z0-9]+)"
    for rule in (rf"(?P<key>KEY) (?:{has}) {word}", rf"(?:{has}) {word} in (?:the|their|its) (?P<key>KEY)"):
        for found in skeleton.each(rule):
            key, mark = skeleton.marks[found["key"]].key, skeleton.marks.get(found["word"], Tag("", found["word"]))
            if (
                skeleton.vocabulary.columns[key].kind == "text"
                and found["word"] not in FILLER
                and mark.key != key
                and key in {"title", "description", "path", "name", "summary"}
            ):
                operator = "!=" if is_negated(skeleton, found) else "="
                skeleton.take(found)
                yield Condition(key, operator, f"*{mark.value}*")
    for found in skeleton.each(r"(?P<key>KEY) (?:(?:is |of )?(?P<quote>QUOTE)|= (?P<word>[a-z0-9]+))"):
        operator = "!=" if is_negated(skeleton, found) else "="
        skeleton.take(found)
        yield Condition(
            skeleton.marks[found["key"]].key, operator, found["word"] or skeleton.marks[found["quote"]].value
        )


def _values(skeleton: TaggedQuestion) -> Iterator[Condition]:
    named = {mark.key for mark in skeleton.marks_in(skeleton.text, "KEY")}
    joint = (
        rf"(?:(?:,|or|and|nor|/|vs \.|vs|versus|than|compared (?:to|with)) )+(?:(?:in|by|as|under|of|still) )*{ARTICLE}"
    )
    for first in skeleton.each("VALUE"):
        rivals = skeleton.marks[first[0]].rivals
        nearest = skeleton.marks_in(
            " ".join(skeleton.text[: first.start()].split()[-3:] + skeleton.text[first.end() :].split()[:1]), "KEY"
        )
        key = next(
            (key for keys in ({mark.key for mark in nearest}, named) for key, _ in rivals if key in keys), rivals[0][0]
        )
        negated, values, either = is_negated(skeleton, first), [dict(rivals)[key]], False
        last = skeleton.take(first) or first
        while further := re.compile(rf"(?: <docs\d+>)? (?P<joint>{joint})(?P<value><v\d+>)").match(
            skeleton.text, last.end()
        ):
            if not (value := dict(skeleton.marks[further["value"]].rivals).get(key)):
                break
            values.append(value)
            either = either or "and" not in further["joint"].split()
            last = skeleton.take(further) or further
        if negated or either or not skeleton.vocabulary.columns[key].is_list:
            yield Condition(key, "!=" if negated else "=", "|".join(values))
        else:
            yield from (Condition(key, "=", value) for value in values)
        if PEOPLE.search(key):
            if not negated and skeleton.take(skeleton.find(rf"(?:only|solely)(?= (?:by )?{TAKEN})|(?<={TAKEN} )alone")):
                yield Condition(f"count({key})", "=", "1" if either else str(len(values)))
            skeleton.take(skeleton.find("involved|credited|credit|contributed?|worked|one of|NUMBER(?= of the)"))


def _presence(skeleton: TaggedQuestion) -> Iterator[Condition]:
    after_subject = r"(?:(?<=> )|(?<=not )|(?<=that )|(?<=many ))"
    states = rf"{after_subject}(?:specif(?:y|ies)|declares?|lists?|includes?|gives?|states?|sets?|carry|provides?)"
    has = rf"(?P<lacks>no|without|missing|lack(?:s|ing)?|omits?)|with|have|has|having|{states}"
    columns = skeleton.vocabulary.columns
    for found in skeleton.each(rf"(?:{has}) (?:(?:a|an|any|some|(?<=ing )the) )?(?P<key>KEY)(?: date)?"):
        key = skeleton.marks[found["key"]].key
        if key not in skeleton.used_keys and (found["lacks"] or not skeleton.marks[found["key"]].is_verb):
            lacks = bool(found["lacks"]) != is_negated(skeleton, found)
            skeleton.take(found)
            is_flag = _is_flag(columns[key])
            yield Condition(key, "!=" if lacks else "=", "true|yes" if is_flag else "*")
    for found in skeleton.each("KEY"):
        key = skeleton.marks[found[0]].key
        if _is_flag(columns[key]) and not skeleton.find(f"(?:by|per|each) {found[0]}"):
            yield Condition(key, "!=" if is_negated(skeleton, found) else "=", "true|yes")
            skeleton.take(found)


def _is_flag(column: Column) -> bool:
    return bool(column.tallies) and _BOOLEANS.issuperset(value.lower() for value in column.tallies)
