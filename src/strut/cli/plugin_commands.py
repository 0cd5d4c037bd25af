"""Make commands of a plug-in's records."""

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
            yield name, "A plug-in that does not load."


def group_of(name: str) -> click.Group:
    plugin = plugin_named(name)
    examples = (each.help.partition("Example:")[2] for each in plugin.commands)
    described = "\n\nExample:".join([plugin.summary, *list(filter(None, examples))[:1]])
    return click.Group(name, [_command(name, each) for each in plugin.commands], help=described)


def _command(plugin: str, record: Command) -> click.Command:
    from strut.cli.options import common_options, profile_option

    parameters: list[click.Parameter] = [
        *(
            click.Argument([each.rstrip("?.")], required=each[-1] not in "?.", nargs=-1 if each.endswith("...") else 1)
            for each in record.arguments
        ),
        *(
            click.Option([f"--{name.rstrip('!').replace('_', '-')}"], is_flag=name.endswith("!"), help=text)
            for name, text in record.options.items()
        ),
        click.Option(["--yes"], is_flag=True, help="Answer yes to approvals."),
    ]
    command = click.Command(record.name, params=parameters, callback=partial(_run, plugin, record), help=record.help)
    for add_options in (profile_option, common_options):
        add_options(command)
    return command


def _run(plugin: str, record: Command, /, *, as_json: bool, yes: bool, **typed: Any) -> None:
    from strut.cli.options import opened, take_settings
    from strut.cli.output import print_json
    from strut.service.requests.base import Query

    settings, name = take_settings(typed), f"{plugin}_{record.name.replace('-', '_')}"
    arguments = record.prepare(
        {name: list(value) if isinstance(value, tuple) else value for name, value in typed.items() if value is not None}
    )
    with opened(model="none", **settings) as strut:
        output = strut.tool(name, arguments, yes=yes)
        tool = strut.call(Query(lambda container, report: container.services.tools[name]))
    if as_json:
        print_json(output)
    else:
        click.echo(printable(tool.render(tool.output.model_validate(output))))
    if record.has_failed(output):
        raise click.exceptions.Exit(1)
