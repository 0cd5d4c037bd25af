"""How a command changed the files, for a person to read."""

import stat
from collections.abc import Sequence
from contextlib import suppress

from strut.base.errors import InputError
from strut.base.safe_text import encodable
from strut.base.secrets.masking import masker_for
from strut.workspace.changes.versions import NOTHING, Delta
from strut.workspace.files import Change
from strut.workspace.undo.history import History

MOST_FILES = 50
LARGEST_FILE = 200_000
MOST_LINES = 3000
"""Comparing two texts can take time that grows with the square of their lines."""


def diff_of(deltas: Sequence[Delta], history: History) -> str:
    """Of the first few files, if they are text and not long."""
    return encodable("\n".join(filter(None, (_diff(each, history) for each in deltas[:MOST_FILES]))))


def _diff(delta: Delta, history: History) -> str:
    versions = (delta.before, delta.after)
    if all(each == NOTHING or (each.is_saved and stat.S_ISREG(each.mode)) for each in versions):
        contents = [None if each == NOTHING else history.load(each) for each in versions]
        if not any(len(data) > LARGEST_FILE or data.count(b"\n") > MOST_LINES for data in filter(None, contents)):
            with suppress(InputError):
                return Change(delta.name, *contents).masked_diff(masker_for(history.root))
    return ""
