"""`Workers` on a dask.distributed cluster. Dask schedules the tasks, and reruns those of a lost worker."""

import asyncio
import logging
import pickle
import re
import threading
import time
import uuid
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, suppress
from typing import Any

from strut.base.errors import InputError, Refused, StrutError
from strut.base.progress import Notice, Report
from strut.base.safe_text import one_line
from strut.workers import serialization
from strut.workers.pool import A, B, in_order, release

CONNECT_SECONDS = 4
FIRST_WORKER_SECONDS = 3
NO_WORKERS_SECONDS = 60
"""How long to wait for a worker to come back after all of them have gone."""
CHECK_SECONDS = 2
MAX_LOCAL_WORKERS = 256
# Sent as text, so that it reaches a worker that has no Strut to unpickle a function with.
RELEASE_EXPRESSION = "__import__('strut.workers').workers.release()"

_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|\[::1\]")


class ClusterError(StrutError):
    code = "cluster"


class Cluster:
    def __init__(self, address: str, report: Report, *, insecure: bool = False) -> None:
        self._address = address
        self._stack = ExitStack()
        self._shared: dict[str, Any] = {}
        self._has_workers_at = self._checked_at = time.monotonic()
        try:
            self._client = self._connect(report, insecure=insecure)
            self.width = self._verify_workers()
        except BaseException:
            self._stack.close()
            raise

    def map(
        self, function: Callable[[A], B], items: Iterable[A], *, holds_gil: bool = False
    ) -> Generator[B, None, None]:
        """A task may run twice, but it has one future, so its result is yielded once."""
        with closing(in_order(lambda item: self._submit(function, item), items, self)) as futures:
            yield from map(self._result, futures)

    async def call(self, function: Callable[[A], B], item: A) -> B:
        future, done, loop = self._submit(function, item), asyncio.Event(), asyncio.get_running_loop()
        future.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(done.set))
        try:
            while not done.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(CHECK_SECONDS):
                        await done.wait()
                await asyncio.to_thread(self._check_alive)
            result: B = await asyncio.to_thread(self._result, future)
            return result
        finally:
            future.release()

    def close(self) -> None:
        self._shared.clear()
        with suppress(OSError):
            self._stack.close()

    def _connect(self, report: Report, *, insecure: bool) -> Any:
        local, parts = re.fullmatch(r"local:(\d{1,4})", self._address), _ADDRESS.fullmatch(self._address)
        if not (0 < int(local[1]) <= MAX_LOCAL_WORKERS if local else parts and not self._address.startswith("local:")):
            forms = "tls://HOST:PORT, tcp://127.0.0.1:PORT or local:N"
            raise InputError(f"{self._address!r} is not a cluster address. Use {forms}.")
        is_remote = bool(parts and not local and not _LOOPBACK.fullmatch(parts[2]))
        if parts and is_remote and parts[1] != "tls" and not insecure:
            raise Refused(
                f"{self._address} is another machine, and your text would be sent unencrypted. Use tls://, or set cluster_insecure."
            )
        try:
            import distributed
        except ImportError:
            raise InputError("A cluster needs Dask. Install Strut's cluster extra: pip install '.[cluster]'.") from None
        dask: Any = distributed
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        target = self._address
        if local:
            cluster = dask.LocalCluster(
                n_workers=int(local[1]),
                threads_per_worker=1,
                host="127.0.0.1",
                memory_limit=0,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
            target = self._stack.enter_context(cluster)
        elif is_remote:
            report(Notice(f"Sending your text to the cluster at {self._address}."))
        try:
            client = _with_timeout(
                lambda: dask.Client(target, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
            )
        except (OSError, RuntimeError, TypeError) as error:
            why = one_line(str(error.__cause__ or error))[-200:] or "no Dask scheduler answers there"
            raise ClusterError(
                f"The scheduler at {self._address} can't be reached ({why}). "
                "Start it with `dask scheduler`, and check its address and certificates."
            ) from error
        self._stack.callback(client.close, 2)
        return client

    def _verify_workers(self) -> int:
        """Check that every worker runs this release of Strut, and return their total number of threads."""
        with suppress(TimeoutError):
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        if not (threads := self._client.nthreads()):
            raise ClusterError(
                f"The cluster at {self._address} has no workers. Start one with `dask worker {self._address}`."
            )
        for worker, version in self._client.run(eval, RELEASE_EXPRESSION, {}, on_error="return").items():
            if version != release() and not isinstance(version, OSError):
                has = f"Strut {version}" if isinstance(version, str) else "no working Strut"
                raise Refused(f"The worker {worker} has {has}, and this is {release()}. Install one version on all.")
        return int(sum(threads.values()))

    def _submit(self, function: Callable[[A], B], item: A) -> Any:
        payload, shared = serialization.pack_task(function, item)
        for digest in shared.keys() - self._shared.keys():
            # Submit it rather than scatter it, so that Dask can recompute it if the worker that holds it is lost.
            data = pickle.dumps(shared[digest])
            self._shared[digest] = self._client.submit(bytes, data, key=f"shared-{uuid.uuid4().hex}")
        needed = {digest: self._shared[digest] for digest in shared}
        return self._client.submit(serialization.run_task, release(), payload, needed, key=f"strut-{uuid.uuid4().hex}")

    def _result(self, future: Any) -> Any:
        while True:
            try:
                outcome = future.result(timeout=CHECK_SECONDS)
            except TimeoutError:
                self._check_alive()
            except (Exception, CancelledError) as error:
                raise self._lost(one_line(f"{type(error).__name__}: {error}")[:200]) from error
            else:
                return serialization.unpack_result(outcome)

    def _check_alive(self) -> None:
        """Raise if the scheduler or all workers are gone. Dask itself would wait for ever."""
        if (now := time.monotonic()) - self._checked_at < CHECK_SECONDS:
            return
        self._checked_at = now
        try:
            threads = self._client.nthreads() if self._client.status == "running" else None
        except (OSError, AttributeError):
            threads = None
        if threads:
            self._has_workers_at, self.width = now, sum(threads.values())
        elif threads is None or now - self._has_workers_at > NO_WORKERS_SECONDS:
            raise self._lost("its scheduler is gone" if threads is None else "it has no workers left")

    def _lost(self, why: str) -> ClusterError:
        return ClusterError(f"The cluster at {self._address} failed ({why}). Finished work is saved. Fix it and retry.")


def _with_timeout(connect: Callable[[], B]) -> B:
    """Dask's own timeout does not cover a port that accepts the connection but is not a scheduler."""
    outcome: Future[B] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:  # noqa: BLE001 - handed to the caller
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(CONNECT_SECONDS + 2)
