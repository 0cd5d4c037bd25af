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
_BODIES = {
    "program",
    "body_statement",
    "block_body",
    "then",
    "else",
    "begin",
    "do_block",
    "block",
    "parenthesized_statements",
}


class Symbol(str):
    pass


class Regexp(str):
    pass


class Dynamic(str):
    """The source of what only running it would tell."""


@dataclass(frozen=True)
class Call:
    name: str
    receiver: str
    arguments: list[Any]
    options: dict[str, Any]
    """A key is a `Symbol` unless it was written as a string."""
    node: Node
    known: Mapping[str, Any] = field(repr=False)
    condition: str = ""

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def text(self) -> str:
        """On one line, and less its block."""
        block = self.node.child_by_field_name("block")
        source = (self.node.text or b"")[: block.start_byte - self.node.start_byte if block else None]
        return " ".join(re.sub(r"(?m) # .*", "", source.decode(errors="replace")).split())[:200]

    @property
    def words(self) -> list[str]:
        """The arguments that are names."""
        return [str(each) for each in listed_of(self.arguments) if is_literal(each)]

    def inner(self, *bound: object) -> Iterator["Call"]:
        """The calls in its block, whose parameters are given these values."""
        if block := self.node.child_by_field_name("block"):
            yield from calls(
                block, {**self.known, **dict(zip(_parameters(block), bound, strict=False))}, self.condition
            )


def parsed(text: str) -> Node:
    language = language_of(".rb")
    assert language
    return ParsedFile(language, text).root


def is_literal(value: object) -> bool:
    return isinstance(value, str) and not isinstance(value, Dynamic | Regexp)


def listed_of(value: Any) -> list[Any]:
    """As Ruby's `Array(value).flatten`."""
    return (
        []
        if value is None
        else [part for each in value for part in listed_of(each)]
        if isinstance(value, list)
        else [value]
    )


def calls(parent: Node, known: Mapping[str, Any] | None = None, condition: str = "") -> Iterator[Call]:
    """Those that are statements, in order. Both arms of a branch are taken, and a loop over a literal is unrolled."""
    known = dict(known or {})
    for node in parent.named_children:
        if node.type == "assignment" and (left := _field(node, "left")).type != "call":
            known[text_of(left)] = value_of(_field(node, "right"), known)
        elif node.type in _BRANCHES:
            test = node.child_by_field_name("condition")
            said = (
                f"{'unless' if 'unless' in node.type else 'if'} {text_of(test)}" if test else condition or "in a case"
            )
            yield from (each for each in calls(node, known, said[:100]) if each.node != test)
        elif node.type in _BODIES:
            yield from calls(node, known, condition)
        elif node.type in {"call", "identifier", "assignment"}:
            yield from _unrolled(_call(node, known, condition))


def value_of(node: Node, known: Mapping[str, Any]) -> Any:  # noqa: C901 - a kind of literal to a branch
    parts = [each for each in node.named_children if each.type != "comment"]
    match node.type:
        case "simple_symbol" | "hash_key_symbol":
            return Symbol(text_of(node).lstrip(":"))
        case "string" | "bare_string" | "bare_symbol" | "delimited_symbol" | "regex":
            pieces = [
                value_of(each.named_children[0], known)
                if each.type == "interpolation" and each.named_children
                else (each.text or b"").decode(errors="replace")
                for each in parts
            ]
            if node.type == "regex" and (flags := re.sub("[^imx]", "", text_of(node.children[-1])).replace("m", "s")):
                pieces = [f"(?{flags}:", *pieces, "\n)" if "x" in flags else ")"]
            if all(isinstance(each, str | int) and not isinstance(each, Dynamic) for each in pieces):
                return (Regexp if node.type == "regex" else Symbol if "symbol" in node.type else str)(
                    "".join(map(str, pieces))
                )
        case "array" | "string_array" | "symbol_array":
            return [value_of(each, known) for each in parts]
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
        case "call" if (receiver := node.child_by_field_name("receiver")) and text_of(_field(node, "method")) in {
            "freeze",
            "to_s",
            "to_sym",
        }:
            return value_of(receiver, known)
    return Dynamic(text_of(node)[:200])


def _call(node: Node, known: Mapping[str, Any], condition: str) -> Call:
    if node.type == "identifier":
        return Call(text_of(node), "", [], {}, node, known, condition)
    target = _field(node, "left") if node.type == "assignment" else node
    receiver, method = target.child_by_field_name("receiver"), text_of(_field(target, "method"))
    if node.type == "assignment":
        return Call(
            f"{method}=",
            text_of(receiver) if receiver else "",
            [value_of(_field(node, "right"), known)],
            {},
            node,
            known,
            condition,
        )
    given = (
        [each for each in _field(node, "arguments").named_children if each.type != "comment"]
        if node.child_by_field_name("arguments")
        else []
    )
    arguments = [
        value_of(each, known) for each in given if each.type not in {"pair", "hash_splat_argument", "block_argument"}
    ]
    options = (arguments.pop() if arguments and isinstance(arguments[-1], dict) else {}) | _options(given, known)
    return Call(method, text_of(receiver) if receiver else "", arguments, options, node, known, condition)


def _options(nodes: list[Node], known: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for node in nodes:
        if node.type == "pair" and isinstance(key := value_of(_field(node, "key"), known), str):
            value = node.child_by_field_name("value")
            is_symbol = any(each.type == ":" for each in node.children)
            options[Symbol(key) if is_symbol else key] = (
                value_of(value, known) if value else known.get(key, Dynamic(key))
            )
        elif node.type == "hash_splat_argument":
            options |= spread if isinstance(spread := value_of(node, known), dict) else {Symbol("**"): spread}
    return options


def _unrolled(call: Call) -> Iterator[Call]:
    receiver = call.node.child_by_field_name("receiver")
    items = value_of(receiver, call.known) if receiver and call.name in {"each", "each_pair"} else None
    if not isinstance(items, list | dict):
        yield call
        return
    found = (each for item in (items.items() if isinstance(items, dict) else zip(items)) for each in call.inner(*item))
    for number, each in enumerate(found):
        if number > MOST_CALLS:
            raise InputError(f"The loop at line {call.line} makes more than {MOST_CALLS:,} calls.")
        yield each


def _parameters(block: Node) -> list[str]:
    parameters = block.child_by_field_name("parameters")
    return [text_of(each) for each in parameters.named_children] if parameters else []


def _field(node: Node, name: str) -> Node:
    return node.child_by_field_name(name) or node
