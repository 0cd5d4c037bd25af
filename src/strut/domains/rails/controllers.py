"""A controller's actions, each with the filters that run, the routes that lead to it, and its views."""

import re
from collections.abc import Mapping

from strut.domains.rails.application import Application
from strut.domains.rails.models import RailsRule, unknown_parts
from strut.domains.rails.routes import Routes
from strut.domains.rails.ruby_declarations import RubyClass
from strut.domains.rails.ruby_literals import flatten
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
    filters: list[RailsRule]
    views: list[str]
    concerns: list[str]
    unknown: list[str]


def controllers(app: Application) -> Mapping[str, RubyClass]:
    return {name: cls for name, cls in app.classes.items() if name.endswith("Controller") and not cls.is_module}


def controller(app: Application, routes: Routes, declared: RubyClass) -> Controller:
    short, macros = app.inflector.underscored(declared.name.removesuffix("Controller")), app.macros(declared)
    filters = [RailsRule.of(*pair) for pair in macros if _FILTER.fullmatch(pair[0].name)]
    views = [name for name in app.files if name.rpartition("/")[0] == f"app/views/{short}"]
    routed = [route for route in routes.all if route.controller == short]
    lines = {method.name: method.line for method in declared.methods if method.is_public and not method.of_class}
    owners = {*(owner.name for _, owner in macros), *(parent.name for parent in app.ancestors(declared))}
    inherited = {method.name for owner in owners for method in app.classes[owner].methods}

    def action(name: str) -> Action:
        leading = [f"{route.verb} {route.path.removesuffix('(.:format)')}" for route in routed if route.action == name]
        return Action(
            name=name,
            line=lines.get(name),
            filters=_filter_chain(filters, name),
            routes=leading,
            views=[view for view in views if view.rpartition("/")[2].partition(".")[0] == name],
        )

    actions = map(action, dict.fromkeys([*lines, *(route.action or "" for route in routed)]))
    return Controller(
        name=declared.name,
        path=declared.path,
        superclass=declared.superclass,
        actions=[entry for entry in actions if entry.line or entry.views or entry.name in inherited],
        filters=filters,
        views=views,
        concerns=[word for macro, _ in macros if macro.name == "include" for word in macro.words],
        unknown=list(unknown_parts(app, declared)),
    )


def _filter_chain(filters: list[RailsRule], action: str) -> list[str]:
    """The filters that run for an action, with conditional ones marked. Declaring a filter again replaces it."""
    chain: dict[tuple[str, str], bool] = {}
    for rule in filters:
        options, kind = rule.options, rule.macro.split("_")[-2]
        is_listed = "only" not in options or action in flatten(options["only"])
        applies = is_listed and action not in flatten(options.get("except"))
        is_conditional = bool(options.keys() & {"if", "unless"})
        for key in ((kind, name) for name in rule.names or [f"block at line {rule.line}"]):
            if rule.macro.startswith("skip_") and applies and is_conditional and key in chain:
                chain[key] = True
            elif applies or not rule.macro.startswith("skip_"):
                chain.pop(key, None)
            if applies and not rule.macro.startswith("skip_"):
                chain = (
                    {key: is_conditional} | chain
                    if rule.macro.startswith("prepend_")
                    else chain | {key: is_conditional}
                )
    return [f"{name} (perhaps)" if is_conditional else name for (_, name), is_conditional in chain.items()]
