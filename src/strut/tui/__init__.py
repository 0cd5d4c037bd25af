"""The terminal UI.

The `session` carries out `commands` through the service, and each `turn` keeps its events. The `views` turn those into
lines, a `page` shows the lines that are in sight, and the `app` holds the pages, the `prompt` and the `dialogs`.
"""

from strut.tui.app import StrutApp

__all__ = ["StrutApp"]
