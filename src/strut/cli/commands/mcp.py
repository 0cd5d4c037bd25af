import click

from strut.cli.options import Command, limit_options, model_option, settings


@click.command("mcp", cls=Command)
@click.option("--all-tools", is_flag=True, help="Also list the operators, the catalog's tools and the plans'.")
@model_option
@limit_options
def command(all_tools: bool) -> None:
    """Serve questions, searches and SQL to an MCP client, on standard input and output.

    It runs under the readonly profile: a client can't change files or run commands.

    Example: claude mcp add strut -- strut mcp
    """
    from strut.mcp_server import serve

    serve(all_tools=all_tools, **settings())
