"""Start a process that can't outlive Strut, at whatever moment Strut is killed.

A death signal has to be armed by the process itself, and a kill just before that is missed. Here a guard reads a pipe
that only Strut holds, and kills the process's group when it closes. The process waits at a gate until its guard exists.
"""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

GATE = 'read -r open && exec "$@"'
GUARD = """
read -r released && exit
kill -s KILL -- "-$0"
[ $# = 0 ] || for pause in 0 1 3; do sleep "$pause"; "$@"; done
"""


@dataclass(frozen=True)
class Lifeline:
    process: Process
    """The leader of a new session and process group."""
    guard: Process

    @classmethod
    async def start(
        cls, command: Sequence[str], *, has_input: bool = False, cleanup: Sequence[str] = (), **options: Any
    ) -> Self:
        """`cleanup` is run after a kill, more than once in case what it removes was still being made."""
        gate = GATE if has_input else f"{GATE} </dev/null"
        process = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", gate, "strut", *command, stdin=PIPE, start_new_session=True, **options
        )
        assert process.stdin
        try:
            guard = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", GUARD, str(process.pid), *cleanup),
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                start_new_session=True,
            )
        except BaseException:
            process.stdin.close()
            raise
        process.stdin.write(b"\n")
        if not has_input:
            process.stdin.close()
        return cls(process, guard)

    def kill(self) -> None:
        """The whole group."""
        # macOS answers with EPERM for a group that has already ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def cut(self) -> None:
        """Have the guard do what it would if Strut had been killed."""
        assert self.guard.stdin
        self.guard.stdin.close()

    async def release(self) -> None:
        """Once the process has ended, let the guard go."""
        await self.guard.communicate(b"\n")
