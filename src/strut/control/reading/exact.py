"""Questions that aspects and links answer: how many, which, for each, the most, and a fact about one document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from strut.base.text import listed
from strut.control.reading.links import WORDS, Link, take_link
from strut.control.reading.reading import LIKELY, SURE, Reading, Setting
from strut.control.reading.shapes import Shape, take_shape
from strut.knowledge import Origin
from strut.knowledge.phrasing import Skeleton, take_conditions
from strut.knowledge.phrasing.conditions import is_negated
from strut.knowledge.phrasing.skeleton import TAKEN
from strut.knowledge.where import Condition

_ABOUT = (
    r"about|on the (?:topic|subject) of|regarding|concern(?:s|ing)?|(?:discuss|cover|address)(?:es|s|ing)?|deal(?:s|ing)? with"
    r"|relat(?:ed?|es|ing) to|talk(?:s|ing)? about|(?:describ|propos|introduc|involv)(?:e|es|ing)"
)
_MENTIONS = r"mention(?:s|ing)?|(?:contain|use|include)s? the (?:word|phrase|term)"
_CLAUSE_ENDS = (
    r"(?= (?:[?.,;:]|$|are|were|is|was|have|has|there|exist|by (?:KEY|year)|per|for each|and (?:are|were|is|have|has)"
    r"|(?:(?:and|that|but) )?(?:were )?(?:KEY )?(?:in|before|after|since) (?:DATE|VALUE)))"
)
_EVERYDAY_NOUNS = re.compile(r"(?:file|record|row|item|entr|page|thing|one)", re.IGNORECASE)
_CUE = re.compile(
    r"\b(?:how many|which|what|who|when|list|count|number|break|by|per|each|only|except|not|most|total)\b", re.I
)


@dataclass
class _Selection:
    """Which documents are meant."""

    link: Link | None = None
    conditions: list[Condition] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)
    criterion: str = ""
    named: list[Origin] = field(default_factory=list)
    unapplied: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.link or self.conditions or self.unless or self.mentions or self.named)


def read_exactly(question: str, setting: Setting) -> Reading | None:
    skeleton = Skeleton(_without_asides(question, setting), setting.vocabulary)
    names_documents = _names_documents(skeleton)
    base = _base(skeleton)
    selection = _select(skeleton, setting)
    shape = take_shape(skeleton, one_document=bool(selection.named), linked=bool(selection.link))
    if shape is None:
        return None
    if shape.is_count and not selection.criterion:
        selection.criterion = _clause(skeleton) if names_documents else ""
    leftovers = skeleton.leftovers()
    if not _fits(shape, selection, leftovers, names_documents):
        return None
    if selection.criterion and not setting.has_model:
        selection.unapplied.append(f"{selection.criterion} (judging that takes a language model)")
        selection.criterion = ""
    bindings = {**_bindings(selection, base, setting), **shape.bindings}
    plan = (
        shape.plan
        if not selection.link
        else {"list": "linked", "ranking": "linked"}.get(shape.plan, f"linked-{shape.plan}")
    )
    if shape.plan in {"list", "ranking"}:
        bindings["show"] = list(
            dict.fromkeys([*shape.show, *(each.key for each in selection.conditions if each.key != "path")])
        )
    elif shape.show:
        bindings["show"] = shape.show
    said = f"{shape.said} {_described(selection)}".strip()
    return Reading(
        plan, bindings, said, LIKELY if leftovers else SURE, selection.conditions, [*selection.unapplied, *leftovers]
    )


def _names_documents(skeleton: Skeleton) -> bool:
    """Whether what is asked for is surely documents, as "RFCs" and "drafts" are and "entries" need not be."""
    counted = skeleton.find(r"(?:how many|number of) (?P<what>(?:\S+ ){0,2}?(?:DOCS|VALUE)|\S+)")
    asked = counted["what"] if counted else skeleton.text
    nouns = [mark.text for mark in skeleton.marks_in(asked, "DOCS")]
    by_value = skeleton.find("(?:many|of|which|all) VALUE|of (?:those|them|these)|many (?:are|were|have|got)")
    return bool(by_value) or any(not _EVERYDAY_NOUNS.match(noun) for noun in nouns)


def _fits(shape: Shape, selection: _Selection, leftovers: list[str], names_documents: bool) -> bool:
    """Words that are left over mostly mean that the text is asked about, and not the catalog."""
    if shape.plan == "list" and selection.criterion:
        return shape.wants_all
    if not leftovers:
        return bool(selection or shape.plan != "list" or shape.wants_all)
    if selection.link:
        return True
    if shape.plan == "breakdown":
        return shape.is_explicit and (names_documents or bool(selection) or len(" ".join(leftovers).split()) == 1)
    if selection.named:
        return bool(shape.show) and len(" ".join(leftovers).split()) == 1 and shape.is_explicit
    return (
        names_documents
        and bool(selection or selection.criterion or shape.is_count)
        and (shape.plan != "list" or shape.is_explicit)
    )


def _without_asides(question: str, setting: Setting) -> str:
    """Less the sentences that ask nothing and name nothing, such as "I am making a slide."."""
    parts = re.split(r"(?<=[.!?])\s+(?=[A-Z])|\s+[–—-]\s+|;\s+", question.strip())

    def matters(part: str) -> bool:
        return bool(_CUE.search(part)) or any(
            not name.startswith("<docs") for name in Skeleton(part, setting.vocabulary).marks
        )

    return " ; ".join(filter(matters, parts)) or question if len(parts) > 1 else question


def _base(skeleton: Skeleton) -> set[str]:
    """In "what share of Core RFCs are Final", the values that say what it is a share of."""
    found = skeleton.find(
        r"(?:percent(?:age)?|share|fraction|proportion|%) of (?:\S+ )*?(?:are|is|were|have|has|reached|got|ended)"
    )
    return {mark.value for kind in ("VALUE", "DATE") for mark in skeleton.marks_in(found[0], kind)} if found else set()


def _select(skeleton: Skeleton, setting: Setting) -> _Selection:
    selection = _Selection(link=take_link(skeleton, setting))
    _take_content(skeleton, selection)
    selection.conditions = take_conditions(skeleton)
    for kind in WORDS:
        selection.conditions += _having_links(skeleton, kind)
    for found in skeleton.each("ID"):
        if origin := setting.find(skeleton.marks[found[0]].value):
            if is_negated(skeleton, found):
                selection.unless.append(str(_being([origin])))
            else:
                selection.named.append(origin)
            skeleton.take(found)
    if link := selection.link:
        _settle_link(link, selection, setting)
    return selection


def _take_content(skeleton: Skeleton, selection: _Selection) -> None:
    lead = r"(?:DOCS|VALUE|many|those|them|these)(?: (?:that|which|are|is|were|was|there|do|does|not|also|and|still|VALUE))*"
    for found in skeleton.each(
        rf"{lead} (?P<all>(?:(?P<mentions>{_MENTIONS})|(?P<about>{_ABOUT})) (?P<what>\S+(?: \S+)*?)){_CLAUSE_ENDS}"
    ):
        if found["about"] and re.fullmatch(r"<v\d+>", found["what"]):
            skeleton.take(found, "about")
            continue
        if (
            TAKEN in found["all"]
            or re.search(r" not $", skeleton.text[: found.start("all")])
            or re.search(r" in \w+ <k\d+>$", found["what"])
        ):
            continue
        what = skeleton.wording(found["what"])
        if found["mentions"] and len(what.split()) <= 3 and not re.search(r"\b(?:or|and)\b", what):
            selection.mentions.append(re.sub(r"^the (?:word|phrase|term) ", "", what).strip("\"“”`'‘’"))
        else:
            verb = found["about"] or found["mentions"]
            is_plain = re.fullmatch(r"(?:describe|propose|introduce|discuss|mention)s?", verb)
            selection.criterion = f"{verb if is_plain else 'is about'} {what}"
        skeleton.take(found, "all")


def _clause(skeleton: Skeleton) -> str:
    """What "how many RFCs add a new opcode" asks of each: a clause of several words that no rule knew."""
    found = skeleton.find(
        rf"DOCS(?: (?:that|which|there|are|{TAKEN}+))* (?P<clause>[a-z]+(?: (?:[a-z0-9]+|KEY|VALUE))+?)(?= (?:[?.,;]|{TAKEN}|$))"
    )
    if (
        not found
        or sum(len(each.split()) for each in skeleton.leftovers() if each in skeleton.wording(found["clause"])) < 2
    ):
        return ""
    clause = skeleton.wording(found["clause"])
    skeleton.take(found, "clause")
    return clause


def _having_links(skeleton: Skeleton, kind: str) -> Iterator[Condition]:
    """ "require something", and "don't depend on anything"."""
    for found in skeleton.each(
        r"(?P<key>KEY) (?:(?P<none>nothing|no)|something|anything|any|another|others?|some|an?)(?: other| else)?"
    ):
        if skeleton.marks[found["key"]].key == kind and not skeleton.marks[found["key"]].value:
            lacks = bool(found["none"]) != is_negated(skeleton, found)
            skeleton.take(found)
            yield Condition(kind, "!=" if lacks else "=", "*")


def _settle_link(link: Link, selection: _Selection, setting: Setting) -> None:
    """What a traversal can't say is said of the aspect that declares the links, if there is one."""
    declared = link.type in setting.vocabulary.columns and link.direction == "in" and link.depth == 1

    def naming(names: list[str]) -> Condition:
        return Condition(
            link.type, "=", "|".join(form for name in names for form in dict.fromkeys([name.rpartition("-")[2], name]))
        )

    if link.excluded:
        (selection.unless if declared else selection.unapplied).append(
            str(naming(link.excluded)) if declared else f"not {listed(link.excluded)}"
        )
    missing = [name for name in link.seeds if not setting.find(name)]
    if link.negated or missing:
        selection.link = None
        if declared and link.negated:
            selection.unless.append(str(naming(link.seeds)))
        elif declared:
            selection.conditions += [naming([name]) for name in link.seeds] if link.of_all else [naming(link.seeds)]
        elif missing:
            setting.catalog.find(missing[0], corpus=setting.corpora)
        else:
            selection.unapplied.append(f"not those {link}")


def _being(origins: list[Origin]) -> Condition:
    return Condition(
        "path" if origins[0].path.endswith(origins[0].document) else "id",
        "=",
        "|".join(each.document for each in origins),
    )


def _bindings(selection: _Selection, base: set[str], setting: Setting) -> dict[str, Any]:
    conditions = [*selection.conditions, *([_being(selection.named)] if selection.named else [])]
    among = [each for each in conditions if each.value in base and not selection.link]
    bindings: dict[str, Any] = {
        "among": list(map(str, among)),
        "where": [str(each) for each in conditions if each not in among],
        "unless": selection.unless,
        "mentions": selection.mentions,
        "criterion": selection.criterion,
    }
    if link := selection.link:
        seeds = [f"{origin.corpus}:{origin.document}" for origin in map(setting.find, link.seeds) if origin]
        bindings |= {"seeds": seeds, "link_type": link.type, "direction": link.direction, "depth": link.depth}
        bindings |= {"reached_from": "all" if link.of_all else "any"}
    return {name: value for name, value in bindings.items() if value}


def _described(selection: _Selection) -> str:
    parts = [listed([origin.document for origin in selection.named]) or "the documents"] * (not selection.link)
    parts += [f"the documents {selection.link}"] * bool(selection.link)
    parts += [f"among {listed([origin.document for origin in selection.named])}"] * bool(
        selection.link and selection.named
    )
    parts += [f"where {' and '.join(map(str, selection.conditions))}"] * bool(selection.conditions)
    parts += [f"unless {expression}" for expression in selection.unless]
    parts += [f"that mention “{phrase}”" for phrase in selection.mentions]
    parts += [f"that a model judges to meet “{selection.criterion}”"] * bool(selection.criterion)
    return " ".join(parts)
