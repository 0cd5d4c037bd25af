"""The stores in one state folder, and the order in which text is erased from them.

Whatever shows where a text came from is removed after the text's copies, and the rest depends only on what remains. So
an erasure that was killed is finished by running it again.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from strut.base.config.settings import Settings
from strut.base.errors import StorageError
from strut.base.folders import STATE
from strut.base.progress import Report
from strut.base.safe_text import fingerprint
from strut.index.knowledge_base import KnowledgeBase
from strut.index.storage.eraser import UNFINISHED
from strut.journal import Journal, events
from strut.journal.checkpoint import Checkpoint
from strut.service.erasure import caches
from strut.workspace import History

_HASH = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Stores:
    """Callers that erase hold the workspace's lock, `history.lock`."""

    workspace: Path
    models_dir: Path
    knowledge: KnowledgeBase
    journal: Journal
    history: History
    is_in_use: bool = True

    def unused_folders(self) -> list[Path]:
        """Other state folders with databases: Strut starts again in `local-*` if it finds some from elsewhere."""
        folders = [top := self.workspace / STATE, *sorted(top.glob("local-*"))]
        return [folder for folder in folders if folder != self.journal.folder and any(folder.glob("*.db"))]

    @contextmanager
    def open_unused(self, folder: Path) -> Iterator["Stores"]:
        """They may come from someone else, so nothing in them is acted on: not a crashed edit, nor a corpus's folders."""
        if link := next((entry for entry in folder.iterdir() if entry.is_symlink() and folder.name != STATE), None):
            raise StorageError(f"{link} is a symbolic link, which Strut won't write through. Remove the link.")
        with ExitStack() as stack:
            knowledge = stack.enter_context(
                closing(KnowledgeBase(self.workspace, folder, Settings(models_dir=self.models_dir)))
            )
            journal = stack.enter_context(closing(Journal(folder)))
            history = stack.enter_context(closing(History(self.workspace, folder)))
            yield Stores(self.workspace, self.models_dir, knowledge, journal, history, is_in_use=False)

    def runs(self) -> set[str]:
        return {listed.run for listed in self.journal.runs()}

    def has_text_to_erase(self) -> bool:
        """Whether an erasure is unfinished, or runs are gone that may have held a forgotten corpus."""
        return bool(self.knowledge.eraser.pending() - self.runs())

    def prune(self, runs: Collection[str], report: Report) -> None:
        eraser = self.knowledge.eraser
        if eraser.has_forgotten_citations():
            eraser.add_pending(runs)
        self.remove_runs(runs)
        if UNFINISHED in eraser.pending():
            self.index_missing_corpora(report)
            with self.knowledge.writing(report):
                self.erase_leftovers()
        elif self.has_text_to_erase():
            self._erase_leftovers_of_runs()

    def remove_runs(self, runs: Collection[str]) -> None:
        if runs:
            self.journal.remove(runs)
        Checkpoint(self.journal.folder).refresh(self.journal)
        self.history.forget({*runs, *self.history.runs()} - self.runs())

    def index_missing_corpora(self, report: Report, leaving: Collection[str] = ()) -> None:
        """Only the index says whose an extracted aspect is. If it was deleted, other corpora would lose theirs."""
        knowledge = self.knowledge
        corpora = [corpus for name, corpus in knowledge.corpora.all().items() if name not in leaving]
        missing = [corpus for corpus in corpora if not knowledge.count_documents(corpus.name)]
        if missing and knowledge.extracted.unused():
            knowledge.refresh(missing, report)

    def erase_leftovers(self) -> None:
        """Erase all that only removed documents and runs account for. The caller holds the index's lock too."""
        self.knowledge.eraser.purge_index()
        caches.clear_parse_caches(self.journal.folder)
        caches.clear_evaluation_notes(self.journal.folder)
        caches.clear_server_caches(self.workspace)
        self._erase_leftovers_of_runs()

    def _erase_leftovers_of_runs(self) -> None:
        remaining = self.runs()
        hashes: set[str] = set()
        replies: set[str] = set()
        for run in remaining:
            run_events = [event for event, _ in self.journal.events(run)]
            replies.update(_reply_keys(run_events))
            hashes.update(digest for event in run_events for digest in _HASH.findall(repr(event)))
        self.journal.keep_only_replies(replies)
        if self.is_in_use:
            caches.clear_commands(self.workspace, self.runs)
            caches.clear_prompt_caches(self.models_dir)
        self.knowledge.eraser.drop_forgotten_citations(hashes)
        self.knowledge.eraser.clear_pending(self.knowledge.eraser.pending() - remaining)


def _reply_keys(run_events: list[events.Event]) -> Iterator[str]:
    """The keys under which the model gateway has saved this run's replies for reuse."""
    requests = {}
    for event in run_events:
        if isinstance(event, events.CallStarted) and event.kind == "model":
            requests[event.call] = event.request
        elif isinstance(event, events.CallFinished) and event.call in requests:
            yield fingerprint([event.result.get("identity"), requests[event.call]])
