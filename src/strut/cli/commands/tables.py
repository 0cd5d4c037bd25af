import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from strut.base.safe_text import counted, listed, one_line
from strut.cli.options import Command, corpus_option, opened
from strut.cli.output import print_result

if TYPE_CHECKING:
    from strut.index import TableInfo

MOST_MEMBERS = 5


@click.command("tables", cls=Command)
@corpus_option
def command(corpus: tuple[str, ...]) -> None:
    """List the tables that `strut sql` can query, with their columns and what is in doubt.

    Example: strut tables --json
    """
    with opened() as strut:
        tables = strut.tables(corpus=corpus)
    print_result({"tables": tables}, "\n\n".join("\n".join(_describe(table)) for table in tables))


def _describe(table: "TableInfo") -> Iterator[str]:
    members = [
        *table.members[:MOST_MEMBERS],
        *[f"{len(table.members) - MOST_MEMBERS:,} more"] * (len(table.members) > MOST_MEMBERS),
    ]
    about = ", ".join(filter(None, [counted(table.rows, "row"), table.document or listed(members), table.title]))
    yield f"{click.style(one_line(table.name), fg='cyan', bold=True)}  {one_line(about)}"
    columns = (f"{column.name} ({' in '.join(filter(None, [column.type, column.unit]))})" for column in table.columns)
    yield _indented(", ".join(columns))
    for note in (*table.notes, *(note for column in table.columns for note in column.notes)):
        yield click.style(_indented(note), fg="yellow")


def _indented(text: str) -> str:
    return textwrap.fill(one_line(text), 100, initial_indent="  ", subsequent_indent="  ")
