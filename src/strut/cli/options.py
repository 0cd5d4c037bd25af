"""The options that commands share, and the `Strut` that they configure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from strut.cli.progress import progress_display

if TYPE_CHECKING:
    from strut.api import Strut

F = TypeVar("F", bound=Callable[..., None])


def _all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


common_options = _all_of(
    click.option("--workspace", metavar="DIR", help="Default: the nearest folder upward with .strut or .git."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, on standard output."),
    click.option("--debug", is_flag=True, expose_value=False, help="Show a traceback on failure."),
)
model_option = click.option(
    "--model",
    metavar="SPEC",
    help="embedded[:NAME|FILE.gguf] (the default), ollama:NAME, openai:NAME, anthropic:NAME, claude-cli[:NAME] or none.",
)
run_options = _all_of(
    model_option,
    click.option("--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after this many model calls."),
    click.option("--max-tokens", type=click.IntRange(min=0), metavar="N", help="Stop before passing this many tokens."),
    click.option(
        "--max-usd", type=click.FloatRange(min=0), metavar="N", help="Stop before passing this cost. Default: 5."
    ),
    click.option("--max-seconds", type=click.FloatRange(min=0), metavar="N", help="Stop after this long."),
    click.option("--yes", is_flag=True, help="Answer yes to approvals."),
)
where_option = click.option("--where", metavar="EXPR", help="Only documents like this: status=Final,created>=2020.")
corpus_option = click.option("--corpus", multiple=True, metavar="NAME", help="Only this corpus. May be repeated.")


@contextmanager
def opened(workspace: str | None, **settings: object) -> Iterator["Strut"]:
    """Progress is on screen while this is open, so print results after it."""
    from strut.api import Strut

    with progress_display() as watch, Strut(workspace, watch=watch, **settings) as strut:
        yield strut
