"""Small source files that stall or crash their grammar."""

import os

import pytest

from strut.code.syntax import languages
from tests.support.agents import acting, results
from tests.support.files import write

FILES = {"slow.swift": "func greet() {}\n" + "/* " * 30_000, "main.swift": "func greet() {}\n"}


@pytest.fixture
def slow(workspace, monkeypatch):
    monkeypatch.setattr(languages, "SECONDS_PER_FILE", 0.3)
    write(workspace, FILES)


def test_code_commands_go_on_with_the_other_files_or_name_the_one_at_fault(cli, slow):
    assert "main.swift" in cli("code", "map").out
    assert "slow.swift has greet in it" in cli("code", "references", "main.swift:1:6").error


def test_a_task_that_matches_such_a_file_is_carried_out(cli, agents, slow):
    agents.script = acting({"": [("read_file", {"path": "main.swift"}), "Done."]})
    assert cli("do", "Explain greet in slow.swift").status == 0
    assert "func greet" in results(agents.requests[-1])[0]


def crash(grammar, source):
    os.abort()


def test_a_grammar_that_crashes_takes_only_the_other_process_with_it(monkeypatch):
    python = languages.language_of("a.py")
    with monkeypatch.context() as patch:
        patch.setattr(languages, "_try_parsing", crash)
        with pytest.raises(TimeoutError, match="crashed"):
            python.parse(b"a = 1\n")
    assert not python.parse(b"a = 1\n").has_error
