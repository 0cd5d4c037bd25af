"""The options that commands share, and the `Strut` that they configure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from strut.cli.progress import progress_display

if TYPE_CHECKING:
    from strut.api import Strut

F = TypeVar("F", bound=Callable[..., None])


def all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


common_options = all_of(
    click.option("--workspace", metavar="DIR", help="Default: the nearest folder upward with .strut or .git."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, on standard output."),
    click.option("--debug", is_flag=True, expose_value=False, help="Show a traceback on failure."),
)
model_option = click.option(
    "--model",
    metavar="SPEC",
    help="embedded[:NAME|FILE.gguf] (the default), ollama:NAME, openai:NAME, anthropic:NAME, claude-cli[:NAME] or none.",
)
limit_options = all_of(
    click.option("--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after this many model calls."),
    click.option("--max-tokens", type=click.IntRange(min=0), metavar="N", help="Stop before passing this many tokens."),
    click.option(
        "--max-usd", type=click.FloatRange(min=0), metavar="N", help="Stop before passing this cost. Default: 5."
    ),
    click.option("--max-seconds", type=click.FloatRange(min=0), metavar="N", help="Stop after this long."),
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Spread the work over a Dask scheduler's workers, or over local:N."
)
run_options = all_of(model_option, limit_options, click.option("--yes", is_flag=True, help="Answer yes to approvals."))


def pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [each for each in given if not each.partition("=")[0].strip() or "=" not in each]:
        raise click.BadParameter(f"{wrong[0]!r} is not KEY=VALUE.")
    return {key.strip(): value for key, _, value in (each.partition("=") for each in given)}


def _bindings(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    """A list or an object is given as JSON. Anything else stays text, which an argument reads as it needs."""
    from strut.evidence.rows import decoded

    return {key: decoded(value) for key, value in pairs(context, parameter, given).items()}


dimension_option = click.option(
    "--dimension", "dimensions", multiple=True, metavar="KEY=VALUE", callback=pairs, help="Only plans that have this."
)
bindings_option = click.option(
    "--set", "bindings", multiple=True, metavar="KEY=VALUE", callback=_bindings, help="Give the plan a binding."
)
plan_options = all_of(
    bindings_option,
    click.option("--continue", "follow", is_flag=True, help="Follow on from the latest answer, and its rows."),
    click.option(
        "--effort",
        type=click.Choice(["quick", "normal", "thorough"]),
        default="normal",
        help="Trade time for how much is read.",
    ),
    click.option(
        "--bundle",
        type=click.Choice(["auto", "always", "never"]),
        default="auto",
        help="Do a chain of model operators in one call.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the plan, and run none of it."),
    click.option(
        "--no-cache",
        "cache",
        flag_value=False,
        default=True,
        help="Ask the model again, whatever it replied in earlier runs.",
    ),
)
SETTINGS = ("workspace", "model", "profile", "cluster", "max_calls", "max_tokens", "max_usd", "max_seconds")


def take_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Takes out those that configure the `Strut`, and leaves those of the call."""
    return {name: options.pop(name) for name in SETTINGS if name in options}


profile_option = click.option(
    "--profile", metavar="P", help="readonly, testing, development (the default), devops, networked or production."
)
where_option = click.option("--where", metavar="EXPR", help="Only documents like this: status=Final,created>=2020.")
corpus_option = click.option("--corpus", multiple=True, metavar="NAME", help="Only this corpus. May be repeated.")


@contextmanager
def opened(workspace: str | None, **settings: object) -> Iterator["Strut"]:
    """Progress is on screen while this is open, so print results after it."""
    from strut.api import Strut

    with (
        progress_display() as display,
        Strut(workspace, watch=display.show, approve=display.approve, **settings) as strut,
    ):
        yield strut
