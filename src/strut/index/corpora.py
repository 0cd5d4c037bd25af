"""Corpora: named sets of folders or files to index, and the paths that the user has excluded."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

from strut.base.database import Database
from strut.base.errors import InputError
from strut.base.safe_text import encodable, listed

ALL = "all"
NOTHING_INDEXED = "Nothing is indexed in this workspace. Run `strut index FOLDER`, or give `ask` a folder."


@dataclass(frozen=True)
class Corpus:
    name: str
    root: Path
    members: tuple[str, ...] = (".",)
    """The paths under the root that belong to it."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @property
    def paths(self) -> list[Path]:
        return [self.root / member for member in self.members]

    def contains(self, path: Path) -> bool:
        """Whether it lies in one of the corpus's folders, whatever the patterns say."""
        return any(path.is_relative_to(member) for member in self.paths)


def existing(path: str | Path) -> Path:
    if not (expanded := Path(path).expanduser()).exists() or not str(path):
        raise InputError(f"There is no folder or file {path}. Check the path.")
    if encodable(str(resolved := expanded.resolve())) != str(resolved):
        raise InputError(f"The name of {path} is not valid UTF-8. Rename it.")
    return resolved


class Corpora:
    def __init__(self, user_db: Database, workspace: Path) -> None:
        self._user_db = user_db
        self._workspace = workspace

    def all(self) -> dict[str, Corpus]:
        rows = self._user_db.rows("SELECT name, definition FROM corpora ORDER BY name")
        return {name: self._load(name, json.loads(definition)) for name, definition in rows}

    def select(self, names: Sequence[str]) -> list[Corpus]:
        """The corpora with these names, which may be comma lists. No name, or `all`, means every one."""
        known = self.all()
        if not known:
            raise InputError(NOTHING_INDEXED)
        wanted = [part.strip() for name in names for part in name.split(",")]
        if unknown := [name for name in wanted if name not in known and name != ALL]:
            raise InputError(f"There is no corpus {unknown[0]!r}. This workspace has {listed(list(known))}.")
        return [corpus for name, corpus in known.items() if not wanted or ALL in wanted or name in wanted]

    def define(
        self,
        paths: Sequence[Path],
        name: str | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
    ) -> Corpus:
        """The corpus that these paths make, not yet saved. Patterns that are not given stay as they were."""
        paths = sorted({path for path in paths if not any(other in path.parents for other in paths)})
        root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
        members = tuple(path.relative_to(root).as_posix() for path in paths)
        known = self.all()
        if name is None:
            same = (corpus.name for corpus in known.values() if corpus.paths == paths)
            name = next(same, None) or next(free for free in _names_for(paths[0]) if free not in {*known, ALL})
        elif name == ALL or name != _as_name(name):
            raise InputError(f"{name!r} is not a valid corpus name. Use a name other than `all`, without commas.")
        before = known.get(name, Corpus(name, root, members))
        if not all(any(old.is_relative_to(new) for new in paths) for old in before.paths if old.exists()):
            raise InputError(
                f"The corpus {name} already holds {listed([str(path) for path in before.paths])}. "
                "To add to it, give those paths too. Otherwise choose another --corpus."
            )
        include = before.include if include is None else include
        exclude = before.exclude if exclude is None else exclude
        return Corpus(name, root, members, tuple(include), tuple(exclude))

    def save(self, corpus: Corpus) -> None:
        definition = asdict(corpus) | {"root": self._stored(corpus.root)}
        del definition["name"]
        with self._user_db.write() as connection:
            connection.execute("REPLACE INTO corpora VALUES (?, ?)", (corpus.name, json.dumps(definition)))

    def forget(self, name: str) -> None:
        with self._user_db.write() as connection:
            connection.execute("DELETE FROM corpora WHERE name = ?", (name,))

    def excluded(self) -> list[Path]:
        """The forgotten files and folders, which no corpus reads."""
        return [self._workspace / path for path in self._user_db.column("SELECT path FROM excluded")]

    def exclude(self, paths: Sequence[Path]) -> None:
        with self._user_db.write(synced=True) as connection:
            connection.executemany("REPLACE INTO excluded VALUES (?)", zip(map(self._stored, paths)))

    def allow(self, paths: Sequence[Path]) -> None:
        with self._user_db.write() as connection:
            connection.executemany("DELETE FROM excluded WHERE path = ?", zip(map(self._stored, paths)))

    def _stored(self, path: Path) -> str:
        """A path inside the workspace is stored relative to it, so that the project can be moved."""
        return str(path.relative_to(self._workspace) if path.is_relative_to(self._workspace) else path)

    def _load(self, name: str, definition: dict[str, Any]) -> Corpus:
        root = self._workspace / definition.pop("root")
        return Corpus(name, root, **{key: tuple(values) for key, values in definition.items()})


def _as_name(text: str) -> str:
    return re.sub(r"[,\x00-\x1f\x7f]", "-", encodable(text)).strip() or "root"


def _names_for(path: Path) -> Iterator[str]:
    name = _as_name(path.name if path.is_dir() else path.stem)
    yield name
    yield _as_name(f"{path.parent.name}-{name}")
    yield from (f"{name}-{number}" for number in count(2))
