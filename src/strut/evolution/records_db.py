"""`evolution.db`: the results of unfinished evaluations, the history of searches, and the harness revisions."""

import json
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from strut.base.budget import Usage
from strut.base.config.harness import Value
from strut.base.config.trust import Trust
from strut.base.data_model import Data
from strut.base.database import Database
from strut.evolution.eval.run_one_case import TrialResult

MIGRATIONS = [
    """
    CREATE TABLE results (work TEXT, trial TEXT, json TEXT NOT NULL, PRIMARY KEY (work, trial)) WITHOUT ROWID;
    CREATE TABLE searches (id INTEGER PRIMARY KEY, work TEXT UNIQUE, json TEXT NOT NULL);
    CREATE TABLE tests (search INTEGER NOT NULL, question TEXT NOT NULL, PRIMARY KEY (question, search)) WITHOUT ROWID;
    CREATE TABLE revisions (id INTEGER PRIMARY KEY, json TEXT NOT NULL)
    """
]


class HarnessCandidate(Data):
    """Its parent's harness with one entry changed. Number 0 is the baseline."""

    number: int
    round: int
    parent: int
    component: str
    before: Value
    after: Value
    diagnosis: str
    hypothesis: str
    score: float | None = None
    """On the cases that the search may see."""
    tokens: int | None = None
    verdict: Literal["untried", "kept", "no better", "too costly", "invalid"] = "untried"
    detail: str = ""


class HarnessSearch(Data):
    search: int = 0
    suite: str
    started: str
    status: Literal["unfinished", "completed", "budget_exhausted"] = "unfinished"
    rounds: int = 0
    """How many rounds have had their candidates made."""
    candidates: list[HarnessCandidate] = []
    usage: Usage = Usage()
    seconds: float = 0
    training: int = 0
    held_out: int = 0
    training_score: float | None = None

    promoted: bool = False
    baseline: float | None = None
    candidate: float | None = None
    interval: tuple[float, float] | None = None
    """The interval of the gain. It and the two scores above are measured on the held-out cases."""
    p: float | None = None
    alpha: float | None = None
    tokens: tuple[int, int] | None = None
    changes: dict[str, Value] = {}
    reason: str = ""
    revision: int | None = None


class Revision(Data):
    revision: int = 0
    at: str
    search: int | None
    """`None` for a rollback."""
    entries: dict[str, Value]
    replaced: dict[str, Value]
    undoes: int | None = None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class EvolutionDatabase:
    """`work` is a hash of an evaluation's or a search's inputs, so that the same command resumes it."""

    def __init__(self, workspace: Path) -> None:
        self.folder = Trust(workspace).databases()
        advice = "Restore it from a backup, or move it away."
        self._database = Database(self.folder / "evolution.db", MIGRATIONS, if_damaged=advice)

    def results(self, work: str, trials: Iterable[str]) -> dict[str, TrialResult]:
        query = "SELECT trial, json FROM results WHERE work = ? AND trial IN (SELECT value FROM json_each(?))"
        rows = self._rows(query, work, json.dumps(list(trials)))
        return {trial: TrialResult.model_validate_json(text) for trial, text in rows}

    def keep(self, work: str, trial: str, result: TrialResult) -> None:
        self._write("REPLACE INTO results VALUES (?, ?, ?)", work, trial, result.model_dump_json(exclude_defaults=True))

    def finish(self, work: str) -> None:
        with self._database.write():
            self._write("DELETE FROM results WHERE work = ?", work)
            self._write("UPDATE searches SET work = NULL WHERE work = ?", work)

    def begin(self, work: str, search: HarnessSearch) -> HarnessSearch:
        """Return the unfinished search for this work, or else store and return this one."""
        self._write("INSERT OR IGNORE INTO searches (work, json) VALUES (?, ?)", work, search.model_dump_json())
        ((number, text),) = self._rows("SELECT id, json FROM searches WHERE work = ?", work)
        return HarnessSearch.model_validate_json(text).but(search=number)

    def save(self, search: HarnessSearch) -> None:
        self._write("UPDATE searches SET json = ? WHERE id = ?", search.model_dump_json(), search.search)

    def searches(self) -> list[HarnessSearch]:
        rows = self._rows("SELECT id, json FROM searches ORDER BY id")
        return [HarnessSearch.model_validate_json(text).but(search=number) for number, text in rows]

    def tests_on(self, questions: Collection[str], *, except_search: int = 0) -> int:
        """How many searches, other than `except_search`, have tested a candidate on any of these questions."""
        query = "SELECT count(DISTINCT search) FROM tests WHERE search != ? AND question IN (SELECT value FROM json_each(?))"
        return int(self._rows(query, except_search, json.dumps(list(questions)))[0][0])

    def claim_test(self, search: int, questions: Collection[str]) -> int:
        """Record a test, and return its number from 1. It counts at once, so stopping a search gives no free test."""
        with self._database.write(synced=True) as connection:
            connection.executemany("INSERT OR IGNORE INTO tests VALUES (?, ?)", ((search, key) for key in questions))
            return self.tests_on(questions, except_search=search) + 1

    def revise(self, revision: Revision) -> int:
        with self._database.write(synced=True) as connection:
            query = "INSERT INTO revisions (json) VALUES (?) RETURNING id"
            return int(connection.execute(query, (revision.model_dump_json(),)).fetchone()[0])

    def revisions(self) -> list[Revision]:
        rows = self._rows("SELECT id, json FROM revisions ORDER BY id")
        return [Revision.model_validate_json(text).but(revision=number) for number, text in rows]

    def close(self) -> None:
        self._database.close()

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._database.read() as connection:
            return connection.execute(query, values).fetchall()

    def _write(self, statement: str, *values: object) -> None:
        with self._database.write() as connection:
            connection.execute(statement, values)
