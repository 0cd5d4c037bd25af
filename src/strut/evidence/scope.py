"""Which documents a step may draw on: what its plan names, inside what the caller allows."""

from collections.abc import Sequence
from dataclasses import dataclass

from strut.base.data_model import Data
from strut.base.progress import Notice, ProgressUpdate
from strut.base.safe_text import only_if
from strut.evidence.results import MODEL_VALUES, Tally
from strut.evidence.rows import Rows
from strut.index import KnowledgeBase, Origin
from strut.index.catalog.where import parse

FAMILIES = {"code": "content_type=code", **dict.fromkeys(["knowledge", "docs", "rdr", "prose"], "content_type!=code")}


class Scope(Data):
    """The caller's bounds. The scheduler hands them to every step that finds documents."""

    corpora: list[str] = []
    where: str = ""
    among: Rows | None = None
    """In a follow-up, the rows of the answer before."""
    inexact: list[str] = []
    """Why a count over those is an estimate."""

    @property
    def origins(self) -> set[Origin] | None:
        return None if self.among is None else {row.origin for row in self.among if row.origin}


@dataclass(frozen=True)
class SelectedDocuments:
    corpora: list[str]
    where: str
    notes: list[str]
    inexact: list[str]

    def hear(self, news: ProgressUpdate) -> None:
        """Doubts about the conditions belong in the answer."""
        if isinstance(news, Notice):
            self.notes.append(news.text)

    def tally(self, knowledge: KnowledgeBase, documents: dict[str, int]) -> Tally:
        unreadable = {corpus: knowledge.count_unreadable(corpus) for corpus in self.corpora}
        return Tally(scope=documents, unreadable=unreadable, notes=self.notes, inexact=self.inexact)


def selection(knowledge: KnowledgeBase, scope: Scope, corpus: Sequence[str], where: Sequence[str]) -> SelectedDocuments:
    """A name that is no corpus may be a family of them, or `FAMILY__NAME`, as in Nexus's plans."""
    known = knowledge.corpora.all()
    names = [part.strip() for name in corpus for part in name.split(",") if part.strip()]
    names = [name if name in known else name.rpartition("__")[2] for name in names]
    families = [name for name in names if name in FAMILIES and name not in known]
    alike = [name for name in known if "rdr" in families and "rdr" in name.lower()]
    if len(kinds := {FAMILIES[name] for name in families}) == 1 and len(families) == len(names):
        where = [*where, *kinds]
    chosen = knowledge.corpora.select([] if set(families) - {"rdr"} else [*(set(names) - set(families)), *alike])
    corpora = [each.name for each in chosen if not scope.corpora or each.name in scope.corpora]

    conditions = [condition for expression in (scope.where, *where) for condition in parse(expression)]
    with knowledge.document_store() as shelf:
        keys = shelf.keys(corpora) if any(each.operator == "!=" for each in conditions) else set()
        by_model = shelf.keys_by_model(corpora) & {each.key for each in conditions}
    idle = [each for each in conditions if each.operator == "!=" and each.key not in keys]
    notes = [f"No document has the aspect {each.key}, so {each} excluded nothing." for each in idle]
    if not corpora:
        notes.append(f"The plan reads {', '.join(names)}, which is outside what you asked about.")
    return SelectedDocuments(
        corpora,
        ",".join(str(each) for each in conditions if each not in idle),
        notes,
        scope.inexact + only_if(by_model, MODEL_VALUES),
    )
