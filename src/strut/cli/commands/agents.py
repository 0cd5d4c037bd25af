import click

from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table


@click.command("agents")
@common_options
def command(workspace: str | None, as_json: bool) -> None:
    """List the agents that a task can be delegated to. Your own are files in .strut/agents.

    Example: strut agents
    """
    with opened(workspace) as strut:
        found = strut.agents()
    if as_json:
        print_json({"agents": [each.model_dump(exclude={"version"}) for each in found]})
    else:
        rows = ((each.name, each.profile or "", ", ".join(each.capabilities), each.summary) for each in found)
        print_table([("agent", "profile", "capabilities", "description"), *rows])
