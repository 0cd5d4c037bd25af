"""How an element's text looks, by its tag, its own style, and the rules for its classes."""

import re
from xml.etree.ElementTree import Element

from strut.index.readers.content import Look

_RULE = re.compile(r"(?:\A|(?<=[{}]))([^{}]*+)\{([^{}]*+)\}")
_CLASS = re.compile(r"\s*\w*\.([\w-]+)\s*")
_SETTING = re.compile(r"(?<![\w-])(vertical-align|text-decoration|font-weight)(?:-line)?\s*:\s*([^;]*)")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_BY_TAG = {
    "sup": "vertical-align: super",
    "sub": "vertical-align: sub",
    **dict.fromkeys(["del", "s", "strike"], "text-decoration: line-through"),
    **dict.fromkeys(["b", "strong"], "font-weight: bold"),
}


class Styles:
    def __init__(self, css: str) -> None:
        """Only rules for a single class count, which is how word processors and books mark raised and struck text."""
        self._by_class: dict[str, str] = {}
        for selectors, body in _RULE.findall(css):
            settings = ";".join(map(":".join, dict(_SETTING.findall(body)).items()))[:200]
            names = (_CLASS.fullmatch(selector.rpartition("*/")[2]) for selector in selectors.split(","))
            self._by_class |= {name[1]: settings for name in names if name and settings}

    def look(self, element: Element, outer: Look) -> Look:
        classes = (self._by_class.get(name, "") for name in element.get("class", "").split())
        look = outer
        for name, value in _SETTING.findall(
            ";".join([_BY_TAG.get(element.tag, ""), *classes, element.get("style", "")])
        ):
            if name == "vertical-align" and value.startswith(("super", "sub")) and element.tag not in {"td", "th"}:
                look = look._replace(shift="raised" if value.startswith("super") else "lowered")
            elif name == "text-decoration" and "line-through" in value:
                look = look._replace(is_struck=True)
            elif name == "font-weight":
                look = look._replace(is_bold=value.startswith(("bold", "6", "7", "8", "9")))
        return look


def is_hidden(element: Element) -> bool:
    """What a click would show, such as a tab or a row that is folded away, is not hidden."""
    if element.get("role") in {"tabpanel", "region"} or element.get("hidden") == "until-found" or element.tag == "tr":
        return False
    is_a_copy = element.tag == "span" and element.get("aria-hidden") == "true"
    return is_a_copy or "hidden" in element.attrib or _HIDDEN.search(element.get("style", "")) is not None
