"""The map of a large repository, the Rails index, and search in a docset."""

import json
import os
import re
import shutil
import sqlite3
import time
from pathlib import Path

from benchmarks.measure import HERE, STRUT, measure, read_jsonl, share
from strut import Strut
from strut.code.symbol_cache import source_files
from strut.code.syntax.languages import language_of
from strut.domains.rails.application import Application
from strut.workspace import WorkspaceScan


def _copied(project: Path, scratch: Path) -> Path:
    return shutil.copytree(project, scratch / "copy", symlinks=True, ignore=shutil.ignore_patterns(".strut", ".git"))


def _parsing_alone(files: list[Path]) -> dict[str, str]:
    started = time.perf_counter()
    for file in files:
        language_of(file.name).parse(file.read_bytes())
    seconds, size = time.perf_counter() - started, sum(file.stat().st_size for file in files)
    return {"Files": f"{len(files):,} ({size / 1e6:.1f} MB)", "Parsing alone": f"{seconds:.2f} s"}


def mapping(repository: Path, scratch: Path) -> list[dict[str, str]]:
    copy = _copied(repository, scratch)
    files = [copy / name for name in source_files(WorkspaceScan.of(copy)) if not name.endswith((".yml", ".yaml"))]
    row = _parsing_alone(files)
    for name in ("First map", "Again", "After an edit"):
        row[name] = f"{measure(*STRUT, 'code', 'map', '--workspace', copy).seconds:.2f} s"
        if name == "Again":
            files[0].write_bytes(files[0].read_bytes() + b"\n")
    return [row]


def rails(application: Path, scratch: Path) -> list[dict[str, str]]:
    """Against a plain reading of the source by regular expressions, which knows only one class to a file."""
    copy = _copied(application, scratch)
    first, again = (measure(*STRUT, "rails", "list", "--workspace", copy).seconds for _ in range(2))
    tables = dict(re.findall(r'(?s)create_table "(\w+)"(.*?)\n  end', (copy / "db/schema.rb").read_text()))
    agreed, counts = [], [0, 0]
    with Strut(copy, model="none") as strut:
        for text in (file.read_text() for file in (copy / "app/models").rglob("*.rb")):
            if named := re.search(r"(?m)^class (\S+) < ApplicationRecord", text):
                model = strut.tool("rails_model", {"name": named[1]})
                columns = {"id", *re.findall(r't\.\w+ "(\w+)"', tables.get(model["table"], ""))}
                associations = set(re.findall(r"(?m)^\s*(?:belongs_to|has_many|has_one)\w* :(\w+)", text))
                found = [{each["name"] for each in model[part]} for part in ("columns", "associations")]
                agreed.append(model["table"] in tables and [found[0] | {"id"}, found[1]] == [columns, associations])
                counts = [count + len(each) for count, each in zip(counts, found, strict=True)]
    return [
        {
            **_parsing_alone([copy / name for name in Application(copy, scratch).outlines if name.endswith(".rb")]),
            "First": f"{first:.1f} s",
            "Again": f"{again:.1f} s",
            "Models that agree": f"{sum(agreed)} of {len(agreed)}",
            "Columns": str(counts[0]),
            "Associations": str(counts[1]),
        }
    ]


def docs(docset: Path, scratch: Path) -> list[dict[str, str]]:
    """The baseline is FTS5 as it comes, over each page's text, and for names over the names."""
    os.environ["XDG_DATA_HOME"] = str(scratch)
    entries, pages = (
        json.loads((docset / "index.json").read_text())["entries"],
        json.loads((docset / "db.json").read_text()),
    )
    plain = sqlite3.connect(":memory:")
    texts = {
        "names": [(each["path"], each["name"]) for each in entries],
        "pages": [(path, re.sub("<[^>]*>", "", html)) for path, html in pages.items()],
    }
    for table, rows in texts.items():
        plain.execute(f"CREATE VIRTUAL TABLE {table} USING fts5(path UNINDEXED, text, tokenize=porter)")
        plain.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)

    def baseline(query: str, table: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        return [path for (path,) in plain.execute(f"SELECT path FROM {table}(?) ORDER BY rank LIMIT 3", (words,))]

    with Strut(scratch) as strut:
        strut.docs.add(docset)
        questions, rows = read_jsonl(HERE / "docs/flask.jsonl"), []
        for name, search in {
            "Strut": lambda query, _: [hit.path for hit in strut.docs.search(query, limit=3)],
            "Plain FTS5": baseline,
        }.items():
            found = [
                [
                    path.partition("#")[0].removesuffix("/index") in each["pages"]
                    for path in search(each["question"], "pages")
                ]
                for each in questions
            ]
            named = [search(each["name"], "names")[:1] == [each["path"]] for each in entries]
            rows.append(
                {
                    "": name,
                    "A name finds its entry first": share(named),
                    "The right page first": share([any(each[:1]) for each in found]),
                    "In the first three": share(list(map(any, found))),
                }
            )
    return rows
