"""Find the definitions in a syntax tree. Grammars name their nodes alike, so one set of rules serves them all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node

DEEPEST = 12

_KINDS = (
    "function|method|constructor|class|struct|union|enum|interface|trait|impl|protocol|object|record|module|mod"
    "|namespace|extension|mixin|macro|type|type_alias|init|getter|setter"
)
_DEFINITION = re.compile(rf"(?:\w+?_)??({_KINDS})_(?:definition|declaration|item|specifier|signature)")
_BARE_DEFINITIONS = {
    "class": "class",
    "module": "module",
    "method": "method",
    "singleton_method": "method",
    "internal_module": "namespace",
}
CALLABLE = {"function", "method", "constructor", "init", "getter", "setter"}
PREAMBLE = re.compile("comment|attribute|annotation|decorator")
_WRAPPERS = {"decorated_definition", "export_statement", "template_declaration", "lexical_declaration"}
_NAMED_BY = ("name", "declarator", "type")
IDENTIFIER = re.compile("identifier|^name$|constant|^word$|operator_name|destructor_name|scope_resolution")


@dataclass(frozen=True)
class Definition:
    """Lines count from 0, `last` is excluded, and they include the comments and decorators just above."""

    name: str
    first: int
    last: int
    members: tuple["Definition", ...]


def definitions(root: Node) -> tuple[Definition, ...]:
    """The outermost definitions, each with its members. What a function defines inside itself is part of it."""
    return tuple(_within(root, DEEPEST))


def _within(parent: Node, depth: int) -> Iterator[Definition]:
    for node in parent.named_children if depth else ():
        if (kind := kind_of(node)) and (name := name_of(node)):
            members = () if kind in CALLABLE else tuple(_within(node, depth - 1))
            yield Definition(text_of(name), *extent(node), members)
        elif node.type != "function_body" and (node.type in _WRAPPERS or _last_line(node) > _line(node) + 1):
            yield from _within(node, depth - 1)


def kind_of(node: Node) -> str | None:
    """Such as `function` or `class`, if the node defines one."""
    if (type_ := node.type) == "variable_declarator":
        value = node.child_by_field_name("value")
        return "function" if value is not None and "function" in value.type else None
    is_mention = type_.endswith("_specifier") and node.child_by_field_name("body") is None
    return None if is_mention else _kind(type_)


def name_of(node: Node) -> Node | None:
    for _ in range(DEEPEST):
        if IDENTIFIER.search(node.type):
            return node
        named = (node.child_by_field_name(field) for field in _NAMED_BY)
        inner = (
            child for child in node.named_children if not PREAMBLE.search(child.type) and child.type != "modifiers"
        )
        if (next_node := next(filter(None, named), None) or next(inner, None)) is None:
            break
        node = next_node
    return None


def extent(node: Node) -> tuple[int, int]:
    """The node's lines, counted as in `Definition`."""
    while (parent := node.parent) and parent.type in _WRAPPERS:
        node = parent
    # Dart puts a function's body beside its signature.
    is_apart = node.type.endswith("_signature") and (after := node.next_named_sibling) and after.type == "function_body"
    return _first_line(node), _last_line(after if is_apart and after else node)


def text_of(node: Node) -> str:
    return " ".join((node.text or b"").decode(errors="replace").split())


@cache
def _kind(type_: str) -> str | None:
    match = _DEFINITION.fullmatch(type_)
    return _BARE_DEFINITIONS.get(type_) or (match and match[1])


def _line(node: Node) -> int:
    return node.start_point[0]


def _first_line(node: Node) -> int:
    while (above := node.prev_named_sibling) and PREAMBLE.search(above.type) and _last_line(above) >= _line(node):
        node = above
    return _line(node)


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + (column > 0)
