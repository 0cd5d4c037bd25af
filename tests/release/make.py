"""Use a released `strut` as a user would, and keep what it stored and printed. It needs bubblewrap.

Install the release in a virtual environment of its own, and then from the repository's root:

    .venv/bin/python -m tests.release.make RELEASE/.venv/bin/strut tests/release/COMMIT

The result is a record of that release. Never edit it to make a test pass: fix the migration.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from strut.base.folders import user_models
from tests.release import dumps, model
from tests.support.files import NOTES, write
from tests.support.model_server import ModelServer
from tests.support.processes import wait_until

# Keywords find these codes and meaning does not, so a search that begins with meaning alone has something to promote.
CODES = [f"zq{number}x" for number in range(100, 124)]
PARTS = {code: f"Part {code} is in stock." for code in CODES} | {f"d{n}": f"z q {100 + n} x" for n in range(30)}
FILES = {
    **{f"notes/{name}": text for name, text in NOTES.items()},
    "limits.txt": "limit = 1\n",
    "draft.txt": "first draft\n",
    "old.txt": "deleted by a command\n",
    "scrap.txt": "deleted by the command that was killed\n",
    ".strut/config.toml": 'model = "openai:small-3b"\nconcurrency = 1\ndecision = false\n[plugins.trade]\nmax_order = 500\n',
    ".strut/harness.toml": "[entries]\nsearch.vector_share = 1.0\n",
    ".strut/agents/scribe.yml": "description: writes the notes\ntools: [read_file, edit_file]\ninstructions: Be brief.\n",
}
OUTSIDE = {
    "config/strut/seal.key": "a key for this test alone",
    "prices.csv": "symbol,price\nACME,100\n",
    "order.json": '{"id": "first", "symbol": "ACME", "side": "buy", "quantity": 2, "stop": 90}',
    "parts/corpus.jsonl": "\n".join(json.dumps({"_id": name, "text": text}) for name, text in PARTS.items()),
    "parts/queries.jsonl": "\n".join(json.dumps({"_id": code, "text": code}) for code in CODES),
    "parts/qrels/test.tsv": "query-id\tcorpus-id\tscore\n" + "\n".join(f"{code}\t{code}\t1" for code in CODES),
}


class Release:
    def __init__(self, program, home, server):
        self.program, self.workspace = program, write(home / "project", FILES)
        (self.workspace / ".git").mkdir()
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home / "config"),
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "STRUT_MODELS_DIR": os.environ.get("STRUT_MODELS_DIR") or str(user_models()),
            "STRUT_SANDBOX": "bwrap",
            "STRUT_LANGUAGE_SERVERS": "false",
        }

    def start(self, *arguments):
        return subprocess.Popen(
            [self.program, *arguments], cwd=self.workspace, env=self.environment, stdout=subprocess.PIPE
        )

    def __call__(self, *arguments, then=(), status=0):
        with self.start(*arguments, "--json", *then) as process:
            printed = json.load(process.stdout)
        assert process.returncode == status, (arguments, printed)
        return printed


def use(strut, server):
    """Returns what the commands that were runs printed, by a name for each."""
    strut("trust")
    search = strut("evolve", "run", "../parts", "--rounds", "1")
    assert search["promoted"], search["reason"]
    server.script = model.EXTRACTOR
    strut("index", "notes", "--extract", "field")
    strut("catalog", "link", "cache.md", "retries.md", "--type", "supersedes")
    strut("trade", "propose", "../order.json", "--prices", "../prices.csv")
    server.script, server.relevant = model.script, "Trade-offs"
    runs = {"ask": strut("ask", "How many entries does the cache hold?", "--model", "none")}
    write(strut.workspace, {"notes/cache.md": NOTES["cache.md"].replace("10 entries", "99 entries")})
    runs["summary"] = strut("ask", "Summarise the trade-offs")
    runs["count"] = strut("ask", "How many notes are there per field?")
    strut("plan", "save", "--name", "by-field")
    runs["plan"] = strut("plan", "run", "by-field")
    runs["stopped ask"] = strut("ask", "Summarise the trade-offs", "--no-cache", "--max-calls", "2", status=1)
    runs["do"] = strut("do", "Raise the limit")
    runs["undone"] = strut("exec", then=["--", "sh", "-c", "echo second draft > draft.txt"])
    runs["undo"] = strut("undo")
    runs["exec"] = strut("exec", then=["--", "sh", "-c", "rm old.txt; mkdir out; echo new > out/new.txt"])
    runs["stopped do"] = strut("do", "Write three files", "--max-calls", "2", status=1)
    runs["conversation"] = strut("do", "Remember the word heron")
    with strut.start("exec", "--", "sh", "-c", "rm scrap.txt; echo half > half.txt; sleep 60") as process:
        wait_until(lambda: (half := strut.workspace / "half.txt").exists() and half.read_text())
        process.kill()
    wait_until((strut.workspace / ".strut/crashed").exists)
    return runs | {"killed": strut("runs")["runs"][0]}


def read(strut, runs):
    """What the commands that only read printed, less the parts that the reference says may change."""
    # The audit is itself a run, so it comes before the list of runs.
    commands = ["trade audit", "runs", "conversations", "evolve history", "catalog list", "plan show by-field"]
    commands += ["catalog links cache.md", *(f"replay {each['run']}" for each in strut("runs")["runs"])]
    commands += sorted({f"cite {cited['chash']}" for each in runs.values() for cited in each.get("citations", ())})
    printed = {command: strut(*command.split()) for command in commands}
    for replay in (each for command, each in printed.items() if command.startswith("replay")):
        del replay["event"], replay["request"]
        replay["plan"] = replay["plan"] and only(replay["plan"], "name")
        replay["steps"] = {name: only(step, "tool", "status") for name, step in replay["steps"].items()}
        replay["conversations"] = {name: [{} for _ in said] for name, said in replay["conversations"].items()}
    return printed


def only(members, *names):
    return {name: members[name] for name in names if name in members}


def main(program, target):
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        home = write(Path(folder).resolve(), OUTSIDE)
        strut = Release(program, home, server)
        runs = use(strut, server)
        printed = {
            "runs": {name: only(run, "run", "usage", "citations") for name, run in runs.items()},
            "commands": read(strut, runs),
        }
        write(home, {"printed/printed.json": json.dumps(printed, indent=1) + "\n"})
        for name, kept in (("project", "project"), ("config", "config"), ("printed", ".")):
            dumps.dump(home / name, target / kept, home)


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
