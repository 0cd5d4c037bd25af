"""A page's HTML as Markdown, with the lines at which its headings and its entries start."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from strut.base.errors import Unreadable
from strut.base.limited_process import Stopped, call_limited
from strut.index.documents import TextLimit
from strut.index.readers import limits_for

_HEADING = re.compile("h[1-6]")
# While the page is converted, each place is held by its number between two private characters.
_OPEN, _CLOSE = "\U000f0000", "\U000f0001"
_PLACE = re.compile(f"{_OPEN}(\\d+){_CLOSE}")
BELOW_HEADINGS = 7
MOST_EXPANSION = 20


class PageAnchor(NamedTuple):
    line: int
    """From 0."""
    level: int
    """What it starts ends at the next mark whose level is no higher."""
    title: str
    anchors: tuple[str, ...]


@dataclass(frozen=True)
class Page:
    lines: list[str]
    marks: list[PageAnchor]
    attribution: str


def page_of(html: str, entries: Mapping[str, str]) -> Page:
    """`entries` has the name of each entry on the page, by its anchor. A page past a limit raises `Unreadable`."""
    try:
        page = call_limited(limits_for(len(html)), _converted, html, entries)
    except Stopped as cause:
        raise Unreadable(f"reading it {cause}") from None
    except RecursionError:
        raise Unreadable("nested too deeply") from None
    TextLimit(len(html) + sum(map(len, entries.values())), MOST_EXPANSION).check(sum(map(len, page.lines)))
    return page


def _converted(html: str, entries: Mapping[str, str]) -> Page:
    with warnings.catch_warnings(action="ignore"):
        soup = BeautifulSoup(html.replace(_OPEN, "").replace("\r\n", "\n"), "html.parser")
    for unseen in soup.find_all(["script", "style", "svg", "nav", "template"]):
        unseen.decompose()
    # A table of Markdown can't hold a block of code.
    for table in (element for element in soup.find_all("table") if element.find("pre")):
        for part in (table, *table.find_all(["thead", "tbody", "tr", "td", "th"])):
            part.name = "div"
    credit = soup.find(class_="_attribution")
    attribution = " ".join(credit.extract().get_text(" ").split()) if credit else ""
    held = _hold_places(soup, entries)
    lines: list[str] = []
    marks = []
    converter = _Converter(heading_style=ATX, bullets="-", escape_underscores=False)
    for line in converter.convert_soup(soup).strip("\n").split("\n"):
        marks += [held[int(number)]._replace(line=len(lines)) for number in _PLACE.findall(line)]
        lines.append(_PLACE.sub("", line))
    return Page([*lines, *(["", attribution] if attribution else [])], marks, attribution)


def _hold_places(soup: BeautifulSoup, entries: Mapping[str, str]) -> list[PageAnchor]:
    anchors: dict[int, list[str]] = {}
    for tag in soup.find_all(lambda tag: (tag.get("id") or tag.get("name")) in entries):
        anchors.setdefault(id(_start_of(tag)), []).append(str(tag.get("id") or tag.get("name")))
    held: list[PageAnchor] = []
    for tag in soup.find_all(lambda tag: id(tag) in anchors or _HEADING.fullmatch(tag.name) is not None):
        tag_anchors, is_heading = anchors.get(id(tag), []), _HEADING.fullmatch(tag.name)
        level = int(tag.name[1]) if is_heading else BELOW_HEADINGS + len(tag.find_parents("dl"))
        title = " ".join(tag.get_text().split()).rstrip("¶ ") if is_heading else entries[tag_anchors[0]]
        place = f"{_OPEN}{len(held)}{_CLOSE}"
        held.append(PageAnchor(0, level, title, tuple(tag_anchors)))
        if tag.name == "dt":
            # A signature alone does not say whose it is.
            tag.insert_before(heading := soup.new_tag(f"h{min(6, level - BELOW_HEADINGS + 2)}"))
            heading.string = place + title
        elif tag.name == "pre":
            tag["data-place"] = place
        else:
            tag.insert(0, place)
    return held


def _start_of(tag: Tag) -> Tag:
    """The heading, term or block that an anchor stands for."""
    if around := tag.find_parent(["pre", "dt", _HEADING]):
        return around
    first = tag.find(string=re.compile(r"\S")) or tag.find_next(string=re.compile(r"\S"))
    return (first and (first.find_parent(["pre", "dt", _HEADING]) or first.find_parent(["p", "li", "td", "th"]))) or tag


class _Converter(MarkdownConverter):
    def convert_pre(self, el: Tag, text: str, parent_tags: Any) -> str:
        for line_break in el.find_all("br"):
            line_break.replace_with("\n")
        code = el.get_text().strip("\n")
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        language = re.sub(r"[^\w+#-]", "", str(el.get("data-language", "")))
        return f"\n\n{el.get('data-place', '')}{fence}{language}\n{code}\n{fence}\n\n"

    def convert_a(self, el: Tag, text: str, parent_tags: Any) -> str:
        """Links lead nowhere offline, and cost a model tokens."""
        return "" if text.strip() == "¶" else text

    def convert_img(self, el: Tag, text: str, parent_tags: Any) -> str:
        return str(el.get("alt", ""))

    def convert_dd(self, el: Tag, text: str, parent_tags: Any) -> str:
        """Markdown has no definition lists, and to indent one would indent its code."""
        return f" {text.strip()} " if "_inline" in parent_tags else f"\n\n{text.strip()}\n\n"

    convert_dt = convert_dd
