import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from strut.base.errors import InputError
from strut.base.safe_text import counted, listed, one_line, printable
from strut.cli.options import all_of, common_options, opened, profile_option
from strut.cli.output import print_diff, print_json

if TYPE_CHECKING:
    from strut.api import Strut
    from strut.code.results import CodeResults

position = click.argument("position", metavar="FILE:LINE:COLUMN")
changing = all_of(profile_option, click.option("--yes", is_flag=True, help="Answer yes to approvals."), common_options)

_POSITION = re.compile(r"(.+):(-?\d{1,12}):(-?\d{1,12}):?", re.DOTALL)


@click.group("code")
def command() -> None:
    """Find your way in code, by a language server or else by its syntax.

    Lines and characters count from 1. A name that is defined once, such as Cart.add, can stand for a position.

    Example: strut code references src/cart.py:12:9
    """


@command.command()
@position
@common_options
def definition(position: str, **options: Any) -> None:
    """Show where the name at a position is defined.

    Example: strut code definition src/cart.py:12:9
    """
    is_name = not _POSITION.fullmatch(position) and _is_name(position)
    _show(
        lambda strut: strut.code.named(position) if is_name else strut.code.definition(*_at(strut, position)), **options
    )


@command.command()
@position
@common_options
def references(position: str, **options: Any) -> None:
    """Show where the name at a position is used.

    Example: strut code references Cart.add
    """
    _show(lambda strut: strut.code.references(*_at(strut, position)), **options)


@command.command()
@position
@common_options
def hover(position: str, **options: Any) -> None:
    """Show the type and documentation of the name at a position.

    Example: strut code hover src/cart.py:12:9
    """
    _show(lambda strut: strut.code.hover(*_at(strut, position)), lambda found: found.results[0].text, **options)


@command.command()
@click.argument("file", required=False)
@click.option("--query", metavar="TEXT", help="Search the whole workspace for symbols with this in their name.")
@common_options
def symbols(file: str | None, query: str | None, **options: Any) -> None:
    """Outline FILE.

    Example: strut code symbols src/cart.py
    """
    if (file is None) == (query is None):
        raise click.UsageError("Give either FILE or --query.", click.get_current_context())
    if file is None:
        _show(lambda strut: strut.code.search(query or ""), **options)
    else:
        _show(lambda strut: strut.code.symbols(_file(strut, file)), _outline, **options)


@command.command()
@click.argument("file")
@common_options
def diagnostics(file: str, **options: Any) -> None:
    """List the errors and warnings in FILE.

    Example: strut code diagnostics src/cart.py
    """
    _show(lambda strut: strut.code.diagnostics(_file(strut, file)), **options)


@command.command()
@click.argument("pattern")
@click.argument("path", required=False)
@common_options
def find(pattern: str, path: str | None, **options: Any) -> None:
    """Find code by its shape. In PATTERN, $X is any one node and $$$ any number. A tree-sitter query will do too.

    Example: strut code find 'log.warn($MESSAGE, $$$)' src
    """
    _show(lambda strut: strut.code.find(pattern, _file(strut, path) if path else "."), **options)


@command.command("map")
@click.argument("focus", nargs=-1)
@click.option("--tokens", default=1000, metavar="N", help="Its budget. Default: 1000.")
@common_options
def map_command(focus: tuple[str, ...], tokens: int, **options: Any) -> None:
    """List the definitions that the repository leans on most, or those around the names and paths in FOCUS.

    Example: strut code map --tokens 2000 Cart src/billing
    """
    from strut.code.repo_map import render_map

    _show(
        lambda strut: strut.code.map(" ".join(focus), tokens=tokens), lambda found: render_map(found.results), **options
    )


@command.command()
@position
@click.argument("name")
@changing
def rename(position: str, name: str, yes: bool, **options: Any) -> None:
    """Rename what is at a position to NAME, in all its files or in none. `strut undo` takes it back.

    Example: strut code rename src/cart.py:12:9 subtotal
    """
    _change(lambda strut: strut.code.rename(*_at(strut, position), name, yes=yes), **options)


@command.command()
@position
@click.option("--apply", "title", metavar="TITLE", help="Apply the action with these words in its title.")
@changing
def actions(position: str, title: str | None, yes: bool, **options: Any) -> None:
    """List the fixes and refactorings that the language server offers at a position.

    Example: strut code actions main.go:3:1 --apply "organize imports"
    """
    if title is None:
        _show(
            lambda strut: strut.code.actions(*_at(strut, position)),
            lambda found: "\n".join(each.name for each in found.results),
            **options,
        )
    else:
        _change(lambda strut: strut.code.apply(*_at(strut, position), title, yes=yes), **options)


@command.command("format")
@click.argument("file")
@changing
def format_command(file: str, yes: bool, **options: Any) -> None:
    """Have the language server format FILE.

    Example: strut code format main.go
    """
    _change(lambda strut: strut.code.format(_file(strut, file), yes=yes), **options)


def _is_name(given: str) -> bool:
    return re.fullmatch(r"[\w$]+(?:(?:\.|::|#)[\w$]+)*[?!]?", given) is not None and not Path(given).exists()


def _at(strut: "Strut", given: str) -> tuple[str, int, int]:
    if parts := _POSITION.fullmatch(given):
        return _file(strut, parts[1]), int(parts[2]), int(parts[3])
    if len(found := strut.code.named(given).results if _is_name(given) else ()) != 1:
        places = listed([f"{each.path}:{each.line}:{each.column}" for each in found[:8]], "or")
        raise InputError(
            f"{given} may be {places}. Name one."
            if found
            else f"{given} is neither FILE:LINE:COLUMN nor a name that is defined here."
        )
    return found[0].path, found[0].line, found[0].column


def _file(strut: "Strut", given: str) -> str:
    """From the current folder if that is in the workspace and has it, and else from the workspace."""
    here = Path(given).absolute()
    return str(here.relative_to(strut.workspace)) if here.is_relative_to(strut.workspace) and here.exists() else given


def _lines(found: "CodeResults") -> str:
    return "\n".join(one_line(str(each)) for each in found.results)


def _outline(found: "CodeResults") -> str:
    return "\n".join(
        f"{each.line:>5}  {'  ' * len(list(filter(None, each.container.split('.'))))}{each.kind} {each.name}"
        for each in found.results
    )


def _show(
    ask: Callable[["Strut"], "CodeResults"],
    drawn: Callable[["CodeResults"], str] = _lines,
    *,
    as_json: bool,
    **settings: Any,
) -> None:
    with opened(**settings) as strut:
        found = ask(strut)
    if as_json:
        print_json(found)
        return
    if found.results:
        click.echo(printable(drawn(found)))
    origin = "the language server" if found.source == "lsp" else "the syntax"
    click.secho(
        one_line(" ".join([f"{counted(len(found.results), 'result')}, from {origin}.", *found.notes])),
        dim=True,
        err=True,
    )


def _change(make: Callable[["Strut"], dict[str, Any]], *, as_json: bool, **settings: Any) -> None:
    with opened(**settings) as strut:
        made = make(strut)
    if as_json:
        print_json(made)
        return
    print_diff(made["diff"])
    said = (
        f"Changed {counted(len(made['changes']), 'file')}. `strut undo` takes that back."
        if made["changes"]
        else "Nothing needed changing."
    )
    click.echo(one_line(" ".join([said, *made["notes"]])))
