"""A model, with what it inherits and what its concerns give it."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from strut.domains.rails.application import Application
from strut.domains.rails.outline import Declared, Macro
from strut.domains.rails.schema import Column, Schema
from strut.plugin import Data

ASSOCIATIONS = {
    "belongs_to",
    "has_many",
    "has_one",
    "has_and_belongs_to_many",
    "has_one_attached",
    "has_many_attached",
    "has_rich_text",
    "delegated_type",
}
_CALLBACK = re.compile(r"(?:before|after|around)_\w+")
_ROOTS = {"ActiveRecord::Base", "ApplicationRecord"}


class Rule(Data):
    """A validation, a callback or a filter."""

    macro: str
    names: list[str]
    options: dict[str, Any]
    path: str
    line: int

    @classmethod
    def of(cls, macro: Macro, owner: Declared) -> "Rule":
        return cls(macro=macro.name, names=macro.words, options=macro.options, path=owner.path, line=macro.line)

    def __str__(self) -> str:
        options = (name if value is True else f"{name}: {_spelled(value)}" for name, value in self.options.items())
        return f"{self.macro} {', '.join([*self.names, *options]) or '(a block)'}"


class Association(Data):
    macro: str
    name: str
    class_name: str | None
    """`None` if only a record can tell, as when it is polymorphic."""
    options: dict[str, Any]
    path: str
    line: int


class Model(Data):
    name: str
    path: str
    superclass: str
    table: str | None
    columns: list[Column]
    associations: list[Association]
    validations: list[Rule]
    callbacks: list[Rule]
    scopes: list[str]
    enums: list[str]
    concerns: list[str]
    methods: list[str]
    unknown: list[str]
    """What can't be known without running the application."""


def models(app: Application) -> Mapping[str, Declared]:
    """Active Record's, and the plain classes that lie among them."""
    return {
        name: each
        for name, each in app.classes.items()
        if not each.is_module and (is_record(app, each) or each.path.startswith("app/models/"))
    }


def is_record(app: Application, declared: Declared) -> bool:
    return app.ancestors(declared)[-1].superclass.removeprefix("::") in _ROOTS


def model(app: Application, schema: Schema, declared: Declared) -> Model:
    macros, table = app.macros(declared), table_of(app, declared)
    ignored = {word for macro, _ in macros if macro.name == "ignored_columns=" for word in macro.words}
    unknown = list(doubts(app, declared))
    if table and table not in schema.tables:
        unknown.append(f"{schema.source} has no table {table}")
    elif not table and is_record(app, declared) and not _is_abstract(declared):
        unknown.append("its table, whose name is computed")
    return Model(
        name=declared.name,
        path=declared.path,
        superclass=declared.superclass,
        table=table,
        columns=[each for each in schema.tables.get(table or "", {}).values() if each.name not in ignored],
        associations=associations(app, declared),
        validations=[Rule.of(*each) for each in macros if each[0].name.startswith("validate")],
        callbacks=[Rule.of(*each) for each in macros if _CALLBACK.fullmatch(each[0].name)],
        scopes=[word for macro, _ in macros if macro.name == "scope" for word in macro.words[:1]],
        enums=[
            word for macro, _ in macros if macro.name == "enum" for word in (macro.words or list(macro.options))[:1]
        ],
        concerns=[word for macro, _ in macros if macro.name == "include" for word in macro.words],
        methods=[f"{'self.' * each.of_class}{each.name}" for each in declared.methods if each.is_public],
        unknown=unknown,
    )


def associations(app: Application, declared: Declared) -> list[Association]:
    own = {
        macro.words[0]: (macro, owner)
        for macro, owner in app.macros(declared)
        if macro.name in ASSOCIATIONS and macro.words and not macro.is_dynamic
    }
    return [
        Association(
            macro=macro.name,
            name=name,
            class_name=_target(app, declared, macro, 5),
            options=macro.options,
            path=owner.path,
            line=macro.line,
        )
        for name, (macro, owner) in own.items()
    ]


def table_of(app: Application, declared: Declared) -> str | None:
    if not is_record(app, declared) or _is_abstract(declared):
        return None
    line = app.ancestors(declared)
    if method := next(
        (each for owner in line for each in owner.methods if (each.name, each.of_class) == ("table_name", True)), None
    ):
        return method.returns
    if named := next((macro for owner in line for macro in reversed(owner.named("table_name="))), None):
        return None if named.is_dynamic else "".join(named.words)
    base = next((each for each, above in pairwise(line) if _is_abstract(above)), line[-1])
    *outer, own = base.name.split("::")
    around = [found for end in range(len(outer), 0, -1) if (found := app.classes.get("::".join(outer[:end])))]
    prefixes = (each.returns for owner in around for each in owner.methods if each.name == "table_name_prefix")
    set_here = (word for owner in line for macro in owner.named("table_name_prefix=") for word in macro.words)
    prefix = next(prefixes, None) or next(set_here, "")
    if around and (container := table_of(app, around[0])):
        prefix += f"{app.inflector.singular(container)}_"
    return prefix + app.inflector.plural(app.inflector.underscored(own))


def doubts(app: Application, declared: Declared) -> Iterator[str]:
    for macro, owner in app.macros(declared):
        is_read = macro.name in {*ASSOCIATIONS, "scope", "table_name=", "before_action"} or macro.name.startswith(
            ("each", "validates")
        )
        if (
            (macro.is_dynamic and is_read)
            or macro.name in {"define_method", "class_eval", "send"}
            or re.match("acts_as|devise", macro.name)
        ):
            yield f"{owner.path}:{macro.line}: {macro.text}"
        elif macro.condition:
            yield f"{owner.path}:{macro.line}: {macro.text}, only {macro.condition}"
        elif macro.name == "include" and (
            foreign := [each for each in macro.words if not app.resolved(each, owner.name)]
        ):
            yield f"{owner.path}:{macro.line}: what {foreign[0]} adds, which the application does not define"
    if app.outlines[declared.path].has_errors:
        yield f"{declared.path} does not parse, so some of it may be missed"


def _is_abstract(declared: Declared) -> bool:
    return bool(declared.named("primary_abstract_class")) or any(
        macro.words == ["True"] for macro in declared.named("abstract_class=")
    )


def _target(app: Application, owner: Declared, macro: Macro, depth: int) -> str | None:
    options, name = macro.options, macro.words[0]
    if options.get("polymorphic") or macro.name.endswith(("attached", "text", "type")) or not depth:
        return None
    given = options.get("class_name") or options.get("source_type")
    if (
        not given
        and (via := _association(app, owner, [options.get("through")]))
        and (middle := app.resolved(_target(app, owner, via, depth - 1) or "", ""))
    ):
        source = _association(
            app, middle, [options["source"]] if "source" in options else [app.inflector.singular(name), name]
        )
        return _target(app, middle, source, depth - 1) if source else None
    guess = str(given or app.inflector.camelized(app.inflector.singular(name) if "many" in macro.name else name))
    return found.name if (found := app.resolved(guess, owner.name)) else guess.removeprefix("::")


def _association(app: Application, owner: Declared, names: list[Any]) -> Macro | None:
    return next(
        (
            macro
            for macro, _ in app.macros(owner)
            if macro.name in ASSOCIATIONS and macro.words and macro.words[0] in names
        ),
        None,
    )


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_spelled(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    return "nil" if value is None else str(value).lower() if isinstance(value, bool) else str(value)[:60]
