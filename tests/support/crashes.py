"""Run `strut` as a real process that SIGKILLs itself at a chosen point.

Each is forked from one process that has imported Strut already, which is several times quicker than starting it. On Linux
that one also adopts whatever a killed run leaves behind, and the test fails unless all of it ends.
"""

import ctypes
import gc
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager, redirect_stdout, suppress
from importlib import import_module
from io import StringIO
from itertools import count
from pathlib import Path

JOURNAL = "strut.journal.event_log:Journal.append"
PR_SET_CHILD_SUBREAPER = 36
SECONDS_TO_END = 30
KILL_EVERYWHERE = bool(os.environ.get("STRUT_KILL_EVERYWHERE"))
"""Set by `benchmarks trials`. Otherwise a test takes a seeded sample of its kill points."""


@contextmanager
def crashing():
    """Yields `run(*arguments, kill=(function, number of its call, "before" or "after"))`: the status and the JSON.

    For `JOURNAL`, `kill` may have a fourth member: a name from `event_kinds`. Only those events are then counted.
    `typed` is what the user writes as soon as a task has started.
    """
    command, pipe = [sys.executable, "-P", __file__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:

        def run(*arguments, kill=None, typed=None):
            print(json.dumps([[*map(str, arguments), "--json"], kill, typed]), file=server.stdin, flush=True)
            status, said, survivors = json.loads(server.stdout.readline())
            assert not survivors, kill
            return status, json.loads(said or "null")

        yield run


def event_kinds():
    """A function that is given a run's events in order, and names the kind of each. A call's end says which call."""
    calls = {}

    def kind_of(event):
        details = " ".join(filter(None, (getattr(event, name, "") for name in ("kind", "tool", "effect"))))
        return f"{event.type} {calls.setdefault(event.call, details) if hasattr(event, 'call') else details}".strip()

    return kind_of


def kill_points(folder, run, only=("",)):
    """One for each kind of event, and both sides of a command's. With `KILL_EVERYWHERE`, both sides of every event."""
    from strut.journal import Journal

    with closing(Journal(folder / ".strut")) as journal:
        kinds = Counter(map(event_kinds(), (event for event, _ in journal.events(run))))
    chance = random.Random(0)
    for kind, events in sorted(kinds.items()):
        if not any(name in kind for name in only):
            continue
        numbers, sides = range(1, events + 1), ["after"] if kind == "run_started" else ["before", "after"]
        if not KILL_EVERYWHERE:
            numbers = [chance.choice(numbers)]
            has_effect = kind.startswith("call") and ("run_shell" in kind or "update_git" in kind)
            sides = sides if has_effect else [chance.choice(sides)]
        yield from ((number, side, kind) for number in numbers for side in sides)


def _arm(target, number, when, kind=None):
    module, owner, name = target.replace(":", " ").rsplit(".", 1)[0].split() + target.rsplit(".", 1)[1:]
    owner, calls = getattr(import_module(module), owner), count(1)
    real, kind_of = getattr(owner, name), event_kinds()

    def fatal(*arguments, **options):
        is_due = (kind is None or kind_of(arguments[2]) == kind) and next(calls) == number
        result = None if is_due and when == "before" else real(*arguments, **options)
        return os.kill(os.getpid(), signal.SIGKILL) if is_due else result

    setattr(owner, name, fatal)


def _typing(text, deliver):
    def delivered_to(inbox, run):
        if text:
            inbox.put(text)
        return deliver(inbox, run)

    return delivered_to


def _children():
    return {int(pid) for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()}


def _survivors(own):
    """The command lines of the orphans that do not end by themselves. They are then killed."""
    deadline, survivors = time.monotonic() + SECONDS_TO_END, []
    while orphans := _children() - own:
        for pid in orphans:
            if not os.waitpid(pid, os.WNOHANG)[0] and time.monotonic() > deadline:
                with suppress(OSError):
                    survivors.append(Path(f"/proc/{pid}/cmdline").read_text()[-200:])
                    os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)
    return survivors


def _serve():
    gc.set_threshold(20_000)
    from strut.cli.entry import run
    from strut.service.inbox import Inbox

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    deliver = Inbox.delivered_to
    if "OPENAI_BASE_URL" in os.environ:
        import_module("pydantic_ai.models.openai")
    for number, line in enumerate(sys.stdin):
        arguments, kill, typed = json.loads(line)
        Inbox.delivered_to = _typing(typed, deliver)
        if not (number or kill):
            # What the first builds on its way, the forks inherit.
            with redirect_stdout(said := StringIO()):
                status = run(arguments)
            print(json.dumps([status, said.getvalue(), []]), flush=True)
            continue
        with tempfile.NamedTemporaryFile() as output:
            own = _children()
            gc.freeze()  # A fork's collector would touch, and so copy, every page.
            if not (child := os.fork()):
                os.dup2(output.fileno(), 1)
                if kill:
                    _arm(*kill)
                status = run(arguments)
                sys.stdout.flush()
                os._exit(status)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            print(json.dumps([status, Path(output.name).read_text(), _survivors(own)]), flush=True)


if __name__ == "__main__":
    _serve()
