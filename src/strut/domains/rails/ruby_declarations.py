"""What one Ruby file declares: its classes and modules with their macros and methods, and the constants that it uses."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tree_sitter import Node

from strut.code.syntax.definitions import text_of
from strut.domains.rails.ruby_literals import RubyCall, calls, is_literal, parsed, value_of
from strut.plugin import Data

_CONSTANT = re.compile(r"""#(?!\{).*|'[^'\n]*'|"[^"#\n]*"|(?<![\w:.@$])(?:::)?([A-Z]\w*(?:::[A-Z]\w*)*)""")
_EXAMPLE = re.compile(r"(?m)^[ \t]*(?:(?:it|specify|scenario|example|test)\b[ ({]|def test_)")
_DESCRIBED = re.compile(r"""(?m)^[ \t]*(?:RSpec\.)?describe[ (]+["']?(?:::)?([A-Z][\w:]*)""")


class Macro(Data):
    """A call in a class's body."""

    name: str
    words: list[str]
    options: dict[str, Any]
    line: int
    text: str
    is_dynamic: bool
    """Its first argument can't be read."""
    condition: str


class Method(Data):
    name: str
    line: int
    is_public: bool
    of_class: bool
    returns: str | None
    """The literal that the method returns, if that is all it does."""


class RubyClass(Data):
    name: str
    superclass: str
    is_module: bool
    path: str
    line: int
    macros: list[Macro]
    methods: list[Method]

    def named(self, *names: str) -> list[Macro]:
        return [macro for macro in self.macros if macro.name in names]


class FileOutline(Data):
    declared: list[RubyClass] = []
    constants: dict[str, int] = {}
    """The line of each constant's first use."""
    describes: list[str] = []
    examples: int = 0
    has_errors: bool = False


def outline(path: str, text: str) -> FileOutline:
    constants: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for name in filter(None, _CONSTANT.findall(line[:2000])):
            constants.setdefault(name, number)
    if not path.endswith(".rb"):
        return FileOutline(constants=constants)
    root = parsed(text)
    declared = list(_declared(path, root, ""))
    if root.has_error:
        # One method that is half written can hide its class, whose macros are above the methods.
        head = re.split(r"(?m)^[ \t]*def ", text, maxsplit=1)[0]
        repaired = (list(_declared(path, parsed(head + "\nend" * ends), "")) for ends in range(1, 5))
        declared = max([declared, *repaired], key=len)
    return FileOutline(
        declared=declared,
        constants=constants,
        describes=_DESCRIBED.findall(text),
        examples=len(_EXAMPLE.findall(text)),
        has_errors=root.has_error,
    )


def _declared(path: str, parent: Node, outer: str) -> Iterator[RubyClass]:
    for node in parent.named_children:
        if node.type == "ERROR":
            yield from _declared(path, node, outer)
        elif node.type in {"class", "module"} and (named := node.child_by_field_name("name")):
            name = text_of(named)
            name = f"{outer}::{name}" if outer and not name.startswith("::") else name.removeprefix("::")
            body, superclass = node.child_by_field_name("body"), node.child_by_field_name("superclass")
            yield RubyClass(
                name=name,
                superclass=text_of(superclass).lstrip("< ") if superclass else "",
                is_module=node.type == "module",
                path=path,
                line=node.start_point[0] + 1,
                macros=list(_macros(calls(body), {})) if body else [],
                methods=list(_methods(body)) if body else [],
            )
            yield from _declared(path, body, name) if body else ()


def _macros(statements: Iterator[RubyCall], shared: Mapping[str, Any]) -> Iterator[Macro]:
    for call in statements:
        if call.name in {"included", "prepended", "with_options", "concerning"}:
            yield from _macros(call.inner(), {**shared, **call.options})
        elif call.name not in {"private", "protected", "public"}:
            is_loop = call.name.startswith("each") and bool(call.receiver)
            is_dynamic = is_loop or any(
                not (is_literal(first) or isinstance(first, list)) for first in call.arguments[:1]
            )
            words = call.words
            if call.name in {"include", "prepend", "abstract_class="}:
                words = [str(argument).removeprefix("::") for argument in call.arguments]
            yield Macro(
                name=call.name,
                words=words,
                options={**shared, **call.options},
                line=call.line,
                text=call.text,
                is_dynamic=is_dynamic,
                condition=call.condition,
            )


def _methods(body: Node) -> Iterator[Method]:
    is_public = True
    hidden = {word for call in calls(body) if call.name in {"private", "protected"} for word in call.words}
    for node in body.named_children:
        if node.type == "identifier" and text_of(node) in {"private", "protected", "public"}:
            is_public = text_of(node) == "public"
        elif node.type in {"method", "singleton_method"} and (named := node.child_by_field_name("name")):
            inner = node.child_by_field_name("body")
            statements = [] if inner is None else inner.named_children if inner.type == "body_statement" else [inner]
            value = value_of(statements[0], {}) if len(statements) == 1 else None
            name, of_class = text_of(named), node.type == "singleton_method"
            yield Method(
                name=name,
                line=node.start_point[0] + 1,
                is_public=of_class or (is_public and name not in hidden),
                of_class=of_class,
                returns=value[:200] if value and is_literal(value) else None,
            )
