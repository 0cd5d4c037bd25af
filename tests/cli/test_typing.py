"""`strut do` on a real terminal, where the user types while it works."""

import os
import pty
import subprocess
import sys
import threading
from contextlib import suppress

from tests.support.agents import acting
from tests.support.processes import wait_until


def test_what_is_typed_is_heard_at_the_next_step_and_approves_nothing(agents, workspace):
    ours, theirs = pty.openpty()
    screen, may_reply = bytearray(), threading.Event()

    def watch():
        with suppress(OSError):
            while data := os.read(ours, 4096):
                screen.extend(data)

    def type_after(shown, keys):
        wait_until(lambda: shown.encode() in screen, seconds=120)
        os.write(ours, keys.encode())

    def write_once_told(results):
        may_reply.wait(120)
        return "write_file", {"path": "a.txt", "content": "one"}

    agents.script = acting({"": [write_once_told, "Done."]})
    command = [sys.executable, "-m", "strut", "do", "Write it", "--profile", "production"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        threading.Thread(target=watch, daemon=True).start()
        try:
            wait_until(lambda: agents.requests, seconds=120)
            type_after("press Enter", "\n")
            type_after("Say to the agent:", "Keep it short, café\ny\n")
            wait_until(lambda: b"model call" in screen.partition(b"Keep it short")[2])
            may_reply.set()
            type_after("[y/N]", "n\n")
            assert process.wait(120) == 0
        finally:
            process.kill()
    os.close(ours)
    *_, refused, heard = (message["content"] for message in agents.requests[-1]["messages"])
    assert ("not approved" in refused, (workspace / "a.txt").exists()) == (True, False)
    assert heard == "The user has just written: Keep it short, café\ny"
