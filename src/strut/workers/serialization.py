"""Serialize tasks and results for a cluster. A worker unpickles a task only if it runs the same release of Strut."""

import io
import pickle
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from strut.base.errors import Refused, StrutError, as_strut_error
from strut.base.secrets import redact
from strut.workers import pool
from strut.workers.pool import Shared


def pack_task(function: Callable[[Any], Any], item: object) -> tuple[bytes, dict[str, Shared]]:
    """The pickled task, and the `Shared` values that were left out of it, by digest."""
    shared: dict[str, Shared] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            return shared.setdefault(value.digest, value).digest if isinstance(value, Shared) else None

    Packer(payload := io.BytesIO()).dump((function, item))
    return payload.getvalue(), shared


def unpack_result(outcome: bytes) -> Any:
    result, error = pickle.loads(outcome)
    if error:
        raise error
    return result


def run_task(release: str, payload: bytes, shared: dict[str, bytes]) -> bytes:
    """Runs on a worker. Errors are redacted and returned, not raised, so that Dask does not log the user's text."""
    import cloudpickle

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, digest: str) -> object:
            return _load_shared(shared[digest])

    outcome: tuple[object, StrutError | None]
    try:
        if release != pool.release():
            raise Refused(f"A worker has Strut {pool.release()}, and this is {release}. Install one version on all.")
        function, item = Unpacker(io.BytesIO(payload)).load()
        outcome = function(item), None
    except Exception as cause:  # noqa: BLE001 - handed to the coordinator
        error = as_strut_error(cause)
        error.args = (redact(str(error)),)
        outcome = None, error
    return bytes(cloudpickle.dumps(outcome))


@lru_cache(maxsize=4)
def _load_shared(data: bytes) -> object:
    return pickle.loads(data)
