import click

from strut.base.safe_text import counted
from strut.cli.options import Command, opened
from strut.cli.output import print_result


@click.command("forget", cls=Command)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Only list what would be erased.")
@click.option("--yes", is_flag=True, help="Don't ask for confirmation. Required when there is no terminal.")
def command(paths: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Erase the text of files or folders from everything that Strut has stored, including the runs that hold it.

    A PATH need not exist any more. Your files are not touched, and stay out of the index until you name them in
    `strut index`.

    Example: strut forget docs/salaries.md
    """
    with opened() as strut:
        forgotten = strut.forget_files(paths, dry_run=dry_run, yes=yes)
    if dry_run or yes:
        print_result(forgotten, forgotten.describe("Would erase" if dry_run else "Erased"))
    else:
        print_result(forgotten, f"Erased, including {counted(len(forgotten.runs), 'run')}.")
