"""A part of a Word or PowerPoint file, and the other parts that it links to."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from xml.etree.ElementTree import Element

from strut.index.readers.package import Package, part_name

_NO_TITLE = re.compile(r"|PowerPoint[ -]Pr\w+|Pr\w+(?: \w+)? PowerPoint|Word Document|Slide 1|Untitled", re.IGNORECASE)
"""What Office writes when nobody gives one."""
_PROPERTIES = {"creator": "author", "subject": "subject", "keywords": "keywords"}


class Part:
    def __init__(self, package: Package, name: str = "") -> None:
        """With no name it is the package itself, which links to the main part."""
        self.package = package
        self.name = name

    @cached_property
    def root(self) -> Element:
        return self.package.xml(self.name)

    @cached_property
    def _links(self) -> dict[str, Element]:
        folder, file = posixpath.split(self.name)
        links = self.package.optional_xml(posixpath.join(folder, "_rels", f"{file}.rels"))
        return {link.get("Id", ""): link for link in links}

    def linked(self, link_id: str | None) -> "Part | None":
        link = self._links.get(link_id or "")
        name = "" if link is None else part_name(self.name, link.get("Target", ""))
        return Part(self.package, name) if name in self.package else None

    def related(self, kind: str) -> Iterator["Part"]:
        ids = (link_id for link_id, link in self._links.items() if link.get("Type", "").endswith(f"/{kind}"))
        return filter(None, map(self.linked, ids))

    def related_root(self, kind: str) -> Element:
        part = next(self.related(kind), None)
        return part.root if part else Element("absent")

    def hyperlinks(self) -> list[str]:
        return [link.get("Target", "") for link in self._links.values() if link.get("Type", "").endswith("/hyperlink")]


def main_part(package: Package, usual_name: str) -> Part:
    return next(Part(package).related("officeDocument"), None) or Part(package, usual_name)


def properties(package: Package) -> tuple[str, dict[str, str]]:
    """The title, and the other fields."""
    stated = {element.tag: element.text for element in package.optional_xml("docProps/core.xml") if element.text}
    title = "" if _NO_TITLE.fullmatch(stated.get("title", "")) else stated["title"]
    return title, {key: stated[name] for name, key in _PROPERTIES.items() if name in stated}


def children(parent: Element) -> Iterator[Element]:
    """Of the alternatives that a file offers to newer and older programs, only the first."""
    for child in parent:
        if child.tag != "AlternateContent":
            yield child
        elif len(child):
            yield from children(child[0])


def value(parent: Element, path: str, default: str = "") -> str:
    element = parent.find(path)
    return default if element is None else element.get("val", default)
