"""The terminal UI.

The `session` carries out `commands` as jobs, and each `turn` keeps what its job reports. The `views` turn those into
lines, a `page` shows the lines that are in sight, and the `app` holds the pages, the `prompt` and the `dialogs`.
"""

from strut.tui.app import StrutApp

__all__ = ["StrutApp"]
