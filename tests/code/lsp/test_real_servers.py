import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from strut import Strut
from strut.code.lsp.known_servers import SERVERS
from strut.code.lsp.launch import Launcher
from tests.support.files import write
from tests.support.projects import PROJECTS, place_of


def places(found):
    assert found.source == "lsp", found.notes
    return [(each.path, each.line, each.column) for each in found.results]


def starts(command):
    return not subprocess.run([*command, "--version"], capture_output=True, check=False).returncode


@pytest.fixture
def served(workspace, sandboxed, monkeypatch):
    """Writes a project, and opens it with its real server, in the sandbox."""
    monkeypatch.delenv("STRUT_LANGUAGE_SERVERS")
    monkeypatch.setattr("strut.code.navigator.SECONDS_AROUND_AN_EDIT", 50)
    opened = []

    def start(server, files=None):
        project, lsp = PROJECTS[server], {}
        if project.language == "python":
            program, *arguments = server.split()
            lsp = {"python": {"command": [str(Path(sys.executable).with_name(program)), *arguments]}}
        elif not Launcher(workspace, None).installed(SERVERS[project.language]):
            pytest.skip(f"{server} is not installed")
        elif project.language == "rust" and not any(map(starts, Launcher(workspace, None).installed(SERVERS["rust"]))):
            pytest.skip("rustup's rust-analyzer is only a stand-in until its component is added")
        write(workspace, project.files | (files or {}))
        if project.language == "kotlin":
            # With no build tool, the server takes the standard library from this script.
            home = Path(shutil.which(server)).resolve().parents[1]
            write(workspace, {"kls-classpath": f"#!/bin/sh\nls {home}/lib/kotlin-stdlib-[0-9]*.jar\n"})
            (workspace / "kls-classpath").chmod(0o755)
        opened.append(Strut(workspace, model="none", lsp=lsp))
        return project, opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.mark.slow
@pytest.mark.parametrize("server", PROJECTS)
def test_a_real_server_finds_follows_renames_and_faults(server, served, workspace):
    project, strut = served(server)
    defined, used = place_of(project.home, "total"), place_of(project.user, "total")

    assert places(strut.code.definition(*used)) == [defined]
    assert places(strut.code.references(*defined)) == sorted([defined, used])
    assert place_of(project.user, "bill") in places(strut.code.symbols(used[0]))
    # jdtls lists only types, and Kotlin's server gives no lines, so the syntax answers for those.
    assert defined in [(each.path, each.line, each.column) for each in strut.code.search("total").results]
    assert "kotlin" in server or strut.code.search("Prices" if server == "jdtls" else "total").source == "lsp"
    assert "Add them up" in (hover := strut.code.hover(*used)).results[0].text
    assert hover.source == "lsp"
    assert [each for each in strut.code.diagnostics(used[0]).results if each.kind == "error"] == []

    old, new = project.mistake
    brought = strut.tool("edit_file", {"path": used[0], "old": old, "new": new})["diagnostics"]
    assert brought["source"] == "lsp"
    assert ("error", used[1]) in [(each["kind"], each["line"]) for each in brought["results"]]
    (workspace / used[0]).write_text(project.user[1])
    assert [each for each in strut.code.diagnostics(used[0]).results if each.kind == "error"] == []

    renamed = strut.code.rename(*used, "subtotal")
    assert (renamed["source"], renamed["notes"]) == ("lsp", [])
    assert {name: (workspace / name).read_text() for name in project.files} == {
        name: text.replace("total", "subtotal") for name, text in project.files.items()
    }
    strut.undo()
    assert {name: (workspace / name).read_text() for name in project.files} == project.files
    assert places(strut.code.definition(*used)) == [defined]


@pytest.mark.parametrize("server", ["ty server", "jedi-language-server"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rename_keeps_a_files_mark_encoding_and_line_ends(server, encoding, served, workspace):
    project, strut = served(server)
    text = 'import prices; a = "🐘", prices.total(1)\r\nb = prices.total(2)'
    (workspace / "cart.py").write_bytes(text.encode(encoding))
    strut.code.rename(*place_of(("cart.py", text), "total"), "sum_up")
    assert (workspace / "cart.py").read_bytes() == text.replace("total", "sum_up").encode(encoding)
    assert "def sum_up" in (workspace / project.home[0]).read_text()


def test_actions_and_formatting_are_edits_that_undo_takes_back(served, cli, workspace):
    untidy = 'package shop\n\nimport "fmt"\n\nfunc   spare( ) {}\n'
    served("gopls", {"spare.go": untidy})
    assert "Organize Imports" in [
        each["name"] for each in cli("code", "actions", "spare.go:3:8", "--json").json["results"]
    ]
    assert cli("code", "actions", "spare.go:3:8", "--apply", "organize", "--json").json["changes"] == ["spare.go"]
    assert cli("code", "format", "spare.go").status == 0
    assert (workspace / "spare.go").read_text() == "package shop\n\nfunc spare() {}\n"
    assert cli("undo").status == 0
    assert "func   spare( )" in (workspace / "spare.go").read_text()


@pytest.mark.slow
def test_renaming_a_java_class_moves_its_file(served, workspace):
    project, strut = served("jdtls")
    strut.code.rename("src/Prices.java", 1, 7, "Tariff")
    assert sorted(each.name for each in (workspace / "src").iterdir()) == ["Cart.java", "Tariff.java"]
    strut.undo()
    assert {f"src/{each.name}": each.read_text() for each in (workspace / "src").iterdir()} == project.files
