import click

from strut.base.safe_text import counted, one_line, printable
from strut.cli.options import Group, opened, wants_json
from strut.cli.output import print_json, print_markdown, print_result, table

docset_option = click.option("--docset", "docsets", multiple=True, metavar="NAME", help="Only this docset. Repeatable.")


@click.group("docs", cls=Group)
def command() -> None:
    """Download the documentation of libraries and languages from DevDocs, and search it offline.

    Example: strut docs add python~3.12
    """


@command.command()
@click.argument("source", metavar="SLUG|FOLDER")
def add(source: str) -> None:
    """Download a docset, or read one from a folder with index.json and db.json. To update one, add it again.

    Example: strut docs add flask
    """
    with opened() as strut:
        info = strut.docs.add(source)
    skipped = f" The pages of {info.skipped:,} more entries are missing." if info.skipped else ""
    size = f"{info.entries:,} entries on {counted(info.pages, 'page')}"
    print_result(info, one_line(f"Added {info.docset}: {size}.{skipped} {info.attribution}"))


@command.command()
@click.argument("query")
@docset_option
@click.option("--limit", type=click.IntRange(min=1), default=10, metavar="N", help="Hits to return. Default: 10.")
def search(query: str, docsets: tuple[str, ...], limit: int) -> None:
    """Search the docsets by name or by keywords. Those for this project's dependencies come first.

    Example: strut docs search "limit the size of uploads"
    """
    with opened() as strut:
        hits = strut.docs.search(query, docsets=docsets, limit=limit)
    lines = []
    for hit in hits:
        name = click.style(one_line(hit.name), fg="cyan", bold=True)
        lines.append(f"{name}  {click.style(one_line(f'{hit.docset}/{hit.path}'), dim=True)}")
        lines.append(f"  {one_line(hit.text)[:160]}")
    print_result({"hits": hits}, "\n".join(lines) or "No hits.")


@command.command()
@click.argument("words", nargs=-1, required=True, metavar="[DOCSET] ENTRY")
@docset_option
def show(words: tuple[str, ...], docsets: tuple[str, ...]) -> None:
    """Print an entry as Markdown, by its name or its path.

    Example: strut docs show Flask.route
    """
    with opened() as strut:
        has_docset = len(words) > 1 and strut.docs.has(words[0])
        doc = strut.docs.show(" ".join(words[has_docset:]), docsets=(*docsets, *words[:has_docset]))
    if wants_json():
        print_json(doc)
    else:
        print_markdown(printable(f"{doc.text}\n\n{doc.attribution}".strip()))


@command.command("list")
def list_docsets() -> None:
    """List the docsets on this machine.

    Example: strut docs list
    """
    with opened() as strut:
        docsets = strut.docs.list()
    rows = [(info.docset, info.version, info.entries, "uses it" if info.preferred else "") for info in docsets]
    text = table(("Docset", "Version", "Entries", "This project"), rows)
    print_result(
        {"docsets": docsets}, text if docsets else "There are no docsets yet. Get one with `strut docs add SLUG`."
    )


@command.command()
@click.argument("docset")
def remove(docset: str) -> None:
    """Delete a docset.

    Example: strut docs remove flask
    """
    with opened() as strut:
        slug = strut.docs.remove(docset)
    print_result({"removed": slug}, f"Removed {slug}.")
