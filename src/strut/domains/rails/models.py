"""A model, with what it inherits and what its concerns give it."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from strut.domains.rails.application import Application
from strut.domains.rails.ruby_declarations import Macro, RubyClass
from strut.domains.rails.schema import DbColumn, Schema
from strut.plugin import Data

ASSOCIATIONS = {
    *("belongs_to", "has_many", "has_one", "has_and_belongs_to_many", "delegated_type"),
    *("has_one_attached", "has_many_attached", "has_rich_text"),
}
_READ_MACROS = {*ASSOCIATIONS, "scope", "table_name=", "before_action"}
_METAPROGRAMMING = re.compile(r"(?:define_method|class_eval|send)\Z|acts_as|devise")
_CALLBACK = re.compile(r"(?:before|after|around)_\w+")
_ROOTS = {"ActiveRecord::Base", "ApplicationRecord"}


class RailsRule(Data):
    """A validation, a callback or a filter."""

    macro: str
    names: list[str]
    options: dict[str, Any]
    path: str
    line: int

    @classmethod
    def of(cls, macro: Macro, owner: RubyClass) -> "RailsRule":
        return cls(macro=macro.name, names=macro.words, options=macro.options, path=owner.path, line=macro.line)

    def __str__(self) -> str:
        options = (name if value is True else f"{name}: {_as_ruby(value)}" for name, value in self.options.items())
        return f"{self.macro} {', '.join([*self.names, *options]) or '(a block)'}"


class Association(Data):
    macro: str
    name: str
    class_name: str | None
    """`None` if only a record can tell, as when it is polymorphic."""
    options: dict[str, Any]
    path: str
    line: int


class RailsModel(Data):
    name: str
    path: str
    superclass: str
    table: str | None
    columns: list[DbColumn]
    associations: list[Association]
    validations: list[RailsRule]
    callbacks: list[RailsRule]
    scopes: list[str]
    enums: list[str]
    concerns: list[str]
    methods: list[str]
    unknown: list[str]
    """What can't be known without running the application."""


def models(app: Application) -> Mapping[str, RubyClass]:
    """The Active Record classes, and the plain classes in app/models."""
    return {
        name: cls
        for name, cls in app.classes.items()
        if not cls.is_module and (is_record(app, cls) or cls.path.startswith("app/models/"))
    }


def is_record(app: Application, declared: RubyClass) -> bool:
    return app.ancestors(declared)[-1].superclass.removeprefix("::") in _ROOTS


def model(app: Application, schema: Schema, declared: RubyClass) -> RailsModel:
    macros, table = app.macros(declared), table_of(app, declared)
    ignored = {word for macro, _ in macros if macro.name == "ignored_columns=" for word in macro.words}
    unknown = list(unknown_parts(app, declared))
    if table and table not in schema.tables:
        unknown.append(f"{schema.source} has no table {table}")
    elif not table and is_record(app, declared) and not _is_abstract(declared):
        unknown.append("its table, whose name is computed")
    return RailsModel(
        name=declared.name,
        path=declared.path,
        superclass=declared.superclass,
        table=table,
        columns=[column for column in schema.tables.get(table or "", {}).values() if column.name not in ignored],
        associations=associations(app, declared),
        validations=[RailsRule.of(*pair) for pair in macros if pair[0].name.startswith("validate")],
        callbacks=[RailsRule.of(*pair) for pair in macros if _CALLBACK.fullmatch(pair[0].name)],
        scopes=[word for macro, _ in macros if macro.name == "scope" for word in macro.words[:1]],
        enums=[word for macro, _ in macros if macro.name == "enum" for word in (macro.words or [*macro.options])[:1]],
        concerns=[word for macro, _ in macros if macro.name == "include" for word in macro.words],
        methods=[("self." if method.of_class else "") + method.name for method in declared.methods if method.is_public],
        unknown=unknown,
    )


def associations(app: Application, declared: RubyClass) -> list[Association]:
    by_name = {
        macro.words[0]: (macro, owner)
        for macro, owner in app.macros(declared)
        if macro.name in ASSOCIATIONS and macro.words and not macro.is_dynamic
    }
    return [
        Association(
            macro=macro.name,
            name=name,
            class_name=_target_class(app, declared, macro, 5),
            options=macro.options,
            path=owner.path,
            line=macro.line,
        )
        for name, (macro, owner) in by_name.items()
    ]


def table_of(app: Application, declared: RubyClass) -> str | None:
    if not is_record(app, declared) or _is_abstract(declared):
        return None
    line = app.ancestors(declared)
    for method in (method for owner in line for method in owner.methods):
        if method.name == "table_name" and method.of_class:
            return method.returns
    if named := next((macro for owner in line for macro in reversed(owner.named("table_name="))), None):
        return None if named.is_dynamic else "".join(named.words)
    base = next((cls for cls, above in pairwise(line) if _is_abstract(above)), line[-1])
    *outer, short = base.name.split("::")
    around = [module for end in range(len(outer), 0, -1) if (module := app.classes.get("::".join(outer[:end])))]
    prefixes = (method.returns for owner in around for method in owner.methods if method.name == "table_name_prefix")
    set_here = (word for owner in line for macro in owner.named("table_name_prefix=") for word in macro.words)
    prefix = next(prefixes, None) or next(set_here, "")
    if around and (container := table_of(app, around[0])):
        prefix += f"{app.inflector.singular(container)}_"
    return prefix + app.inflector.plural(app.inflector.underscored(short))


def unknown_parts(app: Application, declared: RubyClass) -> Iterator[str]:
    """Describe what can't be known about the class without running the application."""
    for macro, owner in app.macros(declared):
        is_read = macro.name in _READ_MACROS or macro.name.startswith(("each", "validates"))
        if (macro.is_dynamic and is_read) or _METAPROGRAMMING.match(macro.name):
            yield f"{owner.path}:{macro.line}: {macro.text}"
        elif macro.condition:
            yield f"{owner.path}:{macro.line}: {macro.text}, only {macro.condition}"
        elif macro.name == "include":
            for module in [word for word in macro.words if not app.resolve(word, owner.name)][:1]:
                yield f"{owner.path}:{macro.line}: what {module} adds, which the application does not define"
    if app.outlines[declared.path].has_errors:
        yield f"{declared.path} does not parse, so some of it may be missed"


def _is_abstract(declared: RubyClass) -> bool:
    is_set = any(macro.words == ["True"] for macro in declared.named("abstract_class="))
    return is_set or bool(declared.named("primary_abstract_class"))


def _target_class(app: Application, owner: RubyClass, macro: Macro, depth: int) -> str | None:
    options, name = macro.options, macro.words[0]
    if options.get("polymorphic") or macro.name.endswith(("attached", "text", "type")) or not depth:
        return None
    given = options.get("class_name") or options.get("source_type")
    through = None if given else _association(app, owner, [options.get("through")])
    if through and (middle := app.resolve(_target_class(app, owner, through, depth - 1) or "", "")):
        names = [options["source"]] if "source" in options else [app.inflector.singular(name), name]
        source = _association(app, middle, names)
        return _target_class(app, middle, source, depth - 1) if source else None
    guess = str(given or app.inflector.camelized(app.inflector.singular(name) if "many" in macro.name else name))
    return cls.name if (cls := app.resolve(guess, owner.name)) else guess.removeprefix("::")


def _association(app: Application, owner: RubyClass, names: list[Any]) -> Macro | None:
    for macro, _ in app.macros(owner):
        if macro.name in ASSOCIATIONS and macro.words and macro.words[0] in names:
            return macro
    return None


def _as_ruby(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_as_ruby(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_ruby, value))}]"
    return "nil" if value is None else str(value).lower() if isinstance(value, bool) else str(value)[:60]
