import click

from strut.base.safe_text import one_line
from strut.cli.options import common_options, model_option, opened
from strut.cli.output import print_json

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}


@click.command("doctor")
@model_option
@common_options
def command(model: str | None, workspace: str | None, as_json: bool) -> None:
    """Check each component, and say how to fix any problem.

    Each configured model is sent a short test message. Nothing is downloaded.

    Example: strut doctor --model ollama:qwen3:8b
    """
    with opened(workspace, model=model) as strut:
        checks = strut.doctor()
    is_healthy = all(check.status != "failed" for check in checks)
    if as_json:
        print_json({"ok": is_healthy, "checks": checks})
    else:
        for check in checks:
            mark, colour = _MARKS[check.status]
            click.echo(f"{click.style(mark, fg=colour)} {one_line(f'{check.name}: {check.detail}')}")
    if not is_healthy:
        raise click.exceptions.Exit(1)
