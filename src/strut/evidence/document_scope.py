"""Which documents a step may read: those that its plan names, within what the caller allows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from strut.base.data_model import Data
from strut.base.progress import Notice, ProgressUpdate
from strut.base.safe_text import only_if
from strut.evidence.operator_output import MODEL_VALUES, Tally
from strut.evidence.operator_rows import Rows
from strut.index import Origin
from strut.index.catalog.where import parse
from strut.index.knowledge_base import KnowledgeBase
from strut.index.results import Unread
from strut.index.storage.document_store import DocumentStore

MOST_UNREAD = 200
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

    def add_notice(self, update: ProgressUpdate) -> None:
        """Keep a warning about the conditions for the answer."""
        if isinstance(update, Notice):
            self.notes.append(update.text)

    def documents(self, store: DocumentStore, scope: Scope) -> list[Origin]:
        """All that may be read. In a follow-up, that is only the documents of the answer before."""
        among = scope.origins
        origins = store.scan(self.corpora, self.where, self.add_notice, with_sidecars=True)
        return [origin for origin in origins if among is None or origin in among]

    def tally(
        self,
        knowledge: KnowledgeBase,
        documents: dict[str, int] | None = None,
        *,
        matters: Callable[[Unread], bool] | None = None,
    ) -> Tally:
        """`matters` picks among the files that could not be read."""
        if documents is None:
            with knowledge.document_store() as store:
                documents = store.count(self.corpora)
        unread = sorted(
            filter(matters, knowledge.unread(self.corpora)), key=lambda item: (item.is_picture, not item.is_whole)
        )
        unembedded = {corpus: knowledge.vectors.count_missing(corpus) for corpus in self.corpora}
        return Tally(
            scope=documents,
            unreadable=Counter(item.corpus for item in unread if not item.is_picture),
            unread=unread[:MOST_UNREAD],
            unembedded=unembedded,
            notes=self.notes,
            inexact=self.inexact,
        )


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
    corpora = [item.name for item in chosen if not scope.corpora or item.name in scope.corpora]

    conditions = [condition for expression in (scope.where, *where) for condition in parse(expression)]
    with knowledge.document_store() as store:
        keys = store.keys(corpora) if any(condition.operator == "!=" for condition in conditions) else set()
        by_model = store.keys_by_model(corpora) & {condition.key for condition in conditions}
    without_effect = [condition for condition in conditions if condition.operator == "!=" and condition.key not in keys]
    notes = [
        f"No document has the aspect {condition.key}, so {condition} excluded nothing." for condition in without_effect
    ]
    if not corpora:
        notes.append(f"The plan reads {', '.join(names)}, which is outside what you asked about.")
    effective = ",".join(str(condition) for condition in conditions if condition not in without_effect)
    return SelectedDocuments(corpora, effective, notes, scope.inexact + only_if(by_model, MODEL_VALUES))
