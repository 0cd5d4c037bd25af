import click

from strut.cli.options import Command, limit_options, model_option, settings


@click.command("mcp", cls=Command)
@model_option
@limit_options
def command() -> None:
    """Serve ask, the operators, the catalog and the plans to an MCP client, on standard input and output.

    It runs under the readonly profile: a client can't change files or run commands.

    Example: claude mcp add strut -- strut mcp
    """
    from strut.mcp_server import serve

    serve(profile="readonly", **settings())
