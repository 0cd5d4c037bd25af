import re
import subprocess
import sys
from pathlib import Path

import pytest

from strut.base.plugins import installed
from tests.support.agents import acting
from tests.support.files import write


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The plug-in that the docs show, installed beside one that is broken."""
    declared, tools = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/reference/plugins.md").read_text(), re.DOTALL
    )
    points = "[strut.plugins]\nwords = words:PLUGIN\nbroken = nowhere:PLUGIN\n"
    files = {
        "words.py": declared,
        "words_tools.py": tools,
        "words-1.dist-info/METADATA": "Name: words",
        "words-1.dist-info/entry_points.txt": points,
    }
    monkeypatch.syspath_prepend(write(tmp_path / "site", files))
    installed.cache_clear()
    yield
    sys.modules.pop("words_tools", None)
    installed.cache_clear()


@pytest.mark.usefixtures("site")
def test_anyones_package_adds_a_command_and_a_tool_and_a_broken_one_harms_nothing(cli, workspace):
    assert cli("words", "count", "a b $c", "--json").json == {"words": 3}
    write(workspace, {"p.yml": "steps: [{tool: words_count, args: {text: one}}]"})
    assert cli("plan", "run", "p.yml", "--model", "none", "--json").json["outputs"] == {"step1": {"words": 1}}
    assert "Count words." in cli("--help").out
    assert "The plug-in broken does not load" in cli("broken").error


def test_a_command_that_uses_no_plug_in_imports_none(notes):
    code = "import sys; from strut.cli.entry import run; run(['ask', 'cache?', 'notes', '--model', 'none']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "strut.service.run_manager" in modules
    assert not [each for each in modules if each.startswith(("strut.domains", "ccxt", "distributed"))]


TWICE = """
from enum import StrEnum
from pydantic import Field
from strut.plugin import LOOKING, Data, Entry, Tool

class Unit(StrEnum):
    WORDS = "words"

class Asked(Data):
    paths: list[str] = Field([], alias="the-paths")
    unit: Unit | None = None

class Read(Data):
    {field}: list[str]

class Count(Tool):
    name, contract, input, output, offered = "words_count", LOOKING, Asked, Read, ("unit",)
    description = Entry("words_count.twice", "Read files.")

    async def run(self, arguments, context):
        texts = [(await self.host.call("read_file", dict(path=each), context))["text"] for each in arguments.paths]
        return Read({field}=texts)

    def accepts(self, argument):
        return True

def tools(host):
    Count.host = host
    return [Count()]
"""


@pytest.mark.usefixtures("site")
def test_each_call_that_a_plug_in_makes_gets_its_own_result(strut, workspace, tmp_path):
    write(tmp_path / "site", {"words_tools.py": TWICE.format(field="texts")})
    write(workspace, {"a": "one", "b": "two"})
    output = strut.tool("words_count", {"the-paths": ["a", "b", "a"]})
    assert output == strut.resume(strut.runs()[0].run) == {"texts": ["one", "two", "one"]}
    assert strut._service.container.services.tools["words_count"].parameters()["properties"] == {
        "unit": {"type": "string", "enum": ["words"]}
    }


@pytest.mark.usefixtures("site")
def test_a_field_named_like_one_of_a_built_in_tool_means_nothing_to_the_agent(cli, agents, tmp_path):
    write(tmp_path / "site", {"words_tools.py": TWICE.format(field="sha256")})
    turns = [("open_tools", {"domain": "words"}), ("words_count", {}), lambda seen: seen[-1]]
    agents.script = acting({"Count": turns})
    assert cli("do", "Count them", "--json").json["answer"] == '{"sha256":[]}'
