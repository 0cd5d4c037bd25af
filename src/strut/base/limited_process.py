"""Call a pure function in a child process, with limits on its memory and CPU time.

This is for parsers of files that anyone may have written. One that runs away or crashes takes only that process with it.
Processes are used again, so only the first call pays for a start.
"""

import atexit
import os
import pickle
import resource
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, TypeVar

from strut.base.errors import StrutError

T = TypeVar("T")

MEGABYTE = 1_000_000
POLL_MILLISECONDS = 20
LARGEST_IDLE_MEGABYTES = 150
"""A process that has grown past this is ended after its call, which gives the memory back."""


class ProcessLimits(NamedTuple):
    seconds: float
    """CPU time, so that neither a busy machine nor a sleeping one uses it up."""
    megabytes: float


class Stopped(Exception):
    """The call exceeded a limit or crashed. The message says which, and follows a subject such as "reading it"."""


def call_limited(limits: ProcessLimits, function: Callable[..., T], *arguments: object) -> T:
    """The function, its arguments and its result must be picklable. Its exceptions are raised here."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / MEGABYTE
    limits = limits._replace(megabytes=min(limits.megabytes, memory * 3 / 4))
    child = _idle_child() or _Child()
    try:
        result, error = child.call(limits, function, arguments)
    except BaseException:
        child.stop()
        raise
    if child.megabytes() > LARGEST_IDLE_MEGABYTES:
        child.stop()
    else:
        _idle.append(child)
    if error is not None:
        raise error
    return result


def is_limited() -> bool:
    """Whether this code is running in the child process."""
    return signal.getitimer(signal.ITIMER_PROF)[0] > 0


def start_early(modules: Iterable[str]) -> None:
    """Have a process start and import these modules meanwhile, so that the first call need not wait."""
    if not _idle:
        _idle.append(_Child(*modules))


class _Child:
    def __init__(self, *modules: str) -> None:
        # It imports from where this process does, and never from the current folder, which may be anyone's.
        path = os.pathsep.join(folder for folder in sys.path if folder.startswith("/"))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve()", *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={**os.environ, "PYTHONPATH": path},
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout  # noqa: PT018
        self._requests, self._replies = self.process.stdin, self.process.stdout
        self._has_started = False

    def call(
        self, limits: ProcessLimits, function: Callable[..., T], arguments: tuple[object, ...]
    ) -> tuple[T, Exception | None]:
        # A failure to start is no fault of the file, and must not be recorded as one.
        if not self._has_started and self._replies.read(1) != b"+":
            raise StrutError(f"{sys.executable} could not start a process to read files in. Install Strut again.")
        self._has_started = True
        too_large = Stopped(f"needs more than the limit of {limits.megabytes:,.0f} MB of memory")
        waiting = select.poll()
        waiting.register(self._replies, select.POLLIN)
        try:
            pickle.dump((limits, function, arguments), self._requests)
            self._requests.flush()
            while not waiting.poll(POLL_MILLISECONDS):
                if self.megabytes() > limits.megabytes:
                    raise too_large
            result, error = pickle.load(self._replies)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            if (status := self.process.wait()) == -signal.SIGPROF:
                raise Stopped(f"takes more than the limit of {limits.seconds:,.0f} seconds") from None
            raise Stopped(f"crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})") from None
        if isinstance(error, MemoryError):
            raise too_large
        return result, error

    def megabytes(self) -> float:
        """The child's resident memory. The parent watches it, since macOS enforces no memory limit."""
        with suppress(OSError, ValueError):
            if sys.platform == "linux":
                pages = Path(f"/proc/{self.process.pid}/statm").read_bytes().split()[1]
                return int(pages) * resource.getpagesize() / MEGABYTE
            command = ["/bin/ps", "-o", "rss=", "-p", str(self.process.pid)]
            return int(subprocess.run(command, capture_output=True, check=False).stdout) * 1024 / MEGABYTE
        return 0

    def stop(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


_idle: list[_Child] = []


def _idle_child() -> _Child | None:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.stop()
        return child
    return None


@atexit.register
def _stop_idle() -> None:
    while child := _idle_child():
        child.stop()


def serve() -> None:
    """The child's main loop. It ends when its input closes."""
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for module in sys.argv[1:]:
        import_module(module)
    replies.write(b"+")
    replies.flush()
    while requests.peek(1):
        replies.write(_reply(*pickle.load(requests)))
        replies.flush()


def _reply(limits: ProcessLimits, function: Callable[..., object], arguments: tuple[object, ...]) -> bytes:
    # This looser bound on memory holds even if the process that watches has been killed.
    with suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (int(4 * limits.megabytes * MEGABYTE), hard))
    signal.setitimer(signal.ITIMER_PROF, limits.seconds)
    try:
        return pickle.dumps((function(*arguments), None))
    except Exception as error:  # noqa: BLE001 - raised in the caller
        return pickle.dumps((None, error))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
