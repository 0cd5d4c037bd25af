import click
from click.shell_completion import get_completion_class

from strut.cli.entry import COMPLETE
from strut.cli.options import Command
from strut.cli.output import print_result


@click.command("completion", cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the tab-completion script for SHELL.

    Example: eval "$(strut completion bash)"
    """
    completion = get_completion_class(shell)
    assert completion
    script = completion(context.find_root().command, {}, "strut", COMPLETE).source()
    print_result({"script": script}, script)
