"""Find which documents a question selects: by links, by metadata, by words that they mention, or by topic."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from strut.base.safe_text import listed
from strut.index import Origin
from strut.index.catalog.where import Condition
from strut.questions.interpretation import QuestionContext
from strut.questions.link_rules import WORDS, LinkPhrase, take_link
from strut.tables.phrasing import TaggedQuestion, take_conditions
from strut.tables.phrasing.conditions import is_negated
from strut.tables.phrasing.tagged_question import TAKEN

LONGEST_MENTION_WORDS = 3

_SUBJECT = (
    r"(?:DOCS|VALUE|many|those|them|these)(?: (?:that|which|are|is|were|was|there|do|does|also|and|still|VALUE))*"
)
_ABOUT = (
    r"about|on the (?:topic|subject) of|regarding|concern(?:s|ing)?|(?:discuss|cover|address)(?:es|s|ing)?"
    r"|deal(?:s|ing)? with|relat(?:ed?|es|ing) to|talk(?:s|ing)? about|(?:describ|propos|introduc|involv)(?:e|es|ing)"
)
_MENTIONS = r"mention(?:s|ing)?|(?:contain|use|include)s? the (?:word|phrase|term)"
_ENDS = (
    r"(?= (?:[?.,;:]|$|are|were|is|was|have|has|there|exist|by (?:KEY|year)|per|for each|and (?:are|were|is|have|has)"
    r"|(?:(?:and|that|but) )?(?:were )?(?:KEY )?(?:in|before|after|since) (?:DATE|VALUE)))"
)
_CONTENT = rf"{_SUBJECT} (?P<all>(?:(?P<mentions>{_MENTIONS})|(?P<about>{_ABOUT})) (?P<what>\S+(?: \S+)*?)){_ENDS}"
_CLAUSE = (
    rf"DOCS(?: (?:that|which|there|are|{TAKEN}+))* (?P<clause>[a-z]+(?: (?:[a-z0-9]+|KEY|VALUE))+?)"
    rf"(?= (?:[?.,;]|{TAKEN}|$))"
)
_BASE = r"(?:percent(?:age)?|share|fraction|proportion|%) of (?:\S+ )*?(?:are|is|were|have|has|reached|got|ended)"
_COMPUTED = r"\b(?:average|mean|median|total|than|above|below|same|most|least)\b"
_ANY_LINK = r"(?P<key>KEY) (?:(?P<none>nothing|no)|something|anything|any|another|others?|some|an?)(?: other| else)?"


class DocumentSelection:
    """Takes from the skeleton what it understands."""

    def __init__(self, skeleton: TaggedQuestion, setting: QuestionContext) -> None:
        self._skeleton = skeleton
        self._setting = setting
        self.unless: list[str] = []
        self.mentions: list[str] = []
        self.criterion = ""
        self.named: list[Origin] = []
        self.unapplied: list[str] = []

        base = skeleton.find(_BASE)
        self._base = {
            mark.value for kind in ("VALUE", "DATE") for mark in skeleton.marks_in(base[0] if base else "", kind)
        }
        self.kind = (
            None
            if skeleton.find("ID")
            else setting.vocabulary.kind_called([noun.text for noun in skeleton.marks_in(skeleton.text, "DOCS")])
        )
        self.link = take_link(skeleton, setting)
        self._take_content()
        self.conditions = [*take_conditions(skeleton), *self._having_links()]
        self.either = skeleton.either
        self._take_named()
        if self.link:
            self._settle(self.link)

    def __bool__(self) -> bool:
        return bool(self.link or self.conditions or self.either or self.unless or self.mentions or self.named)

    def __str__(self) -> str:
        names = listed([origin.document for origin in self.named])
        parts = [f"the documents {self.link}" if self.link else names or "the documents"]
        if self.kind:
            parts.append(f"with {self.kind}")
        if self.link and names:
            parts.append(f"among {names}")
        if self.conditions:
            parts.append(f"where {' and '.join(map(str, self.conditions))}")
        if self.either:
            parts.append(f"where either {' or '.join(self.either)}")
        parts += [f"unless {expression}" for expression in self.unless]
        parts += [f"that mention “{phrase}”" for phrase in self.mentions]
        if self.criterion:
            parts.append(f"that a model judges to meet “{self.criterion}”")
        return " ".join(parts)

    def base_and_conditions(self) -> tuple[list[Condition], list[Condition]]:
        """In "what share of Core RFCs are Final", Core is the base."""
        conditions = [*self.conditions, _being(self.named)] if self.named else self.conditions
        base = [each for each in conditions if self._base.issuperset(each.value.split("|")) and not self.link]
        return base, [each for each in conditions if each not in base]

    def bindings(self) -> dict[str, Any]:
        base, conditions = self.base_and_conditions()
        (conditions if self.link else base).extend([self.kind] if self.kind else [])
        bindings: dict[str, Any] = {
            "among": list(map(str, base)),
            "where": list(map(str, conditions)),
            "either": self.either,
            "unless": self.unless,
            "mentions": self.mentions,
            "criterion": self.criterion,
        }
        if link := self.link:
            bindings |= {
                "seeds": [f"{seed.corpus}:{seed.document}" for seed in map(self._setting.find, link.seeds) if seed],
                "link_type": link.type,
                "direction": link.direction,
                "depth": link.depth,
                "reached_from": "all" if link.of_all else "any",
            }
        return {name: value for name, value in bindings.items() if value}

    def take_clause(self) -> None:
        """What "how many RFCs add a new opcode" asks of each: a clause of several words that no rule knew."""
        skeleton = self._skeleton
        if not self.criterion and (found := skeleton.find(_CLAUSE)):
            clause = skeleton.wording(found["clause"])
            is_computed = "<k" in found["clause"] and re.search(_COMPUTED, clause)
            if not is_computed and sum(len(words.split()) for words in skeleton.leftovers() if words in clause) > 1:
                self.criterion = clause
                skeleton.take(found, "clause")

    def _take_content(self) -> None:
        skeleton = self._skeleton
        for found in skeleton.each(_CONTENT):
            what, verb = skeleton.wording(found["what"]), found["about"] or found["mentions"]
            is_of_a_field = re.search(r" in \w+ <k\d+>$", found["what"])
            if found["about"] and re.fullmatch(r"<v\d+>", found["what"]):
                skeleton.take(found, "about")
            elif TAKEN in found["all"] or is_of_a_field or self.criterion:
                continue
            elif (
                found["mentions"] and len(what.split()) <= LONGEST_MENTION_WORDS and not {"or", "and"} & {*what.split()}
            ):
                self.mentions.append(re.sub(r"^the (?:word|phrase|term) ", "", what).strip("\"“”`'‘’"))
                skeleton.take(found, "all")
            else:
                is_plain = re.fullmatch(r"(?:describe|propose|introduce|discuss|mention)s?", verb)
                self.criterion = f"{verb if is_plain else 'is about'} {what}"
                skeleton.take(found, "all")

    def _having_links(self) -> Iterator[Condition]:
        """As in "require something", and "don't depend on anything"."""
        for found in self._skeleton.each(_ANY_LINK):
            if (mark := self._skeleton.marks[found["key"]]).key in WORDS and not mark.value:
                lacks = bool(found["none"]) != is_negated(self._skeleton, found)
                self._skeleton.take(found)
                yield Condition(mark.key, "!=" if lacks else "=", "*")

    def _take_named(self) -> None:
        for found in self._skeleton.each("ID"):
            if origin := self._setting.find(self._skeleton.marks[found[0]].value):
                if is_negated(self._skeleton, found):
                    self.unless.append(str(_being([origin])))
                else:
                    self.named.append(origin)
                self._skeleton.take(found)

    def _settle(self, link: LinkPhrase) -> None:
        """What a traversal can't say is said of the aspect that declares the links, if there is one."""
        setting = self._setting
        is_declared = link.type in setting.vocabulary.columns and link.direction == "in" and link.depth == 1
        missing = [name for name in link.seeds if not setting.find(name)]
        if missing or link.negated:
            self.link = None
        if is_declared:
            excluded = [*link.excluded, *(link.seeds if link.negated else ())]
            self.unless += [str(_naming(link.type, [name])) for name in excluded]
            if missing and not link.negated:
                groups = [[name] for name in link.seeds] if link.of_all else [link.seeds]
                self.conditions += [_naming(link.type, names) for names in groups]
        elif missing:
            setting.catalog.find(missing[0], corpus=setting.corpora)
        elif link.negated or link.excluded:
            self.unapplied.append(f"not those {link}" if link.negated else f"not {listed(link.excluded)}")


def _naming(key: str, names: Sequence[str]) -> Condition:
    """A header may name RFC-7 as 7."""
    return Condition(
        key, "=", "|".join(dict.fromkeys(form for name in names for form in (name.rpartition("-")[2], name)))
    )


def _being(origins: Sequence[Origin]) -> Condition:
    is_file = origins[0].path.endswith(origins[0].document)
    return Condition("path" if is_file else "id", "=", "|".join(origin.document for origin in origins))
