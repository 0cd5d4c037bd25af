"""The tables of some corpora: those in files, those of several files together, and `documents` and `links`."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import PurePosixPath

from strut.index.knowledge_base import KnowledgeBase
from strut.index.results import Origin
from strut.tables.assembly import MOST_NOTES, assembled, positions_of
from strut.tables.document_tables import documents_table, links_table
from strut.tables.names import BUILT_IN, free_name, sql_name, table_names
from strut.tables.query_text import names_in
from strut.tables.table import Kind, Part, Table


def list_tables(
    knowledge: KnowledgeBase, corpora: Sequence[str], among: Collection[Origin] | None = None
) -> list[Table]:
    """With `among`, only what those documents hold."""
    built_in = [table(knowledge, corpora, among) for table in (documents_table, links_table)]
    return [*file_tables(knowledge, corpora, among), *built_in]


def tables_for(
    sql: str, knowledge: KnowledgeBase, corpora: Sequence[str], among: Collection[Origin] | None = None
) -> list[Table]:
    """As `list_tables`, but `documents` and `links` take time to make, so they have rows only if the query names them."""
    names = names_in(sql)
    makers = zip(BUILT_IN, (documents_table, links_table), strict=True)
    built_in = [table(knowledge, corpora if name in names else [], among) for name, table in makers]
    return [*file_tables(knowledge, corpora, among), *built_in]


def file_tables(
    knowledge: KnowledgeBase, corpora: Sequence[str], among: Collection[Origin] | None = None
) -> list[Table]:
    """Each file counts once, however the corpora overlap. No rows are read."""
    roots = {name: corpus.root for name, corpus in knowledge.corpora.all().items()}
    sheets = knowledge.sheets(corpora)
    chosen = defaultdict[str, list[str]](list)
    for origin in among or ():
        chosen[origin.path].append(origin.document)
    tables = []
    for sheet, name in zip(sheets, table_names(sheets), strict=True):
        path, description = str(roots[sheet.corpus] / sheet.file), sheet.description
        if among is not None and (path not in chosen or description.document not in {None, *chosen[path]}):
            continue
        documents = chosen[path] if among is not None and description.has_documents else None
        part = Part(sheet, positions_of(description), name, path, knowledge.database_file, documents=documents)
        title = ": ".join(filter(None, [description.name, description.title]))
        kind: Kind = "file" if description.document is None else "grid"
        tables.append(assembled(name, kind, [part], document=sheet.file, corpus=sheet.corpus, title=title))
    return [*tables, *_combined(tables)]


def _combined(tables: Sequence[Table]) -> Iterator[Table]:
    alike = defaultdict[tuple[str, frozenset[str]], list[Table]](list)
    for table in tables:
        if table.columns[0].name != "column_1" or table.columns[-1].name != f"column_{len(table.columns)}":
            alike[table.kind, frozenset(column.name for column in table.columns)].append(table)
    taken = {*BUILT_IN, *(table.name.lower() for table in tables)}
    for members in alike.values():
        if len(members) > 1:
            taken.add(name := free_name(f"all_{_shared_name(members)}", taken))
            table = assembled(name, "combined", [member.parts[0] for member in members])
            yield replace(table, notes=[*table.notes, *islice(_copies(members), MOST_NOTES)])


def _shared_name(tables: Sequence[Table]) -> str:
    """The words that their names begin with, or else their folder's."""
    places = zip(*(sql_name(table.name).split("_") for table in tables), strict=False)
    words = [place[0] for place in takewhile(lambda place: len(set(place)) == 1, places)]
    folder = PurePosixPath(os.path.commonpath([PurePosixPath(table.parts[0].path).parent for table in tables]))
    return "_".join(words) or sql_name(folder.name) or "files"


def _copies(tables: Sequence[Table]) -> Iterator[str]:
    first: dict[tuple[int, str], str] = {}
    for table in tables:
        original = first.setdefault((table.rows, table.parts[0].stored.description.digest), table.name)
        if original != table.name and table.rows:
            yield f"{table.name} seems to be a copy of {original}, and the rows of both are counted."
