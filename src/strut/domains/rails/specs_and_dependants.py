"""List an application's classes and files by kind, and find a class's specs and dependants."""

import re
from collections.abc import Callable, Iterator, Mapping

from strut.domains.rails.application import Application, is_spec
from strut.domains.rails.controllers import controllers
from strut.domains.rails.models import associations, models, table_of
from strut.domains.rails.ruby_declarations import RubyClass
from strut.domains.rails.schema import Schema, migrations, operations
from strut.plugin import Data


class Item(Data):
    name: str
    path: str
    line: int = 1
    detail: str = ""

    def __str__(self) -> str:
        return "  ".join(filter(None, [f"{self.path}:{self.line}", self.name, self.detail]))


def specs(app: Application, declared: RubyClass) -> list[Item]:
    """The specs that describe the class or are named after it, then those that only use it."""
    stem = app.inflector.underscored(declared.name)
    stems = "|".join(map(re.escape, [stem, stem.removesuffix("_controller")]))
    folders = r"(?!requests|controllers)\w+"
    if stem.endswith("_controller"):
        folders = "requests|controllers|features|system|integration|routing"
    named_after = re.compile(rf"\w+/(?:(?:{folders})/)?(?:{stems})_(?:spec|test)\.rb")
    describing, using = [], []
    for path, outline in app.outlines.items():
        if is_spec(path) and path.endswith(("_spec.rb", "_test.rb")):
            item = Item(name="", path=path, detail=f"{outline.examples} examples")
            if declared.name in outline.describes or named_after.fullmatch(path):
                describing.append(item.but(name="describes it"))
            elif line := _first_use(app, path, declared):
                using.append(item.but(name="uses it", line=line))
    return [*describing, *using]


def dependants(app: Application, declared: RubyClass) -> list[Item]:
    items = []
    for other in (cls for cls in app.classes.values() if cls is not declared):
        if app.ancestors(other)[1:2] == [declared]:
            items.append(Item(name=other.name, path=other.path, line=other.line, detail="inherits from it"))
        for macro in other.named("include", "prepend"):
            if any(app.resolve(word, other.name) is declared for word in macro.words):
                items.append(Item(name=other.name, path=other.path, line=macro.line, detail="includes it"))
        items += [
            Item(name=other.name, path=link.path, line=link.line, detail=f"{link.macro} :{link.name}")
            for link in associations(app, other)
            if link.class_name == declared.name and not other.is_module
        ]
    listed = {declared.path, *(item.path for item in items)}
    for path, outline in app.outlines.items():
        if path not in listed and not is_spec(path) and (line := _first_use(app, path, declared)):
            name = outline.declared[-1].name if outline.declared else ""
            items.append(Item(name=name, path=path, line=line, detail="uses it"))
    return items


def _first_use(app: Application, path: str, declared: RubyClass) -> int | None:
    outline, last = app.outlines[path], declared.name.rpartition("::")[2]
    within = max((cls.name for cls in outline.declared), key=len, default="")
    for name, line in outline.constants.items():
        parts = name.split("::")
        if last in parts and app.resolve("::".join(parts[: parts.index(last) + 1]), within) is declared:
            return line
    return None


def _classes(is_one: Callable[[RubyClass], bool]) -> Callable[[Application], Iterator[Item]]:
    def items(app: Application) -> Iterator[Item]:
        for cls in filter(is_one, app.classes.values()):
            settings = (macro.text for macro in cls.named("queue_as", "retry_on", "discard_on", "default", "layout"))
            methods = (method.name for method in cls.methods if method.is_public)
            yield Item(name=cls.name, path=cls.path, line=cls.line, detail=", ".join([*methods, *settings]))

    return items


def _gems(app: Application) -> Iterator[Item]:
    locked = dict(re.findall(r"(?m)^ {4}([\w.-]+) \(([^)]+)\)", app.text("Gemfile.lock")))
    for outer in app.calls_in("Gemfile"):
        for call in (outer, *outer.inner()):
            if call.name == "gem" and (name := "".join(call.words[:1])):
                groups = outer.words if outer.name == "group" else []
                version = locked.get(name) or ", ".join(call.words[1:])
                yield Item(name=name, path="Gemfile", line=call.line, detail=" ".join([version, *groups]).strip())


def _migrations(app: Application) -> Iterator[Item]:
    for path in migrations(app):
        steps = (" ".join([call.name, *call.words[:2]])[:80] for call in operations(app, path))
        yield Item(name=path.rpartition("/")[2].removesuffix(".rb"), path=path, detail="; ".join(steps))


def _tables(app: Application) -> Iterator[Item]:
    schema = Schema(app)
    return (Item(name=name, path=schema.source, detail=", ".join(columns)) for name, columns in schema.tables.items())


KINDS: Mapping[str, Callable[[Application], Iterator[Item]]] = {
    "models": lambda app: (
        Item(name=name, path=cls.path, line=cls.line, detail=table_of(app, cls) or "")
        for name, cls in models(app).items()
    ),
    "controllers": lambda app: _classes(lambda cls: cls.name in controllers(app))(app),
    "concerns": _classes(lambda cls: cls.is_module and "/concerns/" in cls.path),
    "jobs": _classes(
        lambda cls: not cls.is_module and cls.path.startswith(("app/jobs/", "app/workers/", "app/sidekiq/"))
    ),
    "mailers": _classes(lambda cls: not cls.is_module and cls.path.startswith("app/mailers/")),
    "policies": _classes(lambda cls: not cls.is_module and cls.name.endswith("Policy")),
    "views": lambda app: (
        Item(name=path.removeprefix("app/views/").partition(".")[0], path=path)
        for path in app.files
        if path.startswith("app/views/")
    ),
    "specs": lambda app: (
        Item(name=", ".join(outline.describes[:1]), path=path, detail=f"{outline.examples} examples")
        for path, outline in app.outlines.items()
        if is_spec(path) and path.endswith(("_spec.rb", "_test.rb"))
    ),
    "tables": _tables,
    "migrations": _migrations,
    "gems": _gems,
}
