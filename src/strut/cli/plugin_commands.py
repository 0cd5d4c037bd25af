"""Turn a plug-in's `Command` definitions into command-line commands."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from strut.base.errors import StrutError
from strut.base.plugins import Command, installed, plugin_named
from strut.base.safe_text import printable


def summaries() -> Iterator[tuple[str, str]]:
    for name in installed():
        try:
            if (plugin := plugin_named(name)).commands:
                yield name, plugin.summary
        except StrutError:
            yield name, "This plug-in failed to load."


def group_of(name: str) -> click.Group:
    plugin = plugin_named(name)
    examples = (command.help.partition("Example:")[2] for command in plugin.commands)
    description = "\n\nExample:".join([plugin.summary, *list(filter(None, examples))[:1]])
    return click.Group(name, [_command(name, command) for command in plugin.commands], help=description)


def _command(plugin: str, definition: Command) -> click.Command:
    from strut.cli import options

    parameters: list[click.Parameter] = [
        *(
            click.Argument([spec.rstrip("?.")], required=spec[-1] not in "?.", nargs=-1 if spec.endswith("...") else 1)
            for spec in definition.arguments
        ),
        *(
            click.Option([f"--{name.rstrip('!').replace('_', '-')}"], is_flag=name.endswith("!"), help=text)
            for name, text in definition.options.items()
        ),
    ]
    run = options.yes_option(options.profile_option(partial(_run, plugin, definition)))
    return click.command(definition.name, options.Command, params=parameters, help=definition.help)(run)


def _run(plugin: str, definition: Command, /, *, yes: bool, **typed: Any) -> None:
    from strut.cli.options import opened
    from strut.cli.output import print_result
    from strut.service.requests.base import Query

    name = f"{plugin}_{definition.name.replace('-', '_')}"
    arguments = definition.prepare(
        {name: list(value) if isinstance(value, tuple) else value for name, value in typed.items() if value is not None}
    )
    with opened(model="none") as strut:
        output = strut.tool(name, arguments, yes=yes)
        tool = strut.call(Query(lambda container, report: container.services.tools[name]))
    print_result(output, printable(tool.render(tool.output.model_validate(output))))
    if definition.has_failed(output):
        raise click.exceptions.Exit(1)
