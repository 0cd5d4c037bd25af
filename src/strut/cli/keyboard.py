"""Read the terminal while a run goes on: the answers to approvals, and what the user says to a task's agent."""

import os
import select
import sys
import termios
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

POLL_SECONDS = 0.1
HOW_TO_STEER = "To say something while it works, press Enter."
PROMPT = "Say to the agent: "


class Keyboard:
    def __init__(self, paused: Callable[[], AbstractContextManager[None]]) -> None:
        """Nothing else is drawn while it is `paused`."""
        self._paused = paused
        self._reading = threading.Lock()
        self._closed = threading.Event()
        self._listener: threading.Thread | None = None

    def ask(self, question: str) -> str:
        with self._reading, self._paused():
            print(question, end="", file=sys.stderr, flush=True)
            return sys.stdin.readline()

    def listen(self, hear: Callable[[str], None]) -> bool:
        """Whether it does. The keys may be meant for a pager that it prints to, or for the shell if they came first."""
        if not (sys.stdin.isatty() and sys.stdout.isatty()) or _has_line(0):
            return False
        self._listener = threading.Thread(target=self._listen, args=(hear,), daemon=True)
        self._listener.start()
        return True

    def close(self) -> None:
        self._closed.set()
        if self._listener:
            self._listener.join()

    def _listen(self, hear: Callable[[str], None]) -> None:
        with suppress(OSError, EOFError, termios.error):
            while not self._closed.wait(POLL_SECONDS):
                if self._reading.acquire(blocking=False):
                    try:
                        text = (_line() or self._prompted()) if _has_line(0) else ""
                    finally:
                        self._reading.release()
                    if text:
                        hear(text)

    def _prompted(self) -> str:
        """The progress display would draw over what is being typed."""
        with self._paused():
            print(PROMPT, end="", file=sys.stderr, flush=True)
            while not self._closed.is_set():
                if _has_line(POLL_SECONDS):
                    return _line()
            # Half a sentence must not reach the shell.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
            print(file=sys.stderr)
            return ""


def _has_line(seconds: float) -> bool:
    """A job in the background is stopped if it reads the terminal."""
    is_ready = bool(select.select([sys.stdin], [], [], seconds)[0])
    with suppress(OSError):
        return is_ready and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return is_ready


def _line() -> str:
    """All the lines that wait, so that pasted ones stay together."""
    data = b""
    while not data or _has_line(0):
        if not (more := os.read(sys.stdin.fileno(), 2**16)):
            raise EOFError
        data += more
    return data.decode(errors="replace").strip()
