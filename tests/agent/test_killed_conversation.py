"""A task that is proposed, steered, listed and summarized, and then rewound, is killed at its events and resumed."""

import random
import shutil
import signal
from contextlib import closing

from strut.journal import Journal
from tests.support.agents import acting, edit
from tests.support.crashes import JOURNAL, crashing, kill_points
from tests.support.files import tree, write

NEW_EVENTS = ("steered", "compacted", "plan_approved", "steering", "todo", "skill")
FILES = {
    "sub/a.txt": "one",
    "sub/AGENTS.md": "Count in words.",
    ".strut/.gitignore": "*",
    **{f"{number}.txt": random.Random(number).randbytes(3000).hex() for number in range(5)},
}
TURNS = [
    ("skill", {"name": "count"}),
    "The plan.",
    ("todo", {"items": [{"text": "Count", "status": "in_progress"}]}),
    *(("read_file", {"path": f"{number}.txt"}) for number in range(5)),
    edit("sub/a.txt", "one", "one two"),
    "Done.",
]


def test_it_resumes_to_the_same_end_and_hears_the_user_once(agents, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "HOME", str(write(tmp_path / "own", {".agents/skills/count/SKILL.md": "---\ndescription: Count\n---\nUp."}))
    )
    monkeypatch.setenv("STRUT_WINDOW", "10000")
    folder = tmp_path / "work"

    def state():
        with closing(Journal(folder / ".strut")) as journal:
            return journal.state(journal.runs("do")[0].run)

    def reply(request):
        # A summary hides the earlier turns, so they are counted in the journal.
        turn = sum(event.message["role"] == "assistant" for event in state().messages())
        return acting({"": [TURNS[turn]]})(request) if "tools" in request else "Notes."

    def begin(kill=None):
        shutil.rmtree(folder, ignore_errors=True)
        write(folder, FILES)
        options = ("--propose", "--yes", "--model", "openai:large-70b", "--workspace", folder)
        return run("do", "Count on", *options, kill=kill, typed="Mind @sub/a.txt")

    agents.script = reply
    with crashing() as run:
        _, unbroken = begin()
        files, points = tree(folder), list(kill_points(folder, unbroken["run"], only=NEW_EVENTS))
        assert all(any(name in kind for _, _, kind in points) for name in NEW_EVENTS)
        for point in points:
            assert begin(kill=(JOURNAL, *point))[0] == -signal.SIGKILL, point
            _, outcome = run("resume", "--yes", "--workspace", folder)
            assert (outcome["answer"], tree(folder)) == ("Done.", files), point
            kinds = [event.kind for event in state().messages()]
            assert (kinds.count("plan_approved"), kinds.count("steering")) == (1, point != (1, "before", "steered")), (
                point
            )
        for point in [(3, "after"), (5, "before")]:
            assert run("undo", "--turn", 1, "--workspace", folder, kill=(JOURNAL, *point))[0] == -signal.SIGKILL
            _, back = run("resume", "--workspace", folder)
            assert (back["turn"], (folder / "sub/a.txt").read_text()) == (1, "one")
            assert run("conversations", "--workspace", folder)[1] == {"conversations": []}
            run("undo", back["run"], "--workspace", folder)
            assert tree(folder) == files
