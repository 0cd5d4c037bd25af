"""One docset: a SQLite file with its pages as Markdown, its entries by name, and its sections in FTS5."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from strut.base.database import Database
from strut.base.errors import InputError, Unreadable
from strut.base.progress import Notice, Progress, Report
from strut.base.safe_text import one_line
from strut.index.text.terms import terms

if TYPE_CHECKING:
    from strut.docsets.devdocs import DevDocsSource
    from strut.docsets.html_pages import Page

MIGRATIONS = [
    """
    CREATE TABLE about (json TEXT NOT NULL);
    CREATE TABLE pages (path TEXT PRIMARY KEY, title TEXT NOT NULL, markdown TEXT NOT NULL, attribution TEXT NOT NULL);
    CREATE TABLE parts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL, type TEXT NOT NULL, page TEXT NOT NULL,
                        first INTEGER NOT NULL, last INTEGER NOT NULL);
    CREATE INDEX parts_by_path ON parts (path);
    CREATE TABLE names (key TEXT NOT NULL, part INTEGER NOT NULL, is_whole INTEGER NOT NULL);
    CREATE INDEX names_by_key ON names (key);
    CREATE VIRTUAL TABLE words USING fts5(name, title, body, content='', tokenize="ascii tokenchars '+#._-'")
    """
]
WEIGHTS = "3.0, 1.5, 1.0"
"""BM25 weights of a section's name, its page's title and its text."""
MOST_TERMS = 64
CANDIDATES = 50
EXCERPT = 240
EXACTLY, WHOLLY, IN_PART = 3000.0, 2000.0, 1000.0
"""Scores for a name match, above any keyword score: exact, ignoring case and brackets, and by its last parts."""


@dataclass(frozen=True)
class DocsetInfo:
    docset: str
    name: str
    version: str
    entries: int
    pages: int
    skipped: int
    """Entries whose page is missing, or past a limit."""
    attribution: str
    preferred: bool = False


@dataclass(frozen=True)
class DocHit:
    docset: str
    name: str
    path: str
    type: str
    score: float
    text: str


@dataclass(frozen=True)
class Doc:
    docset: str
    name: str
    path: str
    text: str
    attribution: str


class Docset:
    def __init__(self, file: Path) -> None:
        self.slug = file.name.removesuffix(".db")
        self._database = Database(file, MIGRATIONS, if_damaged=f"Add it again, or run `strut docs remove {self.slug}`.")

    def fill(self, source: "DevDocsSource", report: Report) -> DocsetInfo:
        from strut.docsets.html_pages import page_of

        listed: defaultdict[str, list[tuple[str, dict[str, str]]]] = defaultdict(list)
        for entry in source.entries:
            page, _, anchor = entry["path"].partition("#")
            listed[page if page in source.pages else unquote(page)].append((unquote(anchor), entry))
        credit, read = "", []
        with self._database.write() as connection:
            for done, (path, html) in enumerate(source.pages.items(), 1):
                try:
                    page_ = page_of(html, {anchor: entry["name"] for anchor, entry in listed[path] if anchor})
                except Unreadable as cause:
                    report(Notice(f"The page {one_line(path)} is left out: {cause}."))
                    continue
                read.append(path)
                _store(connection, path, page_, listed[path])
                credit = credit or page_.attribution
                report(Progress(f"Reading {source.slug}", done, len(source.pages)))
            if not read:
                raise InputError(f"No page of {source.slug} can be read. Nothing was changed.")
            stored, about = sum(len(listed[path]) for path in read), source.about
            version = str(about.get("release") or about.get("version") or "")
            name, skipped = str(about.get("name") or source.slug), len(source.entries) - stored
            info = DocsetInfo(source.slug, name, version, stored, len(read), skipped, credit)
            connection.execute("INSERT INTO about VALUES (?)", (json.dumps(vars(info)),))
        self._database.seal()
        return info

    def info(self) -> DocsetInfo:
        about = self._database.column("SELECT json FROM about")[0]
        return replace(DocsetInfo(**json.loads(about)), docset=self.slug)

    def search(self, query: str) -> list[DocHit]:
        with self._database.read() as connection:
            scores = dict(_by_words(connection, query))
            for part, score in _by_name(connection, query):
                scores[part] = score + scores.get(part, 0) % IN_PART
            pages: dict[str, list[str]] = {}
            hits = []
            for part in sorted(scores, key=lambda part: -scores[part])[:CANDIDATES]:
                select = "SELECT name, path, type, page, first, last FROM parts WHERE id = ?"
                name, path, type_, page, first, last = connection.execute(select, (part,)).fetchone()
                if page not in pages:
                    (markdown,) = connection.execute("SELECT markdown FROM pages WHERE path = ?", (page,)).fetchone()
                    pages[page] = markdown.split("\n")
                hits.append(DocHit(self.slug, name, path, type_, scores[part], _excerpt(pages[page][first:last])))
        return hits

    def show(self, wanted: str) -> tuple[float, Doc] | None:
        """Find an entry by its path, or else by its name. The score of the match comes first."""
        query = "SELECT name, parts.path, markdown, first, last, attribution FROM parts JOIN pages ON pages.path = page WHERE id = ?"
        with self._database.read() as connection:
            at_path = connection.execute(
                "SELECT id, ? FROM parts WHERE path = ? ORDER BY first - last", (EXACTLY, wanted)
            ).fetchall()
            for part, score in at_path[:1] or sorted(_by_name(connection, wanted), key=lambda match: -match[1])[:1]:
                name, path, markdown, first, last, attribution = connection.execute(query, (part,)).fetchone()
                text = "\n".join(markdown.split("\n")[first:last]).removesuffix(attribution).strip("\n")
                return score, Doc(self.slug, name, path, text, attribution)
        return None

    def pages(self) -> Iterator[tuple[str, str]]:
        with self._database.read() as connection:
            yield from connection.execute("SELECT path, markdown FROM pages")

    def close(self) -> None:
        self._database.close()


def _store(
    connection: sqlite3.Connection, path: str, page: "Page", entries: Sequence[tuple[str, dict[str, str]]]
) -> None:
    """An entry runs to the next mark of its level. It is found by the words before the very next mark."""
    from strut.docsets.html_pages import PageAnchor

    known = {anchor for mark in page.marks for anchor in mark.anchors}
    page_names = (entry["name"] for anchor, entry in entries if not anchor)
    title = next(page_names, page.marks[0].title if page.marks else path)
    connection.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", (path, title, "\n".join(page.lines), page.attribution))
    by_anchor = defaultdict(list)
    for anchor, entry in entries:
        by_anchor[anchor if anchor in known else ""].append(entry)
    # The page itself takes the place of its first heading.
    has_title = bool(page.marks and page.marks[0].level == 1 and not page.marks[0].line)
    opening = page.marks[0].anchors if has_title else ()
    marks = [PageAnchor(0, 0, title, ("", *opening)), *page.marks[has_title:], PageAnchor(len(page.lines), 0, "", ())]
    for number, (mark, following) in enumerate(pairwise(marks)):
        end = next(marks[later].line for later in range(number + 1, len(marks)) if marks[later].level <= mark.level)
        section_entries = [entry for anchor in mark.anchors for entry in by_anchor[anchor]]
        section = {
            "name": mark.title,
            "path": f"{path}#{'-'.join(re.findall(r'[a-z0-9_]+', mark.title.lower()))}" if number else path,
            "type": title,
        }
        for entry in section_entries or [section]:
            row = (entry["name"], entry["path"], entry["type"], path, mark.line, max(end, mark.line + 1))
            part = connection.execute("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
            texts = (entry["name"], title, "\n".join(page.lines[mark.line : following.line]))
            words = (" ".join(terms(text)) for text in texts)
            connection.execute("INSERT INTO words (rowid, name, title, body) VALUES (?, ?, ?, ?)", (part, *words))
            if section_entries:
                names = ((key, part, is_whole) for key, is_whole in _keys(entry).items())
                connection.executemany("INSERT INTO names VALUES (?, ?, ?)", names)


def _key(name: str) -> str:
    return " ".join(re.sub(r"(?<=\S)\(.*\)$", "", name.strip().strip("`")).casefold().split())


def _keys(entry: dict[str, str]) -> dict[str, bool]:
    """`Flask.route()` is also `flask.Flask.route` by its anchor, and `route` in part."""
    name, anchor = _key(entry["name"]), _key(unquote(entry["path"].partition("#")[2]))
    whole = [name, *([anchor] if anchor.endswith(f".{name}") else [])]
    tails = (full_name[mark.end() :] for full_name in whole for mark in re.finditer(r"\.|::|#|\\", full_name))
    return dict.fromkeys(filter(None, tails), False) | dict.fromkeys(whole, True)


def _by_name(connection: sqlite3.Connection, query: str) -> Iterator[tuple[int, float]]:
    rows = connection.execute(
        "SELECT id, name, is_whole FROM names JOIN parts ON id = part WHERE key = ? ORDER BY length(name) LIMIT ?",
        (_key(query), CANDIDATES),
    )
    for part, name, is_whole in rows.fetchall():
        is_same_case = name.partition("(")[0].endswith(query.strip().partition("(")[0])
        yield part, EXACTLY if name == query.strip() else (WHOLLY if is_whole else IN_PART) + 500 * is_same_case


def _by_words(connection: sqlite3.Connection, query: str) -> Iterator[tuple[int, float]]:
    if not (words := list(dict.fromkeys(terms(query)))[:MOST_TERMS]):
        return
    rows = connection.execute(
        f"SELECT rowid, -bm25(words, {WEIGHTS}) AS score FROM words WHERE words MATCH ? ORDER BY score DESC LIMIT ?",
        (" OR ".join(f'"{word}"' for word in words), CANDIDATES),
    )
    yield from rows.fetchall()


def _excerpt(lines: Sequence[str]) -> str:
    return " ".join(" ".join(line for line in lines[:40] if not line.startswith(("#", "```"))).split())[:EXCERPT]
