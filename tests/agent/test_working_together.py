"""A person steers a task, has a plan proposed, follows its task list, and goes back to an earlier turn."""

import asyncio
import random
import threading

import pytest

from strut import InputError, Strut
from strut.agent.prompt.history_summary import summary
from strut.journal import RunState
from strut.models.llm.messages import Message, ToolCall
from strut.service.requests.runs import Do
from strut.service.service import Service
from tests.support.agents import acting, edit, planned, requests_of, results, shell, tools_of
from tests.support.files import write
from tests.support.model_server import prompt

LARGE = "openai:large-70b"


def said(request):
    return [message["content"] for message in request["messages"] if message["role"] == "user"]


def steered(workspace, request, text, asked, heard):
    """Run the request, and steer it while the model is being asked."""

    async def run():
        handle = service.start(request)
        await asyncio.to_thread(asked.wait, 60)
        handle.steer(text)
        async for event in handle.events():
            if isinstance(event, RunState) and event.steering:
                heard.set()
        return await handle.result(), handle.unheard()

    service = Service(workspace)
    try:
        return asyncio.run(run())
    finally:
        service.close()


def slow(turn):
    asked, heard = threading.Event(), threading.Event()
    return (lambda seen: (asked.set(), heard.wait(60), turn)[-1]), asked, heard


@pytest.mark.parametrize("turn", [("list_files", {}), "Finished early."])
def test_what_is_typed_meanwhile_is_heard_at_the_next_step(agents, workspace, turn):
    write(workspace, {"b.txt": "ATTACHED"})
    first, *signals = slow(turn)
    agents.script = acting({"": [first, "Done."]})
    outcome, unheard = steered(workspace, Do("Work"), "Use @b.txt instead", *signals)
    assert (outcome.answer, unheard, len(requests_of(agents, ""))) == ("Done.", [], 2)
    assert all(words in said(agents.requests[-1])[-1] for words in ("Use @b.txt instead", "ATTACHED"))


def test_the_later_steps_of_a_plan_hear_it_too(agents, workspace):
    first, *signals = slow("One.")
    script = acting({"": [first, "Done."]}, [[planned("Begin"), planned("Finish", after=[1])]])
    agents.script = script
    _, unheard = steered(workspace, Do("Work", strategy="plan_execute"), "Use tabs", *signals)
    assert (["Finish" in said(agents.requests[-1])[0], "Use tabs" in said(agents.requests[-1])[1]], unheard) == (
        [True, True],
        [],
    )


@pytest.mark.parametrize("is_approved", [True, False])
def test_nothing_changes_before_a_proposed_plan_is_approved(agents, workspace, is_approved):
    file, shown = write(workspace, {"a.txt": "one"}) / "a.txt", []
    agents.script = acting(
        {"": [edit("a.txt", "one", "two"), shell("echo x > a.txt"), "PLAN", edit("a.txt", "one", "two"), "Done."]}
    )

    def approve(approval):
        shown.append((approval.detail, file.read_text()))
        return is_approved

    with Strut(workspace, approve=approve) as strut:
        outcome = strut.do("Change it", propose=True, verify="grep two a.txt")
        assert (shown, "edit_file" in tools_of(requests_of(agents, "")[0])) == ([("PLAN", "one")], False)
        expected = ("Done.", False, True, "two") if is_approved else ("PLAN", True, None, "one")
        assert (outcome.answer, outcome.is_proposal, outcome.verified, file.read_text()) == expected
        if not is_approved:
            assert strut.do("Go ahead", follow=True).changes == ["a.txt"]


@pytest.fixture
def three_turns(agents, workspace, cli):
    def reply(request):
        word = said(request)[-1].rpartition("Task: ")[2]
        is_done = request["messages"][-1]["role"] == "tool"
        return acting({"": ["Done." if is_done else shell(f"echo {word} >> log; touch {word}")]})(request)

    agents.script = reply
    return [
        cli("do", word, *["--continue"] * (word != "ONE"), "--json").json["run"] for word in ("ONE", "TWO", "THREE")
    ]


def turns_in(request):
    return [text.rpartition("Task: ")[2] for text in said(request)]


def test_going_back_takes_off_the_later_turns_and_their_files_and_can_be_reversed(three_turns, agents, workspace, cli):
    back = cli("undo", "--turn", 2, "--json").json
    assert (back["restored"], back["task"], (workspace / "log").read_text()) == (
        ["THREE", "TWO", "log"],
        "TWO",
        "ONE\n",
    )
    assert [own["tasks"] for own in cli("conversations", "--json").json["conversations"]] == [["ONE"]]
    assert "already undone" in cli("undo", three_turns[2]).error
    cli("undo", back["run"])
    assert (workspace / "log").read_text().split() == cli("conversations", "--json").json["conversations"][0]["tasks"]
    cli("undo", three_turns[0], "--turn", 3)
    cli("do", "FOUR", "--conversation", three_turns[2])
    assert turns_in(agents.requests[-1]) == (workspace / "log").read_text().split() == ["ONE", "TWO", "FOUR"]


def test_going_back_to_the_start_passes_over_a_turn_that_is_undone_and_keeps_the_users_work(
    three_turns, agents, workspace, cli
):
    cli("undo")
    write(workspace, {"ONE": "mine"})
    back = cli("undo", "--turn", 1, "--json").json
    assert (back["restored"], back["kept"]) == (["TWO", "log"], ["ONE"])
    cli("do", "NEW", "--continue")
    assert turns_in(agents.requests[-1]) == ["NEW"]
    with (
        Strut(workspace) as strut,
        pytest.raises(InputError, match=r"no turn 2\. The conversation has 1 turn: 1\. NEW"),
    ):
        strut.undo(turn=2)


def test_the_turns_that_are_numbered_are_those_that_going_back_would_take_off(three_turns, workspace, cli):
    cli("do", "OTHER")
    cli("undo", three_turns[0], "--turn", 3)
    assert [own["tasks"] for own in cli("conversations", "--json").json["conversations"]] == [["ONE", "TWO"], ["OTHER"]]
    assert cli("undo", "--turn", 1, "--json").json["task"] == "ONE"


def test_a_summary_keeps_what_was_asked_decided_and_listed(agents, workspace):
    write(workspace, {f"{n}.txt": random.Random(n).randbytes(3000).hex() for n in range(8)} | {"x": "1"})
    items = [{"text": "Port the parser", "status": "in_progress"}]
    turns = [
        ("todo", {"items": items}),
        edit("x", "1", "2"),
        *(("read_file", {"path": f"{n}.txt"}) for n in range(8)),
        "Done.",
    ]

    def reply(request):
        if "tools" not in request:
            return "NOTES on TASK" if "Keep the API" in prompt(request) else "Lost."
        message = acting({"": [turns[number := len(requests_of(agents, "")) - 1]]})(request)
        if number == 1:
            message["message"]["content"] = "I chose SQLite, for it needs no server."
        return message

    agents.script = reply
    with Strut(workspace, model=LARGE, window=12_000) as strut:
        assert strut.do("Port it. Keep the API.").answer == "Done."
    account = said(agents.requests[-1])[0]
    assert account.startswith("The conversation so far is too long")
    kept = ("Keep the API", "I chose SQLite", "(in_progress) Port the parser", "You have changed: x", "NOTES on TASK")
    assert [words for words in kept if words not in account] == []


def test_a_small_model_is_offered_no_task_list(agents, workspace, cli):
    agents.script = acting({"": [("todo", {"items": [{"text": "A", "status": "done"}]}), "Done."]})
    cli("do", "Work", "--model", LARGE)
    assert ("todo" in tools_of(agents.requests[-1]), results(agents.requests[-1])) == (True, ["1 of 1 done."])
    cli("do", "Work")
    assert "todo" not in tools_of(agents.requests[-1])


@pytest.mark.parametrize("seed", range(30))
def test_a_summary_stays_near_its_room_and_keeps_the_first_and_last_request(seed):
    chance, call = random.Random(seed), ToolCall(id="c", name="read_file", arguments={"path": "a"})
    roles = ["user", *chance.choices(["user", "assistant", "tool"], k=chance.randrange(200)), "user"]
    messages = [
        Message(role=role, content=f"<{at}>" + "x" * chance.randrange(5000), answers=call if role == "tool" else None)
        for at, role in enumerate(roles)
    ]
    text = summary(messages, [], room := chance.randrange(1000, 20_000))
    assert len(text) < 1.2 * room
    assert all(f"<{at}>" in text for at in (0, len(roles) - 1))
