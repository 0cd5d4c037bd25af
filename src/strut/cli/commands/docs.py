import click

from strut.base.safe_text import counted, one_line, printable
from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_markdown, print_result, print_table

docset_option = click.option("--docset", "docsets", multiple=True, metavar="NAME", help="Only this docset. Repeatable.")


@click.group("docs")
def command() -> None:
    """Download the documentation of libraries and languages from DevDocs, and search it offline.

    Example: strut docs add python~3.12
    """


@command.command()
@click.argument("source", metavar="SLUG|FOLDER")
@common_options
def add(source: str, workspace: str | None, as_json: bool) -> None:
    """Download a docset, or read one from a folder with index.json and db.json. To update one, add it again.

    Example: strut docs add flask
    """
    with opened(workspace) as strut:
        info = strut.docs.add(source)
    skipped = f" The pages of {info.skipped:,} more entries are missing." if info.skipped else ""
    size = f"{info.entries:,} entries on {counted(info.pages, 'page')}"
    print_result(info, one_line(f"Added {info.docset}: {size}.{skipped} {info.attribution}"), as_json=as_json)


@command.command()
@click.argument("query")
@docset_option
@click.option("--limit", type=click.IntRange(min=1), default=10, metavar="N", help="Hits to return. Default: 10.")
@common_options
def search(query: str, docsets: tuple[str, ...], limit: int, workspace: str | None, as_json: bool) -> None:
    """Search the docsets by name or by keywords. Those for this project's dependencies come first.

    Example: strut docs search "limit the size of uploads"
    """
    with opened(workspace) as strut:
        hits = strut.docs.search(query, docsets=docsets, limit=limit)
    if as_json:
        print_json({"hits": hits})
        return
    for hit in hits:
        click.secho(f"{one_line(hit.name)}  ", fg="cyan", bold=True, nl=False)
        click.secho(one_line(f"{hit.docset}/{hit.path}"), dim=True)
        click.echo(f"  {one_line(hit.text)[:160]}")
    if not hits:
        click.echo("No hits.")


@command.command()
@click.argument("words", nargs=-1, required=True, metavar="[DOCSET] ENTRY")
@docset_option
@common_options
def show(words: tuple[str, ...], docsets: tuple[str, ...], workspace: str | None, as_json: bool) -> None:
    """Print an entry as Markdown, by its name or its path.

    Example: strut docs show Flask.route
    """
    with opened(workspace) as strut:
        has_docset = len(words) > 1 and strut.docs.has(words[0])
        doc = strut.docs.show(" ".join(words[has_docset:]), docsets=(*docsets, *words[:has_docset]))
    if as_json:
        print_json(doc)
    else:
        print_markdown(printable(f"{doc.text}\n\n{doc.attribution}".strip()))


@command.command("list")
@common_options
def list_docsets(workspace: str | None, as_json: bool) -> None:
    """List the docsets on this machine.

    Example: strut docs list
    """
    with opened(workspace) as strut:
        docsets = strut.docs.list()
    if as_json:
        print_json({"docsets": docsets})
    elif docsets:
        rows = [(info.docset, info.version, info.entries, "uses it" if info.preferred else "") for info in docsets]
        print_table([("Docset", "Version", "Entries", "This project"), *rows])
    else:
        click.echo("There are no docsets yet. Get one with `strut docs add SLUG`.")


@command.command()
@click.argument("docset")
@common_options
def remove(docset: str, workspace: str | None, as_json: bool) -> None:
    """Delete a docset.

    Example: strut docs remove flask
    """
    with opened(workspace) as strut:
        slug = strut.docs.remove(docset)
    print_result({"removed": slug}, f"Removed {slug}.", as_json=as_json)
