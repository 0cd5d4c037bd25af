import json

import pytest

from strut import Strut
from strut.service.requests.question_or_task import DecideIfTask
from tests.support.model_server import Fault
from tests.support.screens import as_user

UNCLEAR = "zzyzx"


def deciding(reply):
    """The model's reply to which kind a request is. Any other request gets a few words."""
    return lambda request: reply if is_decision(request) else "Nothing to do."


def is_decision(request):
    return "Say what the user wants" in json.dumps(request["messages"])


def commands(user):
    return [turn.state.start.command for turn in user.app.session.turns if turn.state]


@pytest.mark.parametrize(
    ("reply", "command"),
    [('{"answer": "edit"}', "do"), ('{"answer": "explain"}', "ask"), ("perhaps", "ask"), (Fault(400, "no"), "ask")],
)
def test_the_model_decides_an_unclear_request_and_it_is_a_question_if_that_fails(rfcs, agents, reply, command):
    agents.script = deciding(reply)

    async def act(user):
        await user.pastes(UNCLEAR)
        await user.sees("Enter lets the model choose")
        await user.enters("", "Taken as a task" if command == "do" else "Taken as a question")
        await user.until(lambda: commands(user) == [command])

    as_user(act)


def test_a_clear_request_is_not_put_to_the_model(rfcs, agents):
    agents.script = deciding('{"answer": "explain"}')

    async def act(user):
        await user.pastes("test_keys fails, see why")
        await user.sees("Enter starts a task")
        await user.enters("", "Nothing to do.")
        assert commands(user) == ["do"]

    as_user(act)
    assert not any(map(is_decision, agents.requests))


def test_with_no_model_an_unclear_request_is_a_question(rfcs):
    async def act(user):
        await user.pastes(UNCLEAR)
        await user.sees("Enter asks")
        await user.press("enter")
        await user.until(lambda: commands(user) == ["ask"])

    as_user(act, model="none")


def test_deciding_sends_no_secret_and_stores_nothing(workspace, server):
    server.script, token = deciding('{"answer": "edit"}'), "ghp_" + "a1B2c3D4e5F6" * 3
    with Strut(workspace, model="openai:m") as strut:
        is_task, usage = strut.call(DecideIfTask(f"{'word ' * 56}{token} {'word ' * 99}"))
    assert (is_task, usage.model_calls) == (True, 1)
    assert token[:12] not in json.dumps(server.requests)
    assert not (workspace / ".strut").exists()
