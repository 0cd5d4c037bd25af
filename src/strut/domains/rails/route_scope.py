"""Where in `routes.rb` a route is drawn, and what that makes of its path, its controller and its name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from strut.domains.rails.ruby_literals import Regexp, is_literal

Level = Literal["", "resources", "resource", "collection", "member", "new", "nested", "root"]
CANONICAL = {"index", "create", "new", "show", "update", "destroy"}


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
class Scope:
    level: Level = ""
    path: str = ""
    module: str = ""
    name: str = ""
    shallow_path: str = ""
    shallow_name: str = ""
    resources: tuple[Resource, ...] = ()
    """Those around it, the innermost last."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those that its routes inherit, such as `controller` and `format`."""
    requirements: Mapping[str, str] = field(default_factory=dict)
    conditions: tuple[str, ...] = ()
    """What else a request must meet, which a path alone can't show."""

    def entered(self, given: Mapping[str, Any]) -> Self:
        own = dict(given)
        if self.level != "nested":
            own = {
                f"shallow_{key}": own[name] for name, key in (("path", "path"), ("as", "prefix")) if name in own
            } | own
        limits = own.pop("constraints", {})
        limits = {name: own.pop(name) for name in given if isinstance(given[name], Regexp)} | (
            limits if isinstance(limits, dict) else {"": limits}
        )
        limits |= {
            name: Regexp("|".join(map(re.escape, each)))
            for name, each in limits.items()
            if isinstance(each, list) and all(map(is_literal, each))
        }
        of_request = {
            name: each
            for name, each in limits.items()
            if name in {"", "subdomain", "domain", "host", "ip", "protocol", "port"}
            or not (isinstance(each, Regexp) or is_literal(each))
        }
        return replace(
            self,
            path=_under(self.path, own.pop("path", None)),
            shallow_path=_under(self.shallow_path, own.pop("shallow_path", None)),
            module="/".join(filter(None, [self.module, own.pop("module", None)])),
            name=_joined(self.name, own.pop("as", None)),
            shallow_name=_joined(self.shallow_name, own.pop("shallow_prefix", None)),
            requirements={
                **self.requirements,
                **{
                    name: each if isinstance(each, Regexp) else re.escape(each)
                    for name, each in limits.items()
                    if name not in of_request
                },
            },
            conditions=(*self.conditions, *(f"{name} {each}".strip() for name, each in of_request.items())),
            options={
                **self.options,
                **own,
                **{
                    name: {**self.options.get(name, {}), **own[name]}
                    for name in ("path_names", "defaults")
                    if isinstance(own.get(name), dict)
                },
            },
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
            tail = {"member": resource.member_path, "new": f"{resource.path}/{self.segment('new')}"}.get(
                level, resource.path
            )
            return replace(base, path=_under(base.path, tail))
        inherited = (
            {resource.nested_param: Regexp(self.requirements[resource.param])}
            if resource.param in self.requirements
            else {}
        )
        path = resource.path if resource.is_singular else f"{resource.path}/:{resource.nested_param}"
        return base.entered({"path": path, "as": resource.member_name, "constraints": inherited})

    def segment(self, action: str) -> str:
        return str(self.options.get("path_names", {}).get(action, action))

    def is_canonical(self, action: str | None) -> bool:
        return self.level in {"collection", "member", "new"} and action in CANONICAL

    def route_name(self, given: str | None, action: str | None) -> str:
        word = given or (None if self.is_canonical(action) else action) or ""
        own = normalised(word.replace("-", "_"))[1:].replace("/", "_")
        if self.resources and not (given or action):
            return ""
        one, many = (self.resources[-1].member_name, self.resources[-1].collection_name) if self.resources else ("", "")
        orders = {
            "nested": (self.name, own),
            "collection": (own, self.name, many),
            "new": (own, "new", self.name, one),
            "member": (own, self.name, one),
            "root": (self.name, many, own),
        }
        return _joined(*orders.get(self.level, (self.name, one, own)))


def normalised(path: str) -> str:
    """One slash between segments, and inside the bracket that makes a segment optional."""
    path = re.sub(r"/(\(+)/?", r"\1/", "/" + re.sub("/+", "/", path).strip("/"))
    is_all_optional = re.fullmatch(r"\(+[^)]+\)(?:\(+/:[^)]+\))*", path)
    return re.sub(r"^(\(+)/", r"/\1", path) if is_all_optional else path


def _under(parent: str, child: object) -> str:
    return parent if child is None else normalised(f"{parent}/{child}")


def _joined(*parts: str | None) -> str:
    return "_".join(filter(None, parts))
