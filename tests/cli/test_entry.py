import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import pytest

from strut.cli.entry import strut

STRUT = Path(sys.executable).with_name("strut")


def commands(command=strut, words=()):
    yield words
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), (*words, name))


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_every_command_has_an_example_of_its_own(cli, words):
    assert shlex.join(["strut", *words]) in " ".join(cli(*words, "--help").out.partition("Example")[2].split())


def test_bash_completes_commands_and_options(workspace):
    def completed(*words):
        script = f"""
            eval "$(strut completion bash)"
            COMP_WORDS=("$@") COMP_CWORD={len(words)}
            _strut_completion strut
            echo "${{COMPREPLY[@]}}"
        """
        environment = os.environ | {"PATH": f"{STRUT.parent}:{os.environ['PATH']}"}
        return subprocess.check_output(
            ["bash", "-c", script, "bash", "strut", *words], env=environment, text=True
        ).split()

    assert completed("re") == ["resume", "replay"]
    assert completed("ask", "--ht") == ["--html"]


def test_no_color_takes_the_colour_out_of_a_terminal(notes):
    def shown(**variables):
        screen, terminal = pty.openpty()
        question = [STRUT, "ask", "How many entries does the cache hold?", notes, "--model", "none"]
        environment = os.environ | {"TERM": "xterm-256color"} | variables
        with subprocess.Popen(question, stdout=terminal, stderr=terminal, env=environment):
            os.close(terminal)
            text = b""
            with suppress(OSError):
                while part := os.read(screen, 65536):
                    text += part
        os.close(screen)
        return text

    assert b"32m" in shown(NO_COLOR="")
    assert b"32m" not in (plain := shown(NO_COLOR="1"))
    assert b"10 entries" in plain


def test_with_no_terminal_the_bare_command_prints_its_help(cli):
    assert "Commands:" in cli().out
    assert cli("--version").out.startswith("strut, version ")


@pytest.mark.parametrize("group", ["catalog", "code", "docs", "evolve", "models", "plan", "sandbox", "ruby"])
def test_a_group_with_no_subcommand_prints_its_help_with_no_summary_cut_off(group, cli):
    result = cli(group)
    assert (result.status, result.out, result.err) == (0, cli(group, "--help").out, "")
    assert "...\n" not in result.out.partition("Commands:")[2]
