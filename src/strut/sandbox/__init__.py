"""Run one command with no network, bounded resources, and nothing of the machine but the workspace.

`runner` is the same for every back end: the output ceiling, the timeout, escalating kills and the ledger. `containers` and
`bubblewrap` each turn a `job` into a command line. `images` builds what containers run, and `toolchains` finds what
bubblewrap mounts.
"""

from strut.sandbox.job import Bounds, Execution, Job, Mount
from strut.sandbox.runner import Sandbox

__all__ = ["Bounds", "Execution", "Job", "Mount", "Sandbox"]
