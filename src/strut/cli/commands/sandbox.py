import click

from strut.cli.options import Group, opened
from strut.cli.output import print_result


@click.group("sandbox", cls=Group)
def command() -> None:
    """Manage the sandbox that commands run in.

    Example: strut sandbox build
    """


@command.command()
@click.option("--yes", is_flag=True, help="Approve the build's use of the network.")
def build(yes: bool) -> None:
    """Build the Docker or Podman image, from the project's Dockerfile or its dependency files.

    Example: strut sandbox build --yes
    """
    with opened() as strut:
        image = strut.build_sandbox(yes=yes)
    print_result({"image": image}, f"{image} is ready.")
