"""On the first run, offer a model that Ollama already has, to avoid a large download."""

import sys

import click

from strut.base.safe_text import one_line
from strut.cli.options import settings, wants_json


def offer_ollama(*, yes: bool) -> None:
    """The choice is saved as the user's model, so this is asked only once."""
    from strut.api import Strut

    if yes or wants_json() or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return
    with Strut(**settings()) as strut:
        if not (offered := strut.models.instead_of_download()):
            return
        click.echo(
            "Strut's own model is a download of 1.8 GB. You can use one that Ollama already has instead.", err=True
        )
        for number, model in enumerate(offered, 1):
            click.echo(f"  {number}. {one_line(model.spec)} ({(model.size or 0) / 1e9:.1f} GB)", err=True)
        click.echo("  0. Download Strut's own", err=True)
        number = click.prompt("Which model", type=click.IntRange(0, len(offered)), default=0, err=True)
        file = strut.models.use(offered[number - 1].spec if number else "embedded")
        click.echo(f"Saved in {file}. Change it with `strut models use`.", err=True)
