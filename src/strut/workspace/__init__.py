"""Safe access to the user's files.

`files` reads and edits them, within the `path_rules`. `scan` lists them, with what a command must not see or change.
`copy` is the copy that commands run on, `changes` applies changes safely, and `undo` records and reverts them.
"""

from strut.workspace.files import Change, Workspace
from strut.workspace.scan import WorkspaceScan
from strut.workspace.undo.history import History

__all__ = ["Change", "History", "Workspace", "WorkspaceScan"]
