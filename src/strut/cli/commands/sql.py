import click

from strut.base.safe_text import one_line
from strut.cli.options import Command, corpus_option, opened, wants_json
from strut.cli.output import print_json, print_result, table


@click.command("sql", cls=Command)
@click.argument("query")
@corpus_option
@click.option(
    "--limit", type=click.IntRange(min=1), default=100_000, metavar="N", help="Rows to return. Default: 100,000."
)
def command(query: str, corpus: tuple[str, ...], limit: int) -> None:
    """Run QUERY, one SELECT statement in SQLite's dialect, on the tables that `strut tables` lists.

    Example: strut sql "SELECT status, count(*) FROM documents GROUP BY status"
    """
    with opened() as strut:
        result = strut.sql(query, corpus=corpus, limit=limit)
    if wants_json():
        print_json({"columns": result.columns, "rows": result.rows} | ({"notes": result.notes} if result.notes else {}))
        return
    rows = [["" if value is None else value for value in row] for row in result.rows]
    print_result(result, table(result.columns, rows), note="\n".join(map(one_line, result.notes)))
