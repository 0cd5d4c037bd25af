"""The tables `documents`, of the documents' fields, and `links`."""

from collections.abc import Collection, Sequence

from strut.base.progress import ignore
from strut.index.knowledge_base import KnowledgeBase
from strut.index.results import Origin
from strut.tables.records import table_of
from strut.tables.table import Table

_OWN_COLUMNS = ("document", "corpus", "path", "title")
_LINK_COLUMNS = ("source", "target", "type", "source_corpus", "target_corpus", "made_by")


def documents_table(
    knowledge: KnowledgeBase, corpora: Sequence[str], among: Collection[Origin] | None = None, with_records: bool = True
) -> Table:
    """Each document once. `with_records` includes those that are rows of a file."""
    wanted = None if among is None else set(among)
    origins, records = [], []
    for entry in knowledge.catalog(ignore).documents(corpus=corpora) if corpora else ():
        origin = Origin(entry.corpus, entry.document, entry.path, entry.title)
        if (wanted is None or origin in wanted) and (with_records or "records" not in entry.aspects["content_type"]):
            own = {"document": entry.document, "corpus": entry.corpus}
            stated = {f"{key} field" if key in own else key: value for key, value in entry.aspects.items()}
            origins.append(origin)
            records.append(own | stated)
    return table_of(records, "documents", "documents", _OWN_COLUMNS, origins=origins)


def links_table(knowledge: KnowledgeBase, corpora: Sequence[str], among: Collection[Origin] | None = None) -> Table:
    """The links from the documents of these corpora."""
    wanted = None if among is None else set(among)
    links = knowledge.catalog(ignore).all_links(corpora)
    links = [(origin, link) for origin, link in links if wanted is None or origin in wanted]
    values = (
        (link.source, link.target, link.type, link.source_corpus, link.target_corpus, link.by) for _, link in links
    )
    records = [dict(zip(_LINK_COLUMNS, row, strict=True)) for row in values]
    return table_of(records, "links", "links", _LINK_COLUMNS, origins=[origin for origin, _ in links])
