"""Where pure functions run: the `Workers` protocol, and the local `pool` and the Dask `cluster` that fill it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from strut.base.progress import Report
from strut.base.settings import Settings
from strut.workers.pool import LocalPool, Remote, Shared, Workers, cores, map_with_keys, release

__all__ = ["LocalPool", "Remote", "Shared", "Workers", "cores", "map_with_keys", "release", "workers_for"]


@contextmanager
def workers_for(settings: Settings, report: Report, width: int | None = None) -> Iterator[Workers]:
    """The cluster that the settings name, or else a local pool of that width."""
    if not settings.cluster:
        yield LocalPool(width)
        return
    from strut.workers.cluster import Cluster

    with closing(Cluster(settings.cluster, report, insecure=settings.cluster_insecure)) as cluster:
        yield cluster
