import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from strut.base.errors import InputError
from strut.base.safe_text import one_line
from strut.cli.options import Command, corpus_option, opened, where_option
from strut.cli.output import passage_heading, print_json, print_result

if TYPE_CHECKING:
    from strut.index import Hit


@click.command("search", cls=Command)
@click.argument("query", required=False)
@click.option(
    "--queries",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSONL file of {_id, text}. Prints a line of JSON for each.",
)
@corpus_option
@where_option
@click.option("--limit", type=click.IntRange(min=1), default=10, metavar="N", help="Hits to return. Default: 10.")
@click.option("--documents", is_flag=True, help="Show only the best passage of each document.")
def command(query: str | None, queries: Path | None, **options: Any) -> None:
    """Find the passages that best match QUERY, by keywords and meaning.

    Example: strut search "retry with backoff" --limit 5
    """
    if (query is None) == (queries is None):
        raise click.UsageError("Give either QUERY or --queries.", click.get_current_context())
    with opened() as strut:
        if queries:
            for name, text in list(_read_queries(queries)):
                print_json({"query_id": name, "hits": strut.search(text, **options) if text.strip() else []})
            return
        hits = strut.search(query or "", **options)
    print_result({"hits": hits}, "\n".join(map(_describe, hits)) or "No hits.")


def _read_queries(file: Path) -> Iterator[tuple[object, str]]:
    from strut.base.decoding import decode

    for number, line in enumerate(decode(file.read_bytes()).split("\n"), 1):
        if line.strip():
            try:
                record = json.loads(line)
                yield record["_id" if "_id" in record else "id"], record["text"].strip()
            except (ValueError, LookupError, TypeError, AttributeError):
                raise InputError(f'{file}, line {number}, is not of the form {{"_id": ..., "text": "..."}}.') from None


def _describe(hit: "Hit") -> str:
    text = textwrap.fill(one_line(hit.text), 100, initial_indent="  ", subsequent_indent="  ", max_lines=3)
    return "\n".join([passage_heading(hit), text, click.style(f"  {hit.score:.2f}  {hit.chash[:22]}\n", dim=True)])
