import asyncio
import json
import subprocess
import sys
import threading

import acp
import pytest
from acp import schema

from tests.support import shop
from tests.support.agents import acting, edit, requests_of, results, shell
from tests.support.editor import editor_with_process, in_an_editor
from tests.support.files import write
from tests.support.model_server import Fault, prompt
from tests.support.processes import wait_until

QUESTION = "How many entries does the cache hold?"
FIX = edit("app.py", "a - b", "a + b")
BEFORE, AFTER = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"


@pytest.fixture
def app(workspace):
    return write(workspace, {"app.py": BEFORE}) / "app.py"


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


def link(path, fragment=""):
    return schema.ResourceContentBlock(name=path.name, uri=path.as_uri() + fragment)


def embedded(uri, text):
    return schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(uri=uri, text=text))


def test_a_question_and_an_approved_task_are_loaded_and_continued_in_a_new_process(app, notes, agents, tmp_path):
    steps = ("todo", {"items": [{"text": "Fix add", "status": "in_progress"}]})
    agents.relevant, agents.script = "10 entries", acting({"Fix": [steps, FIX, "It adds now.", "A plus sign."]})

    async def first():
        async with editor_with_process(cwd=tmp_path) as editor:
            assert editor.initialized.agent_capabilities.load_session
            await editor.open(notes)
            assert await editor.say(QUESTION, link(notes)) == "end_turn"
            assert "10 entries" in editor.text
            assert f"[notes/cache.md:5]({(notes / 'cache.md').as_uri()}#L5:5)" in editor.text
            statuses = [{entry.status for entry in plan.entries} for plan in editor.of("plan")]
            assert (statuses[0], statuses[-1]) == ({"pending"}, {"completed"})
            assert {call["status"] for call in editor.calls.values()} == {"completed"}

            await editor.agent.set_config_option(config_id="mode", session_id=editor.session, value="review")
            assert await editor.say("Fix the bug in app.py") == "end_turn"
            (asked,) = editor.asked
            assert (asked.title, asked.kind) == ("Allow edit_file? app.py", "edit")
            assert (asked.content[0].old_text, asked.content[0].new_text) == (BEFORE, AFTER)
            assert editor.diffs == [(str(app), BEFORE, AFTER)]
            assert [entry.content for entry in editor.of("plan")[-1].entries] == ["Fix add"]
            assert "It adds now." in editor.text
            assert app.read_text() == AFTER
        assert editor.process.returncode == 0
        return editor.session

    async def second(session):
        async with editor_with_process(cwd=tmp_path) as editor:
            (listed,) = (await editor.agent.list_sessions(cwd=str(app.parent))).sessions
            assert (listed.session_id, listed.title) == (session, f"{QUESTION} notes")
            calls_so_far, editor.session = len(agents.requests), session
            await editor.agent.load_session(cwd=str(app.parent), session_id=session, mcp_servers=[])
            said = [update.content.text for update in editor.of("user_message_chunk")]
            assert said == [f"{QUESTION} notes", "Fix the bug in app.py"]
            assert editor.text.index("10 entries") < editor.text.index("It adds now.")
            assert (editor.diffs, len(agents.requests)) == ([(str(app), BEFORE, AFTER)], calls_so_far)

            await editor.say("What did you change?")
            assert "A plus sign." in editor.text
            await editor.say("/undo")
            assert ("Reverted app.py." in editor.text, app.read_text()) == (True, BEFORE)

    asyncio.run(second(asyncio.run(first())))


def test_only_the_protocol_reaches_standard_output(workspace):
    noisy = (
        "import os, strut.acp.server as server, strut.cli as cli; opened = server.StrutAgent.on_connect\n"
        "def noisy(self, editor): print('a print', flush=True); os.system('echo a child; cat'); opened(self, editor)\n"
        "server.StrutAgent.on_connect = noisy; cli.main()"
    )
    request = {"jsonrpc": "2.0", "id": 7, "method": "initialize", "params": {"protocolVersion": 99}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", noisy, "acp"], text=True, **pipes) as process:
        print(f"not JSON\n{json.dumps(request)}", file=process.stdin, flush=True)
        replies = (json.loads(line) for line in process.stdout)
        assert next(reply for reply in replies if reply.get("id") == 7)["result"]["protocolVersion"] == 1
        rest, log = process.communicate()
    assert (rest, process.returncode) == ("", 0)
    assert "a print\na child\n" in log


def test_what_is_rejected_or_cancelled_is_not_done_and_can_be_resumed(app, agents, strut):
    agents.script = acting({"Fix": [FIX, lambda seen: seen[-1]]})

    async def talk(editor):
        await editor.agent.set_session_mode(session_id=editor.session, mode_id="review")
        editor.choice = "reject_once"
        assert await editor.say("/do Fix it") == "end_turn"
        assert "was not approved" in editor.text
        assert [call["status"] for call in editor.calls.values()] == ["failed"]

        await editor.open(app.parent)
        await editor.agent.set_session_mode(session_id=editor.session, mode_id="review")
        editor.choice, turn = None, asyncio.create_task(editor.say("/do Fix it"))
        await until(lambda: len(editor.asked) == 2)
        await editor.agent.cancel(session_id=editor.session)
        assert (await turn, strut.runs()[0].status, app.read_text()) == ("cancelled", "cancelled", BEFORE)
        assert [call["status"] for call in editor.calls.values()] == ["failed"]

        editor.choice = "allow_once"
        assert await editor.say("/resume") == "end_turn"
        assert (editor.diffs, app.read_text()) == ([(str(app), BEFORE, AFTER)], AFTER)
        assert [call["title"] for call in editor.calls.values()] == ["edit_file app.py"]

    in_an_editor(talk, app.parent)


def test_a_silent_model_is_cancelled_while_another_session_goes_on_and_resumes_in_the_present_mode(app, agents):
    released = threading.Event()
    agents.script = acting({"Wait": [lambda seen: released.wait(60) and FIX, lambda seen: seen[-1]], "Say": ["Hello."]})

    async def talk(editor):
        waiting, turn = editor.session, asyncio.create_task(editor.say("/do Wait"))
        await until(lambda: agents.requests)
        await editor.open(app.parent)
        await editor.say("/do Say hello")
        assert "Hello." in editor.text
        await editor.agent.close_session(session_id=waiting)
        assert await turn == "cancelled"
        await editor.agent.load_session(cwd=str(app.parent), session_id=waiting, mcp_servers=[])
        assert "Continue with `/resume" in editor.text
        released.set()
        editor.session = waiting
        await editor.agent.set_session_mode(session_id=waiting, mode_id="read")
        await editor.say("/resume")
        assert ("does not grant write" in editor.text, app.read_text()) == (True, BEFORE)

    try:
        in_an_editor(talk, app.parent)
    finally:
        released.set()


def test_modes_narrow_what_a_task_may_do_and_a_check_shows_as_a_call(app, agents):
    agents.script = acting({"Fix": ["I would swap the sign.", FIX, shell("echo hi > new.txt"), "Done."]})

    async def talk(editor):
        await editor.agent.set_session_mode(session_id=editor.session, mode_id="read")
        await editor.say("/do Fix it")
        assert ("Questions only" in editor.text, agents.requests) == (True, [])

        await editor.agent.set_session_mode(session_id=editor.session, mode_id="plan")
        await editor.say("/verify grep -q + app.py")
        editor.choice = "reject_once"
        await editor.say("Fix the bug in app.py")
        assert editor.asked[0].content[0].content.text == "I would swap the sign."
        assert ("send `/do`" in editor.text, app.read_text()) == (True, BEFORE)
        await editor.say("/do")
        assert editor.diffs == [(str(app), BEFORE, AFTER), (str(app.with_name("new.txt")), None, "hi\n")]
        checks = [call["status"] for call in editor.calls.values() if call["title"] == "run_shell grep -q + app.py"]
        assert (checks[0], checks[-1]) == ("failed", "completed")
        assert "The check passes." in editor.text

    in_an_editor(talk, app.parent)


def test_files_in_a_prompt_reach_the_model_as_the_editor_has_them(workspace, app, agents, strut):
    write(workspace, {"my notes é.md": "Ship on Friday.\n", ".env": "MODE=swordfish\n", "other.py": "saved = 1\n"})
    agents.script = acting({"": ["Seen."]})
    blocks = [
        link(workspace / "my notes é.md"),
        embedded(f"{app.as_uri()}#L2:2", "    return a - b"),
        embedded((workspace / "other.py").as_uri(), "unsaved = 2\n"),
        embedded("zed:///agent/terminal-selection", "Traceback: boom"),
        embedded((workspace / ".env").as_uri(), "MODE=swordfish\n"),
        schema.ResourceContentBlock(name="page", uri="https://example.com/page"),
    ]

    async def talk(editor):
        await editor.say("Why does this fail?", *blocks)
        sent = prompt(agents.requests[-1])
        for expected in ("Ship on Friday.", "app.py, in part", "unsaved = 2", "Traceback: boom"):
            assert expected in sent
        assert "swordfish" not in sent
        assert ".env may hold secrets" in editor.text
        assert "example.com/page was not attached" in editor.text
        assert "edit_file" not in json.dumps(agents.requests[-1]["tools"])

    in_an_editor(talk, workspace)
    assert [run.certain for run in strut.forget_files("other.py", dry_run=True).runs] == [True]


def test_a_first_question_offers_to_index_and_needs_no_model(notes, workspace):
    async def talk(editor):
        await until(lambda: editor.of("available_commands_update"))
        assert "sessionId" in editor.messages[-2]["result"]
        editor.choice = "reject_once"
        await editor.say(QUESTION)
        assert ("`/index FOLDER`" in editor.text, (workspace / ".strut").exists()) == (True, False)
        editor.choice = "allow_once"
        await editor.say(QUESTION)
        assert "10 entries" in editor.text
        await editor.say("/do Fix it")
        assert "needs a language model" in editor.text

    in_an_editor(talk, workspace, model="none")


def test_an_editors_mcp_server_asks_for_each_call_and_gets_none_of_struts_variables(app, agents, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "swordfish-4815162342")
    calls = [("open_tools", {"domain": "mcp_My-shop"}), ("mcp_My-shop_environment", {})]
    agents.script = acting({"Look": [*calls, "Done."]})
    variables = [schema.EnvVariable(name="A", value="$HOME"), schema.EnvVariable(name="B", value="$SHOP_KEY")]
    servers = [
        schema.McpServerStdio(name="My shop!", command=sys.executable, args=["-P", shop.__file__], env=variables),
        schema.SseMcpServer(name="old", url="http://127.0.0.1:1", headers=[]),
    ]

    async def talk(editor):
        await editor.open(app.parent, mcp_servers=servers)
        assert not app.with_name("started.txt").exists()
        await editor.say("/do Look it up")
        assert [asked.title for asked in editor.asked] == ["Allow mcp_My-shop_environment? {}"]
        seen = results(requests_of(agents, "Look")[-1])[-1]
        assert "'A': '$HOME'" in seen
        assert "swordfish" not in seen

    in_an_editor(talk, app.parent)


def test_bad_requests_and_a_failing_model_are_errors_that_name_the_cause(app, agents):
    agents.script = lambda request: Fault(401, "wrong key")

    async def talk(editor):
        agent, here = editor.agent, str(app.parent)
        for request, cause in [
            (agent.new_session(cwd="relative", mcp_servers=[]), "not the absolute path"),
            (agent.load_session(cwd=here, session_id="nonsense", mcp_servers=[]), "not found"),
            (agent.prompt(session_id="nonsense", prompt=[]), "not found"),
            (agent.set_session_mode(session_id=editor.session, mode_id="root"), "no mode root"),
            (agent.list_sessions(cwd=here, cursor="-1"), "cursor"),
            (editor.say("/do Fix it"), "wrong key"),
        ]:
            with pytest.raises(acp.RequestError, match=cause):
                await request

    in_an_editor(talk, app.parent)


def test_a_conversation_from_the_command_line_is_listed_and_goes_on_in_the_editor(app, agents, cli):
    agents.script = acting({"Fix": [FIX, "One.", "Two.", "Three."]})
    first = cli("do", "Fix it", "--json").json["run"]
    cli("do", "And more", "--continue")

    async def talk(editor):
        (listed,) = (await editor.agent.list_sessions()).sessions
        editor.session = listed.session_id
        editor.updates.clear()
        await editor.agent.resume_session(cwd=listed.cwd, session_id=first)
        assert not editor.text
        await editor.say("/do And the rest")
        assert "Three." in editor.text
        assert len((await editor.agent.list_sessions()).sessions) == 1

    in_an_editor(talk, app.parent)
