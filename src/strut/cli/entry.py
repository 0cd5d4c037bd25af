"""The entry point: finds the command, and turns every failure into a one-line message and an exit status."""

import gc
import io
import json
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile

import click

from strut.base.errors import Cancelled, InputError, StrutError, as_strut_error
from strut.base.platforms import require_posix
from strut.base.safe_text import one_line, printable
from strut.base.secrets import redact

COMPLETE = "_STRUT_COMPLETE"
COMMANDS = {
    "ask": "Answer a question from your documents, with checked citations.",
    "do": "Have the agent make a change, with its commands in a sandbox.",
    "plan": "List, check, run and save plans.",
    "tool": "Call one operator or tool.",
    "resume": "Continue an interrupted run.",
    "undo": "Restore the files that a run changed.",
    "runs": "List the workspace's runs.",
    "replay": "Show a run's state at any of its events.",
    "prune": "Delete old runs.",
    "forget": "Erase a file or folder from everything that Strut has stored.",
    "agents": "List the agents that a task can be delegated to.",
    "conversations": "List the agent's conversations.",
    "exec": "Run a command in the sandbox.",
    "index": "Add folders or files to the index.",
    "search": "Find passages by keywords and meaning.",
    "cite": "Show the passage behind a citation.",
    "catalog": "List documents, their aspects and their links.",
    "tables": "List the tables in your files, with their columns.",
    "sql": "Query those tables, the documents' fields and their links.",
    "code": "Find definitions, references and errors in code, and rename symbols.",
    "docs": "Download library documentation, and search it offline.",
    "eval": "Score Strut on your own cases, or compare two models or settings.",
    "evolve": "Tune prompts and parameters on your own cases.",
    "models": "List, download, choose and unload models.",
    "sandbox": "Build the sandbox's container image.",
    "trust": "Trust the settings and plans in a cloned .strut folder.",
    "serve": "Open a page to ask, and to read answers beside their sources.",
    "mcp": "Serve questions, searches and SQL to an MCP client.",
    "acp": "Be an agent in Zed, a JetBrains IDE or Neovim.",
    "skill": "Print or install the skill that teaches another agent to use Strut.",
    "completion": "Print a shell's tab-completion script.",
    "doctor": "Check each component, and say how to fix any problem.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_summaries())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = import_module(f"strut.cli.commands.{cmd_name}").command
            return command
        from strut.cli import plugin_commands

        return plugin_commands.group_of(cmd_name) if cmd_name in _summaries() else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_summaries().items()))


def _summaries() -> dict[str, str]:
    from strut.cli import plugin_commands

    return COMMANDS | {name: summary for name, summary in plugin_commands.summaries() if name not in COMMANDS}


@click.group(cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="strut-agent", prog_name="strut")
@click.option("--workspace", metavar="DIR", help="The project folder for the terminal UI.")
@click.option("--model", metavar="SPEC", help="The model for the terminal UI.")
@click.option("--profile", metavar="P", help="The permission profile for the terminal UI.")
@click.option("--debug", is_flag=True, expose_value=False, help="Show a traceback on failure.")
@click.pass_context
def strut(context: click.Context, /, **settings: str | None) -> None:
    """A local-first agent that knows your project. With no command, it opens the terminal UI.

    Example: strut ask "Why did we choose SQLite?" docs
    """
    if context.invoked_subcommand:
        if misplaced := [name for name, value in settings.items() if value is not None]:
            raise click.UsageError(f"Put --{misplaced[0]} after {context.invoked_subcommand}.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        from strut.tui import StrutApp

        (app := StrutApp(**settings)).run()
        context.exit(app.return_code or 0)
    else:
        click.echo(context.get_help())


def main() -> None:
    try:
        require_posix()
    except InputError as error:
        print(f"strut: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    gc.set_threshold(20_000)  # Importing makes many objects and no garbage.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if instruction := os.environ.get(COMPLETE):
        from click.shell_completion import shell_complete

        sys.exit(shell_complete(strut, {}, "strut", COMPLETE, instruction))
    status = run(sys.argv[1:])
    gc.freeze()  # Collecting every object at exit would take a tenth of a light command's time.
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    options = list(takewhile(lambda argument: argument != "--", arguments))
    try:
        colour = False if os.environ.get("NO_COLOR") else None
        with strut.make_context("strut", list(arguments), color=colour) as context:
            strut.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as bare_group:
        click.echo(bare_group.format_message())
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as cause:  # noqa: BLE001 - every failure is reported here
        if "--debug" in options:
            print(printable(redact("".join(traceback.format_exception(cause)))), file=sys.stderr)
        return _report(_as_error(cause), as_json="--json" in options)
    return 0


def _as_error(cause: BaseException) -> StrutError:
    if isinstance(cause, KeyboardInterrupt | click.Abort):
        return Cancelled("Interrupted. Finished work is saved; run the command again to continue.")
    if isinstance(cause, click.UsageError):
        return InputError(f"{cause.format_message()} See `{cause.ctx.command_path if cause.ctx else 'strut'} --help`.")
    return as_strut_error(cause)


def _report(error: StrutError, *, as_json: bool) -> int:
    message = one_line(redact(str(error)))
    if as_json and not error.is_printed:
        status = "cancelled" if isinstance(error, Cancelled) else "failed"
        print(json.dumps({"ok": False, "status": status, "error": {"code": error.code, "message": message}}))
    print(f"strut: {message}", file=sys.stderr)
    return error.exit_status
