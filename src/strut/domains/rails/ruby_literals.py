"""As much of Ruby as can be read without running it: literals, calls, and loops over literal lists."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

from strut.code.syntax.definitions import text_of
from strut.code.syntax.languages import language_of
from strut.code.syntax.parsed_file import ParsedFile
from strut.plugin import InputError

MOST_CALLS = 100_000

_BRANCHES = {"if", "unless", "if_modifier", "unless_modifier", "case", "elsif", "when"}
_BODIES = set("program body_statement block_body then else begin do_block block parenthesized_statements".split())
_CONVERSIONS = {"freeze", "to_s", "to_sym"}


class RubySymbol(str):
    pass


class Regexp(str):
    pass


class Dynamic(str):
    """The source of an expression whose value is known only at run time."""


@dataclass(frozen=True)
class RubyCall:
    name: str
    receiver: str
    arguments: list[Any]
    options: dict[str, Any]
    """A key is a `RubySymbol` unless it was written as a string."""
    node: Node
    known: Mapping[str, Any] = field(repr=False)
    condition: str = ""

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def text(self) -> str:
        """The call's source on one line, without its block."""
        block = self.node.child_by_field_name("block")
        source = (self.node.text or b"")[: block.start_byte - self.node.start_byte if block else None]
        return " ".join(re.sub(r"(?m) # .*", "", source.decode(errors="replace")).split())[:200]

    @property
    def words(self) -> list[str]:
        """The arguments that are names."""
        return [str(value) for value in flatten(self.arguments) if is_literal(value)]

    def inner(self, *bound: object) -> Iterator["RubyCall"]:
        """The calls in its block, whose parameters are given these values."""
        if block := self.node.child_by_field_name("block"):
            known = {**self.known, **dict(zip(_parameters(block), bound, strict=False))}
            yield from calls(block, known, self.condition)


def parsed(text: str) -> Node:
    language = language_of(".rb")
    assert language
    return ParsedFile(language, text).root


def is_literal(value: object) -> bool:
    return isinstance(value, str) and not isinstance(value, Dynamic | Regexp)


def flatten(value: Any) -> list[Any]:
    """As Ruby's `Array(value).flatten`."""
    if isinstance(value, list):
        return [part for item in value for part in flatten(item)]
    return [] if value is None else [value]


def calls(parent: Node, known: Mapping[str, Any] | None = None, condition: str = "") -> Iterator[RubyCall]:
    """The calls that are statements, in order. Both arms of a branch are taken, and a loop over a literal is unrolled."""
    known = dict(known or {})
    for node in parent.named_children:
        if node.type == "assignment" and (left := _field(node, "left")).type != "call":
            known[text_of(left)] = value_of(_field(node, "right"), known)
        elif node.type in _BRANCHES:
            test = node.child_by_field_name("condition")
            keyword = "unless" if "unless" in node.type else "if"
            label = f"{keyword} {text_of(test)}" if test else condition or "in a case"
            yield from (call for call in calls(node, known, label[:100]) if call.node != test)
        elif node.type in _BODIES:
            yield from calls(node, known, condition)
        elif node.type in {"call", "identifier", "assignment"}:
            yield from _unrolled(_call(node, known, condition))


def value_of(node: Node, known: Mapping[str, Any]) -> Any:  # noqa: C901 - a kind of literal to a branch
    parts = [part for part in node.named_children if part.type != "comment"]
    match node.type:
        case "simple_symbol" | "hash_key_symbol":
            return RubySymbol(text_of(node).lstrip(":"))
        case "string" | "bare_string" | "bare_symbol" | "delimited_symbol" | "regex":
            pieces = [
                value_of(part.named_children[0], known)
                if part.type == "interpolation" and part.named_children
                else (part.text or b"").decode(errors="replace")
                for part in parts
            ]
            if node.type == "regex" and (flags := re.sub("[^imx]", "", text_of(node.children[-1])).replace("m", "s")):
                pieces = [f"(?{flags}:", *pieces, "\n)" if "x" in flags else ")"]
            if all(isinstance(part, str | int) and not isinstance(part, Dynamic) for part in pieces):
                kind = Regexp if node.type == "regex" else RubySymbol if "symbol" in node.type else str
                return kind("".join(map(str, pieces)))
        case "array" | "string_array" | "symbol_array":
            return [value_of(part, known) for part in parts]
        case "hash":
            return _options(parts, known)
        case "true" | "false" | "nil":
            return {"true": True, "false": False}.get(node.type)
        case "integer" if (digits := text_of(node).replace("_", "")).isdecimal() and len(digits) < 30:
            return int(digits)
        case "identifier" | "constant" if text_of(node) in known:
            return known[text_of(node)]
        case "splat_argument" | "hash_splat_argument" | "parenthesized_statements" if len(parts) == 1:
            return value_of(parts[0], known)
        case "call" if node.child_by_field_name("receiver") and text_of(_field(node, "method")) in _CONVERSIONS:
            return value_of(_field(node, "receiver"), known)
    return Dynamic(text_of(node)[:200])


def _call(node: Node, known: Mapping[str, Any], condition: str) -> RubyCall:
    if node.type == "identifier":
        return RubyCall(text_of(node), "", [], {}, node, known, condition)
    target = _field(node, "left") if node.type == "assignment" else node
    receiver_node, method = target.child_by_field_name("receiver"), text_of(_field(target, "method"))
    receiver = text_of(receiver_node) if receiver_node else ""
    if node.type == "assignment":
        return RubyCall(f"{method}=", receiver, [value_of(_field(node, "right"), known)], {}, node, known, condition)
    listing = node.child_by_field_name("arguments")
    given = [child for child in listing.named_children if child.type != "comment"] if listing else []
    positional = (child for child in given if child.type not in {"pair", "hash_splat_argument", "block_argument"})
    arguments = [value_of(child, known) for child in positional]
    options = (arguments.pop() if arguments and isinstance(arguments[-1], dict) else {}) | _options(given, known)
    return RubyCall(method, receiver, arguments, options, node, known, condition)


def _options(nodes: list[Node], known: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for node in nodes:
        if node.type == "pair" and isinstance(key := value_of(_field(node, "key"), known), str):
            value = node.child_by_field_name("value")
            name = RubySymbol(key) if any(child.type == ":" for child in node.children) else key
            options[name] = value_of(value, known) if value else known.get(key, Dynamic(key))
        elif node.type == "hash_splat_argument":
            options |= spread if isinstance(spread := value_of(node, known), dict) else {RubySymbol("**"): spread}
    return options


def _unrolled(call: RubyCall) -> Iterator[RubyCall]:
    receiver = call.node.child_by_field_name("receiver")
    items = value_of(receiver, call.known) if receiver and call.name in {"each", "each_pair"} else None
    if not isinstance(items, list | dict):
        yield call
        return
    repeated = (
        inner for item in (items.items() if isinstance(items, dict) else zip(items)) for inner in call.inner(*item)
    )
    for number, inner in enumerate(repeated):
        if number > MOST_CALLS:
            raise InputError(f"The loop at line {call.line} makes more than {MOST_CALLS:,} calls.")
        yield inner


def _parameters(block: Node) -> list[str]:
    parameters = block.child_by_field_name("parameters")
    return [text_of(name) for name in parameters.named_children] if parameters else []


def _field(node: Node, name: str) -> Node:
    return node.child_by_field_name(name) or node
