"""A user saves and deletes files at any moment of commands and undos, which are killed at any moment too.

Each command or undo is a forked process. A profiler counts its system calls, and at chosen counts the user acts or the
process is killed, so both also fall in the middle of a compare-and-swap.
"""

import asyncio
import os
import random
import shutil
import signal
import sys
import traceback
from contextlib import closing, contextmanager, suppress
from itertools import count

import pytest

from strut.base.progress import ignore
from strut.workspace import History
from strut.workspace.undo.revert import undo
from tests.support.copies import on_a_copy
from tests.support.files import tree, write

FILES = ["a", "b", "d/a", "d/e/a"]


class Scene:
    def __init__(self, folder, seed):
        self.root, self.state, self._diary = folder / "project", folder / "state", folder / "diary"
        self.state.mkdir()
        self.chance = random.Random(seed)
        write(self.root, {name: f"first {name}" for name in FILES})
        self._diary.write_text("".join(f"{name} first {name}\n" for name in FILES))

    def users(self, since=0, *, first=False):
        """What the user last, or first, did to each file: its text, or nothing if they deleted it."""
        lines = self._diary.read_text().splitlines()[since:]
        return dict(line.partition(" ")[::2] for line in (reversed(lines) if first else lines))

    def now(self):
        return len(self._diary.read_text().splitlines())

    def text(self, name):
        return (self.root / name).read_text() if (self.root / name).is_file() else ""

    def user_acts(self):
        name, text, way = self.chance.choice(FILES), f"mine {self.chance.random()}", self.chance.randrange(6)
        path = self.root / name
        with suppress(OSError):
            if way == 0:
                path.unlink()
                text = ""
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                (draft := path.with_name("editor") if way < 3 else path).write_text(text)
                draft.replace(path)
            with self._diary.open("a") as diary:
                print(name, text, file=diary)
        with suppress(OSError):
            path.with_name("editor").unlink()

    def command_acts(self, copy):
        path, other = (copy / self.chance.choice([*FILES, "d", "new"]) for _ in range(2))
        with suppress(OSError):
            match self.chance.randrange(6):
                case 0:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
                case 1:
                    path.rename(other)
                case _:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(f"the command's {self.chance.random()}")

    @contextmanager
    def interrupted(self, calls, *, may_die):
        acts = {self.chance.randrange(calls) for _ in range(self.chance.choice([0, 2, 8]))}
        death, number = self.chance.randrange(calls) if may_die and self.chance.random() < 0.5 else None, count()

        def profile(frame, event, function):
            if event == "c_call" and function.__module__ in {"posix", "fcntl"}:
                if (call := next(number)) in acts:
                    self.user_acts()
                if call == death:
                    os.kill(os.getpid(), signal.SIGKILL)

        sys.setprofile(profile)
        try:
            yield
        finally:
            sys.setprofile(None)

    def in_a_process(self, work):
        """Returns whether it was killed."""

        async def locked():
            with closing(History(self.root, self.state)) as history:
                async with history.lock(ignore):
                    work(history)

        seed = self.chance.random()
        if not (child := os.fork()):
            try:
                self.chance.seed(seed)
                asyncio.run(locked())
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in {0, -signal.SIGKILL}
        return bool(status)

    def command(self, run):
        def work(history):
            with on_a_copy(history, run) as sync:
                for _ in range(self.chance.randrange(3)):
                    self.command_acts(sync.command.copy.root)
                    with self.interrupted(700, may_die=self.chance.random() < 0.3), suppress(OSError):
                        sync.step()
                for _ in range(3):
                    self.command_acts(sync.command.copy.root)
                (last := self.interrupted(450, may_die=True)).__enter__()
            last.__exit__(None, None, None)

        return self.in_a_process(work)

    def undo(self, run, *, may_die):
        def work(history):
            with self.interrupted(300, may_die=may_die):
                undo(history, [run], f"undo of {run}", "")

        return self.in_a_process(work)


@pytest.mark.parametrize("seed", range(int(os.environ.get("STRUT_FUZZ", 12))))
def test_no_version_that_the_user_saved_is_ever_lost(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("strut.workspace.copy.sync.QUIET_NANOSECONDS", -(10**9))
    scene, standing = Scene(tmp_path, seed), []

    def take_back():
        if scene.undo(run := standing.pop(), may_die=True):
            scene.undo(run, may_die=False)

    for number in range(6):
        began = scene.now()
        if standing and scene.chance.random() < 0.25:
            take_back()
            saved = {name: text for name, text in scene.users(began).items() if text}
        else:
            standing.append(f"run {number}")
            if scene.command(standing[-1]):
                scene.user_acts()
                scene.in_a_process(lambda history: None)
            # A file that the user creates and deletes again is as it was, so the command may still create it.
            first = scene.users(began, first=True)
            saved = {name: text for name, text in scene.users(began).items() if text or not first[name]}
        assert {name: scene.text(name) for name in saved} == saved
        if scene.chance.random() < 0.5:
            scene.user_acts()
    while standing:
        take_back()
    saved = {name: text for name, text in scene.users().items() if text}
    assert {name: scene.text(name) for name in saved} == saved
    left = {name: data for name, (_, data) in tree(scene.root).items() if data is not None}
    assert [name for name, data in left.items() if b"command" in data or name not in FILES] == []
    assert not list(scene.root.rglob(".strut-*"))
