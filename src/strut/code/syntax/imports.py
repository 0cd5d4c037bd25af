"""What a source file imports, as paths without their suffix.

A path that starts with a dot is relative to the file's folder. Any other may lie under any source root.
"""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

DEEPEST = 4

_IMPORT = re.compile(r"import|include|require|^use_declaration|namespace_use_declaration|mod_item|export_statement")
_SCRIPT_IMPORT = re.compile(r"""(?:(?:import|export)\b[^;=("']*?(?:from)?\s*|(?:require|import)\()["'](\.[^"']*)""")
_QUOTED = re.compile(r"""["'<]([^"'<>\s]+)["'>]""")
_SUFFIX = re.compile(r"\.(?:[cm]?[jt]sx?|h|hh|hpp|hxx|dart|php|rb)$")


def imports(root: Node, language: str) -> list[tuple[str, ...]]:
    """For each import, the paths that it may refer to, the most likely first."""
    read = _READERS.get(language)
    return [paths for statement in _statements(root, DEEPEST) for paths in read(statement)] if read else []


def _statements(parent: Node, depth: int) -> Iterator[str]:
    for node in parent.named_children:
        called = node.child_by_field_name("method") or node.child_by_field_name("function")
        if _IMPORT.search(node.type) or (called and called.text in {b"require", b"require_relative"}):
            yield (node.text or b"")[:4000].decode(errors="replace")
        elif depth:
            yield from _statements(node, depth - 1)


def _python(statement: str) -> Iterator[tuple[str, ...]]:
    statement = re.sub(r"#.*|(?<!\s)\s++as\s+\w+", "", statement)
    if match := re.match(r"from\s+(\.*)([\w.]*)\s+import(.*)", statement, re.DOTALL):
        relative = [".", *[".."] * (len(match[1]) - 1)] if match[1] else []
        module = "/".join(filter(None, [*relative, *match[2].split(".")]))
        yield from ((f"{module}/{name}", module) for name in re.findall(r"\w+|\*", match[3]))
    else:
        yield from ((module.replace(".", "/"),) for module in re.findall(r"[\w.]+", statement)[1:])


def _script(statement: str) -> Iterator[tuple[str, ...]]:
    if match := _SCRIPT_IMPORT.match(statement):
        yield (_SUFFIX.sub("", match[1]),)


def _quoted(statement: str) -> Iterator[tuple[str, ...]]:
    """C includes, Dart imports, Ruby and PHP requires: beside the file, or else under a source root."""
    if match := _QUOTED.search(statement):
        path = _SUFFIX.sub("", re.sub(r"^package:\w+/", "", match[1])).lstrip("/")
        if statement.startswith("#"):
            path = match[1]
        yield (path,) if re.match(r"require[ (]+['\"]\w|#\s*include\s*<", statement) else (f"./{path}", path)


def _dotted(statement: str) -> Iterator[tuple[str, ...]]:
    if match := re.match(r"(?:import|use)\s+(?:static\s+)?\\?([\w.\\]+)", statement):
        parts = re.split(r"[.\\]", match[1].rstrip("."))
        # PHP maps the first part of a namespace to a folder of any name.
        yield "/".join(parts), "/".join(parts[1:] if "\\" in match[1] else parts[:-1])
    else:
        yield from _quoted(statement)


def _rust(statement: str) -> Iterator[tuple[str, ...]]:
    if match := re.search(r"\bmod\s+(\w+)\s*;\Z", statement):
        yield f"./{match[1]}", match[1]
    elif match := re.search(r"\buse\s+(crate|super)::([\w:]*)(?:\{(.*)\})?", statement, re.DOTALL):
        for member in (match[3] or "").split(","):
            parts = re.findall(r"\w+", f"{match[2]} {member}")
            start = "./" if match[1] == "super" else ""
            yield tuple(start + "/".join(parts[:end]) for end in range(len(parts), 0, -1))


def _go(statement: str) -> Iterator[tuple[str, ...]]:
    """A package is a folder. The start of its path names the module, and is not on disk."""
    for path in _QUOTED.findall(statement):
        parts = path.split("/")
        tails = tuple("/".join(parts[start:]) + "/" for start in range(1, len(parts)))
        yield tails if "." in parts[0] else (f"{path}/",)


_READERS: dict[str, Callable[[str], Iterator[tuple[str, ...]]]] = {
    "python": _python,
    "rust": _rust,
    "go": _go,
    **dict.fromkeys(["javascript", "typescript"], _script),
    **dict.fromkeys(["c", "cpp", "dart", "ruby"], _quoted),
    **dict.fromkeys(["java", "kotlin", "php"], _dotted),
}
