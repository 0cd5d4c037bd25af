"""Run a command with no network, limited resources, and access only to the workspace.

`runner` enforces the timeout and the output limit, and logs each execution. `containers` and `bubblewrap` are the
backends that run a `job`. `images` builds container images, and `toolchains` finds what bubblewrap mounts.
"""

from strut.sandbox.job import Execution, Job, Mount, ResourceLimits
from strut.sandbox.runner import Sandbox

__all__ = ["Execution", "Job", "Mount", "ResourceLimits", "Sandbox"]
