"""The user's files, as an agent may touch them.

`paths` confines every access, `text` changes only the bytes that an edit names, `files` applies that by compare-and-swap,
and a `survey` says what a command must not see or change, and afterwards what it changed.
"""

from strut.workspace.files import Change, Workspace
from strut.workspace.survey import Survey

__all__ = ["Change", "Survey", "Workspace"]
