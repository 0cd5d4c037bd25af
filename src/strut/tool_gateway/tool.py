"""The base class of tools: typed input and output, a contract that says what it may do, and an async body."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum, auto
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar, get_args, get_origin

from pydantic import ValidationError

from strut.base.config.harness import Entry, Harness
from strut.base.data_model import Data, explain
from strut.base.errors import InputError
from strut.journal import CallContext

In = TypeVar("In", bound=Data)
Out = TypeVar("Out", bound=Data)


class Risk(IntEnum):
    READ = auto()
    LOW = auto()
    MEDIUM = auto()
    HIGH = auto()
    CRITICAL = auto()


class Capability(StrEnum):
    READ = auto()
    MODEL = auto()
    WRITE = auto()
    SHELL = auto()
    EXTERNAL = auto()
    """Changes something outside this machine. Such a tool sends `context.idempotency_key` with its request."""
    MONEY = auto()


class Masks(StrEnum):
    """How a tool treats a secret's mask that is left in its arguments after known secrets have been restored."""

    PASSED = auto()
    """The tool only reads, and takes a mask as text."""
    REFUSED = auto()
    """The tool would run, write or send the mask in the secret's place."""
    RESOLVED = auto()
    """The tool edits a file, and keeps the values of that file's own masks."""
    STORED = auto()
    """The tool writes to Strut's own stores, so no secret is restored."""


@dataclass(frozen=True, kw_only=True)
class Contract:
    """What a tool may do. No field has a default, so that nothing is allowed by omission."""

    risk: Risk
    capabilities: frozenset[Capability]
    side_effects: bool
    idempotent: bool
    reversible: bool
    timeout: float | None
    """Seconds for one call. `None` leaves it to the run's budget."""
    concurrency: int | None
    """Calls at once. A tool that waits on other tools must have `None`, or it could starve them."""
    confirmation: bool
    network: bool


LOOKING = Contract(
    risk=Risk.READ,
    capabilities=frozenset({Capability.READ}),
    side_effects=False,
    idempotent=True,
    reversible=True,
    timeout=120,
    concurrency=None,
    confirmation=False,
    network=False,
)
EDITING = replace(LOOKING, risk=Risk.LOW, capabilities=frozenset({Capability.WRITE}), side_effects=True)
"""An edit is idempotent: the file's hash tells whether an interrupted edit took place."""


class Tool(ABC, Generic[In, Out]):
    name: str
    description: Entry[str]
    contract: Contract
    input: type[In]
    output: type[Out]
    """`input` and `output` are taken from the type arguments, as in `Tool[MyInput, MyOutput]`, unless a class sets them."""
    question = ""
    """The heading of its approval, if its name would not be clear."""
    is_internal = False
    """Only Strut's own code calls it. Plans and users can't."""
    aliases: Mapping[str, str | None] = {}
    """Other names for arguments. One that maps to `None` is accepted and has no effect."""
    offered: tuple[str, ...] = ()
    """The arguments that a model is shown."""
    offered_if_large: tuple[str, ...] = ()
    """Further arguments that only a large model is shown. A tool that has only these is for a large model alone."""
    more_if_large: Entry[str] | None = None
    """The rest of the description, for a large model."""
    long_field: str = ""
    """The field of the output, `output` or `text`, of which a model gets only the ends if it is long."""
    required_arguments: tuple[str, ...] = ()
    """Offered arguments that a model must give, though other callers need not."""
    code_arguments: Mapping[str, str] = {}
    """Offered arguments that hold code, each with the ending of its last line."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in vars(cls).get("__orig_bases__", ()):
            if (parent := get_origin(base)) and issubclass(parent, Tool):
                arguments = dict(zip(parent.__parameters__, get_args(base), strict=True))
                for name, variable in zip(("input", "output"), vars(Tool)["__parameters__"], strict=True):
                    inherited = getattr(parent, name, variable)
                    if name not in vars(cls):
                        setattr(cls, name, arguments.get(inherited, inherited))

    @cached_property
    def semaphore(self) -> AbstractAsyncContextManager[None]:
        """Enforces the contract's concurrency. It is shared by every gateway and run that has this tool."""
        return asyncio.Semaphore(self.contract.concurrency) if self.contract.concurrency else nullcontext()

    @property
    def masks(self) -> Masks:
        contract = self.contract
        has_effects = contract.side_effects or contract.network or Capability.SHELL in contract.capabilities
        return Masks.REFUSED if has_effects else Masks.PASSED

    def describe(self, harness: Harness) -> str:
        return harness[self.description]

    def parameters(self) -> dict[str, Any]:
        """The schema that a model is shown. It has names and types alone: every token is paid for in each request."""
        return self.schema_of(self.offered)

    def schema_of(self, names: tuple[str, ...]) -> dict[str, Any]:
        schema = _schema(self.input)
        return {
            "type": "object",
            "properties": {name: _types_only(schema["properties"][name], schema.get("$defs", {})) for name in names},
            "required": [name for name in names if name in (*schema.get("required", ()), *self.required_arguments)],
            "additionalProperties": False,
        }

    def accepts(self, argument: str) -> bool:
        return argument in self.input.model_fields

    def contract_for(self, arguments: In) -> Contract:
        return self.contract

    def subject(self, arguments: In) -> str:
        """What the user's rules match: a command, or a path on each line."""
        return ""

    async def prepare_arguments(self, arguments: In, context: CallContext) -> In:
        """Look up what the policy and the preview need to know. This must have no side effects."""
        return arguments

    def preview(self, arguments: In) -> str:
        """Exactly what would be done, for a person to approve."""
        return arguments.model_dump_json(exclude_unset=True)

    def lock(self, context: CallContext) -> AbstractAsyncContextManager[None]:
        """Held during a call. The call is journaled only once it has the lock, so a crash while waiting is harmless."""
        return nullcontext()

    def render(self, output: Out) -> str:
        """The output as a model is shown it."""
        return output.model_dump_json()

    def resolve_aliases(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments with each alias replaced by the real name."""
        return {real: value for name, value in arguments.items() if (real := self.aliases.get(name, name))}

    def validate_arguments(self, arguments: Mapping[str, Any]) -> In:
        try:
            return self.input.model_validate(self.resolve_aliases(arguments))
        except ValidationError as error:
            raise InputError(f"Wrong arguments for {self.name}: {explain(error)}.") from None

    @abstractmethod
    async def run(self, arguments: In, context: CallContext) -> Out:
        """Do the work. Only the gateway calls this. `InputError` and `Refused` mean that nothing was done."""


@lru_cache(256)
def _schema(shape: type[Data]) -> Mapping[str, Any]:
    """Cached, since an agent needs it at every turn and pydantic builds it each time."""
    return shape.model_json_schema()


def _types_only(part: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Reduce a schema to its types. A union becomes its first type, and a recursive type is expanded once."""
    part = part.get("anyOf", [part])[0]
    if name := part.get("$ref", "").rpartition("/")[2]:
        return _types_only(definitions[name], {**definitions, name: {"type": "object"}})
    reduced = {key: part[key] for key in ("type", "enum", "required") if key in part}
    if part.get("items"):
        reduced["items"] = _types_only(part["items"], definitions)
    if "properties" in part:
        reduced["properties"] = {name: _types_only(member, definitions) for name, member in part["properties"].items()}
    return reduced
