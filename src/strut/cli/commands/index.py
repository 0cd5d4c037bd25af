from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import click

from strut.base.safe_text import counted, one_line
from strut.cli.options import Command, cluster_option, opened, run_options
from strut.cli.output import print_result

if TYPE_CHECKING:
    from strut.index import Indexed

COUNTS = ("added", "updated", "removed", "unchanged")
EXAMPLES = 3


@click.command("index", cls=Command)
@click.argument("paths", nargs=-1)
@click.option("--corpus", metavar="NAME", help="Put all paths in this corpus. Default: one corpus for each path.")
@click.option("--include", multiple=True, metavar="GLOB", help="Only files that match. Repeatable.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Skip files that match. Repeatable.")
@click.option("--extract", metavar="FIELDS", help="Have the model extract and store these fields of each document.")
@cluster_option
@run_options
def command(
    paths: tuple[str, ...],
    corpus: str | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    extract: str | None,
    yes: bool,
) -> None:
    """Index PATHS, reading only what has changed. With no path, refresh everything that is indexed.

    Example: strut index docs --exclude "drafts/"
    """
    with opened() as strut:
        results = strut.index(paths, corpus=corpus, include=include or None, exclude=exclude or None, yes=yes)
        extracted = (
            strut.extract_aspects(extract, corpus=[result.corpus for result in results], yes=yes) if extract else None
        )
    data, lines = _combined(results), [line for result in results for line in _describe(result)]
    if extracted is not None:
        data["extracted"] = extracted
        lines.append(f"Stored new aspects of {counted(extracted, 'document')}.")
    print_result(data, *lines)


def _combined(results: Sequence["Indexed"]) -> dict[str, object]:
    return {
        "corpus": ",".join(result.corpus for result in results),
        **{name: sum(getattr(result, name) for result in results) for name in (*COUNTS, "chunks")},
        "skipped": [skipped for result in results for skipped in result.skipped],
    }


def _describe(result: "Indexed") -> Iterator[str]:
    changes = ", ".join(f"{getattr(result, name):,} {name}" for name in COUNTS)
    yield f"{one_line(result.corpus)}: {changes}; {counted(result.chunks, 'chunk')}"
    for reason, group in groupby(sorted(result.skipped, key=lambda item: item.reason), lambda item: item.reason):
        paths = [skipped.path for skipped in group]
        more = f" and {len(paths) - EXAMPLES:,} more (--json lists all)" if len(paths) > EXAMPLES else ""
        yield "  " + one_line(f"skipped {', '.join(paths[:EXAMPLES])}{more}: {reason}")
