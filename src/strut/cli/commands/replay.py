import json
from pathlib import Path
from typing import Any

import click

from strut.base.safe_text import counted, listed, one_line
from strut.cli.exports import export_options, write_exports
from strut.cli.options import Command, opened, wants_json
from strut.cli.output import print_json, table

MESSAGES_SHOWN = 12
WIDTH = 110


@click.command("replay", cls=Command)
@click.argument("run")
@click.option("--at", type=int, metavar="N", help="The event's number, from 1. Default: the last.")
@export_options
def command(run: str, at: int | None, html: Path | None, csv: Path | None) -> None:
    """Show the state of RUN after one of its events. No model or tool is called.

    Example: strut replay 20260101-120000-a1b2c3 --at 12
    """
    with opened() as strut:
        state = strut.replay(run, at=at)
    write_exports(run, html, csv, at)
    if wants_json():
        return print_json(state)
    place = state.event.get("path") or state.event.get("call", "").partition(":")[0]
    click.secho(one_line(f"{state.command} {state.request.get('text', '')}")[:WIDTH], bold=True)
    click.echo(one_line(f"Event {state.at} of {state.events}: {state.event['type']} {place}"))
    click.echo(one_line(f"{state.status}, after {counted(state.usage.model_calls, 'model call')} to {state.model}"))
    if state.steps:
        rows = ((path, step["tool"], step["status"]) for path, step in state.steps.items())
        click.echo("\n" + table(("step", "tool", "status"), rows))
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
