import asyncio
import json
import random
import subprocess

import pytest

from strut import Strut, StrutError
from strut.base.budget import Usage
from strut.base.progress import ignore
from strut.base.safe_text import fingerprint
from strut.journal import CallContext, CallResult, Run, record
from strut.journal.events import CallFinished, MessageAdded
from tests.support.agents import acting, edit, results, shell
from tests.support.fake_secrets import PASSWORD, mask_in, noise, private_key, starred, stored, tokens
from tests.support.files import write
from tests.support.model_server import Fault


def leaked(secrets, server, workspace):
    text = json.dumps(server.requests) + stored(workspace)
    return [secret for secret in secrets if secret in text]


def test_a_task_about_passwords_gets_its_file_masked_and_can_change_it(cli, agents, workspace):
    config = f"production:\n  adapter: postgresql\n  password: {PASSWORD}\n"
    write(workspace, {"config/database.yml": config})

    def script(request):
        line = f"  password: {mask_in(request['messages'][1]['content'])}"
        return acting({"": [edit("config/database.yml", line, f"{line}\n  pool: 5"), "Done."]})(request)

    agents.script = script
    assert cli("do", "Add a pool after the database password in config/database.yml").status == 0
    assert (workspace / "config/database.yml").read_text() == f"{config}  pool: 5\n"
    assert not leaked([PASSWORD], agents, workspace)


@pytest.mark.parametrize("seed", range(2))
def test_no_planted_secret_reaches_the_model_or_the_stores(cli, agents, backend, workspace, seed):
    chance = random.Random(seed)
    in_yaml, in_code, in_env, in_notes, old = (f"{noise(12, 10 * seed + n)}4k" for n in range(5))
    token, (key, body) = chance.choice(list(tokens(seed).values())), private_key(seed=seed)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    deleted = f"{noise(24, seed + 50)}Zq4"
    write(workspace, {"db.ini": f"[db]\npassword = {old}\n", ".env": f"MAILER={deleted}\n"})
    for command in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "First"]):
        subprocess.run([*git, *command], check=True)
    files = {
        "db.ini": "[db]\n",
        ".env": "",
        "config/database.yml": f"db:\n  user: app\n  password: {in_yaml}\n",
        "settings.py": f'DB_PASSWORD = "{in_code}"\nCI = "{token}"\n\n\ndef connect(password="{in_code}"):\n    pass\n',
        "api/.env": f"SERVICE={in_env}\n",
        "server.log": f"refused {in_env}\n",
        "notes.md": f"# Login\n\nThe database refused {in_env} today.\n\n{key}",
        "AGENTS.md": f"Run the tests with DB_PASSWORD={in_notes} set.\n",
        "deploy_key": key,
    }
    write(workspace, files)
    calls = [
        *(("read_file", {"path": name}) for name in files),
        ("grep", {"pattern": "."}),
        ("search", {"query": "database login password"}),
        ("list_symbols", {"path": "settings.py"}),
        ("repo_map", {}),
        edit("settings.py", "DB_PASWORD = 1", "x"),
        edit("config/database.yml", "user: app", "user: shop"),
        *map(
            shell,
            ["cat *.* config/*", "grep -rn . --exclude-dir=.git .", "git diff", "git log -p", "tail -n 4 deploy_key"],
        ),
        shell("git show HEAD:.env"),
        shell("sed -n 3,4p deploy_key; cp settings.py copy.py"),
    ]
    chance.shuffle(calls)
    agents.script = acting(
        {"": [("open_tools", {"domain": name}) for name in ("knowledge", "code")] + [*calls, "Done."]}
    )
    assert cli("do", "Check the database password in settings.py", "--verify", "cat server.log").status == 0
    seen = starred("\n".join(results(agents.requests[-1])))
    # The container's image has no git.
    from_git = ("-password = ***", "MAILER=***") if backend == "bwrap" else ()
    for wanted in ("password: ***", "refused *** today", 'CI = "***"', "def connect", *from_git):
        assert wanted in seen
    assert "There is no tool" not in seen
    assert not leaked([in_yaml, in_code, in_env, in_notes, old, deleted, token, *body], agents, workspace)


def test_a_typed_command_runs_with_its_real_secret_and_the_ledger_has_a_mask(cli, backend, workspace):
    token = tokens()["github"]
    assert cli("exec", "--", "sh", "-c", f'echo "$2" {token} > out', "sh", "--password", "swordfish").status == 0
    assert (workspace / "out").read_text() == f"swordfish {token}\n"
    assert token not in stored(workspace)
    assert "--password" in (ledger := (workspace / ".strut/shell-executions.jsonl").read_text())
    assert "swordfish" not in ledger


def test_a_secret_in_a_task_can_be_written_to_a_file_but_not_run(cli, agents, backend, workspace):
    token = tokens()["github"]

    def script(request):
        mask = mask_in(request["messages"][1]["content"].rpartition("Task: ")[2])
        turns = [shell(f"echo {mask} | rev"), ("write_file", {"path": "ci.yml", "content": f"ci: {mask}\n"}), "Done."]
        return acting({"": turns})(request)

    agents.script = script
    assert cli("do", f"Put {token} in ci.yml", "--verify", f"grep -qs {token} ci.yml").status == 0
    assert (workspace / "ci.yml").read_text() == f"ci: {token}\n"
    assert "can't be used here" in results(agents.requests[-1])[0]
    assert not leaked([token, token[::-1]], agents, workspace)


def test_a_fixture_that_the_model_writes_is_written_and_run_as_it_wrote_it(cli, agents, workspace):
    code = f'TOKEN = "{tokens()["stripe"]}"\nlogin(password="swordfish")\n'

    def again(results):
        return shell(f"echo {mask_in(results[-1])} > again")

    turns = [("write_file", {"path": "a.py", "content": code}), shell("cat a.py"), again, "Done."]
    agents.script = acting({"": turns})
    assert cli("do", "Write a fixture").status == 0
    assert (workspace / "a.py").read_text() == code
    assert (workspace / "again").read_text() == f"{tokens()['stripe']}\n"


def test_a_resumed_run_refuses_a_command_whose_secret_it_no_longer_has(cli, agents, workspace):
    agents.script = lambda request: Fault(400, "down")
    assert cli("do", "Go", "--verify", f"echo {tokens()['github']} >> log").status
    agents.script = acting({"": ["Done."]})
    assert "is a mask" in cli("resume").error
    assert (workspace / "log").read_text() == f"{tokens()['github']}\n"


async def act():
    return CallResult({"made": True})


def resumed(context):
    run = context.run
    return CallContext.of(Run(run.journal, run.journal.state(run.state.run), ignore))


def test_a_call_with_a_secret_is_found_again_by_its_masked_request(context):
    request = {"command": f"PASSWORD={PASSWORD} make"}
    asyncio.run(record(context, "tool", request, act, at_most=Usage()))
    assert fingerprint(["tool", request])[:24] not in str(list(context.run.state.calls))
    for again in (request, context.run.secrets.masker.data(request)):
        assert asyncio.run(record(resumed(context), "tool", again, None, at_most=Usage())) == {"made": True}


def test_a_call_that_the_first_release_recorded_unmasked_is_found_again(context):
    request = {"command": f"PASSWORD={PASSWORD} make"}
    name = f":{fingerprint(['tool', request])[:24]}:1"
    context.run.journal.append(context.run.state.run, CallFinished(call=name, result={"old": True}), 0)
    assert asyncio.run(record(resumed(context), "tool", request, None, at_most=Usage())) == {"old": True}


def test_a_conversation_that_the_first_release_stored_is_masked_on_its_way_to_the_model(agents, workspace):
    agents.script = lambda request: Fault(400, "down")
    with Strut(workspace) as strut:
        with pytest.raises(StrutError):
            strut.do("Go")
        journal = strut._service.container.journal
        old = MessageAdded(message={"role": "user", "content": f"db:\n  password: {PASSWORD}"})
        journal.append(journal.runs()[0].run, old, 0)
        agents.script = acting({"": ["Done."]})
        strut.resume()
    assert "password: ***" in starred(json.dumps(agents.requests[-1]))
    assert PASSWORD not in json.dumps(agents.requests)
