from pathlib import Path
from typing import Any

import click

from strut.cli.exports import export_options
from strut.cli.first_run import offer_ollama
from strut.cli.options import (
    Command,
    cluster_option,
    corpus_option,
    dimension_option,
    plan_options,
    run_options,
    where_option,
)
from strut.cli.output import run_and_print


@click.command("ask", cls=Command)
@click.argument("question")
@click.argument("paths", nargs=-1)
@corpus_option
@where_option
@click.option("--plan", metavar="NAME", help="Use this plan, given by name or as a file.")
@click.option("--replan", is_flag=True, help="Have the model write a new plan, even if one matches.")
@dimension_option
@plan_options
@export_options
@cluster_option
@run_options
def command(question: str, paths: tuple[str, ...], html: Path | None, csv: Path | None, **options: Any) -> None:
    """Answer QUESTION from the documents in PATHS, or from everything indexed.

    Example: strut ask "What risks do the notes on caching name?" docs
    """
    offer_ollama(yes=options["yes"])
    run_and_print(lambda strut: strut.ask(question, paths, **options), html, csv)
