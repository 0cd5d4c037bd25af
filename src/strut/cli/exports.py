"""The `--html` and `--csv` options, which write a run to files."""

import os
from pathlib import Path
from typing import Any

import click

from strut.base.folders import write_atomically
from strut.base.safe_text import one_line
from strut.cli.options import all_of, settings


def _writable(context: click.Context, parameter: click.Parameter, file: Path | None) -> Path | None:
    """Check the path before the run, so that the run's work is not lost."""
    if file and not (file.resolve().parent.is_dir() and os.access(file.resolve().parent, os.W_OK)):
        raise click.BadParameter(f"{file.parent} is not a writable folder.")
    if file and file.exists() and not file.is_file():
        raise click.BadParameter(f"{file} is not a regular file.")
    return file


_FILE: dict[str, Any] = {"type": click.Path(dir_okay=False, path_type=Path), "metavar": "FILE", "callback": _writable}
export_options = all_of(
    click.option("--html", help="Also write the run as a self-contained HTML page.", **_FILE),
    click.option("--csv", help="Also write the answer's rows as CSV.", **_FILE),
)


def write_exports(run: str, html: Path | None, csv: Path | None, at: int | None = None) -> None:
    if not (html or csv):
        return
    from strut.api import Strut
    from strut.presentation.csv_export import export_csv
    from strut.presentation.html.report import as_html
    from strut.service.requests.base import Query

    with Strut(settings()["workspace"]) as strut:
        length = None if at is None else max(at, 1)
        state = strut.call(Query(lambda container, report: container.for_reading().journal.state(run, length)))
        if html:
            write_atomically(html, as_html(state, strut.cite))
        if csv:
            write_atomically(csv, export_csv(state))
    for file in filter(None, (html, csv)):
        click.echo(one_line(f"Wrote {file}."), err=True)
