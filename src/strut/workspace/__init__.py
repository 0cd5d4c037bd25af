"""The user's files, as an agent may touch them.

`paths` confines every access, `text` changes only the bytes that an edit names, and `files` applies that by
compare-and-swap. A `survey` says what a command must not see or change, and `cover` what is too large to save.
`disarming` renames what a command has planted to get round those.
The `history` has what each run changed, as `versions` that `snapshots` tell apart, and `undoing` puts those back.
"""

from strut.workspace.files import Change, Workspace
from strut.workspace.history import History
from strut.workspace.survey import Survey

__all__ = ["Change", "History", "Survey", "Workspace"]
