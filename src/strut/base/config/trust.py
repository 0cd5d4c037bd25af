"""Files in `.strut`, and skills, that came with a clone are ignored until the user trusts them.

A file came from elsewhere if git tracks it, or if it was in the folder before Strut first sealed that on this machine.
Trust is kept in the user's own folder. For settings, plans and skills it is tied to their content.
"""

import fcntl
import hashlib
import hmac
import json
import os
import secrets
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from strut.base.errors import StorageError
from strut.base.folders import STATE, skill_files, state_folder, user_config, write_atomically

VERSION = 1
SEAL = "seal"
CODE = ".."
"""The key in the grants for trust in the workspace's code."""


class Trust:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._folder = workspace / STATE
        self._grants = user_config().with_name("trust.json")

    def accepts(self, file: Path) -> bool:
        name = file.relative_to(self._folder).as_posix()
        return name not in self._foreign or self._granted.get(name) == _content(file)

    def accepts_skill(self, file: Path) -> bool:
        return self.accepts(self._folder / ".." / file.relative_to(self._workspace))

    @property
    def is_granted(self) -> bool:
        """Whether the user has run `strut trust` here."""
        return CODE in self._granted

    def ignored(self) -> list[str]:
        """The settings, plans and databases that are ignored because they are not trusted."""
        files = {name: self._folder / name for name in self._foreign if "local-" not in name}
        names = (name for name in files if name.endswith((".toml", ".yml", ".yaml", ".db")))
        return sorted(name for name in names if files[name].exists() and not self.accepts(files[name]))

    def databases(self) -> Path:
        """The folder for the databases. If `.strut` has untrusted ones, new ones go in a subfolder."""
        self.seal()
        spare = self._folder / f"local-{self._sealed['token'][:12]}"
        if spare.exists() or not all(self.accepts(self._folder / name) for name in self._foreign if _is_database(name)):
            spare.mkdir(exist_ok=True)
            return spare
        return self._folder

    def seal(self) -> None:
        """Record which files are in `.strut`, before Strut adds any."""
        folder = os.open(state_folder(self._workspace), os.O_RDONLY)
        try:
            # Without the lock, two processes that start together would treat each other's files as foreign.
            fcntl.flock(folder, fcntl.LOCK_EX)
            vars(self).pop("_sealed", None)
            if not self._sealed:
                token, file = secrets.token_hex(16), self._folder / SEAL
                seal = {"version": VERSION, "token": token, "found": self._present()}
                seal |= {"place": self._place(), "mark": signed(token, seal["found"])}
                write_atomically(file, json.dumps(seal))
                vars(self).pop("_sealed")
        finally:
            os.close(folder)
        vars(self).pop("_foreign", None)

    def grant(self, only: Path | None = None) -> list[str]:
        """Trust what is there now, or one file that the user has just had written."""
        names = [only.relative_to(self._folder).as_posix()] if only else sorted(self._foreign)
        digests = {name: _content(self._folder / name) for name in names}
        self._save(self._granted | digests | ({} if only else {CODE: "code"}))
        return [name.removeprefix("../") for name in names]

    def revoke(self) -> None:
        self._save({})

    @cached_property
    def _foreign(self) -> set[str]:
        if not self._folder.is_dir():
            return set()
        at_first_use = self._sealed["found"] if self._sealed else self._present()
        tracked = self._tracked or ()
        # A skill's folder, or one above it, may be tracked as a link or as a submodule.
        folded = {name.casefold() for name in tracked}
        skills = (
            name
            for name in self._skills
            if folded & {*map(str, [Path(name.casefold()), *Path(name.casefold()).parents])}
        )
        own = (name for name in tracked if not name.startswith("../"))
        return {*at_first_use, *own, *skills} - {SEAL, ".gitignore"}

    @property
    def _skills(self) -> list[str]:
        return [f"../{file.relative_to(self._workspace).as_posix()}" for file in skill_files(self._workspace)]

    @cached_property
    def _sealed(self) -> dict[str, Any]:
        """The seal, if it is valid: it was made in this folder, or was signed by this user."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            seal = dict(json.loads((self._folder / SEAL).read_text()))
            is_ours = seal["mark"] and seal["mark"] == signed(seal["token"], seal["found"])
            if is_ours or (seal["place"] == self._place() and SEAL not in (self._tracked or ())):
                return seal
        return {}

    @cached_property
    def _tracked(self) -> list[str] | None:
        """The files in `.strut` and `.agents` that git tracks, or `None` outside a repository."""
        command = ["git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*", "ls-files", "-z"]
        command += [".", ":(icase)../.agents"]
        if any((folder / ".git").exists() for folder in self._folder.parents):
            with suppress(OSError):
                listed = subprocess.run(command, cwd=self._folder, capture_output=True, check=False)
                if listed.returncode == 0:
                    return listed.stdout.decode(errors="replace").split("\0")[:-1]
        return None

    @property
    def _granted(self) -> dict[str, str]:
        return dict(self._store()["workspaces"].get(str(self._workspace), {}))

    def _present(self) -> list[str]:
        files = (*self._folder.glob("*"), *self._folder.glob("plans/*"), *self._folder.glob("agents/*"))
        names = sorted(file.relative_to(self._folder).as_posix() for file in files if not file.is_dir())
        # In a repository, settings and plans that git does not track, with no state beside them, were written here.
        has_state = any(name == SEAL or _is_database(name) for name in names)
        return [*names, *self._skills] if has_state or self._tracked is None else []

    def _place(self) -> str:
        return hashlib.sha256(f"{self._workspace} {self._folder.stat().st_ino}".encode(errors="replace")).hexdigest()

    def _store(self) -> dict[str, Any]:
        store: dict[str, Any] = {"version": VERSION, "workspaces": {}}
        try:
            store |= json.loads(self._grants.read_text()) if self._grants.exists() else {}
            if store["version"] > VERSION:
                raise StorageError(f"{self._grants} has format {store['version']}. Upgrade Strut to open it.")
        except (ValueError, KeyError, TypeError):
            raise StorageError(f"{self._grants} is damaged. Delete it, and run `strut trust` again.") from None
        return store

    def _save(self, grants: dict[str, str]) -> None:
        store = self._store()
        store["workspaces"][str(self._workspace)] = grants
        self._grants.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._grants, json.dumps(store, indent=1))


def _is_database(name: str) -> bool:
    return "/" not in name and name.endswith((".db", ".db-wal", ".db-journal"))


def _content(file: Path) -> str:
    """A database changes with use, so it is trusted by its name."""
    if _is_database(file.name) and file.parent.name == STATE:
        return "database"
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else "absent"


def signed(token: str, content: object) -> str:
    """An HMAC of the arguments under the user's key. Empty if the key can't be stored."""
    file = user_config().with_name("seal.key")
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError), file.open("x") as new:
                file.chmod(0o600)
                new.write(secrets.token_hex(32))
        key = file.read_bytes()
        return hmac.new(key, json.dumps([token, content]).encode(), "sha256").hexdigest() if key else ""
    except OSError:
        return ""
