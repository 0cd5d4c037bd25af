from typing import Any

import click

from strut.cli.first_run import offer_ollama
from strut.cli.options import Command, bindings_option, profile_option, run_options
from strut.cli.output import run_and_print


@click.command("do", cls=Command)
@click.argument("task")
@click.option("--verify", metavar="COMMAND", help="A check that must pass at the end. It also runs first.")
@click.option("--strategy", default="react", metavar="NAME", help="react (the default), plan_execute or graph.")
@click.option("--plan", metavar="PLAN", help="For graph: a plan's name or file. Default: the plan named TASK.")
@bindings_option
@click.option("--confirm-plan", is_flag=True, help="For plan_execute: ask before running each plan.")
@click.option("--propose", is_flag=True, help="Explore and propose a plan first. Nothing changes until you approve.")
@click.option("--critic", is_flag=True, help="Have the model review a change that could alter behaviour.")
@click.option("--continue", "follow", is_flag=True, help="Continue the latest conversation.")
@click.option("--conversation", metavar="RUN", help="Continue the conversation from this run.")
@profile_option
@run_options
def command(task: str, follow: bool, conversation: str | None, **options: Any) -> None:
    """Have the agent do TASK in the workspace, and show what it changed.

    Example: strut do "Fix the failing test" --verify "pytest -q"
    """
    offer_ollama(yes=options["yes"])
    run_and_print(lambda strut: strut.do(task, follow=conversation or follow, **options))
