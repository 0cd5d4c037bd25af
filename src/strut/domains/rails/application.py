"""The classes of a Rails application. File outlines are cached, so only changed files are parsed again."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from strut.base.safe_text import encodable, listed
from strut.domains.rails.inflector import Inflector
from strut.domains.rails.ruby_declarations import FileOutline, Macro, RubyClass, outline
from strut.domains.rails.ruby_literals import RubyCall, calls, parsed
from strut.plugin import InputError, StrutError
from strut.workspace import Workspace, WorkspaceScan
from strut.workspace.parse_cache import LARGEST_SOURCE, ParseCache

MIGRATIONS = ["CREATE TABLE files (name BLOB PRIMARY KEY, stamp TEXT NOT NULL, outline TEXT NOT NULL)"]
PARSER_VERSION = 2

_SOURCE_FILE = re.compile(r"(?!vendor/|tmp/|db/|config/).*\.(?:rb|rake|erb|haml|slim|jbuilder|builder)")


class Application:
    """A snapshot of the application's files."""

    def __init__(self, root: Path, state: Path) -> None:
        self._workspace = Workspace(root)
        self._workspace.masker.refresh()
        scan = WorkspaceScan.of(self._workspace.root)
        self.files = sorted(name for name in scan.stamps if name == encodable(name))
        has_classes = any(name.startswith(("app/models/", "app/controllers/")) for name in self.files)
        if not has_classes and "config/routes.rb" not in self.files:
            raise InputError(
                f"{root} is not a Rails application: it has no config/routes.rb, models or controllers. Name one with --workspace."
            )
        names = [name for name in self.files if _SOURCE_FILE.fullmatch(name) and scan.stamps[name][1] <= LARGEST_SOURCE]
        with closing(
            ParseCache(state / "rails.db", MIGRATIONS, self._workspace, PARSER_VERSION, self._outline)
        ) as cache:
            cache.refresh(scan, names)
            stored = cache.by_file("outline")
        self.outlines = {name: FileOutline.model_validate_json(stored[name][0]) for name in names if name in stored}

    def text(self, path: str) -> str:
        """The file's text with secrets masked. Empty if there is no such file."""
        return self._workspace.read(path)[0] if (self._workspace.root / path).is_file() else ""

    def calls_in(self, path: str) -> Iterator[RubyCall]:
        return calls(parsed(self.text(path)))

    @cached_property
    def inflector(self) -> Inflector:
        blocks = self.calls_in("config/initializers/inflections.rb")
        return Inflector(call for block in blocks for call in block.inner())

    @cached_property
    def classes(self) -> Mapping[str, RubyClass]:
        """The classes outside the tests. One defined in several files is merged, at its largest definition."""
        merged: dict[str, RubyClass] = {}
        parts = [part for path, file in self.outlines.items() if not is_spec(path) for part in file.declared]
        for part in sorted(parts, key=lambda part: (not part.superclass, -len(part.macros) - len(part.methods))):
            if first := merged.get(part.name):
                part = first.but(macros=[*first.macros, *part.macros], methods=[*first.methods, *part.methods])
            merged[part.name] = part
        return dict(sorted(merged.items()))

    def resolve(self, name: str, within: str) -> RubyClass | None:
        """Look up a constant as Ruby does: from the innermost namespace outward."""
        scopes = [] if name.startswith("::") else within.split("::")
        tries = ("::".join([*scopes[:end], name.removeprefix("::")]) for end in range(len(scopes), -1, -1))
        return next((self.classes[full] for full in tries if full in self.classes), None)

    def ancestors(self, declared: RubyClass) -> list[RubyClass]:
        """The class, then those of its superclasses that the application defines."""
        chain = [declared]
        while (
            parent := self.resolve(chain[-1].superclass, chain[-1].name.rpartition("::")[0])
        ) and parent not in chain:
            chain.append(parent)
        return chain

    def macros(self, declared: RubyClass) -> list[tuple[Macro, RubyClass]]:
        """The class's macros in the order they run, each with the class or concern that declares it."""
        seen: set[str] = set()

        def of(owner: RubyClass) -> Iterator[tuple[Macro, RubyClass]]:
            seen.add(owner.name)
            for macro in owner.macros:
                yield macro, owner
                for word in macro.words if macro.name in {"include", "prepend"} else ():
                    if (concern := self.resolve(word, owner.name)) and concern.name not in seen:
                        yield from of(concern)

        return [pair for owner in reversed(self.ancestors(declared)) for pair in of(owner)]

    def find(self, name: str, among: Mapping[str, RubyClass], kind: str) -> RubyClass:
        """Find a class by a loose name: any case, underscores, namespace, plural, or `kind` as a suffix."""
        forms = (name, self.inflector.singular(name), self.inflector.plural(name))
        wanted = {_key(form) + ending for form in forms for ending in ("", kind)}
        exact = {_key(name), _key(name) + kind}
        for keys, parts in ((exact, 0), (wanted, 0), (wanted, 1)):
            matches = [full for full in among if _key("::".join(full.split("::")[-parts:])) in keys]
            if len(matches) == 1 or name in matches:
                return among[name if name in matches else matches[0]]
            if matches:
                raise InputError(f"{name} may be {listed(matches, 'or')}. Name one.")
        message = f"The application has no {kind} {name}."
        if near := get_close_matches(name, among, cutoff=0.5):
            message += f" Did you mean {listed(near, 'or')}?"
        if broken := [path for path, file in self.outlines.items() if file.has_errors]:
            message += f" {listed(broken[:3])} could not be parsed."
        raise InputError(message)

    def _outline(self, name: str) -> list[str]:
        with suppress(StrutError, OSError, RecursionError):
            return [outline(name, self.text(name)).model_dump_json()]
        return [FileOutline(has_errors=True).model_dump_json()]


def is_spec(path: str) -> bool:
    return path.startswith(("spec/", "test/"))


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9/]", "", name.lower().replace("::", "/").removesuffix(".rb")).lstrip("/")
