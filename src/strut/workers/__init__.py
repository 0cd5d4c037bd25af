"""Where pure functions run: the `Workers` protocol, and the local pool that fills it."""

from strut.workers.pool import LocalPool, Workers, cores

__all__ = ["LocalPool", "Workers", "cores"]
