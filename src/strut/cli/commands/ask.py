from typing import Any, Literal

import click

from strut.cli.first_run import offer_ollama
from strut.cli.options import common_options, corpus_option, run_options, where_option
from strut.cli.output import run_and_print


@click.command("ask")
@click.argument("question")
@click.argument("paths", nargs=-1)
@corpus_option
@where_option
@click.option(
    "--effort",
    type=click.Choice(["quick", "normal", "thorough"]),
    default="normal",
    help="Trade time for how much is read.",
)
@click.option("--no-cache", is_flag=True, help="Ask the model again, whatever it replied in earlier runs.")
@run_options
@common_options
def command(
    question: str,
    paths: tuple[str, ...],
    corpus: tuple[str, ...],
    where: str | None,
    effort: Literal["quick", "normal", "thorough"],
    no_cache: bool,
    yes: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Answer QUESTION from the documents in PATHS, or from everything indexed.

    Example: strut ask "What risks do the notes on caching name?" docs
    """
    if not (as_json or yes):
        offer_ollama(settings)
    run_and_print(
        lambda strut: strut.ask(
            question, paths, corpus=corpus, where=where, effort=effort, cache=not no_cache, yes=yes
        ),
        settings,
        as_json=as_json,
    )
