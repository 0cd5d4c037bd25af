"""Expand `config/routes.rb` as Rails does, in order of precedence."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, cast
from urllib.parse import quote

from strut.code.syntax.syntax_errors import find_syntax_errors
from strut.domains.rails.application import Application
from strut.domains.rails.route_scope import Level, Resource, RouteScope, normalised
from strut.domains.rails.ruby_literals import MOST_CALLS, Dynamic, RubyCall, RubySymbol, flatten, is_literal
from strut.plugin import Data, InputError

FILE = "config/routes.rb"
VERBS = ("get", "post", "put", "patch", "delete", "options")
ACTIONS = (
    ("collection", "get", "index"),
    ("collection", "post", "create"),
    ("new", "get", "new"),
    ("member", "get", "edit"),
    ("member", "get", "show"),
    ("member", "patch", "update"),
    ("member", "put", "update"),
    ("member", "delete", "destroy"),
)
_RESOURCE_OPTIONS = {"as", "controller", "path", "only", "except", "param", "concerns"}
_MUST_BE_LITERAL = {
    "path",
    "module",
    "as",
    "controller",
    "action",
    "only",
    "except",
    "param",
    "via",
    "on",
    "concerns",
    "**",
}
"""A route is unknown if one of these options is computed."""


class Route(Data):
    name: str
    verb: str
    """Empty for any."""
    path: str
    controller: str | None
    action: str | None
    to: str | None
    """A redirect or an application, if it leads to no controller."""
    requirements: dict[str, str]
    conditions: list[str]
    defaults: dict[str, Any]
    is_prefix: bool
    """It also matches every path below its own, as a mounted application does."""
    file: str
    line: int

    @property
    def target(self) -> str:
        return self.to or f"{self.controller}#{self.action}"


class Routes:
    def __init__(self, app: Application) -> None:
        self.all: list[Route] = []
        self.unknown: list[tuple[int, str]] = []
        """What can't be expanded without running it, each with the number of routes before it."""
        self._app = app
        self._files = [FILE]
        self._names: set[str] = set()
        self._concerns: dict[str, RubyCall] = {}
        self._is_api = bool(re.search(r"(?m)^[ \t]*config\.api_only\s*=\s*true", app.text("config/application.rb")))
        self._mark_syntax_error(FILE)
        try:
            self._draw((inner for call in app.calls_in(FILE) for inner in call.inner()), RouteScope())
        except RecursionError:
            raise InputError(f"{FILE} nests too deeply, or has a concern that uses itself.") from None

    def _draw(self, statements: Iterable[RubyCall], scope: RouteScope) -> None:
        handlers: Mapping[str, Callable[[RubyCall, RouteScope], None]] = {
            **dict.fromkeys([*VERBS, "match"], self._match),
            **dict.fromkeys(["resources", "resource"], self._resources),
            **dict.fromkeys(["member", "collection", "new", "nested"], self._level),
            **dict.fromkeys(
                ["scope", "namespace", "controller", "constraints", "defaults", "shallow", "with_options"], self._scope
            ),
            **dict.fromkeys(["concern", "concerns"], self._concern),
            **dict.fromkeys(["direct", "resolve", "require", "default_url_options"], lambda call, scope: None),
            "root": self._root,
            "mount": self._mount,
            "draw": self._file,
        }
        for call in statements:
            within = scope
            if call.condition and call.condition not in scope.conditions:
                within = replace(scope, conditions=(*scope.conditions, call.condition))
            if call.name in handlers and _is_readable(call):
                handlers[call.name](call, within)
            elif call.name.startswith(("authenticate", "unauthenticated", "devise_scope")):
                self._draw(call.inner(), replace(within, conditions=(*within.conditions, call.text)))
            else:
                self._mark_unknown(call)

    def _mark_syntax_error(self, path: str) -> None:
        for error in find_syntax_errors(path, self._app.text(path))[:1]:
            self.unknown.append((len(self.all), f"{path}:{error.line}: what does not parse there"))

    def _mark_unknown(self, call: RubyCall) -> None:
        self.unknown.append((len(self.all), f"{self._files[-1]}:{call.line}: {call.text}"))

    def _file(self, call: RubyCall, scope: RouteScope) -> None:
        if (path := f"config/routes/{''.join(call.words)}.rb") not in self._app.files or path in self._files:
            return self._mark_unknown(call)
        self._mark_syntax_error(path)
        self._files.append(path)
        self._draw(self._app.calls_in(path), scope)
        self._files.pop()
        return None

    def _scope(self, call: RubyCall, scope: RouteScope) -> None:
        word, options = "/".join(call.words), call.options
        match call.name:
            case "namespace":
                scope = scope.on("nested") if scope.is_in_a_resource else scope
                shallow = {"shallow_path": options.get("path", word), "shallow_prefix": options.get("as", word)}
                options = {"path": word, "module": word, "as": word} | shallow | options
            case "scope" if word:
                options = options | {"path": word}
            case "controller":
                options = {"controller": word}
            case "constraints" | "defaults":
                options = {call.name: options or next(iter(call.arguments), {})}
            case "shallow":
                options = {"shallow": True}
        self._draw(call.inner(), scope.entered(options))

    def _level(self, call: RubyCall, scope: RouteScope) -> None:
        if scope.is_in_a_resource:
            self._draw(call.inner(), scope.on(cast("Level", call.name)))
        else:
            self._mark_unknown(call)

    def _concern(self, call: RubyCall, scope: RouteScope) -> None:
        if call.name == "concern":
            self._concerns["".join(call.words[:1])] = call
        else:
            self._use_concerns(call.words, call.options, call, scope)

    def _use_concerns(
        self, names: Iterable[str], options: Mapping[str, Any], call: RubyCall, scope: RouteScope
    ) -> None:
        for name in names:
            if name in self._concerns and len(self._concerns[name].arguments) == 1:
                self._draw(self._concerns[name].inner(dict(options)), scope)
            else:
                self._mark_unknown(call)

    def _resources(self, call: RubyCall, scope: RouteScope) -> None:
        options, inflector, is_singular = call.options, self._app.inflector, call.name == "resource"
        scope = scope.entered({"shallow": True}) if options.get("shallow") else scope
        scope = scope.on("nested") if scope.is_in_a_resource else scope
        scope = scope.entered({name: value for name, value in options.items() if name not in _RESOURCE_OPTIONS})
        chosen = options if options.keys() & {"only", "except"} else scope.options
        usual = {action for *_, action in ACTIONS} - ({"new", "edit"} if self._is_api else set())
        wanted = usual if chosen.get("only") is None else set(flatten(chosen["only"]))
        wanted -= set(flatten(chosen.get("except")))
        # A singular resource has no index, and its `create` comes last.
        actions = [row for row in ((*ACTIONS[2:], ACTIONS[1]) if is_singular else ACTIONS) if row[2] in wanted]
        for word in call.words:
            name = options.get("as") or word
            one = name if is_singular else inflector.singular(name)
            many = f"{name}_index" if one == name and not is_singular else name
            is_shallow = bool(scope.options.get("shallow"))
            resource = Resource(
                options.get("path", word) or "", one, many, options.get("param", "id"), is_singular, is_shallow
            )
            controller = options.get("controller") or (inflector.plural(word) if is_singular else word)
            inside = scope.entered({"controller": controller})
            inside = replace(inside, level=cast("Level", call.name), resources=(*scope.resources, resource))
            self._draw(call.inner(), inside)
            self._use_concerns(flatten(options.get("concerns")), {}, call, inside)
            for level, verb, action in actions:
                self._add(RubySymbol(action), {"via": verb}, call, inside.on(cast("Level", level)))

    def _root(self, call: RubyCall, scope: RouteScope) -> None:
        scope = scope.on("root") if scope.level == "resources" else scope
        name = None if scope.route_name("root", None) in self._names else "root"
        options = {"as": name, "via": "get"} | dict(zip(["to"], call.arguments, strict=False)) | call.options
        self._match(replace(call, name="match", arguments=["/"], options=options), scope)

    def _mount(self, call: RubyCall, scope: RouteScope) -> None:
        if call.arguments:
            app, at = call.arguments[0], call.options.get("at")
        else:
            app, at = next(iter(call.options.items()), ("", None))
        if is_literal(at):
            options = {"to": Dynamic(app), "via": "all", "format": False, "as": call.options.get("as"), "anchor": False}
            self._add(str(at), options, call, scope)
        else:
            self._mark_unknown(call)

    def _match(self, call: RubyCall, scope: RouteScope) -> None:
        paths = flatten(call.arguments)
        options = call.options | ({"via": call.name} if call.name != "match" else {})
        string_keys = [key for key in call.options if not isinstance(key, RubySymbol)]
        if not paths and string_keys:
            paths, to = string_keys[:1], options.pop(string_keys[0])
            is_controller = is_literal(to) and "#" not in to
            options["action" if isinstance(to, RubySymbol) else "controller" if is_controller else "to"] = to
        level = options.pop("on", None) or {"resources": "nested", "resource": "member"}.get(scope.level)
        if not paths or not all(map(is_literal, paths)) or (level and not scope.is_in_a_resource):
            return self._mark_unknown(call)
        for path in sorted(paths, key=lambda one: isinstance(one, RubySymbol)):
            self._add(path, options, call, scope.on(cast("Level", level)) if level else scope)
        return None

    def _add(self, given: str, options: Mapping[str, Any], call: RubyCall, scope: RouteScope) -> None:
        if len(self.all) > MOST_CALLS:
            raise InputError(f"{FILE} draws more than {MOST_CALLS:,} routes.")
        rest = dict(options)
        word = given if re.fullmatch(r"[\w/-]+", given) else None
        named = rest.pop("as", None)
        name = "" if "as" in options and named in (None, False) else scope.route_name(named, word)
        if named is None and (name in self._names or not re.match("[_a-zA-Z]", name)):
            name = ""
        tail = given
        if isinstance(given, RubySymbol):
            tail = rest.pop("path", None) or ("" if scope.is_canonical(given) else scope.segment(given))
        inside = scope.entered(rest)
        to, controller, action = _destination(given, inside)
        if not (to or (controller and action)):
            return self._mark_unknown(call)
        path = normalised(quote(f"{scope.path}/{tail}", safe="/:()*~@!$&'+,;=?[]%"))
        formatted, defaults = inside.options.get("format"), inside.options.get("defaults")
        if formatted is True or (formatted is not False and not re.search(r"(?:\.:format\)*|/)$", path)):
            path += ".:format" if formatted is True else "(.:format)"
        verbs = [str(verb).upper() for verb in flatten(inside.options.get("via"))]
        fixed = {"format": formatted} if is_literal(formatted) else {}
        self._names.add(name)
        self.all.append(
            Route(
                name=name,
                verb="" if "ALL" in verbs else "|".join(verbs),
                path=path,
                controller=controller,
                action=action,
                to=to,
                requirements={**fixed, **inside.requirements},
                conditions=list(inside.conditions),
                defaults=fixed | defaults if isinstance(defaults, dict) else fixed,
                is_prefix=inside.options.get("anchor") is False,
                file=self._files[-1],
                line=call.line,
            )
        )
        return None


def _destination(given: str, scope: RouteScope) -> tuple[str | None, str | None, str | None]:
    """The redirect or application, or else the controller and the action."""
    to, controller, action = (scope.options.get(name) for name in ("to", "controller", "action"))
    bare = given.removesuffix("(.:format)")
    if not (to or action) and re.fullmatch(r"/?[-\w]+/[-\w/]+", bare):
        to = "#".join(bare.removeprefix("/").replace("-", "_").rsplit("/", 1))
    if to and not is_literal(to):
        return str(to), None, None
    if to:
        first, mark, last = to.rpartition("#")
        controller, action = (first, last) if mark else (controller, last)
    if not action:
        action = (
            given.replace("-", "_") if re.fullmatch(r"[\w-]+", given) else ":action" if ":action" in given else None
        )
    controller = controller or (":controller" if ":controller" in f"{scope.path}{given}" else None)
    if controller and controller.startswith("/"):
        controller = controller[1:]
    elif scope.module:
        controller = f"{scope.module}/{controller}" if controller else scope.module
    return None, controller, action


def _is_readable(call: RubyCall) -> bool:
    named = [] if call.name in {"mount", "constraints", "root", "concern", "direct", "resolve"} else call.arguments
    values = flatten([*named, *(value for name, value in call.options.items() if name in _MUST_BE_LITERAL)])
    return all(is_literal(value) or value is False for value in values)
