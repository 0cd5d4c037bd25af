"""How an element looks, by its tag, its own style, and the rules for its classes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal
from xml.etree.ElementTree import Element

from strut.index.readers.content import Look

Settings = dict[str, str]

LEAST_SHIFT = {"em": 0.15, "ex": 0.3, "%": 15, "pt": 1.5, "px": 2}
"""Text that is moved less is only being lined up."""

_RULE = re.compile(r"(?:\A|(?<=[{}]))([^{}]*+)\{([^{}]*+)\}")
_SELECTOR = re.compile(r"\s*(?:\w*(\.[\w-]+)|(ol|li))\s*")
_SETTING = re.compile(
    r"(?<![\w-])(vertical-align|text-decoration|font-(?:weight|size|family)|position|top|bottom|display|list-style)"
    r"(?:-line|-type)?\s*:\s*([^;]{0,100})"
)
_LENGTH = re.compile(r"(-?\d{0,4}\.?\d{1,9})(em|ex|%|pt|px)")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_BY_TAG = {
    **{tag: {"text-decoration": "line-through"} for tag in ("del", "s", "strike")},
    **{tag: {"font-weight": "bold"} for tag in ("b", "strong")},
}
_FIRST_NUMBERS = {
    **{f"lower-{name}": first for name, first in (("alpha", "a"), ("latin", "a"), ("roman", "i"), ("greek", "α"))},
    **{f"upper-{name}": first for name, first in (("alpha", "A"), ("latin", "A"), ("roman", "I"))},
}


class Styles:
    def __init__(self, css: str, *, has_scripts: bool) -> None:
        """Only rules for a single class count, which is how word processors and books mark their text.

        A class hides its text only if neither a script nor another rule could show it.
        """
        self._rules: dict[str, Settings] = defaultdict(dict)
        shown: set[str] = set()
        for selectors, settings, is_conditional in _rules(css):
            if "display" in settings and (is_conditional or not _hides(settings)):
                shown.update(re.findall(r"\.[\w-]+", selectors))
            for match in filter(None, map(_SELECTOR.fullmatch, selectors.split(","))):
                self._rules[match[1] or match[2]] |= settings
        self._hiding = {name for name, rule in self._rules.items() if _hides(rule) and not has_scripts} - shown

    def settings(self, element: Element) -> Settings:
        settings = dict(_BY_TAG.get(element.tag, {}))
        for name in (element.tag, *_classes(element)):
            settings |= self._rules.get(name, {})
        return settings | dict(_SETTING.findall(element.get("style", "")))

    def is_hidden(self, element: Element) -> bool:
        """What a click would show, such as a tab or a row that is folded away, is not hidden."""
        is_folded = element.get("role") in {"tabpanel", "region"} or element.get("hidden") == "until-found"
        if is_folded or element.tag == "tr":
            return False
        is_a_copy = element.tag == "span" and element.get("aria-hidden") == "true"
        by_class = not self._hiding.isdisjoint(_classes(element)) and _hides(self.settings(element))
        return is_a_copy or by_class or "hidden" in element.attrib or bool(_HIDDEN.search(element.get("style", "")))

    def numbering(self, of_list: Element, item: Element) -> tuple[str, bool]:
        """How the list writes its first number, and whether the page turns the browser's numbers off."""
        words = (self.settings(of_list) | self.settings(item)).get("list-style", "").split()
        named = (_FIRST_NUMBERS[word] for word in words if word in _FIRST_NUMBERS)
        return item.get("type") or of_list.get("type") or next(named, "1"), "none" in words


def look_of(element: Element, settings: Settings, outer: Look) -> Look:
    weight = settings.get("font-weight")
    return outer._replace(
        shift=_shift(element, settings) or outer.shift,
        is_struck=outer.is_struck or "line-through" in settings.get("text-decoration", ""),
        is_bold=outer.is_bold if weight is None else weight.startswith(("bold", "6", "7", "8", "9")),
    )


def font_of(element: Element, settings: Settings, outer: str) -> str:
    return settings.get("font-family", element.get("face", outer)).partition(",")[0].strip("'\" ")


def _shift(element: Element, settings: Settings) -> Literal["", "raised", "lowered"]:
    """Many programs write no `sup`, but set a few characters smaller and move them."""
    align = "" if element.tag in {"td", "th"} else settings.get("vertical-align", "")
    if element.tag in {"sup", "sub"} or align.startswith(("super", "sub")):
        return "raised" if element.tag == "sup" or align.startswith("super") else "lowered"
    if element.tag not in {"span", "font"} or "font-size" not in settings or len(element) != 1:
        return ""
    rise = _length(align)
    if settings.get("position", "").startswith("relative"):
        rise += _length(settings.get("bottom", "")) - _length(settings.get("top", ""))
    is_short = len((element[0].text or "").split()) == 1
    return "" if abs(rise) < 1 or not is_short else "raised" if rise > 0 else "lowered"


def _length(value: str) -> float:
    """In units of the least shift."""
    return float(match[1]) / LEAST_SHIFT[match[2]] if (match := _LENGTH.match(value)) else 0


def _rules(css: str) -> Iterator[tuple[str, Settings, bool]]:
    """Each with its selectors, and whether it is inside a condition such as `@media`."""
    depth = end = 0
    for rule in _RULE.finditer(css):
        depth += css.count("{", end, rule.start()) - css.count("}", end, rule.start())
        end = rule.end()
        if settings := dict(_SETTING.findall(rule[2])):
            yield rule[1].rpartition("*/")[2], settings, depth > 0


def _classes(element: Element) -> list[str]:
    return [f".{name}" for name in element.get("class", "").split()]


def _hides(settings: Settings) -> bool:
    return settings.get("display", "").startswith("none")
