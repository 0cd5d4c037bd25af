"""Find the definitions in a syntax tree. Grammars name their nodes alike, so one set of rules serves them all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

DEEPEST = 12

_KINDS = (
    "function|method|constructor|class|struct|union|enum|interface|trait|impl|protocol|object|record|module|mod"
    "|namespace|extension|mixin|macro|type|type_alias|init|getter"
)
_DEFINITION = re.compile(rf"(?:\w+_)?(?:{_KINDS})_(?:definition|declaration|item|specifier|signature)")
_BARE_DEFINITIONS = {"class", "module", "method", "singleton_method", "internal_module"}
_CALLABLE = re.compile("function|method|constructor")
_PREAMBLE = re.compile("comment|attribute|annotation|decorator")
_WRAPPERS = {"decorated_definition", "export_statement", "template_declaration", "lexical_declaration"}
_NAMED_BY = ("name", "declarator", "type")
_IDENTIFIER = re.compile("identifier|^name$|constant|^word$|operator_name|destructor_name|scope_resolution")


@dataclass(frozen=True)
class Definition:
    """Lines count from 0, and `last` is excluded. They take in the comments and decorators just above."""

    name: str
    first: int
    last: int
    members: tuple["Definition", ...]


def definitions(root: Node) -> tuple[Definition, ...]:
    """The outermost definitions, each with its members. What a function defines inside itself is part of it."""
    return tuple(_within(root, DEEPEST))


def _within(parent: Node, depth: int) -> Iterator[Definition]:
    children = parent.named_children if depth else []
    for index, node in enumerate(children):
        if _is_definition(node) and (name := _name(node)):
            whole = node
            while whole.parent and whole.parent.type in _WRAPPERS:
                whole = whole.parent
            # Dart puts a function's body beside its signature.
            body = next((each for each in children[index + 1 : index + 2] if each.type == "function_body"), whole)
            is_callable = _CALLABLE.search(node.type) or node.type == "variable_declarator"
            members = () if is_callable else tuple(_within(node, depth - 1))
            yield Definition(name, _first_line(whole), _last_line(body), members)
        elif node.type != "function_body" and (node.type in _WRAPPERS or _last_line(node) > _line(node) + 1):
            yield from _within(node, depth - 1)


def _is_definition(node: Node) -> bool:
    if node.type == "variable_declarator":
        value = node.child_by_field_name("value")
        return value is not None and "function" in value.type
    if node.type.endswith("_specifier"):
        return _DEFINITION.fullmatch(node.type) is not None and node.child_by_field_name("body") is not None
    return node.type in _BARE_DEFINITIONS or _DEFINITION.fullmatch(node.type) is not None


def _name(node: Node) -> str | None:
    for _ in range(DEEPEST):
        if _IDENTIFIER.search(node.type):
            return " ".join((node.text or b"").decode(errors="replace").split())
        named = (node.child_by_field_name(field) for field in _NAMED_BY)
        inner = (
            child for child in node.named_children if not _PREAMBLE.search(child.type) and child.type != "modifiers"
        )
        if (next_node := next(filter(None, named), None) or next(inner, None)) is None:
            break
        node = next_node
    return None


def _line(node: Node) -> int:
    return node.start_point[0]


def _first_line(node: Node) -> int:
    while (above := node.prev_named_sibling) and _PREAMBLE.search(above.type) and _last_line(above) >= _line(node):
        node = above
    return _line(node)


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + (column > 0)
