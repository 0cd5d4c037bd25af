import json
import random
import subprocess
import sys

from tests.support.files import write
from tests.support.model_server import Fault

ITEMS = [f"{'cat' if number % 2 else 'tax'} {number}" for number in range(60)]


def test_runs_of_every_kind_at_once_in_a_new_workspace_all_finish_and_lose_nothing(cli, workspace, notes, sandboxed):
    write(workspace, {"n": ""})
    asking = ["ask", "How many entries does the cache hold?", "notes", "--model", "none"]
    commands = [
        asking,
        asking,
        ["index", "notes"],
        ["code", "map"],
        *[["exec", "n=$(wc -l < n); sleep 0.1; echo $n >> n"]] * 3,
    ]
    running = [
        subprocess.Popen(
            [sys.executable, "-m", "strut", first, *rest, "--json"]
            if first != "exec"
            else [sys.executable, "-m", "strut", first, "--json", *rest],
            stdout=subprocess.PIPE,
            text=True,
        )
        for first, *rest in commands
    ]
    said = [json.loads(each.communicate()[0]) for each in running]
    assert [each.returncode for each in running] == [0] * len(commands), said
    assert all("10 entries" in each["answer"] for each in said[:2])
    assert (workspace / "n").read_text() == "0\n1\n2\n"
    assert [each["status"] for each in cli("runs", "--json").json["runs"]] == ["completed"] * 5


def test_a_flaky_server_costs_time_and_changes_no_answer(cli, agents, workspace):
    chance, agents.relevant = random.Random(0), "cat"

    def flaky(request):
        if (luck := chance.random()) < 0.1:
            raise ConnectionResetError
        return Fault(chance.choice([429, 500, 502, 503]), "busy") if luck < 0.4 else None

    agents.script = flaky
    write(
        workspace,
        {"p.yml": json.dumps({"steps": [{"tool": "filter", "args": {"items": ITEMS, "criterion": "is about cats"}}]})},
    )
    answer = cli("plan", "run", "p.yml", "--json").json
    for _ in range(5):
        answer = answer if answer["status"] == "completed" else cli("resume", "--json").json
    assert [row["text"] for row in answer["rows"]] == ITEMS[1::2]
    assert answer["usage"]["model_calls"] == len(ITEMS) < len(agents.requests)
