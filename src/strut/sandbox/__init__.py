"""Run a command with no network, limited resources, and access only to the workspace.

`runner` chooses a backend and logs each execution, and `running_job` enforces the timeout and the output limit.
`containers` and `bubblewrap` are the backends that run a `job`. `engines` tells Docker's and Podman's kinds apart,
`images` builds container images, and `toolchains` finds what bubblewrap mounts. `lifeline` ends a process when Strut is
killed, and `covers` notices when a hidden file is replaced. `processes` measures what a command uses.
"""

from strut.sandbox.job import Execution, Job, Mount, ResourceLimits
from strut.sandbox.runner import Sandbox
from strut.sandbox.running_job import RunningJob

__all__ = ["Execution", "Job", "Mount", "ResourceLimits", "RunningJob", "Sandbox"]
