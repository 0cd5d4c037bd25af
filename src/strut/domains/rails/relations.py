"""What an application has of each kind, and what bears on a class: its specs and its dependants."""

import re
from collections.abc import Callable, Iterator, Mapping

from strut.domains.rails.application import Application, is_spec
from strut.domains.rails.controllers import controllers
from strut.domains.rails.models import associations, models, table_of
from strut.domains.rails.outline import Declared
from strut.domains.rails.schema import Schema, migrations, operations
from strut.plugin import Data


class Item(Data):
    name: str
    path: str
    line: int = 1
    detail: str = ""

    def __str__(self) -> str:
        return "  ".join(filter(None, [f"{self.path}:{self.line}", self.name, self.detail]))


def specs(app: Application, declared: Declared) -> list[Item]:
    """Those that describe it or are named after it, and then those that use it."""
    stem = app.inflector.underscored(declared.name)
    stems = "|".join(map(re.escape, [stem, stem.removesuffix("_controller")]))
    folders = (
        "requests|controllers|features|system|integration|routing"
        if stem.endswith("_controller")
        else r"(?!requests|controllers)\w+"
    )
    own, using = [], []
    for path, outline in app.outlines.items():
        if is_spec(path) and path.endswith(("_spec.rb", "_test.rb")):
            item = Item(name="", path=path, detail=f"{outline.examples} examples")
            if declared.name in outline.describes or re.fullmatch(
                rf"\w+/(?:(?:{folders})/)?(?:{stems})_(?:spec|test)\.rb", path
            ):
                own.append(item.but(name="describes it"))
            elif line := _first_use(app, path, declared):
                using.append(item.but(name="uses it", line=line))
    return [*own, *using]


def dependants(app: Application, declared: Declared) -> list[Item]:
    found = []
    for other in (each for each in app.classes.values() if each is not declared):
        if app.ancestors(other)[1:2] == [declared]:
            found.append(Item(name=other.name, path=other.path, line=other.line, detail="inherits from it"))
        for macro in other.named("include", "prepend"):
            if any(app.resolved(word, other.name) is declared for word in macro.words):
                found.append(Item(name=other.name, path=other.path, line=macro.line, detail="includes it"))
        found += [
            Item(name=other.name, path=each.path, line=each.line, detail=f"{each.macro} :{each.name}")
            for each in associations(app, other)
            if each.class_name == declared.name and not other.is_module
        ]
    listed = {declared.path, *(each.path for each in found)}
    for path, outline in app.outlines.items():
        if path not in listed and not is_spec(path) and (line := _first_use(app, path, declared)):
            found.append(
                Item(name=outline.declared[-1].name if outline.declared else "", path=path, line=line, detail="uses it")
            )
    return found


def _first_use(app: Application, path: str, declared: Declared) -> int | None:
    outline, last = app.outlines[path], declared.name.rpartition("::")[2]
    within = max((each.name for each in outline.declared), key=len, default="")
    for name, line in outline.constants.items():
        if (
            last in (parts := name.split("::"))
            and app.resolved("::".join(parts[: parts.index(last) + 1]), within) is declared
        ):
            return line
    return None


def _classes(is_one: Callable[[Declared], bool]) -> Callable[[Application], Iterator[Item]]:
    def items(app: Application) -> Iterator[Item]:
        for each in filter(is_one, app.classes.values()):
            settings = (macro.text for macro in each.named("queue_as", "retry_on", "discard_on", "default", "layout"))
            yield Item(
                name=each.name,
                path=each.path,
                line=each.line,
                detail=", ".join([*(own.name for own in each.methods if own.is_public), *settings]),
            )

    return items


def _gems(app: Application) -> Iterator[Item]:
    locked = dict(re.findall(r"(?m)^ {4}([\w.-]+) \(([^)]+)\)", app.text("Gemfile.lock")))
    for outer in app.calls_in("Gemfile"):
        for call in (outer, *outer.inner()):
            if call.name == "gem" and (name := "".join(call.words[:1])):
                groups = outer.words if outer.name == "group" else []
                yield Item(
                    name=name,
                    path="Gemfile",
                    line=call.line,
                    detail=" ".join([locked.get(name) or ", ".join(call.words[1:]), *groups]).strip(),
                )


def _migrations(app: Application) -> Iterator[Item]:
    for path in migrations(app):
        yield Item(
            name=path.rpartition("/")[2].removesuffix(".rb"),
            path=path,
            detail="; ".join(" ".join([call.name, *call.words[:2]])[:80] for call in operations(app, path)),
        )


def _tables(app: Application) -> Iterator[Item]:
    return (
        Item(name=name, path=schema.source, detail=", ".join(columns))
        for schema in [Schema(app)]
        for name, columns in schema.tables.items()
    )


KINDS: Mapping[str, Callable[[Application], Iterator[Item]]] = {
    "models": lambda app: (
        Item(name=name, path=each.path, line=each.line, detail=table_of(app, each) or "")
        for name, each in models(app).items()
    ),
    "controllers": lambda app: _classes(lambda each: each.name in controllers(app))(app),
    "concerns": _classes(lambda each: each.is_module and "/concerns/" in each.path),
    "jobs": _classes(
        lambda each: not each.is_module and each.path.startswith(("app/jobs/", "app/workers/", "app/sidekiq/"))
    ),
    "mailers": _classes(lambda each: not each.is_module and each.path.startswith("app/mailers/")),
    "policies": _classes(lambda each: not each.is_module and each.name.endswith("Policy")),
    "views": lambda app: (
        Item(name=path.removeprefix("app/views/").partition(".")[0], path=path)
        for path in app.files
        if path.startswith("app/views/")
    ),
    "specs": lambda app: (
        Item(name=", ".join(own.describes[:1]), path=path, detail=f"{own.examples} examples")
        for path, own in app.outlines.items()
        if is_spec(path) and path.endswith(("_spec.rb", "_test.rb"))
    ),
    "tables": _tables,
    "migrations": _migrations,
    "gems": _gems,
}
