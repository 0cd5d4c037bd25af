"""Erase text from the stores that don't record which file it came from: caches, evaluations and the ledger."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from strut.base.database import Database
from strut.base.folders import STATE, delete_folder
from strut.models.local.engine import prompt_cache_folder
from strut.models.local.processes import stop_all
from strut.sandbox.runner import LEDGER

# Packages above this one own these files, so the formats that are understood here are named by number.
PARSE_CACHES = {"symbols.db": 1, "rails.db": 1}
EVOLUTION, EVOLUTION_VERSION = "evolution.db", 1
ERASED = "[erased]"


def clear_parse_caches(folder: Path) -> None:
    for name, version in PARSE_CACHES.items():
        for connection in _editing(folder / name, version):
            connection.execute("DELETE FROM files")


def clear_server_caches(workspace: Path) -> None:
    """Each server's own folder stays, since a running server has it mounted."""
    for home in (workspace / STATE / "servers").glob("*"):
        if home.is_symlink() or not home.is_dir():
            home.unlink()
            continue
        for entry in home.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                entry.chmod(0o700)
                delete_folder(entry)
            else:
                entry.unlink(missing_ok=True)


def clear_prompt_caches(models_dir: Path) -> None:
    """A model that is warm has the latest prompts in its memory, so it is stopped."""
    stop_all()
    for file in prompt_cache_folder(models_dir).glob("*"):
        file.unlink(missing_ok=True)


def clear_evaluation_notes(folder: Path) -> None:
    """Scores and promoted prompts stay. Traces, diagnoses and other prompts that a model wrote may quote any case."""
    for connection in _editing(folder / EVOLUTION, EVOLUTION_VERSION):
        connection.execute(
            "UPDATE results SET json = json_replace(json_remove(json, '$.trace'), '$.fault', ?)", (ERASED,)
        )
        for number, work, stored in connection.execute("SELECT id, work, json FROM searches").fetchall():
            search = json.loads(stored)
            has_prompts = any(isinstance(candidate["after"], str) for candidate in search["candidates"])
            for candidate in search["candidates"]:
                candidate.update(_erased(candidate, ("diagnosis", "hypothesis", "before", "after")))
            if not search["promoted"]:
                search["changes"].update(_erased(search["changes"], search["changes"]))
            # A search can't continue without its prompts, so the next one starts from the beginning.
            row = (None if has_prompts else work, json.dumps(search), number)
            connection.execute("UPDATE searches SET work = ?, json = ? WHERE id = ?", row)


def clear_commands(workspace: Path, remaining_runs: Callable[[], Collection[str]]) -> None:
    """Empty the `command` of each line of the ledger whose run is gone.

    A line is overwritten in place, at its own length, so that none is lost that another process appends meanwhile.
    """
    if not (path := workspace / STATE / LEDGER).exists():
        return
    with path.open("r+b", buffering=0) as ledger:
        lines = ledger.readall().split(b"\n")
        remaining, offset = remaining_runs(), 0
        for line in lines:
            if (cleared := _without_command(line, remaining).ljust(len(line))) != line:
                os.pwrite(ledger.fileno(), cleared[: len(line)], offset)
            offset += len(line) + 1
        os.fsync(ledger.fileno())


def _without_command(line: bytes, remaining: Collection[str]) -> bytes:
    try:
        record = json.loads(line)
        if record["run"] in remaining:
            return line
        return json.dumps(record | {"command": []}, separators=(",", ":"), ensure_ascii=False).encode()
    except (ValueError, LookupError, TypeError):
        return b""


def _erased(record: dict[str, Any], keys: Collection[str]) -> dict[str, str]:
    return {key: ERASED for key in keys if isinstance(record[key], str)}


def _editing(path: Path, version: int) -> Iterator[Connection]:
    """One transaction, if the file is there and has its tables. Its free pages are erased afterwards."""
    if not path.exists():
        return
    with closing(Database(path, version, if_damaged="Delete it, and run this command again.")) as database:
        with database.write() as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0]:
                yield connection
        database.shrink()
