"""The scope of a route in `routes.rb`, and how it changes the route's path, controller and name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from strut.domains.rails.ruby_literals import Regexp, is_literal

Level = Literal["", "resources", "resource", "collection", "member", "new", "nested", "root"]
CANONICAL = {"index", "create", "new", "show", "update", "destroy"}
_REQUEST_CONSTRAINTS = {"", "subdomain", "domain", "host", "ip", "protocol", "port"}


@dataclass(frozen=True)
class Resource:
    path: str
    member_name: str
    collection_name: str
    param: str
    is_singular: bool
    is_shallow: bool

    @property
    def member_path(self) -> str:
        return self.path if self.is_singular else f"{self.path}/:{self.param}"

    @property
    def nested_param(self) -> str:
        return f"{self.member_name}_{self.param}"


@dataclass(frozen=True)
class RouteScope:
    level: Level = ""
    path: str = ""
    module: str = ""
    name: str = ""
    shallow_path: str = ""
    shallow_name: str = ""
    resources: tuple[Resource, ...] = ()
    """The enclosing resources, the innermost last."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options that its routes inherit, such as `controller` and `format`."""
    requirements: Mapping[str, str] = field(default_factory=dict)
    conditions: tuple[str, ...] = ()
    """What else a request must meet, which a path alone can't show."""

    def entered(self, given: Mapping[str, Any]) -> Self:
        """The scope inside a block with these options."""
        options = dict(given)
        for name, shallow in (("path", "shallow_path"), ("as", "shallow_prefix")):
            if name in given and self.level != "nested":
                options.setdefault(shallow, given[name])
        constraints = options.pop("constraints", {})
        if not isinstance(constraints, dict):
            constraints = {"": constraints}
        constraints = {name: options.pop(name) for name in given if isinstance(given[name], Regexp)} | constraints
        requirements, conditions = dict(self.requirements), list(self.conditions)
        for name, value in constraints.items():
            if isinstance(value, list) and all(map(is_literal, value)):
                value = Regexp("|".join(map(re.escape, value)))
            if name in _REQUEST_CONSTRAINTS or not (isinstance(value, Regexp) or is_literal(value)):
                conditions.append(f"{name} {value}".strip())
            else:
                requirements[name] = value if isinstance(value, Regexp) else re.escape(value)
        for name in ("path_names", "defaults"):
            if isinstance(options.get(name), dict):
                options[name] = {**self.options.get(name, {}), **options[name]}
        return replace(
            self,
            path=_under(self.path, options.pop("path", None)),
            shallow_path=_under(self.shallow_path, options.pop("shallow_path", None)),
            module="/".join(filter(None, [self.module, options.pop("module", None)])),
            name=_joined(self.name, options.pop("as", None)),
            shallow_name=_joined(self.shallow_name, options.pop("shallow_prefix", None)),
            requirements=requirements,
            conditions=tuple(conditions),
            options={**self.options, **options},
        )

    @property
    def is_in_a_resource(self) -> bool:
        return self.level in {"resources", "resource"}

    def on(self, level: Level) -> Self:
        """The scope of the innermost resource's collection, member, new record or nested routes."""
        resource, base = self.resources[-1], replace(self, level=level)
        if level in {"member", "nested"} and resource.is_shallow and not resource.is_singular:
            base = replace(base, path=self.shallow_path, name=self.shallow_name)
        if level != "nested":
            tails = {"member": resource.member_path, "new": f"{resource.path}/{self.segment('new')}"}
            return replace(base, path=_under(base.path, tails.get(level, resource.path)))
        pattern = self.requirements.get(resource.param)
        inherited = {} if pattern is None else {resource.nested_param: Regexp(pattern)}
        path = resource.path if resource.is_singular else f"{resource.path}/:{resource.nested_param}"
        return base.entered({"path": path, "as": resource.member_name, "constraints": inherited})

    def segment(self, action: str) -> str:
        return str(self.options.get("path_names", {}).get(action, action))

    def is_canonical(self, action: str | None) -> bool:
        return self.level in {"collection", "member", "new"} and action in CANONICAL

    def route_name(self, given: str | None, action: str | None) -> str:
        word = given if given is not None else "" if self.is_canonical(action) else action or ""
        part = normalised(word.replace("-", "_"))[1:].replace("/", "_")
        if self.resources and given is None and not action:
            return ""
        one, many = (self.resources[-1].member_name, self.resources[-1].collection_name) if self.resources else ("", "")
        orders = {
            "nested": (self.name, part),
            "collection": (part, self.name, many),
            "new": (part, "new", self.name, one),
            "member": (part, self.name, one),
            "root": (self.name, many, part),
        }
        return _joined(*orders.get(self.level, (self.name, one, part)))


def normalised(path: str) -> str:
    """One slash between segments, and inside the bracket that makes a segment optional."""
    path = re.sub(r"/(\(+)/?", r"\1/", "/" + re.sub("/+", "/", path).strip("/"))
    is_all_optional = re.fullmatch(r"\(+[^)]+\)(?:\(+/:[^)]+\))*", path)
    return re.sub(r"^(\(+)/", r"/\1", path) if is_all_optional else path


def _under(parent: str, child: object) -> str:
    return parent if child is None else normalised(f"{parent}/{child}")


def _joined(*parts: str | None) -> str:
    return "_".join(filter(None, parts))
