import click

from strut.base.safe_text import one_line
from strut.cli.options import Command, model_option, opened
from strut.cli.output import print_result

_MARKS = {"ok": click.style("✓", "green"), "warning": click.style("!", "yellow"), "failed": click.style("✗", "red")}


@click.command("doctor", cls=Command)
@model_option
def command() -> None:
    """Check each component, and say how to fix any problem.

    Each configured model is asked for a structured reply and a tool call. Nothing is downloaded.

    Example: strut doctor --model ollama:qwen3:8b
    """
    with opened() as strut:
        checks = strut.doctor()
    is_healthy = all(check.status != "failed" for check in checks)
    lines = (f"{_MARKS[check.status]} {one_line(f'{check.name}: {check.detail}')}" for check in checks)
    print_result({"ok": is_healthy, "checks": checks}, *lines)
    if not is_healthy:
        raise click.exceptions.Exit(1)
