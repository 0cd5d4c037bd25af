import click

from strut.cli.options import Command, limit_options, model_option, profile_option, settings


@click.command("acp", cls=Command)
@model_option
@profile_option
@limit_options
def command() -> None:
    """Be an agent in Zed, a JetBrains IDE or Neovim, over the Agent Client Protocol on standard input and output.

    The editor starts it, and says which folder to work in.

    Example: strut acp --model ollama:qwen3
    """
    from strut.acp import serve

    serve(**settings())
