"""Results on standard output: JSON for programs, styled text on a terminal, plain text in a pipe."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from strut.base.errors import as_strut_error
from strut.base.safe_text import counted, listed, one_line, printable
from strut.cli.exports import write_exports
from strut.cli.options import opened, wants_json

if TYPE_CHECKING:
    from strut.agent import Outcome
    from strut.api import Strut
    from strut.index import Passage
    from strut.presentation.results import Result
    from strut.presentation.undo_result import Undone

MAX_FILES_NAMED = 50


def print_json(value: object) -> None:
    print(json.dumps(value, default=public_fields))


def print_result(data: object, *lines: str, note: str = "") -> None:
    """Print `data` with --json. Otherwise print the lines, and the note on standard error."""
    if wants_json():
        print_json(data)
        return
    for line in lines:
        click.echo(line)
    if note:
        click.echo(note, err=True)


def print_data(output: dict[str, Any]) -> None:
    """Print one tool's output."""
    print_result({"ok": True, "data": output}, json.dumps(output, indent=2))


def public_fields(result: Any) -> dict[str, Any]:
    """A result's fields, under their JSON names."""
    if not is_dataclass(result):
        return dict(result.model_dump(mode="json"))
    names = {field.metadata.get("json", field.name): field.name for field in fields(result)}
    return {public: getattr(result, name) for public, name in names.items() if public}


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[one_line(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    first, *rest = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join([click.style(first, bold=True), *rest])


def passage_heading(passage: "Passage") -> str:
    stale = click.style("  (stale: the file has changed since)", fg="yellow") if passage.stale else ""
    where = click.style(one_line(passage.place), fg="cyan", bold=True)
    return f"{where}  {one_line(' › '.join(filter(None, [passage.title, *passage.section])))}{stale}"


def run_and_print(
    run: Callable[["Strut"], "Result | dict[str, Any]"], html: Path | None = None, csv: Path | None = None
) -> None:
    """Print the run's result, or its partial result if it stopped early."""
    from strut.service.run_driver import RunStopped

    try:
        with opened() as strut:
            answer = run(strut)
    except RunStopped as stopped:
        if wants_json() or any(getattr(stopped.result, name, None) for name in ("rows", "changes", "git")):
            _print_answer(stopped.result)
            stopped.is_printed = True
        write_exports(stopped.result.run, html, csv)
        raise
    if isinstance(answer, dict):
        print_data(answer)
        return
    _print_answer(answer)
    try:
        write_exports(answer.run, html, csv)
    except OSError as cause:
        error = as_strut_error(cause)
        error.is_printed = True
        raise error from cause


def _print_answer(answer: "Result") -> None:
    from strut.presentation.undo_result import Undone

    if wants_json():
        print_json(answer)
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


def diff_lines(diff: str) -> list[str]:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return [click.style(line, fg=colours.get(line[:1])) for line in printable(diff).splitlines()]


def _print_outcome(outcome: "Outcome") -> None:
    for line in diff_lines(outcome.diff):
        click.echo(line)
    click.echo(printable(f"\n{outcome.answer}\n" if outcome.diff else f"{outcome.answer}\n"))
    if outcome.is_proposal:
        click.echo('This is a plan. To carry it out, run `strut do --continue "Go ahead"`.')
    click.echo(one_line(f"Changed {listed(outcome.changes)}.") if outcome.changes else "No file was changed.")
    for action in outcome.git:
        click.echo(one_line(f"Done in git: {action}."))
    for warning in outcome.warnings:
        click.secho(one_line(warning), fg="yellow")


def _print_undone(undone: "Undone") -> None:
    for name in undone.restored[:MAX_FILES_NAMED]:
        click.echo(one_line(f"Reverted {name}"))
    for name in undone.kept[:MAX_FILES_NAMED]:
        click.secho(one_line(f"Kept {name}: {undone.reasons[name]}."), fg="yellow")
    counts = f"{counted(len(undone.restored), 'file')} reverted and {len(undone.kept):,} kept"
    done = f"Went back to before turn {undone.turn}" if undone.turn else f"Undid {undone.undone}"
    click.echo(f"{done}: {counts}. To reverse this, run `strut undo {undone.run}`.")
