import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from strut.base.errors import InputError
from strut.base.safe_text import counted, listed, one_line, printable
from strut.cli.options import Group, all_of, opened, profile_option, yes_option
from strut.cli.output import diff_lines, print_result

if TYPE_CHECKING:
    from strut.api import Strut
    from strut.code.results import CodeResults

position = click.argument("position", metavar="FILE:LINE:COLUMN")
change_options = all_of(profile_option, yes_option)

_POSITION = re.compile(r"(.+):(-?\d{1,12}):(-?\d{1,12}):?", re.DOTALL)


@click.group("code", cls=Group)
def command() -> None:
    """Navigate and refactor code, using a language server if there is one, and otherwise the syntax.

    Lines and columns count from 1. In place of a position, you can give a name that is defined once: Cart.add.

    Example: strut code references src/cart.py:12:9
    """


@command.command()
@position
def definition(position: str) -> None:
    """Show where the name at a position is defined.

    Example: strut code definition src/cart.py:12:9
    """
    is_name = not _POSITION.fullmatch(position) and _is_name(position)
    _show(
        lambda strut: (
            strut.code.named(position) if is_name else strut.code.definition(*_parse_position(strut, position))
        )
    )


@command.command()
@position
def references(position: str) -> None:
    """Show where the name at a position is used.

    Example: strut code references Cart.add
    """
    _show(lambda strut: strut.code.references(*_parse_position(strut, position)))


@command.command()
@position
def hover(position: str) -> None:
    """Show the type and documentation of the name at a position.

    Example: strut code hover src/cart.py:12:9
    """
    _show(lambda strut: strut.code.hover(*_parse_position(strut, position)), lambda output: output.results[0].text)


@command.command()
@click.argument("file", required=False)
@click.option("--query", metavar="TEXT", help="Search the whole workspace for symbols with this in their name.")
def symbols(file: str | None, query: str | None) -> None:
    """List the classes, functions and other symbols in FILE.

    Example: strut code symbols src/cart.py
    """
    if (file is None) == (query is None):
        raise click.UsageError("Give either FILE or --query.", click.get_current_context())
    if file is None:
        _show(lambda strut: strut.code.search(query or ""))
    else:
        _show(lambda strut: strut.code.symbols(_file(strut, file)), _outline)


@command.command()
@click.argument("file")
def diagnostics(file: str) -> None:
    """List the errors and warnings in FILE.

    Example: strut code diagnostics src/cart.py
    """
    _show(lambda strut: strut.code.diagnostics(_file(strut, file)))


@command.command()
@click.argument("pattern")
@click.argument("path", required=False)
def find(pattern: str, path: str | None) -> None:
    """Find code by its structure. In PATTERN, $X matches one node and $$$ any number. A tree-sitter query also works.

    Example: strut code find 'log.warn($MESSAGE, $$$)' src
    """
    _show(lambda strut: strut.code.find(pattern, _file(strut, path) if path else "."))


@command.command("map")
@click.argument("focus", nargs=-1)
@click.option("--tokens", default=1000, metavar="N", help="The size of the map. Default: 1000.")
def map_command(focus: tuple[str, ...], tokens: int) -> None:
    """List the repository's most used definitions, or those related to the names and paths in FOCUS.

    Example: strut code map --tokens 2000 Cart src/billing
    """
    from strut.code.repo_map import render_map

    _show(lambda strut: strut.code.map(" ".join(focus), tokens=tokens), lambda output: render_map(output.results))


@command.command()
@position
@click.argument("name")
@change_options
def rename(position: str, name: str, yes: bool) -> None:
    """Rename the symbol at a position to NAME. Either every file is changed or none is. `strut undo` reverts it.

    Example: strut code rename src/cart.py:12:9 subtotal
    """
    _change(lambda strut: strut.code.rename(*_parse_position(strut, position), name, yes=yes))


@command.command()
@position
@click.option("--apply", "title", metavar="TITLE", help="Apply the action with these words in its title.")
@change_options
def actions(position: str, title: str | None, yes: bool) -> None:
    """List the fixes and refactorings that the language server offers at a position.

    Example: strut code actions main.go:3:1 --apply "organize imports"
    """
    if title is None:
        _show(
            lambda strut: strut.code.actions(*_parse_position(strut, position)),
            lambda output: "\n".join(item.name for item in output.results),
        )
    else:
        _change(lambda strut: strut.code.apply(*_parse_position(strut, position), title, yes=yes))


@command.command("format")
@click.argument("file")
@change_options
def format_command(file: str, yes: bool) -> None:
    """Have the language server format FILE.

    Example: strut code format main.go
    """
    _change(lambda strut: strut.code.format(_file(strut, file), yes=yes))


def _is_name(given: str) -> bool:
    return re.fullmatch(r"[\w$]+(?:(?:\.|::|#)[\w$]+)*[?!]?", given) is not None and not Path(given).exists()


def _parse_position(strut: "Strut", given: str) -> tuple[str, int, int]:
    if parts := _POSITION.fullmatch(given):
        return _file(strut, parts[1]), int(parts[2]), int(parts[3])
    definitions = strut.code.named(given).results if _is_name(given) else ()
    if not definitions:
        raise InputError(f"{given} is neither FILE:LINE:COLUMN nor a name that is defined here.")
    if len(definitions) > 1:
        places = listed([f"{item.path}:{item.line}:{item.column}" for item in definitions[:8]], "or")
        raise InputError(f"{given} is ambiguous. Use {places}.")
    return definitions[0].path, definitions[0].line, definitions[0].column


def _file(strut: "Strut", given: str) -> str:
    """Resolve a path from the current folder if the file is there and in the workspace, otherwise from the workspace."""
    here = Path(given).absolute()
    return str(here.relative_to(strut.workspace)) if here.is_relative_to(strut.workspace) and here.exists() else given


def _lines(output: "CodeResults") -> str:
    return "\n".join(one_line(str(item)) for item in output.results)


def _outline(output: "CodeResults") -> str:
    return "\n".join(
        f"{item.line:>5}  {'  ' * len(list(filter(None, item.container.split('.'))))}{item.kind} {item.name}"
        for item in output.results
    )


def _show(ask: Callable[["Strut"], "CodeResults"], render: Callable[["CodeResults"], str] = _lines) -> None:
    with opened() as strut:
        output = ask(strut)
    origin = "the language server" if output.source == "lsp" else "the syntax"
    summary = one_line(" ".join([f"{counted(len(output.results), 'result')}, from {origin}.", *output.notes]))
    lines = [printable(render(output))] if output.results else []
    print_result(output, *lines, note=click.style(summary, dim=True))


def _change(make: Callable[["Strut"], dict[str, Any]]) -> None:
    with opened() as strut:
        result = make(strut)
    changed = f"Changed {counted(len(result['changes']), 'file')}. `strut undo` reverts that."
    summary = one_line(" ".join([changed if result["changes"] else "Nothing needed changing.", *result["notes"]]))
    print_result(result, *diff_lines(result["diff"]), summary)
