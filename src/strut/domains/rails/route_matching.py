"""Find the route for a request: the first that matches, as in Rails."""

import re
from urllib.parse import quote, unquote

import regex

from strut.domains.rails.route_scope import normalised
from strut.domains.rails.routes import Route, Routes
from strut.plugin import InputError

LONGEST_PATH = 4000

_PART = re.compile(r"[:*]\w+|[()]|[^:*()]+|.")


class RouteMatch(Route):
    params: dict[str, str]
    unknown: list[str]
    """Why the running application might choose another."""


def route_for(routes: Routes, verb: str, url: str) -> RouteMatch:
    if len(url) > LONGEST_PATH:
        raise InputError(f"A path may have {LONGEST_PATH:,} characters.")
    verb, path = verb.upper(), quote(re.sub(r"^\w+://[^/]*|[?#].*", "", url), safe="/:*~@!$&'+,;=%()")
    path = "/" + re.sub("/+", "/", path).strip("/")
    verbs = {verb, "GET" if verb == "HEAD" else verb}
    by_verb = [
        (number, route) for number, route in enumerate(routes.all) if not route.verb or verbs & {*route.verb.split("|")}
    ]
    # A path that is given as a pattern, like `/users/:id`, means that very route.
    literal = [
        (number, route, dict[str, str]())
        for number, route in by_verb
        if re.search(r"[:*]\w", path) and normalised(path) in {route.path, route.path.removesuffix("(.:format)")}
    ]
    matches = literal or [(at, route, params) for at, route in by_verb if (params := _params(route, path)) is not None]
    if not matches:
        others = sorted({route.verb for route in routes.all if _params(route, path) is not None})
        hints = [
            *(f"{other} takes that path." for other in others[:3]),
            *(f"{text} can't be read, and may match." for _, text in routes.unknown[:3]),
        ]
        raise InputError(" ".join([f"No route matches {verb} {path}.", *hints]))
    number, route, params = matches[0]
    unknown = [f"{text} comes before it" for before, text in routes.unknown if before <= number]
    if route.conditions:
        otherwise = f"Otherwise {matches[1][1].target} takes it" if len(matches) > 1 else "No other route matches"
        unknown.append(f"It applies only under a condition ({'; '.join(route.conditions)}). {otherwise}")
    given = {name: params[name] for name in ("controller", "action") if name in params}
    return RouteMatch(**dict(route) | given, params=params, unknown=unknown)


def _params(route: Route, path: str) -> dict[str, str] | None:
    def piece(part: re.Match[str]) -> str:
        if part[0][0] in ":*" and (name := part[0][1:]):
            return f"(?P<{name}>{route.requirements.get(name) or ('.+?' if part[0][0] == '*' or name == 'controller' else '[^/.?]+')})"
        return {"(": "(?:", ")": ")?"}.get(part[0]) or re.escape(part[0])

    pattern = _PART.sub(piece, route.path).replace(r"\h", r"\p{AHex}").replace(r"\z", r"\Z")
    try:
        match = regex.fullmatch(f"{pattern.rstrip('/')}(?:/.*)?" if route.is_prefix else pattern, path, timeout=1)
    except (regex.error, TimeoutError):
        raise InputError(f"Strut can't apply the constraint of the route at {route.file}:{route.line}.") from None
    return {name: unquote(value) for name, value in match.groupdict().items() if value is not None} if match else None
