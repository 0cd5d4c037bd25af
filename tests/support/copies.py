from contextlib import contextmanager

from strut.base.progress import ignore
from strut.workspace.copy.command_changes import CommandChanges
from strut.workspace.copy.location import using_copy
from strut.workspace.copy.sync import Sync
from strut.workspace.copy.working_copy import Layout, WorkingCopy


@contextmanager
def on_a_copy(history, run):
    """The block plays a command with no sandbox: it changes `sync.command.copy.root`, and may call `sync.step`."""
    with using_copy(history.folder) as home:
        layout = Layout.of(history.root, history.disposable, is_unguarded=False)
        (copy := WorkingCopy(history.root, home)).refresh(layout, ignore)
        yield (sync := Sync(CommandChanges(copy, layout, history, run, run)))
        sync.finish()
