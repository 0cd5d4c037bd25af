"""Results on standard output: JSON for programs, styled text on a terminal, plain text in a pipe."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from strut.base.errors import as_strut_error
from strut.base.folders import place
from strut.base.safe_text import counted, listed, one_line, printable
from strut.cli.exports import Exports
from strut.cli.options import opened

if TYPE_CHECKING:
    from strut.agent import Outcome
    from strut.api import Strut
    from strut.index import Passage
    from strut.presentation.results import Result
    from strut.presentation.undo_result import Undone

MAX_FILES_NAMED = 50
NO_EXPORTS = Exports()


def print_json(value: object) -> None:
    print(json.dumps(value, default=public_fields))


def print_result(data: object, text: str, *, as_json: bool) -> None:
    click.echo(json.dumps(data, default=public_fields) if as_json else text)


def print_data(output: dict[str, Any], *, as_json: bool) -> None:
    """Print one tool's output."""
    print(json.dumps({"ok": True, "data": output}) if as_json else json.dumps(output, indent=2))


def public_fields(result: Any) -> dict[str, Any]:
    """A result's fields, under their JSON names."""
    names = {field.metadata.get("json", field.name): field.name for field in fields(result)}
    return {public: getattr(result, name) for public, name in names.items() if public}


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns. The first row is the heading."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        click.secho("  ".join(map(str.ljust, row, widths)).rstrip(), bold=number == 0)


def print_heading(passage: "Passage") -> None:
    stale = click.style("  (stale: the file has changed since)", fg="yellow") if passage.stale else ""
    click.secho(one_line(place(passage.path, passage.lines[0], passage.page)), fg="cyan", bold=True, nl=False)
    click.echo(f"  {one_line(' › '.join(filter(None, [passage.title, *passage.section])))}{stale}")


def run_and_print(
    run: Callable[["Strut"], "Result | dict[str, Any]"],
    settings: dict[str, Any],
    *,
    as_json: bool,
    exports: Exports = NO_EXPORTS,
) -> None:
    """Print the run's result, or its partial result if it stopped early."""
    from strut.service.run_driver import RunStopped

    try:
        with opened(**settings) as strut:
            answer = run(strut)
    except RunStopped as stopped:
        if as_json or getattr(stopped.result, "rows", None) or getattr(stopped.result, "changes", None):
            _print_answer(stopped.result, as_json=as_json)
            stopped.is_printed = True
        exports.write(settings["workspace"], stopped.result.run)
        raise
    if isinstance(answer, dict):
        print_data(answer, as_json=as_json)
        return
    _print_answer(answer, as_json=as_json)
    try:
        exports.write(settings["workspace"], answer.run)
    except OSError as cause:
        error = as_strut_error(cause)
        error.is_printed = True
        raise error from cause


def _print_answer(answer: "Result", *, as_json: bool) -> None:
    from strut.presentation.undo_result import Undone

    if as_json:
        print_json(answer.model_dump(mode="json"))
    elif isinstance(answer, Undone):
        _print_undone(answer)
    else:
        from strut.agent import Outcome  # Only here, so that `strut undo` does not load the agent.

        if isinstance(answer, Outcome):
            _print_outcome(answer)
        else:
            print_markdown(answer.answer)


def print_markdown(text: str) -> None:
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(text, hyperlinks=False))
    else:
        print(text)


def print_diff(diff: str) -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    for line in printable(diff).splitlines():
        click.secho(line, fg=colours.get(line[:1]))


def _print_outcome(outcome: "Outcome") -> None:
    print_diff(outcome.diff)
    click.echo(printable(f"\n{outcome.answer}\n" if outcome.diff else f"{outcome.answer}\n"))
    click.echo(one_line(f"Changed {listed(outcome.changes)}.") if outcome.changes else "No file was changed.")
    for warning in outcome.warnings:
        click.secho(one_line(warning), fg="yellow")


def _print_undone(undone: "Undone") -> None:
    for name in undone.restored[:MAX_FILES_NAMED]:
        click.echo(one_line(f"Reverted {name}"))
    for name in undone.kept[:MAX_FILES_NAMED]:
        click.secho(one_line(f"Kept {name}: {undone.reasons[name]}."), fg="yellow")
    counts = f"{counted(len(undone.restored), 'file')} reverted and {len(undone.kept):,} kept"
    click.echo(f"Undid {undone.undone}: {counts}. To reverse this, run `strut undo {undone.run}`.")
