from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from strut.base.folders import short_path
from strut.base.safe_text import counted, one_line
from strut.cli.options import Group, all_of, corpus_option, opened, where_option
from strut.cli.output import print_result, public_fields

if TYPE_CHECKING:
    from strut.index import Link

link_options = all_of(
    click.argument("source", metavar="FROM"),
    click.argument("target", metavar="TO"),
    click.option("--type", "link_type", required=True, metavar="T", help="Such as cites, requires or supersedes."),
    corpus_option,
)


@click.group("catalog", cls=Group)
def command() -> None:
    """List documents, their aspects (metadata fields), and the links between them.

    A DOCUMENT is a name from search, a path, or an id such as RDR-4. If it is ambiguous, write CORPUS:DOCUMENT.

    Example: strut catalog links RDR-4 --type requires --direction in
    """


@command.command("list")
@corpus_option
@where_option
def list_documents(corpus: tuple[str, ...], where: str | None) -> None:
    """List every document, or those that match --where.

    Example: strut catalog list --where status=Final
    """
    with opened() as strut:
        entries = strut.catalog.documents(corpus=corpus, where=where)
    lines = (
        f"{one_line(f'{entry.corpus}:{entry.document}')}  {click.style(one_line(entry.title), dim=True)}"
        for entry in entries
    )
    print_result({"documents": entries}, *lines, note=counted(len(entries), "document"))


@command.command()
@click.argument("document")
@corpus_option
def show(document: str, corpus: tuple[str, ...]) -> None:
    """Show a document's aspects and links.

    Example: strut catalog show RDR-4
    """
    with opened() as strut:
        entry, edges = strut.catalog.show(document, corpus=corpus), strut.catalog.links(document, corpus=corpus)
    lines = [click.style(one_line(f"{entry.title} ({short_path(entry.path)})"), bold=True)]
    for key, value in entry.aspects.items():
        lines.append("  " + one_line(f"{key}: {value if isinstance(value, str) else ', '.join(value)}"))
    print_result(public_fields(entry) | {"links": edges}, *lines, "", _describe_all(edges))


@command.command()
@click.argument("document")
@click.option(
    "--type", "--purpose", "types", multiple=True, metavar="T", help="Only this link type or purpose. Repeatable."
)
@click.option("--direction", type=click.Choice(["in", "out", "both"]), default="both", help="Default: both.")
@click.option("--depth", type=click.IntRange(min=1), default=1, metavar="N", help="Links to follow. Default: 1.")
@corpus_option
def links(document: str, **filters: Any) -> None:
    """Follow the links from and to a document.

    Example: strut catalog links RDR-4 --type requires --depth 2
    """
    with opened() as strut:
        edges = strut.catalog.links(document, **filters)
    print_result({"links": edges}, _describe_all(edges))


@command.command()
@link_options
def link(source: str, target: str, link_type: str, corpus: tuple[str, ...]) -> None:
    """Add a link of your own. Re-indexing keeps it.

    Example: strut catalog link RDR-4 RDR-9 --type implements
    """
    with opened() as strut:
        added = strut.catalog.link(source, target, link_type, corpus=corpus)
    print_result({"links": [added]}, _describe(added))


@command.command()
@link_options
def unlink(source: str, target: str, link_type: str, corpus: tuple[str, ...]) -> None:
    """Remove a link that you added.

    Example: strut catalog unlink RDR-4 RDR-9 --type implements
    """
    with opened() as strut:
        removed = strut.catalog.unlink(source, target, link_type, corpus=corpus)
    print_result({"links": [removed]}, f"Removed: {_describe(removed)}")


@command.command()
def setup() -> None:
    """Read every file again, and rebuild its aspects and links.

    Example: strut catalog setup
    """
    with opened() as strut:
        documents = sum(result.added + result.updated + result.unchanged for result in strut.index(reread=True))
        counts, plans = strut.catalog.count_links(), len(strut.plans.list())
    by_type = "".join(f"\n  {name}: {count:,}" for name, count in counts.items())
    total = counted(sum(counts.values()), "derived link")
    text = f"{counted(documents, 'document')}, {counted(plans, 'plan')}, {total}{by_type}"
    print_result({"documents": documents, "links": counts, "plans": plans}, text)


@command.command()
@click.argument("corpus")
def forget(corpus: str) -> None:
    """Remove a corpus from the index. Its files and your links are kept.

    Runs that read it keep its text and citations until you prune them. `strut forget` erases those too.

    Example: strut catalog forget docs
    """
    with opened() as strut:
        removed = strut.forget(corpus)
    text = f"Forgot {one_line(corpus)}: {counted(removed, 'document')}."
    print_result({"corpus": corpus, "removed": removed}, text)


def _describe_all(edges: Sequence["Link"]) -> str:
    return "\n".join(map(_describe, edges)) or "No links."


def _describe(edge: "Link") -> str:
    source, target = edge.source, edge.target
    if edge.source_corpus != edge.target_corpus:
        source, target = f"{edge.source_corpus}:{source}", f"{edge.target_corpus}:{target}"
    owner = " (yours)" if edge.by == "user" else ""
    return f"{one_line(source)} {click.style(edge.type, fg='cyan')} {one_line(target)}{owner}"
