"""A controller: its actions, and for each the filters that run, the routes that lead to it and its views."""

import re
from collections.abc import Mapping

from strut.domains.rails.application import Application
from strut.domains.rails.models import Rule, doubts
from strut.domains.rails.outline import Declared
from strut.domains.rails.routes import Routes
from strut.domains.rails.ruby_literals import listed_of
from strut.plugin import Data

_FILTER = re.compile(r"(skip_|prepend_|append_)?(before|after|around)_(?:action|filter)")


class Action(Data):
    name: str
    line: int | None
    """`None` if it has a route and a view, but no method here."""
    filters: list[str]
    routes: list[str]
    views: list[str]


class Controller(Data):
    name: str
    path: str
    superclass: str
    actions: list[Action]
    filters: list[Rule]
    views: list[str]
    concerns: list[str]
    unknown: list[str]


def controllers(app: Application) -> Mapping[str, Declared]:
    return {name: each for name, each in app.classes.items() if name.endswith("Controller") and not each.is_module}


def controller(app: Application, routes: Routes, declared: Declared) -> Controller:
    short, macros = app.inflector.underscored(declared.name.removesuffix("Controller")), app.macros(declared)
    filters = [Rule.of(*each) for each in macros if _FILTER.fullmatch(each[0].name)]
    views = [name for name in app.files if name.rpartition("/")[0] == f"app/views/{short}"]
    routed = [each for each in routes.all if each.controller == short]
    lines = {each.name: each.line for each in declared.methods if each.is_public and not each.of_class}
    inherited = {
        each.name
        for owner in {*(owner.name for _, owner in macros), *(each.name for each in app.ancestors(declared))}
        for each in app.classes[owner].methods
    }

    def action(name: str) -> Action:
        leading = [f"{each.verb} {each.path.removesuffix('(.:format)')}" for each in routed if each.action == name]
        return Action(
            name=name,
            line=lines.get(name),
            filters=_running(filters, name),
            routes=leading,
            views=[each for each in views if each.rpartition("/")[2].partition(".")[0] == name],
        )

    actions = map(action, dict.fromkeys([*lines, *(each.action or "" for each in routed)]))
    return Controller(
        name=declared.name,
        path=declared.path,
        superclass=declared.superclass,
        actions=[each for each in actions if each.line or each.views or each.name in inherited],
        filters=filters,
        views=views,
        concerns=[word for macro, _ in macros if macro.name == "include" for word in macro.words],
        unknown=list(doubts(app, declared)),
    )


def _running(filters: list[Rule], action: str) -> list[str]:
    """One that has an `if` is marked so. To declare a filter again replaces it."""
    chain: dict[tuple[str, str], bool] = {}
    for rule in filters:
        options, kind = rule.options, rule.macro.split("_")[-2]
        applies = ("only" not in options or action in listed_of(options["only"])) and action not in listed_of(
            options.get("except")
        )
        is_doubtful = bool(options.keys() & {"if", "unless"})
        for key in ((kind, name) for name in rule.names or [f"block at line {rule.line}"]):
            if rule.macro.startswith("skip_") and applies and is_doubtful and key in chain:
                chain[key] = True
            elif applies or not rule.macro.startswith("skip_"):
                chain.pop(key, None)
            if applies and not rule.macro.startswith("skip_"):
                chain = {key: is_doubtful} | chain if rule.macro.startswith("prepend_") else chain | {key: is_doubtful}
    return [name + " (perhaps)" * is_doubtful for (_, name), is_doubtful in chain.items()]
