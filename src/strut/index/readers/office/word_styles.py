"""Word's styles: what a paragraph or a run inherits."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from xml.etree.ElementTree import Element

from strut.index.readers.content import Look, Role
from strut.index.readers.office.parts import value
from strut.index.readers.package import integer

DEEPEST = 20
CLEARLY_SHIFTED = 4
"""Half-points by which text is raised or lowered."""

_OFF = {"0", "false", "off"}


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iterfind("style")}
        self.lineage: Callable[[str], list[Element]] = cache(self._lineage)
        """A style and those that it is based on, the nearest first."""
        self._inherited = cache(self._inherited_by_runs)

    def role(self, paragraph: Element) -> tuple[Role, int]:
        """With a heading's level. The title is level 1, so Word's first level is 2."""
        style = value(paragraph, "pPr/pStyle")
        # A style's name is English in every language of Word, unlike its id.
        name = next((value(own, "name") for own in self.lineage(style)), style).lower()
        if match := re.fullmatch(r"heading ?(\d)", name):
            return "heading", int(match[1]) + 1
        if name == "title":
            return "heading", 1
        if name.startswith(("toc", "table of figures")):
            return "label", 0
        if (outline := integer(self.setting(paragraph, "outlineLvl"), 9)) < 9:
            return "heading", outline + 2
        if name == "caption":
            return "caption", 0
        return "item" if name.startswith("list") else "code" if re.search(r"\bcode|preformatted", name) else "text", 0

    def setting(self, paragraph: Element, path: str) -> str:
        owners = [paragraph, *self.lineage(value(paragraph, "pPr/pStyle"))]
        return next(filter(None, (value(owner, f"pPr/{path}") for owner in owners)), "")

    def look(self, run: Element, paragraph_style: str) -> tuple[Look, str]:
        """And the run's font."""
        own = _settings([run])
        settings = self._inherited(paragraph_style, own.get("rStyle", "")) | own
        position = integer(settings.get("position")) if len(run.findtext("t", "")) < 5 else 0
        is_raised = settings.get("vertAlign") == "superscript" or position >= CLEARLY_SHIFTED
        is_lowered = settings.get("vertAlign") == "subscript" or position <= -CLEARLY_SHIFTED
        look = Look(
            "raised" if is_raised else "lowered" if is_lowered else "",
            is_struck=not {settings.get("strike", "0"), settings.get("dstrike", "0")} <= _OFF,
            is_bold=settings.get("b", "0") not in _OFF,
            is_hidden=settings.get("vanish", "0") not in _OFF,
        )
        return look, settings.get("rFonts", "")

    def styles_first_row(self, table: Element) -> bool:
        look = table.find("tblPr/tblLook")
        is_on = look is None or look.get("firstRow") not in _OFF
        styles = self.lineage(value(table, "tblPr/tblStyle"))
        return is_on and any(style.find("tblStylePr[@type='firstRow']") is not None for style in styles)

    def _lineage(self, name: str) -> list[Element]:
        lineage: list[Element] = []
        while name in self._styles and len(lineage) < DEEPEST:
            lineage.append(self._styles[name])
            name = value(lineage[-1], "basedOn")
        return lineage

    def _inherited_by_runs(self, paragraph_style: str, run_style: str) -> dict[str, str]:
        return _settings([*self.lineage(run_style), *self.lineage(paragraph_style)])


def is_on(parent: Element, path: str) -> bool:
    element = parent.find(path)
    return element is not None and element.get("val") not in _OFF


def _settings(owners: Sequence[Element]) -> dict[str, str]:
    settings = (setting for owner in reversed(owners) for group in owner.findall("rPr") for setting in group)
    return {setting.tag: setting.get("val") or setting.get("ascii", "") for setting in settings}
