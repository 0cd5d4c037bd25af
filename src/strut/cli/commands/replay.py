import json
from typing import Any

import click

from strut.base.safe_text import counted, listed, one_line
from strut.cli.exports import Exports, export_options
from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table

MESSAGES_SHOWN = 12
WIDTH = 110


@click.command("replay")
@click.argument("run")
@click.option("--at", type=int, metavar="N", help="The event's number, from 1. Default: the last.")
@export_options
@common_options
def command(run: str, at: int | None, workspace: str | None, as_json: bool, **files: Any) -> None:
    """Show the state of RUN after one of its events. No model or tool is called.

    Example: strut replay 20260101-120000-a1b2c3 --at 12
    """
    with opened(workspace) as strut:
        state = strut.replay(run, at=at)
    Exports(**files).write(workspace, run, at)
    if as_json:
        return print_json(state.model_dump(mode="json"))
    place = state.event.get("path") or state.event.get("call", "").partition(":")[0]
    click.secho(one_line(f"{state.command} {state.request.get('text', '')}")[:WIDTH], bold=True)
    click.echo(one_line(f"Event {state.at} of {state.events}: {state.event['type']} {place}"))
    click.echo(one_line(f"{state.status}, after {counted(state.usage.model_calls, 'model call')} to {state.model}"))
    if state.steps:
        click.echo()
        print_table(
            [("step", "tool", "status"), *((path, step["tool"], step["status"]) for path, step in state.steps.items())]
        )
    for path, messages in state.conversations.items():
        click.secho(f"\n{one_line(path) or 'conversation'}, {counted(len(messages), 'message')}", bold=True)
        for message in messages[-MESSAGES_SHOWN:]:
            click.echo(f"{message['role']:>9}  {_summarize(message)[:WIDTH]}")
    ending = [
        f"Changed {listed(state.changes)}." if state.changes else "",
        *(f"The outcome of `{effect}` is unknown." for effect in state.unknown),
        state.error.message if state.error else "",
    ]
    for line in filter(None, ending):
        click.echo(f"\n{one_line(line)}")
    return None


def _summarize(message: dict[str, Any]) -> str:
    calls = (
        f"→ {call['name']} {json.dumps(call['arguments'], ensure_ascii=False)}"
        for call in message.get("tool_calls", ())
    )
    return one_line(" ".join([message.get("content", ""), *calls]))
