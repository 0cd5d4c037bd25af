"""A unified diff of a command's changes, with secrets masked."""

import stat
from collections.abc import Sequence
from contextlib import suppress

from strut.base.errors import InputError
from strut.base.safe_text import encodable
from strut.base.secrets.masking import masker_for
from strut.workspace.changes.versions import NOTHING, Delta
from strut.workspace.files import Change
from strut.workspace.undo.history import History

MAX_FILES = 50
LARGEST_FILE = 200_000
MAX_LINES = 3000
"""Comparing two texts can take time that grows with the square of their lines."""


def diff_of(deltas: Sequence[Delta], history: History) -> str:
    """Covers the first few files, if they are short text files."""
    return encodable("\n".join(filter(None, (_diff(delta, history) for delta in deltas[:MAX_FILES]))))


def _diff(delta: Delta, history: History) -> str:
    versions = (delta.before, delta.after)
    if all(version == NOTHING or (version.is_saved and stat.S_ISREG(version.mode)) for version in versions):
        contents = [None if version == NOTHING else history.load(version) for version in versions]
        if not any(len(data) > LARGEST_FILE or data.count(b"\n") > MAX_LINES for data in filter(None, contents)):
            with suppress(InputError):
                return Change(delta.name, *contents).masked_diff(masker_for(history.root))
    return ""
