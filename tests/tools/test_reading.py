"""What a large and a small model are shown of files, matches and long output."""

import json
import re

import pytest

from strut import StrutError
from strut.models.llm.messages import estimate_tokens
from tests.support.agents import acting, results, shell
from tests.support.fake_secrets import tokens
from tests.support.files import write

LARGE, SMALL = "openai:large-70b", "openai:small-3b"


@pytest.fixture
def shown(agents, cli):
    def run(model, *turns, options=()):
        agents.requests.clear()
        agents.script = acting({"": [*turns, "Done."]})
        cli("do", "Look", "--model", model, *options)
        return results(agents.requests[-1])

    return run


def test_a_large_model_gets_line_numbers_more_text_and_more_arguments(shown, agents, workspace, monkeypatch):
    monkeypatch.setenv("STRUT_DECISION", "true")
    write(workspace, {"a.txt": "".join(f"line {number}\n" for number in range(1, 3001))})
    turns = ("read_file", {"path": "a.txt", "start": 2, "end": 3}), ("read_file", {"path": "a.txt"})
    for model, start, is_whole, limit in (
        (SMALL, "line 2\nline 3", False, 1500),
        (LARGE, "2\tline 2\n3\t", True, 3000),
    ):
        part, whole = shown(model, *turns)
        first = json.dumps([agents.requests[0]["messages"], agents.requests[0]["tools"]])
        assert (part.startswith(start), whole.endswith("line 3000")) == (True, is_whole)
        assert {name in first for name in ("replace_all", "ignore_case", '"glob"')} == {is_whole}
        assert estimate_tokens(first) < limit


def test_grep_takes_case_context_and_globs(shown, strut, workspace):
    files = {"a.py": "1\nRate\n3\nrate\n5\n6\n7\nrate\n", "web/b.ts": "rate", "web/c.md": "x" * 900 + " rate"}
    write(workspace, files)
    assert shown(LARGE, ("grep", {"pattern": "rate", "glob": "*.py", "ignore_case": True, "context": 1})) == [
        "1- 1\na.py:2: Rate\n3- 3\na.py:4: rate\n5- 5\n--\n7- 7\na.py:8: rate"
    ]
    wanted = {"*.{ts,md}": ["web/b.ts", "web/c.md"], "!web/": ["a.py", "a.py"], "web/**/*.md": ["web/c.md"]}
    for glob, paths in wanted.items():
        matches = strut.tool("grep", {"pattern": "rate", "glob": glob})["matches"]
        assert [match["path"] for match in matches if "rate" in match["text"]] == paths
    with pytest.raises(StrutError, match="No file"):
        strut.tool("grep", {"pattern": "rate", "glob": "*.rb"})


def test_replace_all_keeps_each_line_end(strut, workspace):
    write(workspace, {"a.txt": b"a\r\nb a\nb a\r\nb"})
    strut.tool("edit_file", {"path": "a.txt", "old": "a\nb", "new": "x\ny", "replace_all": True})
    assert (workspace / "a.txt").read_bytes() == b"x\r\ny x\ny x\r\ny"


def name_in(result):
    return re.search(r"output:\w+", result)[0]


@pytest.mark.parametrize(("model", "room"), [(SMALL, 4000), (LARGE, 32_000)])
def test_long_output_is_paged_and_searched_with_its_secrets_masked(shown, workspace, model, room):
    write(workspace, {"token.txt": (token := tokens()["github"])})
    ends, page, match = shown(
        model,
        shell("seq 9000; cat token.txt; echo; seq 9001 20000"),
        lambda seen: ("read_file", {"path": name_in(seen[0]), "start": 9000, "end": 9002}),
        lambda seen: ("grep", {"path": name_in(seen[0]), "pattern": "^9876$"}),
    )
    assert (ends[:4], ends[-22:], room - 20 < len(ends) < room + 200) == ("1\n2\n", "20000\n[Exit status 0.]", True)
    assert ("9000" in page, "[secret:" in page, token in page) == (True, True, False)
    assert match.endswith(":9877: 9876")


def test_long_output_outlasts_a_resume_and_goes_with_its_run(shown, agents, cli):
    read = lambda seen: ("read_file", {"path": name_in(seen[0]), "start": 7, "end": 7})  # noqa: E731
    shown(SMALL, shell("seq 3000 | tr -d '\\n'"), read, options=("--max-calls", 1))
    assert cli("resume", "--max-calls", 9).status == 0
    ends, page = results(agents.requests[-1])
    assert page.startswith("".join(map(str, range(1, 3001)))[5400:6300])
    cli("prune", "--keep", 0)
    assert "There is no output:" in shown(SMALL, ("read_file", {"path": name_in(ends)}))[0]
