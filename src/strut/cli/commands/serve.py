import json
import sys
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

import click

from strut.cli.options import Command, limit_options, model_option, profile_option, settings

if TYPE_CHECKING:
    from strut.web.guard import Access


@click.command("serve", cls=Command)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 4747, or a free one if that is taken."
)
@click.option("--no-browser", is_flag=True, help="Don't open the page.")
@click.option(
    "--token-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the token in this file, for an MCP client. Otherwise each start has a new one.",
)
@model_option
@profile_option
@limit_options
def command(port: int | None, no_browser: bool, token_file: Path | None) -> None:
    """Open Strut's page in your browser, and serve it and MCP to this machine alone.

    It prints one line of JSON, with the page's url and the token. Until you press Ctrl+C, it keeps the models loaded
    and the index up to date.

    Example: strut serve --no-browser
    """
    from strut.mcp_server.http import mcp_over_http
    from strut.service.service import Service
    from strut.web.server import serve

    def announce(access: "Access") -> None:
        print(json.dumps({"url": access.url, "token": access.token}), flush=True)
        if sys.stderr.isatty():
            click.echo("Strut is serving. Press Ctrl+C to stop it.", err=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[access.url_for_one_visit()], daemon=True).start()

    serve(Service(**settings()), port, token_file, mcp_over_http, announce)
