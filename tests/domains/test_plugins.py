import re
import subprocess
import sys
from pathlib import Path

import pytest

from strut.base.plugins import installed
from tests.support.files import write


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The plug-in that the docs show, installed beside one that is broken."""
    declared, tools = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/plugins.md").read_text(), re.DOTALL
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
    assert "strut.api.runs" in modules
    assert not [each for each in modules if each.startswith(("strut.domains", "ccxt", "distributed"))]
