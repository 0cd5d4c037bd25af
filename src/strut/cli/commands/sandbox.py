import click

from strut.cli.options import common_options, opened
from strut.cli.output import print_json


@click.group("sandbox")
def command() -> None:
    """The sandbox that commands run in.

    Example: strut sandbox build
    """


@command.command()
@click.option("--yes", is_flag=True, help="Approve the build's use of the network.")
@common_options
def build(yes: bool, workspace: str | None, as_json: bool) -> None:
    """Make the image that Docker or Podman runs, from the project's Dockerfile or its dependency files.

    Example: strut sandbox build --yes
    """
    with opened(workspace) as strut:
        image = strut.build_sandbox(yes=yes)
    if as_json:
        print_json({"image": image})
    else:
        click.echo(f"{image} is ready.")
