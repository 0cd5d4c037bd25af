"""The two halves of a derived link: the names that a document goes by, and the names that it mentions.

They are stored apart and joined when asked for, so a link appears or goes as soon as the document at either end does.
A name is `id:rdr4`, `number:4`, `file:docs/a` (no suffix, unless it was written), `module:a/b` (the end of a path),
or `page:a/seed trays` (the same, or an alias, as a wikilink may spell it). A mention may also be `url:REPOSITORY/BRANCH/PATH`.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from strut.index.catalog.document_metadata import Aspects, fold
from strut.index.catalog.repository_urls import file_urls
from strut.index.documents import Document

LINK_TYPES = ("cites", "implements", "supersedes", "requires", "relates", "quotes", "comments", "formalizes")
PURPOSES = {
    "find-implementations": ("implements",),
    "all-implementations": ("implements",),
    "decision-evolution": ("supersedes", "cites"),
    "reference-chain": ("cites", "quotes"),
    "documentation-for": ("implements", "cites"),
    "soft-relations": ("relates", "comments"),
    "factual-evidence": ("cites", "implements", "relates"),
}

# By aspect key: the type of link, and whether it runs from the other document to this one.
_HEADERS = {
    **dict.fromkeys(["requires", "depends_on", "depends"], ("requires", False)),
    **dict.fromkeys(["supersedes", "replaces", "obsoletes"], ("supersedes", False)),
    **dict.fromkeys(["superseded_by", "replaced_by", "obsoleted_by"], ("supersedes", True)),
    **dict.fromkeys(
        ["related", "related_to", "relates", "relates_to", "see_also", "seealso", "updates"], ("relates", False)
    ),
    **dict.fromkeys(["cites", "references"], ("cites", False)),
    **{name: (name, False) for name in ("implements", "quotes", "formalizes")},
    "required_by": ("requires", True),
    "implemented_by": ("implements", True),
}
_SUPERSEDED = re.compile(r"(?:superseded|replaced|obsoleted|deprecated)\b.{0,100}?\b(?:by|in favou?r of)\b(.*)", re.I)
_SUPERSEDES = re.compile(r"\b(?:supersedes|replaces|obsoletes)\b(.*)", re.IGNORECASE)
_IMPLEMENTS = re.compile(r"\bimplement(?:s|ation of|ing):? +\Z", re.IGNORECASE)
_ID = re.compile(r"(?<![^\W_])(?:([A-Za-z]{2,10})(?:[-_]|:`)|([A-Z]{2,10}) ?)0*(\d{1,6})(?![^\W_]|\.\d)")
_OWN_ID = re.compile(r"([A-Za-z]{2,10})[-_ ]?0*(\d{1,6})(?![^\W_]|\.\d)")
_OWN_NUMBER = re.compile(r"(?!\d{4}-\d\d-)0*(\d{1,6})(?:$|[-_ ])")
_BARE_NUMBER = re.compile(r"(?:^|[,;]|\band\b|\s(?=\d+\s*$))\s*#?0*(\d{1,6})\b(?![-.]\d)")
_TARGET = re.compile(r"\]\(<?([^()\s<>]+)|(?<![\w/(])([\w./-]{1,255}\.(?:md|rst|txt|html))\b")
_WIKILINK = re.compile(r"\[\[([^\[\]|#^\n]{1,255})[^\[\]\n]{0,500}\]\]")
_PACKAGE_FILES = {"__init__", "index", "mod", "README", "readme"}
_SERIES = {"eip", "erc", "bip", "pep", "rfc", "adr", "rdr", "kep"}
LONGEST_MODULE = 8
LONGEST_PATH = 255


class Mention(NamedTuple):
    type: str
    backward: bool
    names: tuple[str, ...]
    """The names that it may refer to, the likeliest first."""


def names_of(file: str, document: Document, aspects: Aspects, *, root: str, is_code: bool) -> set[str]:
    """`root` is the name of the corpus's folder."""
    if document.name:
        return set(identifiers(document.name, whole=True))
    path = PurePosixPath(file)
    stems = [path.with_suffix(""), *([path.parent] if path.stem in _PACKAGE_FILES else [])]
    names = {f"file:{file}", *(f"file:{stem}" for stem in stems)}
    for module in (path, *stems):
        parts = module.parts[-LONGEST_MODULE:]
        names |= {f"module:{'/'.join(parts[start:])}" for start in range(len(parts))}
    if path.suffix == ".go" and not path.stem.endswith("_test"):
        names |= {f"module:{'/'.join(path.parent.parts[start:])}/" for start in range(len(path.parent.parts))}
    if not is_code:
        names.update(_own_identifiers(root / path, document.title, aspects))
        ends = (
            page.parts[start:]
            for page in (root / path, *(root / stem for stem in stems))
            for start in range(-min(len(page.parts), LONGEST_MODULE), 0)
        )
        aliases = aspects.get("aliases") or aspects.get("alias") or []
        names |= {
            *(_page("/".join(end)) for end in ends),
            *map(_page, aliases.split(",") if isinstance(aliases, str) else aliases),
        }
    return names


def _own_identifiers(path: PurePosixPath, title: str, aspects: Aspects) -> Iterator[str]:
    if path.stem in _PACKAGE_FILES and len(path.parts) > 2:
        path = path.parent.with_name(f"{path.parent.name}{path.suffix}")
    yield from identifiers(path.stem, whole=False)
    if (number := own_number(path)) and (prefix := prefix_of(path.parent.name)):
        yield f"id:{prefix}{number}"
    if (match := _OWN_ID.match(title)) and match[1].isupper() and re.match(r"$|:|\.| [-–—]", title[match.end() :]):
        yield from identifiers(match[0], whole=True)
    for key, value in aspects.items():
        if key in {"id", "number"} and isinstance(value, str):
            yield from identifiers(value, whole=True)
        elif (series := key.removesuffix("_number")) in _SERIES and isinstance(value, str):
            yield from identifiers(f"{series}-{value}", whole=True)


def own_number(path: PurePosixPath) -> str | None:
    return match[1] if (match := _OWN_NUMBER.match(path.stem)) else None


def prefix_of(folder: str) -> str:
    """The id prefix for the numbered files of a folder: `rfc` for `rfcs`."""
    return folder.lower().removesuffix("s") if folder.isalpha() else ""


def identifiers(text: str, *, whole: bool) -> Iterator[str]:
    if (match := _OWN_ID.match(text)) and (not whole or match.end() == len(text)):
        yield from (f"id:{match[1].lower()}{match[2]}", f"number:{match[2]}")
    elif (match := _OWN_NUMBER.match(text)) and (not whole or match.end() == len(text)):
        yield f"number:{match[1]}"


def mentions_of(file: str, document: Document, aspects: Aspects) -> set[Mention]:
    declared = set(_declared(file, aspects))
    imported = {
        Mention("requires", False, tuple(_import(file, path) for path in paths)) for paths in document.imports if paths
    }
    named = {names for names in (_hyperlink(file, target) for target in set(document.hyperlinks)) if names}
    prose = "\n".join(document.text[block.start : block.end] for block in document.blocks if block.kind != "code")
    named.update(_wikilinks(file, prose), _urls("\n".join([prose, *document.hyperlinks])))
    for match in _ID.finditer(document.text):
        if _IMPLEMENTS.search(document.text[max(0, match.start() - 24) : match.start()]):
            declared.add(Mention("implements", False, (_id(match),)))
        named.add((_id(match),))
    return declared | imported | {Mention("cites", False, names) for names in named}


def _declared(file: str, aspects: Aspects) -> Iterator[Mention]:
    for key, value in aspects.items():
        text = value if isinstance(value, str) else ", ".join(value)
        if key in _HEADERS:
            named = [*_named_in(file, text), *_listed(file, value.split(",") if isinstance(value, str) else value)]
            yield from (Mention(*_HEADERS[key], names) for names in named)
        elif key.endswith("status"):
            for pattern, backward in ((_SUPERSEDED, True), (_SUPERSEDES, False)):
                if match := pattern.search(text):
                    clause = re.split(r"; |\. [A-Z]| \(", match[1])[0]
                    yield from (Mention("supersedes", backward, names) for names in _named_in(file, clause))


def _named_in(file: str, text: str) -> Iterator[tuple[str, ...]]:
    yield from (*_wikilinks(file, text), *_urls(text))
    yield from filter(None, (_hyperlink(file, "".join(target)) for target in _TARGET.findall(text)))
    yield from ((_id(match),) for match in _ID.finditer(text))
    yield from ((f"number:{number}",) for number in _BARE_NUMBER.findall(_ID.sub("_", text.strip("[] "))))


def _listed(file: str, items: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """In a field that is for links, an item may be a bare path or a page's name."""
    for item in (item.strip(" \"'") for item in items):
        if 0 < len(item) <= LONGEST_PATH and not item.isdigit() and not re.search(r"[\[\]]|://", item):
            yield *_hyperlink(file, item), _page(item.partition("#")[0])


def _wikilinks(file: str, text: str) -> Iterator[tuple[str, ...]]:
    """A wikilink names a page wherever it is. In a table, its bar has a backslash before it."""
    targets = {target.removesuffix("\\").strip() for target in _WIKILINK.findall(text)}
    yield from ((_beside(file, target), _page(target)) for target in targets if target)


def _urls(text: str) -> Iterator[tuple[str, ...]]:
    """The second name only finds the candidates."""
    yield from ((f"url:{url}", f"module:{url.rest.rpartition('/')[2]}") for url in file_urls(text))


def _page(name: str) -> str:
    """Wikis ignore case, and some write a space as a hyphen."""
    return "page:" + re.sub(r"[\s_-]+", " ", fold(name)).strip("/ ")


def _id(match: re.Match[str]) -> str:
    return f"id:{(match[1] or match[2]).lower()}{match[3]}"


def _beside(file: str, target: str) -> str:
    return f"file:{posixpath.normpath(posixpath.join(posixpath.dirname(file), target))}"


def _hyperlink(file: str, target: str) -> tuple[str, ...]:
    path = unquote(re.split("[#?]", target)[0]).strip()
    if not path or re.match(r"[a-zA-Z][\w+.-]*:|//", path):
        return ()
    if path.startswith("/"):
        return (f"file:{posixpath.normpath(path[1:])}", f"module:{path[1:]}", _page(path))
    # In a wiki, a bare name means a page wherever it is.
    return (_beside(file, path),) if "/" in path or "." in path else (_beside(file, path), _page(path))


def _import(file: str, path: str) -> str:
    return _beside(file, path) if path.startswith(".") else f"module:{path}"
