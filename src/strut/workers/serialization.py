"""A task as it travels. It is opened only on a worker, and only once that has proved to run the same Strut."""

import io
import pickle
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from strut.base.errors import Refused, StrutError, as_strut_error
from strut.base.secrets import redact
from strut.workers import pool
from strut.workers.pool import Shared


def packed(function: Callable[[Any], Any], item: object) -> tuple[bytes, dict[str, Shared]]:
    """With what it shares with others, which is left out of it."""
    shared: dict[str, Shared] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            return shared.setdefault(value.digest, value).digest if isinstance(value, Shared) else None

    Packer(parcel := io.BytesIO()).dump((function, item))
    return parcel.getvalue(), shared


def opened(outcome: bytes) -> Any:
    result, error = pickle.loads(outcome)
    if error:
        raise error
    return result


def carry_out(release: str, parcel: bytes, shared: dict[str, bytes]) -> bytes:
    """A failure is a result too, so that Dask does not log it with the user's text. No key of this worker's is in it."""
    import cloudpickle

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, digest: str) -> object:
            return _unshared(shared[digest])

    outcome: tuple[object, StrutError | None]
    try:
        if release != pool.release():
            raise Refused(
                f"A worker has Strut {pool.release()}, and this is {release}. Install the same on all of them."
            )
        function, item = Unpacker(io.BytesIO(parcel)).load()
        outcome = function(item), None
    except Exception as cause:  # noqa: BLE001 - handed to the coordinator
        error = as_strut_error(cause)
        error.args = (redact(str(error)),)
        outcome = None, error
    return bytes(cloudpickle.dumps(outcome))


@lru_cache(maxsize=4)
def _unshared(data: bytes) -> object:
    return pickle.loads(data)
