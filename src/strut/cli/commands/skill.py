from importlib.resources import files
from pathlib import Path

import click

from strut.base.errors import InputError
from strut.base.folders import write_atomically
from strut.cli.options import Command
from strut.cli.output import print_result


@click.command("skill", cls=Command)
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace a copy that differs.")
def command(folder: Path | None, force: bool) -> None:
    """Print the SKILL.md that teaches another agent to use Strut, or install it in FOLDER, that agent's folder of skills.

    Example: strut skill ~/.claude/skills
    """
    text = files("strut.cli").joinpath("skills/strut/SKILL.md").read_text(encoding="utf-8")
    if folder is None:
        print_result({"text": text, "file": None}, text.rstrip("\n"))
        return
    file = folder.expanduser().absolute() / "strut" / "SKILL.md"
    if file.exists() and file.read_bytes() != text.encode() and not force:
        raise InputError(f"{file} differs from this release's skill. Pass --force to replace it.")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, text)
    print_result({"text": text, "file": str(file)}, f"Installed {file}")
