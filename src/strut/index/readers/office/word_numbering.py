"""Word's automatic numbers, such as those of clauses. A file holds only the rules, so they are counted here."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from strut.index.readers.list_numbers import numeral
from strut.index.readers.office.parts import value
from strut.index.readers.office.word_styles import Styles, is_on
from strut.index.readers.package import integer

LONGEST_PATTERN = 100
FIRST_NUMBERS = {
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "russianLower": "а",
    "russianUpper": "А",
    "hebrew2": "א",
    "arabicAlpha": "أ",
    **dict.fromkeys(
        ["chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand"], "一"
    ),
}


class Item(NamedTuple):
    level: int
    number: str
    """Empty for a bullet."""


class _List(NamedTuple):
    levels: dict[int, Element]
    counts: dict[int, int]
    """Shared by the lists that have one definition, which go on from each other."""
    restarts: dict[int, int]
    """Used up when the level is first reached."""


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        definitions = {definition.get("abstractNumId"): definition for definition in root.iterfind("abstractNum")}
        by_style = {value(definition, "styleLink"): definition for definition in definitions.values()}
        counts: dict[Element, dict[int, int]] = {}
        self._lists: dict[str, _List] = {}
        for use in root.iterfind("num"):
            definition = definitions.get(value(use, "abstractNumId"), use)
            if linked := value(definition, "numStyleLink"):
                definition = by_style.get(linked, definition)
            levels = [*definition.iterfind("lvl"), *use.iterfind("lvlOverride/lvl")]
            restarts = use.iterfind("lvlOverride[startOverride]")
            self._lists[use.get("numId", "")] = _List(
                {integer(level.get("ilvl")): level for level in levels},
                counts.setdefault(definition, {}),
                {integer(restart.get("ilvl")): integer(value(restart, "startOverride")) for restart in restarts},
            )

    def count(self, paragraph: Element) -> Item | None:
        """Call it once for each paragraph, in order. `None` if the paragraph is in no list."""
        if not (found := self._lists.get(self._styles.setting(paragraph, "numPr/numId"))):
            return None
        levels, counts, restarts = found
        style = value(paragraph, "pPr/pStyle", "none")
        of_style = next((at for at, level in levels.items() if value(level, "pStyle") == style), None)
        inherited = integer(self._styles.setting(paragraph, "numPr/ilvl")) if of_style is None else of_style
        if (depth := integer(value(paragraph, "pPr/numPr/ilvl"), inherited)) not in levels:
            return Item(depth, "")
        for at, level in levels.items():
            start = integer(value(level, "start"))
            if at < depth:
                counts.setdefault(at, start)
            elif at == depth:
                counts[at] = restarts.pop(at, counts.get(at, start - 1) + 1)
            elif depth < integer(value(level, "lvlRestart"), at):
                counts.pop(at, None)
        return Item(depth, _number(found, depth))


def _number(of_list: _List, depth: int) -> str:
    own = of_list.levels[depth]

    def counted(placeholder: re.Match[str]) -> str:
        at = int(placeholder[1]) - 1
        kind = value(of_list.levels.get(at, own), "numFmt")
        if kind in {"none", "bullet"} or at not in of_list.counts:
            return ""
        is_digits = is_on(own, "isLgl") and kind != "decimalZero"
        return numeral(of_list.counts[at], "1" if is_digits else FIRST_NUMBERS.get(kind, "1"))

    pattern = "" if value(own, "numFmt") == "bullet" else value(own, "lvlText")[:LONGEST_PATTERN]
    return re.sub("%([1-9])", counted, pattern).strip()
