from typing import Any

import click

from strut.base.errors import StrutError
from strut.base.safe_text import printable
from strut.cli.options import Command, opened, profile_option, wants_json, yes_option
from strut.cli.output import print_json


@click.command("exec", cls=Command, context_settings={"allow_interspersed_args": False})
@click.argument("words", nargs=-1, required=True, metavar="COMMAND...")
@click.option("--timeout", type=float, default=120, metavar="S", help="In seconds. Default: 120. At most 1800.")
@click.option("--network", is_flag=True, help="Allow network access, if the profile permits and you approve.")
@click.option("--unguarded", is_flag=True, help="Allow changes to files too large to undo, if you approve.")
@yes_option
@profile_option
def command(words: tuple[str, ...], **options: Any) -> None:
    """Run COMMAND in the sandbox, as the agent would. A single argument is run as a shell line.

    Example: strut exec -- pytest -q
    """
    with opened() as strut:
        record = strut.exec(words[0] if len(words) == 1 else words, **options)
    if wants_json():
        print_json(record)
    else:
        click.echo(printable(record["output"].replace("\r\n", "\n")), nl=False)
        for note in record["notes"]:
            click.echo(printable(note), err=True)
    if record["exit_status"]:
        ending = f"was killed ({record['killed']})" if record["killed"] else f"exited with {record['exit_status']}"
        error = StrutError(f"The command {ending}.")
        error.is_printed = True
        raise error
