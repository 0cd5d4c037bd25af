import threading
from itertools import pairwise

import pytest

from strut.tui.commands import COMMANDS
from tests.support.agents import acting, edit, shell
from tests.support.crashes import JOURNAL, crashing
from tests.support.files import ATTACKS, ESCAPES, HOSTILE, write
from tests.support.screens import as_user

FIX = [("read_file", {"path": "sum.py"}), edit("sum.py", "a - b", "a + b"), shell("echo checked"), "Fixed **it**."]
BROKEN = "def add(a, b):\n    return a - b\n"


@pytest.fixture
def code(workspace):
    return write(workspace, {"sum.py": BROKEN}) / "sum.py"


@pytest.fixture
def quick_reader(monkeypatch):
    monkeypatch.setattr("strut.tui.dialogs.SECONDS_TO_READ", 0)


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_a_new_user_is_offered_an_index_asks_and_opens_a_citation(notes, server, quick_reader, size):
    server.relevant, server.statements = "10 entries", [{"text": "The cache holds 10 entries.", "findings": [1]}]

    async def act(user):
        await user.sees("Nothing is indexed yet", "openai:m · local · development")
        await user.enters("How many entries does the cache hold?", "Index this folder?")
        await user.press("y")
        await user.sees("“The cache holds 10 entries.” [1]", "Sources")
        await user.clicks("[1]")
        await user.sees("[1] notes/cache.md:5", "It is not safe to share", "Esc closes")
        await user.press("escape", "f2")
        await user.sees("from the library", "retrieve", "completed", f" {25 * len(server.requests)} tokens")

    as_user(act, size, model="openai:m")


def test_a_question_can_follow_the_one_before(rfcs):
    async def act(user):
        await user.enters("How many rfcs are Draft?", "2 of 6")
        await user.enters("Which of those are of type Protocol?", "Resumption")
        assert "Handshake" not in user.screen
        await user.enters("/clear")
        await user.until(lambda: "Resumption" not in user.screen)

    as_user(act, model="none")


def test_a_task_shows_in_every_view_and_is_replayed_and_undone(code, agents):
    agents.script = acting({"Fix": FIX})

    async def act(user):
        await user.enters("Fix the sum", "→ edit_file sum.py", "Fixed it.", "Changed sum.py.")
        for key, seen in [("f3", "✓ run_shell  echo checked"), ("f4", "+    return a + b"), ("f5", "│ checked")]:
            await user.press(key)
            await user.sees(seen)
        calls = len(agents.requests)
        await user.enters("/replay", "Esc leaves the replay", "run_finished")
        await user.press("home", "right", "f4")
        await user.sees(" 2 of ", "No file has been changed.")
        await user.press("end", "left")
        await user.sees("+    return a + b")
        await user.press("escape")
        await user.enters("/undo", "Reverted sum.py")
        assert (code.read_text(), len(agents.requests)) == (BROKEN, calls)

    as_user(act)


def test_the_end_of_a_long_line_is_reached_by_key(code, agents):
    agents.script = acting({"Add": [("write_file", {"path": "long.txt", "content": f"{'x ' * 55}the end"}), "Done."]})

    async def act(user):
        await user.enters("Add a long line", "Changed long.txt.")
        await user.press("f4")
        await user.sees("+x x x")
        assert "the end" not in user.screen
        await user.pilot.pause()
        await user.press("shift+right")
        await user.sees("the end")

    as_user(act)


def test_child_agents_stand_under_their_parent(code, agents):
    delegating = [("delegate", {"task": "Read sum.py", "agent": "explorer"}), "All read."]
    agents.script = acting({"Have": delegating, "Read": [FIX[0], "It subtracts."]})

    async def act(user):
        await user.enters("/do Have it read", "All read.")
        await user.press("f3")
        await user.sees("✓ delegate (explorer)  Read sum.py", "s   ✓ read_file  sum.py")

    as_user(act)


@pytest.mark.parametrize(("key", "seen"), [("y", "Changed sum.py."), ("n", "Fixed it."), ("escape", "Interrupted")])
def test_an_approval_shows_the_diff_and_takes_yes_no_or_stop(code, agents, quick_reader, key, seen):
    agents.script = acting({"Fix": [*FIX[:2], FIX[-1]]})

    async def act(user):
        await user.enters("/profile production", "· production ·")
        await user.enters("Fix the sum", "Yes (y)", "-    return a - b", "+    return a + b")
        await user.press(key)
        await user.sees(seen)
        assert "--yes" not in user.screen + str(agents.requests)

    as_user(act)
    assert (code.read_text() != BROKEN) == (key == "y")


def test_a_long_approval_scrolls_inside_its_dialog(code, agents):
    agents.script = acting({"Add": [("write_file", {"path": "long.txt", "content": "line\n" * 80 + "last\n"})]})

    async def act(user):
        await user.enters("Add a file", "Allow write_file?")
        await user.press("end")
        await user.sees("Allow write_file?", "+last", "Yes (y)")
        assert "╰" in next(below for row, below in pairwise(user.rows) if "Yes (y)" in row)

    as_user(act, (80, 24), profile="production")


def test_typing_that_runs_into_an_approval_approves_nothing(code, agents, monkeypatch):
    monkeypatch.setattr("strut.tui.dialogs.SECONDS_TO_READ", 60)
    agents.script = acting({"Fix": FIX})

    async def act(user):
        await user.enters("Fix the sum", "Yes (y)")
        await user.press(*"why")
        await user.sees("Yes (y)")

    as_user(act, profile="production")
    assert code.read_text() == BROKEN


def test_the_prompt_works_while_a_model_does_and_escape_cancels_until_resumed(code, agents):
    released = threading.Event()
    agents.script = acting({"Fix": [lambda seen: released.wait(60) and "Nothing to fix."]})

    async def act(user):
        await user.enters("Fix the sum", "Esc cancels")
        await user.until(lambda: agents.requests)
        await user.press(*"/runs", "enter")
        await user.sees("/runs", "still working")
        await user.press("escape")
        await user.sees("`/resume")
        released.set()
        await user.press("ctrl+c")
        await user.enters("/resume", "Nothing to fix.")

    as_user(act)


def test_a_killed_run_is_offered_at_the_start(code, agents):
    agents.script = acting({"Fix": FIX})
    with crashing() as run:
        assert run("do", "Fix the sum", kill=(JOURNAL, 8, "after"))[0] == -9

    async def act(user):
        await user.sees("A run was interrupted: Fix the sum")
        await user.enters("/resume", "Changed sum.py.")

    as_user(act)
    assert "a + b" in code.read_text()


def test_the_prompt_completes_recalls_and_takes_several_lines(notes):
    async def act(user):
        await user.press(*"/ind", "tab", *"no", "tab")
        await user.sees("/index notes/", "notes/cache.md")
        await user.enters("", "notes: 3 added")
        await user.pastes("one\r\ntwo")
        await user.press("ctrl+j", "3")
        assert user.app.focused.text == "one\ntwo\n3"
        await user.press("up", "up", "up")
        assert user.app.focused.text == "/index notes/"
        await user.press("down")
        assert user.app.focused.text == "one\ntwo\n3"

    as_user(act, model="none")


def test_the_other_commands_do_what_they_say(rfcs, server):
    async def act(user):
        await user.enters("/help", *(f"/{name}" for name in COMMANDS))
        await user.enters("/plan breakdown key=status", "Withdrawn")
        await user.enters("/runs", "completed")
        await user.enters("/do Fix it", "Name one with `/model`.")
        await user.enters("/model openai:m", "openai:m · local")
        await user.enters("/model nonsense:x", "nonsense")
        await user.enters("/profile lax", "readonly", "openai:m · local · development")
        await user.enters("/undo", "nothing to undo")
        await user.enters("/nope", "There is no command /nope")
        await user.enters("/model none", "none · local")
        await user.enters("/doctor", "✓")
        await user.enters("/quit")
        await user.until(lambda: user.app.return_code == 0)

    as_user(act, model="none")


def test_markup_and_escapes_stay_text_in_answers_passages_approvals_and_logs(workspace, strut, agents, quick_reader):
    strut.index(write(workspace / "hostile", HOSTILE))
    markup = ATTACKS["markup"]
    agents.script = acting(
        {"Run": [shell(f"echo '{markup}{ESCAPES}' | tee '[bold].txt'"), f"{markup} &#x1b; &#x202e;"]}
    )

    async def act(user):
        async def sees_as_text(*texts):
            await user.sees(*texts)
            assert not set("\x1b\x07\u202e") & set(user.screen)

        await user.enters("Run it")
        await sees_as_text(markup, "Yes (y)")
        await user.press("y")
        await sees_as_text("Changed [bold].txt")
        for key in ("f3", "f4", "f5"):
            await user.press(key)
            await sees_as_text(markup)
        await user.enters("/model none")
        await user.enters("Explain what a widget holds")
        await sees_as_text(*ATTACKS.values(), "[bold].md")
        await user.enters("/cite 1")
        await sees_as_text("Esc closes", markup)

    as_user(act, (140, 70), profile="production")


def test_a_task_is_steered_lists_its_steps_and_is_rewound(code, agents):
    go_on = threading.Event()
    todo = ("todo", {"items": [{"text": "Find it", "status": "done"}, {"text": "Mend it", "status": "in_progress"}]})
    agents.script = acting({"": [todo, lambda seen: go_on.wait(60) and FIX[1], "Fixed."]})

    async def act(user):
        await user.enters("Fix the sum", "[x] Find it", "[>] Mend it")
        await user.pastes("Look at @su")
        await user.press("tab")
        await user.sees("Look at @sum.py", "Enter tells the agent")
        await user.press("enter")
        await user.sees("› Look at @sum.py")
        go_on.set()
        await user.sees("Changed sum.py.")
        assert "The user has just written: Look at @sum.py" in agents.requests[-1]["messages"][-1]["content"]
        await user.press("f3")
        await user.sees("[>] Mend it", "✓ edit_file")
        await user.enters("/rewind", "takes the files and the conversation back")
        await user.enters("/rewind 1", "Back before turn 1")
        await user.until(lambda: user.app.query_one("Prompt").text == "Fix the sum")
        assert code.read_text() == BROKEN

    as_user(act, model="openai:large-70b")


def test_a_proposed_plan_is_revised_and_then_carried_out(code, agents, quick_reader):
    agents.script = acting({"": ["First plan.", "Second plan.", FIX[1], "Fixed."]})

    async def act(user):
        await user.enters("/propose Fix the sum", "Carry out this plan?", "First plan.")
        await user.press("n")
        await user.sees("Enter revises the plan")
        await user.enters("Why not use a plus?", "Carry out this plan?", "Second plan.")
        assert code.read_text() == BROKEN
        await user.press("y")
        await user.sees("Second plan.", "Changed sum.py.")

    as_user(act)


def test_after_a_task_a_question_about_it_and_a_bare_reply_go_to_the_agent(code, agents):
    agents.script = acting({"": ["Shall I?", FIX[1], "For clarity.", FIX[1], "Fixed."]})

    async def act(user):
        await user.enters("Fix the sum", "Shall I?")
        await user.enters("What would you change?", "For clarity.")
        assert code.read_text() == BROKEN
        await user.enters("yes", "→ edit_file sum.py  +1 -1", "Changed sum.py.")

    as_user(act)
