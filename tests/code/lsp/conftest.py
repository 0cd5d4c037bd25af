import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from strut import Strut
from tests.support.files import write

FILES = {"a.py": "def total():\n    return 1\n", "b.py": 'from a import total\nprint("🐘合計", total())\n'}


@pytest.fixture
def stood_in(workspace, sandboxed, monkeypatch):
    """Opens a small project whose Python server is the stand-in, in a mode."""
    monkeypatch.delenv("STRUT_LANGUAGE_SERVERS")
    shutil.copy(Path(__file__).parents[2] / "support/language_server.py", workspace / "server.txt")
    write(workspace, FILES)
    with ExitStack() as stack:

        def start(mode="well", row=None, **settings):
            own = {"command": [sys.executable, "server.txt", mode], "timeout": 30} | (row or {})
            return stack.enter_context(Strut(workspace, model="none", lsp={"python": own}, **settings))

        yield start
