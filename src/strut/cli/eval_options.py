"""The options that `eval` and `evolve` share, and the evaluation setup that they configure."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from strut.cli.options import all_of, cluster_option, limit_options, model_option, settings
from strut.cli.progress import Display

if TYPE_CHECKING:
    from strut.evolution.eval.setup import EvalSetup

suite_options = all_of(
    click.argument("suite", type=click.Path(path_type=Path)),
    click.option(
        "--jobs", type=click.IntRange(1, 256), metavar="N", help="Cases to run at once. Default: one per core."
    ),
    cluster_option,
    model_option,
    limit_options,
)


@contextmanager
def open_evaluation(suite: Path, jobs: int | None) -> Iterator["EvalSetup"]:
    from strut.api import Strut
    from strut.evolution.eval.setup import open_eval_setup

    for_cases = {name: value for name, value in settings().items() if name != "workspace"}
    with (
        closing(Display()) as display,
        Strut(watch=display.show, **settings()) as strut,
        open_eval_setup(strut, suite.expanduser(), for_cases, jobs, display.show) as setup,
    ):
        yield setup


def format_interval(interval: tuple[float, float], sign: str = "") -> str:
    return f"{interval[0]:{sign}.3f} to {interval[1]:{sign}.3f}"
