"""What evaluations have finished so far, what searches have tried and found, and each harness that was in force."""

import json
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.database import Database
from strut.base.harness import Value
from strut.base.trust import Trust
from strut.evolution.eval.trial import TrialResult

MIGRATIONS = [
    """
    CREATE TABLE results (work TEXT, trial TEXT, json TEXT NOT NULL, PRIMARY KEY (work, trial)) WITHOUT ROWID;
    CREATE TABLE searches (id INTEGER PRIMARY KEY, work TEXT UNIQUE, json TEXT NOT NULL);
    CREATE TABLE tests (search INTEGER NOT NULL, question TEXT NOT NULL, PRIMARY KEY (question, search)) WITHOUT ROWID;
    CREATE TABLE revisions (id INTEGER PRIMARY KEY, json TEXT NOT NULL)
    """
]


class Candidate(Data):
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
    """Whose candidates have been made."""
    candidates: list[Candidate] = []
    usage: Usage = Usage()
    seconds: float = 0
    training: int = 0
    held_out: int = 0
    training_score: float | None = None

    promoted: bool = False
    baseline: float | None = None
    candidate: float | None = None
    interval: tuple[float, float] | None = None
    """Of the gain. It and the two scores are on the held-out cases."""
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
    """`work` names an evaluation or a search by all that bears on it, so that the same command takes it up again."""

    def __init__(self, workspace: Path) -> None:
        self.folder = Trust(workspace).databases()
        self._database = Database(
            self.folder / "evolution.db", MIGRATIONS, if_damaged="Restore it from a backup, or move it away."
        )

    def results(self, work: str, trials: Iterable[str]) -> dict[str, TrialResult]:
        query = "SELECT trial, json FROM results WHERE work = ? AND trial IN (SELECT value FROM json_each(?))"
        return {
            trial: TrialResult.model_validate_json(text)
            for trial, text in self._rows(query, work, json.dumps(list(trials)))
        }

    def keep(self, work: str, trial: str, result: TrialResult) -> None:
        self._write("REPLACE INTO results VALUES (?, ?, ?)", work, trial, result.model_dump_json(exclude_defaults=True))

    def finish(self, work: str) -> None:
        with self._database.write():
            self._write("DELETE FROM results WHERE work = ?", work)
            self._write("UPDATE searches SET work = NULL WHERE work = ?", work)

    def begin(self, work: str, search: HarnessSearch) -> HarnessSearch:
        """The one that was left unfinished, or else this."""
        self._write("INSERT OR IGNORE INTO searches (work, json) VALUES (?, ?)", work, search.model_dump_json())
        ((number, text),) = self._rows("SELECT id, json FROM searches WHERE work = ?", work)
        return HarnessSearch.model_validate_json(text).but(search=number)

    def save(self, search: HarnessSearch) -> None:
        self._write("UPDATE searches SET json = ? WHERE id = ?", search.model_dump_json(), search.search)

    def searches(self) -> list[HarnessSearch]:
        return [
            HarnessSearch.model_validate_json(text).but(search=number)
            for number, text in self._rows("SELECT id, json FROM searches ORDER BY id")
        ]

    def tests_on(self, questions: Collection[str], *, but: int = 0) -> int:
        """How many searches have put a candidate to any of these."""
        query = "SELECT count(DISTINCT search) FROM tests WHERE search != ? AND question IN (SELECT value FROM json_each(?))"
        return int(self._rows(query, but, json.dumps(list(questions)))[0][0])

    def claim_test(self, search: int, questions: Collection[str]) -> int:
        """Its number, from 1. It counts from before its result is known, so to stop a search is no way to a free look."""
        with self._database.write(synced=True) as connection:
            connection.executemany("INSERT OR IGNORE INTO tests VALUES (?, ?)", ((search, each) for each in questions))
            return self.tests_on(questions, but=search) + 1

    def revise(self, revision: Revision) -> int:
        with self._database.write(synced=True) as connection:
            return int(
                connection.execute(
                    "INSERT INTO revisions (json) VALUES (?) RETURNING id", (revision.model_dump_json(),)
                ).fetchone()[0]
            )

    def revisions(self) -> list[Revision]:
        return [
            Revision.model_validate_json(text).but(revision=number)
            for number, text in self._rows("SELECT id, json FROM revisions ORDER BY id")
        ]

    def close(self) -> None:
        self._database.close()

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._database.read() as connection:
            return connection.execute(query, values).fetchall()

    def _write(self, statement: str, *values: object) -> None:
        with self._database.write() as connection:
            connection.execute(statement, values)
