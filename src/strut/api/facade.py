"""Turn the service's requests into blocking methods."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Concatenate, ParamSpec, TypeVar

from strut.service.requests.base import Caller, Request
from strut.service.service import Service

P = ParamSpec("P")
T = TypeVar("T")


class Facade:
    def __init__(self, service: Service, caller: Caller) -> None:
        self._service = service
        self._caller = caller

    def call(self, request: Request[T]) -> T:
        return self._service.call(request, self._caller)


def blocking(request: Callable[P, Request[T]]) -> Callable[Concatenate[Facade, P], T]:
    """A method that takes the request's fields as its arguments, and returns its result."""

    def method(self: Facade, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.call(request(*args, **kwargs))

    # So that `help` shows the fields.
    vars(method)["__wrapped__"] = request.__init__
    method.__doc__ = request.__doc__
    return method


def group(module: str, name: str) -> Any:
    """A property that gives a facade from `strut.api`. It is imported on first use, so light commands start fast."""
    return property(lambda self: getattr(import_module(f"strut.api.{module}"), name)(self._service, self._caller))
