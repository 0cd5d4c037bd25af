"""The outlines of an application's files. Only a file that has changed is read again."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from strut.base.database import Database
from strut.base.safe_text import encodable, listed
from strut.domains.rails.inflector import Inflector
from strut.domains.rails.outline import Declared, Macro, Outline, outline
from strut.domains.rails.ruby_literals import Call, calls, parsed
from strut.plugin import InputError, StrutError
from strut.workspace import Workspace, WorkspaceScan

MIGRATIONS = ["CREATE TABLE files (name BLOB PRIMARY KEY, stamp TEXT NOT NULL, outline TEXT NOT NULL)"]
READING = 2
"""Raise it when files give other outlines than before."""
LARGEST_FILE = 2_000_000

_READ = re.compile(r"(?!vendor/|tmp/|db/|config/).*\.(?:rb|rake|erb|haml|slim|jbuilder|builder)")


class Application:
    """As it is at one moment."""

    def __init__(self, root: Path, state: Path) -> None:
        self._workspace = Workspace(root)
        self._workspace.masker.refresh()
        survey = WorkspaceScan.of(self._workspace.root)
        self.files = sorted(name for name in survey.stamps if name == encodable(name))
        if not any(
            name == "config/routes.rb" or name.startswith(("app/models/", "app/controllers/")) for name in self.files
        ):
            raise InputError(
                f"{root} is no Rails application: it has no config/routes.rb, models or controllers. Name one with --workspace."
            )
        with closing(
            Database(state / "rails.db", MIGRATIONS, if_damaged="Delete it. It is made again when needed.")
        ) as database:
            self.outlines = self._refreshed(database, survey)

    def text(self, path: str) -> str:
        """With its secrets masked. Empty if there is no such file."""
        return self._workspace.read(path)[0] if (self._workspace.root / path).is_file() else ""

    def calls_in(self, path: str) -> Iterator[Call]:
        return calls(parsed(self.text(path)))

    @cached_property
    def inflector(self) -> Inflector:
        return Inflector(
            inner for call in self.calls_in("config/initializers/inflections.rb") for inner in call.inner()
        )

    @cached_property
    def classes(self) -> Mapping[str, Declared]:
        """Outside the tests. One that is opened in several files has all that they give it, and the place of the fullest."""
        merged: dict[str, Declared] = {}
        found = [each for path, own in self.outlines.items() if not is_spec(path) for each in own.declared]
        for each in sorted(found, key=lambda each: (not each.superclass, -len(each.macros) - len(each.methods))):
            first = merged.get(each.name)
            merged[each.name] = (
                first.but(macros=[*first.macros, *each.macros], methods=[*first.methods, *each.methods])
                if first
                else each
            )
        return dict(sorted(merged.items()))

    def resolved(self, name: str, within: str) -> Declared | None:
        """As Ruby looks a constant up: from the innermost namespace outward."""
        scopes = [] if name.startswith("::") else within.split("::")
        tries = ("::".join([*scopes[:end], name.removeprefix("::")]) for end in range(len(scopes), -1, -1))
        return next((self.classes[each] for each in tries if each in self.classes), None)

    def ancestors(self, declared: Declared) -> list[Declared]:
        """Itself, and then its superclasses as far as the application defines them."""
        line = [declared]
        while (above := self.resolved(line[-1].superclass, line[-1].name.rpartition("::")[0])) and above not in line:
            line.append(above)
        return line

    def macros(self, declared: Declared) -> list[tuple[Macro, Declared]]:
        """In the order in which they run, each with the class or concern that has it."""
        seen: set[str] = set()

        def of(owner: Declared) -> Iterator[tuple[Macro, Declared]]:
            seen.add(owner.name)
            for macro in owner.macros:
                yield macro, owner
                for word in macro.words if macro.name in {"include", "prepend"} else ():
                    if (concern := self.resolved(word, owner.name)) and concern.name not in seen:
                        yield from of(concern)

        return [pair for owner in reversed(self.ancestors(declared)) for pair in of(owner)]

    def find(self, name: str, among: Mapping[str, Declared], kind: str) -> Declared:
        """Whatever its case and underscores, and with or without its namespace, its plural, or the `kind` at its end."""
        wanted = {
            _key(each) + ending
            for each in (name, self.inflector.singular(name), self.inflector.plural(name))
            for ending in ("", kind)
        }
        exact = {_key(name), _key(name) + kind}
        for keys, parts in ((exact, 0), (wanted, 0), (wanted, 1)):
            found = [own for own in among if _key("::".join(own.split("::")[-parts:])) in keys]
            if len(found) == 1 or name in found:
                return among[name if name in found else found[0]]
            if found:
                raise InputError(f"{name} may be {listed(found, 'or')}. Name one.")
        broken = [path for path, own in self.outlines.items() if own.has_errors]
        near = get_close_matches(name, among, cutoff=0.5)
        raise InputError(
            f"The application has no {kind} {name}."
            + f" Did you mean {listed(near, 'or')}?" * bool(near)
            + f" {listed(broken[:3])} could not be parsed." * bool(broken)
        )

    def _refreshed(self, database: Database, survey: WorkspaceScan) -> dict[str, Outline]:
        stamps = {
            name: survey.signature(name, READING)
            for name in self.files
            if _READ.fullmatch(name) and survey.stamps[name][1] <= LARGEST_FILE
        }
        with database.read() as connection:
            kept = {os.fsdecode(name): rest for name, *rest in connection.execute("SELECT * FROM files")}
        fresh = {
            name: self._outline(name)
            for name, stamp in stamps.items()
            if not stamp or kept.get(name, [None])[0] != stamp
        }
        with database.write() as connection:
            connection.executemany(
                "DELETE FROM files WHERE name = ?", ((os.fsencode(name),) for name in kept.keys() - stamps.keys())
            )
            connection.executemany(
                "REPLACE INTO files VALUES (?, ?, ?)",
                ((os.fsencode(name), stamps[name], own.model_dump_json()) for name, own in fresh.items()),
            )
        return {name: fresh.get(name) or Outline.model_validate_json(kept[name][1]) for name in stamps}

    def _outline(self, name: str) -> Outline:
        with suppress(StrutError, OSError, RecursionError):
            return outline(name, self.text(name))
        return Outline(has_errors=True)


def is_spec(path: str) -> bool:
    return path.startswith(("spec/", "test/"))


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9/]", "", name.lower().replace("::", "/").removesuffix(".rb")).lstrip("/")
