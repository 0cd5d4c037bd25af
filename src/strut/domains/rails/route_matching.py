"""Which route takes a request: the first that fits, as in Rails."""

import re
from urllib.parse import quote, unquote

import regex

from strut.domains.rails.route_scope import normalised
from strut.domains.rails.routes import Route, Routes
from strut.plugin import InputError

LONGEST_PATH = 4000

_PART = re.compile(r"[:*]\w+|[()]|[^:*()]+|.")


class Taken(Route):
    params: dict[str, str]
    unknown: list[str]
    """Why the running application might choose another."""


def route_for(routes: Routes, verb: str, url: str) -> Taken:
    if len(url) > LONGEST_PATH:
        raise InputError(f"A path may have {LONGEST_PATH:,} characters.")
    verb, path = (
        verb.upper(),
        "/" + re.sub("/+", "/", quote(re.sub(r"^\w+://[^/]*|[?#].*", "", url), safe="/:*~@!$&'+,;=%()")).strip("/"),
    )
    takers = [
        (number, route)
        for number, route in enumerate(routes.all)
        if not route.verb or {verb, "GET" if verb == "HEAD" else verb} & set(route.verb.split("|"))
    ]
    # A path that is given as a pattern, like `/users/:id`, means that very route.
    literal = [
        (number, route, dict[str, str]())
        for number, route in takers
        if re.search(r"[:*]\w", path) and normalised(path) in {route.path, route.path.removesuffix("(.:format)")}
    ]
    if not (
        fitting := literal
        or [(number, route, params) for number, route in takers if (params := _params(route, path)) is not None]
    ):
        others = sorted({route.verb for route in routes.all if _params(route, path) is not None})
        hints = [
            *(f"{each} takes that path." for each in others[:3]),
            *(f"{text} can't be read, and may." for _, text in routes.unknown[:3]),
        ]
        raise InputError(" ".join([f"No route takes {verb} {path}.", *hints]))
    number, route, params = fitting[0]
    unknown = [f"{text} comes before it" for before, text in routes.unknown if before <= number]
    if route.conditions:
        otherwise = f"Otherwise {fitting[1][1].target} takes it" if len(fitting) > 1 else "No other route fits"
        unknown.append(f"It holds only on a condition ({'; '.join(route.conditions)}). {otherwise}")
    given = {name: params[name] for name in ("controller", "action") if name in params}
    return Taken(**dict(route) | given, params=params, unknown=unknown)


def _params(route: Route, path: str) -> dict[str, str] | None:
    def piece(part: re.Match[str]) -> str:
        if part[0][0] in ":*" and (name := part[0][1:]):
            return f"(?P<{name}>{route.requirements.get(name) or ('.+?' if part[0][0] == '*' or name == 'controller' else '[^/.?]+')})"
        return {"(": "(?:", ")": ")?"}.get(part[0]) or re.escape(part[0])

    pattern = _PART.sub(piece, route.path).replace(r"\h", r"\p{AHex}").replace(r"\z", r"\Z")
    try:
        found = regex.fullmatch(f"{pattern.rstrip('/')}(?:/.*)?" if route.is_prefix else pattern, path, timeout=1)
    except (regex.error, TimeoutError):
        raise InputError(f"Strut can't apply the constraint of the route at {route.file}:{route.line}.") from None
    return {name: unquote(value) for name, value in found.groupdict().items() if value is not None} if found else None
