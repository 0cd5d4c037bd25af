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
    click.option("--workspace", metavar="DIR", help="The project. Default: the nearest folder with .strut or .git."),
    click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output."),
    click.option("--debug", is_flag=True, expose_value=False, help="Show a traceback on failure."),
)
model_option = click.option(
    "--model",
    metavar="SPEC",
    help="embedded[:NAME|FILE.gguf] (the default), ollama:NAME, openai:NAME, anthropic:NAME, claude-cli[:NAME] or none.",
)
limit_options = all_of(
    click.option("--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after this many model calls."),
    click.option("--max-tokens", type=click.IntRange(min=0), metavar="N", help="Use at most this many tokens."),
    click.option("--max-usd", type=click.FloatRange(min=0), metavar="N", help="Spend at most this much. Default: 5."),
    click.option("--max-seconds", type=click.FloatRange(min=0), metavar="N", help="Stop after N seconds."),
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Run on a Dask cluster: its scheduler's address, or local:N."
)
run_options = all_of(
    model_option, limit_options, click.option("--yes", is_flag=True, help="Approve actions without asking.")
)


def pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in given if not pair.partition("=")[0].strip() or "=" not in pair]:
        raise click.BadParameter(f"{malformed[0]!r} is not KEY=VALUE.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in given)}


def _bindings(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    """Lists and objects are given as JSON. Anything else stays text, and each argument converts it as needed."""
    from strut.evidence.rows import decoded

    return {key: decoded(value) for key, value in pairs(context, parameter, given).items()}


dimension_option = click.option(
    "--dimension", "dimensions", multiple=True, metavar="KEY=VALUE", callback=pairs, help="Only plans with this value."
)
bindings_option = click.option(
    "--set", "bindings", multiple=True, metavar="KEY=VALUE", callback=_bindings, help="Set an input of the plan."
)
plan_options = all_of(
    bindings_option,
    click.option("--continue", "follow", is_flag=True, help="Follow up on the latest answer and its rows."),
    click.option(
        "--effort",
        type=click.Choice(["quick", "normal", "thorough"]),
        default="normal",
        help="How much to read. More takes longer. Default: normal.",
    ),
    click.option(
        "--bundle",
        type=click.Choice(["auto", "always", "never"]),
        default="auto",
        help="Whether to combine consecutive model steps into one call. Default: auto.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the plan without running it."),
    click.option("--no-cache", "cache", flag_value=False, default=True, help="Don't reuse earlier model replies."),
)
SETTINGS = ("workspace", "model", "profile", "cluster", "max_calls", "max_tokens", "max_usd", "max_seconds")


def take_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the options that configure `Strut`, leaving those for the call itself."""
    return {name: options.pop(name) for name in SETTINGS if name in options}


profile_option = click.option(
    "--profile",
    metavar="P",
    help="Permissions: readonly, testing, development (the default), devops, networked or production.",
)
where_option = click.option("--where", metavar="EXPR", help="Only matching documents: status=Final,created>=2020.")
corpus_option = click.option("--corpus", multiple=True, metavar="NAME", help="Only this corpus. Repeatable.")


@contextmanager
def opened(workspace: str | None, **settings: object) -> Iterator["Strut"]:
    """Progress is shown while this is open, so print results after it closes."""
    from strut.api import Strut

    with (
        progress_display() as display,
        Strut(workspace, watch=display.show, approve=display.approve, **settings) as strut,
    ):
        yield strut
