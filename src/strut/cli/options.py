"""The options that commands share, and the `Strut` that they configure.

A command does not receive `--json` or the options that configure `Strut`. They are kept in click's context.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

from strut.base.progress import Notice
from strut.cli.progress import Display

if TYPE_CHECKING:
    from strut.api import Strut

F = TypeVar("F", bound=Callable[..., None])


def all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


def settings() -> dict[str, Any]:
    """The arguments for `Strut` that the current command was given."""
    given: dict[str, Any] = click.get_current_context().meta.setdefault("strut.settings", {})
    return given


def wants_json() -> bool:
    return bool(click.get_current_context().meta["strut.json"])


def _keep_setting(context: click.Context, parameter: click.Parameter, value: object) -> None:
    settings()[str(parameter.name)] = value


def _keep_json(context: click.Context, parameter: click.Parameter, value: bool) -> None:
    context.meta["strut.json"] = value


_setting = partial(click.option, expose_value=False, callback=_keep_setting)


class Command(click.Command):
    """A command with the options that every command has."""

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.short_help = self.get_short_help_str(limit=200)  # Wrap it, instead of cutting it off.
        where = "The project. Default: the nearest folder with .strut or .git."
        flag = partial(click.option, is_flag=True, expose_value=False)
        _setting("--workspace", metavar="DIR", help=where)(self)
        flag("--json", callback=_keep_json, help="Print only JSON on standard output.")(self)
        flag("--debug", help="Show a traceback on failure.")(self)


class Group(click.Group):
    command_class = Command


model_option = _setting(
    "--model",
    metavar="SPEC",
    help="embedded[:NAME|FILE.gguf] (the default), ollama:NAME, claude-cli[:NAME], none, or SERVICE:NAME for openai, "
    "anthropic, google, openrouter and others.",
)
limit_options = all_of(
    _setting("--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after this many model calls."),
    _setting("--max-tokens", type=click.IntRange(min=0), metavar="N", help="Use at most this many tokens."),
    _setting("--max-usd", type=click.FloatRange(min=0), metavar="N", help="Spend at most this much. Default: 5."),
    _setting("--max-seconds", type=click.FloatRange(min=0), metavar="N", help="Stop after N seconds."),
)
cluster_option = _setting(
    "--cluster", metavar="ADDRESS", help="Run on a Dask cluster: its scheduler's address, or local:N."
)
yes_option = click.option("--yes", is_flag=True, help="Approve actions without asking.")
run_options = all_of(model_option, limit_options, yes_option)


def pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in given if not pair.partition("=")[0].strip() or "=" not in pair]:
        raise click.BadParameter(f"{malformed[0]!r} is not KEY=VALUE.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in given)}


def _bindings(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    """Lists and objects are given as JSON. Anything else stays text, and each argument converts it as needed."""
    from strut.evidence.operator_rows import decoded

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
profile_option = _setting(
    "--profile",
    metavar="P",
    help="Permissions: readonly, testing, development (the default), devops, networked or production.",
)
where_option = click.option("--where", metavar="EXPR", help="Only matching documents: status=Final,created>=2020.")
corpus_option = click.option("--corpus", multiple=True, metavar="NAME", help="Only this corpus. Repeatable.")


@contextmanager
def opened(**overrides: Any) -> Iterator["Strut"]:
    """Progress is shown while this is open, so print results after it closes."""
    from strut.api import Strut

    with (
        closing(Display()) as display,
        Strut(watch=display.show, approve=display.approve, **settings(), **overrides) as strut,
    ):
        display.steer = strut.steer
        try:
            yield strut
        finally:
            display.close()
            for text in strut.unheard():
                display.show(Notice(f"The task ended before it heard: {text}"))
