from typing import Any

import click

from strut.cli.exports import Exports, export_options
from strut.cli.first_run import offer_ollama
from strut.cli.options import (
    cluster_option,
    common_options,
    corpus_option,
    dimension_option,
    plan_options,
    run_options,
    take_settings,
    where_option,
)
from strut.cli.output import run_and_print


@click.command("ask")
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
@common_options
def command(question: str, paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Answer QUESTION from the documents in PATHS, or from everything indexed.

    Example: strut ask "What risks do the notes on caching name?" docs
    """
    settings, exports = take_settings(options), Exports(options.pop("html"), options.pop("csv"))
    if not (as_json or options["yes"]):
        offer_ollama(settings)
    run_and_print(lambda strut: strut.ask(question, paths, **options), settings, as_json=as_json, exports=exports)
