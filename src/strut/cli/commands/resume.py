from typing import Any

import click

from strut.cli.options import cluster_option, common_options, run_options
from strut.cli.output import run_and_print


@click.command("resume")
@click.argument("run", required=False)
@cluster_option
@run_options
@common_options
def command(run: str | None, yes: bool, as_json: bool, **settings: Any) -> None:
    """Continue RUN, or the latest run that was interrupted. Finished model calls are not made again.

    Example: strut resume --max-calls 100
    """
    run_and_print(lambda strut: strut.resume(run, yes=yes), settings, as_json=as_json)
