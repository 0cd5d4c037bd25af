"""The docs' examples are run, in a project that has what they name, and their links and lists are checked."""

import json
import re
import shlex
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from strut.base.config.settings import Settings
from strut.cli.entry import strut as entry
from tests.cli.test_entry import commands
from tests.docsets.test_docsets import PAGES, Site, docset
from tests.domains.test_rails import APP
from tests.support.agents import acting, edit
from tests.support.files import NOTES, rfc, write

ROOT = Path(__file__).parents[1]
PAGES_OF_DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = {
    str(page.relative_to(ROOT)): lines
    for page in PAGES_OF_DOCS
    if (
        lines := [
            line
            for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text())
            for line in block.splitlines()
            if line.startswith(("strut ", "echo "))
        ]
    )
}
# These need another machine, or are run where their subject is tested.
ELSEWHERE = re.compile(r"strut +#|strut serve|--cluster|ollama:|strut ruby ")
# With nothing interrupted or promoted, these rightly say so.
NOTHING_TO_DO = {"strut resume": "no interrupted run", "strut evolve rollback": "no promotion"}
RFCS = {
    **rfc(4, "Frames", "Final", "Protocol", "2020-03-01", "A"),
    **rfc(7, "Tickets", "Draft", "Protocol", "2021-03-01", "B", "4"),
}
PROJECT = {
    **{f"{folder}/{name}": text for folder in ("notes", "docs", "papers") for name, text in NOTES.items()},
    **{f"rfcs/{name}": text for name, text in RFCS.items()},
    "rfcs/notes.md": "A remark.",
    "rfcs/rfc-1.md": "---\nstatus: Final\n---\nOne.",
    "rfcs/rfc-2.md": "---\nstatus: Draft\n---\nTwo.",
    "src/cart.py": "class Cart:\n    def add(self): pass\n" + "\n" * 8 + "def total(): pass\nprice = total()\n",
    "tests/test_cart.py": "",
    ".venv/pyvenv.cfg": "",
    ".venv/bin/pytest": "#!/bin/sh\ngrep -q mended state\n",
    "state": "broken",
    "prices.csv": "symbol,price\nACME,100\n",
    "cases.yml": "- {search: cache, paths: docs, relevant: cache.md}\n",
}


@pytest.fixture
def project(cli, workspace, agents, monkeypatch):
    """Yields what stands for the docs' own ids."""
    write(workspace, PROJECT)
    (workspace / ".venv/bin/pytest").chmod(0o755)
    monkeypatch.setenv("STRUT_MODEL", "none")
    (home := workspace.with_name("home")).mkdir()
    for folder in ("notes", "papers", "rfcs"):
        (home / folder).symlink_to(workspace / folder)
    monkeypatch.setenv("HOME", str(home))
    agents.script = acting({"Fix": [edit("state", "broken", "mended"), "Done."], "Now": ["Done."]})
    cli("exec", "touch made")
    answer = cli("ask", "How many entries does the cache hold?", "rfcs", "docs", "--json").json
    with Site() as site:
        entries = [{"name": name, "path": "api"} for name in ("Flask.route", "url_for")]
        site.slugs, site.files = ["flask"], docset("flask", PAGES) | {"index.json": json.dumps({"entries": entries})}
        monkeypatch.setenv("STRUT_DEVDOCS_URL", site.url)
        yield {r"\bRUN\b|\d{8}-\d{6}-\w{6}": answer["run"], r"chash:\w+": answer["citations"][0]["chash"]}


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(page, project, cli, workspace):
    if page.endswith("rails.md"):
        routes = 'Rails.application.routes.draw { get "s/:id/:title", to: "stories#show" }'
        write(
            workspace,
            APP | {"config/routes.rb": routes, "app/controllers/stories_controller.rb": "class StoriesController; end"},
        )
    for line in (each for each in EXAMPLES[page] if not ELSEWHERE.search(each)):
        for pattern, own in project.items():
            line = re.sub(pattern, own, line)
        program, *words = shlex.split(line, comments=True)
        words, target = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
        said = words[0]
        if program == "strut":
            result = cli(*words, *(["--model", "openai:small-3b"] if words[0] == "do" else []))
            excuse = next((text for start, text in NOTHING_TO_DO.items() if line.startswith(start)), None)
            assert not result.status or (excuse and excuse in result.error), f"{line}\n{result.err}"
            said = result.out
        if target:
            write(workspace, {target: said})


def test_the_python_example_runs(project, capsys):
    exec(
        re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/reference.md").read_text())[1].replace(
            "How is a statement checked?", "Is the cache safe?"
        )
    )
    assert "not safe" in capsys.readouterr().out


@pytest.mark.parametrize("page", [*PAGES_OF_DOCS, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
            f"{path}#{anchor}"
        )


def test_the_reference_has_every_command_and_setting():
    text = (ROOT / "docs/reference.md").read_text()
    assert [
        words
        for words in commands(entry)
        if words
        and not re.search(
            rf"`{words[0]}\b" + "".join(rf" [^`]*\b{each}\b|`{words[0]} {each}" for each in words[1:]), text
        )
    ] == []
    assert [each.name for each in fields(Settings) if each.metadata and f"`{each.name}`" not in text] == []


def test_the_architecture_page_matches_the_tree_and_the_enforced_layers():
    page, source = (ROOT / "docs/architecture.md").read_text(), ROOT / "src/strut"
    layers = [re.split(" {3,}", line)[0].split() for line in page.split("```")[1].strip().splitlines()]
    present = [path.name for path in source.iterdir() if path.name[0] != "_" and path.name != "py.typed"]
    assert sorted(name for layer in layers for name in layer) == sorted(present)
    enforced = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]["layers"]
    assert [" | ".join(layer).removesuffix(".py") for layer in layers] == enforced
    named = re.findall(r"`([a-z_]+(?:[./][a-z_]+)+)`", page)
    paths = {
        name: source / name.removesuffix(".py").replace(".", "/")
        for name in named
        if re.split("[./]", name)[0] in present
    }
    assert [name for name, path in paths.items() if not (path.exists() or path.with_suffix(".py").exists())] == []
