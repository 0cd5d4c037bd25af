"""The user's files, as an agent may touch them.

`paths` confines every access, `text` changes only the bytes that an edit names, and `files` makes an edit. A `survey`
says what a command must not see or change, and `cover` what is too large to copy.

A command runs on a `working_copy`, which lives among the `copies`. `sync` keeps that in step with the workspace, and
`command_changes` takes the command's work out of it, once `disarming` has renamed what the host would obey.

Files change by `applying` deltas, each with a `swap`. The `history` has each run's deltas, with the `versions` that
they replaced and their git `branches`, and `undoing` puts those back. `upgrade` opens an older history.
"""

from strut.workspace.files import Change, Workspace
from strut.workspace.scan import WorkspaceScan
from strut.workspace.undo.history import History

__all__ = ["Change", "History", "Workspace", "WorkspaceScan"]
