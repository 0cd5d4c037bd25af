"""A file's outline: the types, functions and values that it defines outside function bodies."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from strut.code.syntax.definitions import CALLABLE, DEEPEST, extent, kind_of, name_of, text_of
from strut.code.syntax.parsed_file import ParsedFile

# Nodes that give a name to a value. Those that only group such nodes, like Java's `field_declaration`, are walked into.
_VALUES = {
    **dict.fromkeys(
        "assignment variable_declarator var_spec init_declarator static_item variable_assignment".split(), "variable"
    ),
    **dict.fromkeys(
        "const_spec const_item const_element preproc_def preproc_function_def static_final_declaration".split(),
        "constant",
    ),
    **dict.fromkeys(
        "enum_variant enum_constant enumerator enum_member_declaration enum_entry enum_case".split(), "constant"
    ),
    **dict.fromkeys("field_declaration field_definition public_field_definition property_signature".split(), "field"),
    **dict.fromkeys("property_declaration property_element initialized_identifier".split(), "field"),
    "type_spec": "type",
    "type_alias": "type",
    "method_elem": "method",
    "function_declarator": "function",
    "block_mapping_pair": "key",
    "image_alias": "stage",
    "arg_instruction": "variable",
    "env_pair": "variable",
}
_GROUPS = {
    "variable_declarator",
    "variable_declaration",
    "property_element",
    "type_spec",
    "type_alias",
    "function_declarator",
}
_KIND_ALIASES = {"mod": "module", "type_alias": "type", "init": "constructor", "getter": "method", "setter": "method"}
_NAMESPACES = {"", "module", "namespace"}
# What is defined in these is not part of the outline.
_SKIPPED = {
    *"function_body arrow_function function_expression lambda func_literal lambda_literal closure_expression".split(),
    *"comment string import_statement import_from_statement list dictionary array hash tuple object".split(),
    *"for_statement while_statement decorator parameter_list".split(),
}


class Symbol(NamedTuple):
    name: str
    kind: str
    line: int
    column: int
    """`line` and `column` are where its name starts."""
    first: int
    last: int
    """`first` and `last` count from 1, and include the comments above it."""
    container: str
    text: str


def symbols(source: ParsedFile) -> list[Symbol]:
    return list(_within(source, source.root, "", "", 3 * DEEPEST))


def _within(source: ParsedFile, parent: Node, container: str, outer_kind: str, depth: int) -> Iterator[Symbol]:
    for node in parent.named_children if depth else ():
        if node.type in _SKIPPED:
            continue
        kind = _kind(node, outer_kind)
        if not (kind and (named := _name_node(node))):
            if node.named_child_count and not (node.type == "call" and source.language.name != "ruby"):
                yield from _within(source, node, container, outer_kind, depth - 1)
            continue
        scope, (first, last) = _scope(named) or _receiver(node), extent(node)
        while inner := named.child_by_field_name("name"):
            named = inner
        name = text_of(named).strip("\"'")
        kind = "method" if scope and kind == "function" else kind
        owner = ".".join(filter(None, [container, scope]))
        yield Symbol(name, kind, *source.start(named), first + 1, last, owner, source.line_of(named))
        if kind not in CALLABLE and kind not in {"variable", "constant", "field"}:
            yield from _within(source, node, f"{owner}.{name}" if owner else name, kind, depth - 1)


def _kind(node: Node, outer_kind: str) -> str | None:
    if not (kind := kind_of(node) or _VALUES.get(node.type)):
        return None
    if node.type.endswith("_declaration") and kind in {"field", "type"}:
        inner = {child.type for child in node.named_children}
        # Kotlin's `variable_declaration` is only a name, where C#'s holds the declarators.
        if inner & _GROUPS and not (node.type == "property_declaration" and "variable_declaration" in inner):
            return None
    if outer_kind in _NAMESPACES:
        return "variable" if kind == "field" else _KIND_ALIASES.get(kind, kind)
    return {"function": "method", "variable": "field"}.get(kind) or _KIND_ALIASES.get(kind, kind)


def _name_node(node: Node) -> Node | None:
    match node.type:
        case "assignment":
            left = node.child_by_field_name("left")
            return left if left and left.type in {"identifier", "constant"} else None
        case "block_mapping_pair":
            return node.child_by_field_name("key")
        case "image_alias":
            return node
        case "initialized_identifier":
            return node.named_children[0]
        case "arg_instruction" | "env_pair" | "variable_assignment":
            names = (child.child_by_field_name("name") for child in (node, *node.named_children))
            return next(filter(None, names), None)
        case "variable_declarator" if (name := node.child_by_field_name("name")) and "pattern" in name.type:
            return None
    return name_of(node)


def _scope(named: Node) -> str:
    """`Cart` in C++'s `Cart::add`, and in Ruby's `class Cart::Item`."""
    scope = named.child_by_field_name("scope")
    return text_of(scope).replace("::", ".") if scope else ""


def _receiver(node: Node) -> str:
    """The type of a method in Go."""
    receiver = node.child_by_field_name("receiver")
    if not receiver or not receiver.named_children:
        return ""
    return text_of(receiver).strip("()").partition("[")[0].split()[-1].lstrip("*")
