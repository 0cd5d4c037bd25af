from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import click

from strut.base.folders import short_path
from strut.base.safe_text import counted, one_line
from strut.cli.options import all_of, common_options, corpus_option, opened, where_option
from strut.cli.output import print_json, print_result, public_fields

if TYPE_CHECKING:
    from strut.index import Link

link_options = all_of(
    click.argument("source", metavar="FROM"),
    click.argument("target", metavar="TO"),
    click.option("--type", "link_type", required=True, metavar="T", help="Such as cites, requires or supersedes."),
    corpus_option,
    common_options,
)


@click.group("catalog")
def command() -> None:
    """List documents, their aspects (metadata fields), and the links between them.

    A DOCUMENT is a name from search, a path, or an id such as RDR-4. If it is ambiguous, write CORPUS:DOCUMENT.

    Example: strut catalog links RDR-4 --type requires --direction in
    """


@command.command("list")
@corpus_option
@where_option
@common_options
def list_documents(corpus: tuple[str, ...], where: str | None, workspace: str | None, as_json: bool) -> None:
    """List every document, or those that match --where.

    Example: strut catalog list --where status=Final
    """
    with opened(workspace) as strut:
        entries = strut.catalog.documents(corpus=corpus, where=where)
    if as_json:
        print_json({"documents": entries})
        return
    for entry in entries:
        click.echo(f"{one_line(f'{entry.corpus}:{entry.document}')}  {click.style(one_line(entry.title), dim=True)}")
    click.echo(counted(len(entries), "document"), err=True)


@command.command()
@click.argument("document")
@corpus_option
@common_options
def show(document: str, corpus: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """Show a document's aspects and links.

    Example: strut catalog show RDR-4
    """
    with opened(workspace) as strut:
        entry, edges = strut.catalog.show(document, corpus=corpus), strut.catalog.links(document, corpus=corpus)
    if as_json:
        print_json(public_fields(entry) | {"links": edges})
        return
    click.secho(one_line(f"{entry.title} ({short_path(entry.path)})"), bold=True)
    for key, value in entry.aspects.items():
        click.echo("  " + one_line(f"{key}: {value if isinstance(value, str) else ', '.join(value)}"))
    click.echo()
    _describe(edges)


@command.command()
@click.argument("document")
@click.option(
    "--type", "--purpose", "types", multiple=True, metavar="T", help="Only this link type or purpose. Repeatable."
)
@click.option("--direction", type=click.Choice(["in", "out", "both"]), default="both", help="Default: both.")
@click.option("--depth", type=click.IntRange(min=1), default=1, metavar="N", help="Links to follow. Default: 1.")
@corpus_option
@common_options
def links(
    document: str,
    types: tuple[str, ...],
    direction: Literal["in", "out", "both"],
    depth: int,
    corpus: tuple[str, ...],
    workspace: str | None,
    as_json: bool,
) -> None:
    """Follow the links from and to a document.

    Example: strut catalog links RDR-4 --type requires --depth 2
    """
    with opened(workspace) as strut:
        edges = strut.catalog.links(document, corpus=corpus, types=types, direction=direction, depth=depth)
    _print_links(edges, as_json=as_json)


@command.command()
@link_options
def link(
    source: str, target: str, link_type: str, corpus: tuple[str, ...], workspace: str | None, as_json: bool
) -> None:
    """Add a link of your own. Re-indexing keeps it.

    Example: strut catalog link RDR-4 RDR-9 --type implements
    """
    with opened(workspace) as strut:
        added = strut.catalog.link(source, target, link_type, corpus=corpus)
    _print_links([added], as_json=as_json)


@command.command()
@link_options
def unlink(
    source: str, target: str, link_type: str, corpus: tuple[str, ...], workspace: str | None, as_json: bool
) -> None:
    """Remove a link that you added.

    Example: strut catalog unlink RDR-4 RDR-9 --type implements
    """
    with opened(workspace) as strut:
        removed = strut.catalog.unlink(source, target, link_type, corpus=corpus)
    _print_links([removed], as_json=as_json, prefix="Removed: ")


@command.command()
@common_options
def setup(workspace: str | None, as_json: bool) -> None:
    """Read every file again, and rebuild its aspects and links.

    Example: strut catalog setup
    """
    with opened(workspace) as strut:
        documents = sum(result.added + result.updated + result.unchanged for result in strut.index(reread=True))
        counts, plans = strut.catalog.count_links(), len(strut.plans.list())
    by_type = "".join(f"\n  {name}: {count:,}" for name, count in counts.items())
    total = counted(sum(counts.values()), "derived link")
    text = f"{counted(documents, 'document')}, {counted(plans, 'plan')}, {total}{by_type}"
    print_result({"documents": documents, "links": counts, "plans": plans}, text, as_json=as_json)


@command.command()
@click.argument("corpus")
@common_options
def forget(corpus: str, workspace: str | None, as_json: bool) -> None:
    """Remove a corpus from the index. Its files and your links are kept.

    Runs that read it keep its text and citations until you prune them. `strut forget` erases those too.

    Example: strut catalog forget docs
    """
    with opened(workspace) as strut:
        removed = strut.forget(corpus)
    text = f"Forgot {one_line(corpus)}: {counted(removed, 'document')}."
    print_result({"corpus": corpus, "removed": removed}, text, as_json=as_json)


def _print_links(edges: Sequence["Link"], *, as_json: bool, prefix: str = "") -> None:
    if as_json:
        print_json({"links": edges})
    else:
        _describe(edges, prefix)


def _describe(edges: Sequence["Link"], prefix: str = "") -> None:
    for edge in edges:
        source, target = edge.source, edge.target
        if edge.source_corpus != edge.target_corpus:
            source, target = f"{edge.source_corpus}:{source}", f"{edge.target_corpus}:{target}"
        owner = " (yours)" if edge.by == "user" else ""
        click.echo(f"{prefix}{one_line(source)} {click.style(edge.type, fg='cyan')} {one_line(target)}{owner}")
    if not edges:
        click.echo("No links.")
