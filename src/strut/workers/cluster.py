"""`Workers` on dask.distributed, which does the scheduling, and runs a lost worker's tasks again."""

import asyncio
import logging
import pickle
import re
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from typing import Any

from strut.base.errors import InputError, Refused, StrutError
from strut.base.progress import Notice, Report
from strut.base.safe_text import one_line
from strut.workers import serialization
from strut.workers.pool import A, B, release

CONNECT_SECONDS = 4
FIRST_WORKER_SECONDS = 3
DESERTED_SECONDS = 60
"""How long work waits once every worker has gone, for one to come back."""
LOOK_SECONDS = 2
MOST_LOCAL = 256
# Run on each worker as an expression, which needs nothing of Strut to arrive.
ITS_RELEASE = "__import__('strut.workers').workers.release()"

_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|\[::1\]")


class ClusterError(StrutError):
    code = "cluster"


class Cluster:
    def __init__(self, address: str, report: Report, *, insecure: bool = False) -> None:
        self._address = address
        self._stack = ExitStack()
        self._shared: dict[str, Any] = {}
        self._has_workers_at = self._looked_at = time.monotonic()
        try:
            self._client = self._connect(report, insecure=insecure)
            self._width = self._muster()
        except BaseException:
            self._stack.close()
            raise

    @property
    def width(self) -> int:
        return self._width

    def map(
        self, function: Callable[[A], B], items: Iterable[A], *, holds_gil: bool = False
    ) -> Generator[B, None, None]:
        """A task may run twice, but it has one future, and so its result is taken once."""
        pending: deque[Any] = deque()
        try:
            for item in items:
                pending.append(self._submit(function, item))
                if len(pending) > 4 * self.width:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        finally:
            pending.clear()

    async def call(self, function: Callable[[A], B], item: A) -> B:
        future, done, loop = self._submit(function, item), asyncio.Event(), asyncio.get_running_loop()
        future.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(done.set))
        try:
            while not done.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), LOOK_SECONDS)
                await asyncio.to_thread(self._look)
            result: B = await asyncio.to_thread(self._result, future)
            return result
        finally:
            future.release()

    def close(self) -> None:
        self._shared.clear()
        with suppress(OSError):
            self._stack.close()

    def _connect(self, report: Report, *, insecure: bool) -> Any:
        is_own, parts = re.fullmatch(r"local:(\d{1,4})", self._address), _ADDRESS.fullmatch(self._address)
        if not (0 < int(is_own[1]) <= MOST_LOCAL if is_own else parts and not self._address.startswith("local:")):
            raise InputError(
                f"{self._address!r} names no cluster. Use tls://HOST:PORT, tcp://127.0.0.1:PORT or local:N."
            )
        is_far = bool(parts and not is_own and not _LOOPBACK.fullmatch(parts[2]))
        if parts and is_far and parts[1] != "tls" and not insecure:
            raise Refused(
                f"{self._address} is another machine, and your text would travel in the clear. Use tls://, or set cluster_insecure."
            )
        try:
            import distributed
        except ImportError:
            raise InputError(
                "A cluster needs Dask. Install Strut with its cluster extra: pip install '.[cluster]'."
            ) from None
        dask: Any = distributed
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        target = self._address
        if is_own:
            quiet = {
                "dashboard_address": None,
                "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
                "silence_logs": logging.CRITICAL,
            }
            target = self._stack.enter_context(
                dask.LocalCluster(
                    n_workers=int(is_own[1]), threads_per_worker=1, host="127.0.0.1", memory_limit=0, **quiet
                )
            )
        elif is_far:
            report(Notice(f"Sending your text to the cluster at {self._address}."))
        try:
            client = _in_time(
                lambda: dask.Client(target, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
            )
        except (OSError, RuntimeError, TypeError) as error:
            why = one_line(str(error.__cause__ or error))[-200:] or "nothing there answers as one"
            raise ClusterError(
                f"The scheduler at {self._address} can't be reached ({why}). "
                "Start it with `dask scheduler`, and check its address and certificates."
            ) from error
        self._stack.callback(client.close, 2)
        return client

    def _muster(self) -> int:
        """How many threads there are, once every worker has proved to run this Strut."""
        with suppress(TimeoutError):
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        if not (threads := self._client.nthreads()):
            raise ClusterError(
                f"The cluster at {self._address} has no workers. Start one with `dask worker {self._address}`."
            )
        for worker, its in self._client.run(eval, ITS_RELEASE, {}, on_error="return").items():
            if its != release() and not isinstance(its, OSError):
                has = f"Strut {its}" if isinstance(its, str) else "no Strut that loads"
                raise Refused(
                    f"The worker {worker} has {has}, and this is {release()}. Install the same on all of them."
                )
        return int(sum(threads.values()))

    def _submit(self, function: Callable[[A], B], item: A) -> Any:
        parcel, shared = serialization.packed(function, item)
        for digest in shared.keys() - self._shared.keys():
            # As a task's result, and not scattered, so that it can be had again when the worker that held it is lost.
            self._shared[digest] = self._client.submit(
                bytes, pickle.dumps(shared[digest]), key=f"shared-{uuid.uuid4().hex}"
            )
        needed = {digest: self._shared[digest] for digest in shared}
        return self._client.submit(serialization.carry_out, release(), parcel, needed, key=f"strut-{uuid.uuid4().hex}")

    def _result(self, future: Any) -> Any:
        while True:
            try:
                outcome = future.result(timeout=LOOK_SECONDS)
            except TimeoutError:
                self._look()
            except (Exception, CancelledError) as error:
                raise self._lost(one_line(f"{type(error).__name__}: {error}")[:200]) from error
            else:
                return serialization.opened(outcome)

    def _look(self) -> None:
        """Dask would wait for ever."""
        if (now := time.monotonic()) - self._looked_at < LOOK_SECONDS:
            return
        self._looked_at = now
        try:
            threads = self._client.nthreads() if self._client.status == "running" else None
        except (OSError, AttributeError):
            threads = None
        if threads:
            self._has_workers_at, self._width = now, sum(threads.values())
        elif threads is None or now - self._has_workers_at > DESERTED_SECONDS:
            raise self._lost("its scheduler is gone" if threads is None else "it has no workers left")

    def _lost(self, why: str) -> ClusterError:
        return ClusterError(
            f"The cluster at {self._address} failed ({why}). What was finished is kept; mend it, and go on."
        )


def _in_time(connect: Callable[[], B]) -> B:
    """Dask's own timeout does not cover a port that takes the connection, and is something else."""
    outcome: Future[B] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:  # noqa: BLE001 - handed to the caller
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(CONNECT_SECONDS + 2)
