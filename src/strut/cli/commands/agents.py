import click

from strut.cli.options import Command, opened
from strut.cli.output import print_result, table


@click.command("agents", cls=Command)
def command() -> None:
    """List the agents that a task can be delegated to. Add your own as files in .strut/agents.

    Example: strut agents
    """
    with opened() as strut:
        agents = strut.agents()
    rows = ((agent.name, agent.profile or "", ", ".join(agent.capabilities), agent.summary) for agent in agents)
    data = {"agents": [agent.model_dump(exclude={"version"}) for agent in agents]}
    print_result(data, table(("agent", "profile", "capabilities", "description"), rows))
