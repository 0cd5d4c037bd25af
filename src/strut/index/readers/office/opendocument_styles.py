"""OpenDocument's styles: how text looks, and how lists and headings are numbered."""

import re
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from strut.index.readers.content import Look
from strut.index.readers.list_numbers import numeral
from strut.index.readers.package import integer

DEEPEST = 20
LONGEST_AFFIX = 50


class Styles:
    def __init__(self, roots: Sequence[Element]) -> None:
        """Later roots win, since each part names its automatic styles alike."""
        groups = [group for root in roots for group in root if group.tag in {"styles", "automatic-styles"}]
        self._styles = {style.get("name"): style for group in groups for style in group.iterfind("style")}
        self._lists = {style.get("name"): style for group in groups for style in group.iterfind("list-style")}
        self.outline = next((style for group in groups for style in group.iterfind("outline-style")), None)

    def lineage(self, element: Element) -> list[Element]:
        """Its style and those that it is based on, the nearest first."""
        name, lineage = element.get("style-name", ""), list[Element]()
        while name in self._styles and len(lineage) < DEEPEST:
            lineage.append(self._styles[name])
            name = lineage[-1].get("parent-style-name", "")
        return lineage

    def settings(self, element: Element, kind: str) -> dict[str, str]:
        groups = (group for style in reversed(self.lineage(element)) for group in style.findall(kind))
        return {name: value for group in groups for name, value in group.items()}

    def look(self, element: Element, outer: Look) -> Look:
        settings, look = self.settings(element, "text-properties"), outer
        if position := settings.get("text-position"):
            is_level = re.match(r"0+(?:\.0*)?%", position)
            look = look._replace(shift="" if is_level else "lowered" if position.startswith(("sub", "-")) else "raised")
        if line := settings.get("text-line-through-style"):
            look = look._replace(is_struck=line != "none")
        if weight := settings.get("font-weight"):
            look = look._replace(is_bold=weight == "bold" or integer(weight) >= 600)
        return look._replace(is_hidden=True) if settings.get("display") == "none" else look

    def font(self, element: Element, outer: str) -> str:
        """A file that declares a font twice adds a digit to its name."""
        settings = self.settings(element, "text-properties")
        name = settings.get("font-name") or settings.get("font-family", outer)
        return re.sub(r"(?<=[a-z])\d\Z", "", name.strip("'\""))

    def list_style(self, element: Element) -> Element | None:
        return self._lists.get(element.get("style-name"))


class ListCounter:
    """The numbers of one list, or of the headings."""

    def __init__(self, levels: Iterable[Element]) -> None:
        self._levels = {integer(level.get("level")): level for level in levels}
        self._counts: dict[int, int] = {}

    def count(self, depth: int, start: str | None = None) -> str:
        """The next number at this depth, counted from 1. It is empty for a bullet."""
        self._counts = {at: count for at, count in self._counts.items() if at <= depth}
        if (own := self._levels.get(depth)) is None:
            return ""
        self._counts[depth] = integer(start, self._counts.get(depth, integer(own.get("start-value"), 1) - 1) + 1)
        if not own.get("num-format"):
            return ""
        shown = [at for at in sorted(self._levels) if depth - integer(own.get("display-levels"), 1) < at <= depth]
        formats = {at: self._levels[at].get("num-format", "") for at in shown[-DEEPEST:]}
        number = ".".join(numeral(self._counts.setdefault(at, 1), first) for at, first in formats.items() if first)
        prefix, suffix = (own.get(name, "")[:LONGEST_AFFIX] for name in ("num-prefix", "num-suffix"))
        return f"{prefix}{number}{suffix}".strip()
