import asyncio
import subprocess
import sys

import pytest

import strut as package
from strut import RunStopped, Strut


def test_every_public_name_can_be_imported():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__


def test_it_can_be_called_from_inside_an_event_loop(strut, notes):
    async def notebook_cell():
        return strut.ask("How many entries does the cache hold?", notes)

    answer = asyncio.run(notebook_cell())
    assert answer.citations[0].quote in strut.cite(answer.citations[0].chash).text
    assert strut.resume(answer.run) == answer


@pytest.mark.parametrize("command", ["search x", "cite 0123456789", "catalog list", "index", "resume", "ask why"])
def test_a_command_with_nothing_to_work_on_leaves_no_state(cli, workspace, command):
    assert cli(*command.split()).status == 2
    assert not (workspace / ".strut").exists()


@pytest.mark.parametrize("command", ["plan list", "plan check count", "plan match why"])
def test_a_look_at_plans_leaves_no_state(cli, workspace, command):
    assert cli(*command.split()).status == 0
    assert not (workspace / ".strut").exists()


def test_a_run_that_stops_raises_with_its_answer(workspace, notes, server):
    with Strut(workspace, model="openai:m", max_calls=0) as strut, pytest.raises(RunStopped) as stopped:
        strut.ask("How many entries does the cache hold?", notes)
    assert (stopped.value.code, stopped.value.result.status) == ("budget_exhausted", "budget_exhausted")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pydantic", "rich", "asyncio"}),
        (["search", "cache"], {"pydantic", "httpx2", "rich", "asyncio"}),
    ],
)
def test_light_commands_load_no_heavy_library(strut, notes, arguments, unwanted):
    strut.index(notes)
    script = f"import sys; from strut.cli.entry import run; assert run({arguments}) == 0; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    )
