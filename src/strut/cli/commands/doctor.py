import click

from strut.base.safe_text import one_line
from strut.cli.options import common_options, model_option, opened
from strut.cli.output import print_json

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}


@click.command("doctor")
@model_option
@common_options
def command(model: str | None, workspace: str | None, as_json: bool) -> None:
    """Test each component, and say how to mend what is missing.

    Each model that the settings name is sent a few fixed words. Nothing is downloaded.

    Example: strut doctor --model ollama:qwen3:8b
    """
    with opened(workspace, model=model) as strut:
        checks = strut.doctor()
    sound = all(check.status != "failed" for check in checks)
    if as_json:
        print_json({"ok": sound, "checks": checks})
    else:
        for check in checks:
            mark, colour = _MARKS[check.status]
            click.echo(f"{click.style(mark, fg=colour)} {one_line(f'{check.name}: {check.detail}')}")
    if not sound:
        raise click.exceptions.Exit(1)
