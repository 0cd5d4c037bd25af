import click

from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table


@click.command("agents")
@common_options
def command(workspace: str | None, as_json: bool) -> None:
    """List the agents that a task can be delegated to. Add your own as files in .strut/agents.

    Example: strut agents
    """
    with opened(workspace) as strut:
        agents = strut.agents()
    if as_json:
        print_json({"agents": [agent.model_dump(exclude={"version"}) for agent in agents]})
    else:
        rows = ((agent.name, agent.profile or "", ", ".join(agent.capabilities), agent.summary) for agent in agents)
        print_table([("agent", "profile", "capabilities", "description"), *rows])
