"""Run pure functions in parallel: the `Workers` protocol, with a local thread `pool` and a Dask `cluster` behind it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from strut.base.config.settings import Settings
from strut.base.progress import Report
from strut.workers.pool import LocalPool, Remote, Shared, Workers, cores, map_with_keys, release

__all__ = ["LocalPool", "Remote", "Shared", "Workers", "cores", "map_with_keys", "release", "workers_for"]


@contextmanager
def workers_for(settings: Settings, report: Report, width: int | None = None) -> Iterator[Workers]:
    """The cluster named in the settings, or else a local pool of `width` threads."""
    if not settings.cluster:
        yield LocalPool(width)
        return
    from strut.workers.cluster import Cluster

    with closing(Cluster(settings.cluster, report, insecure=settings.cluster_insecure)) as cluster:
        yield cluster
