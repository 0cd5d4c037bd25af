"""The terminal UI.

The `session` runs `commands`, and each `turn` collects what its command reports. The `views` turn that into lines,
`scroll_view` draws the visible ones, and the `app` holds the views, the `prompt` and the `dialogs`.
"""

from strut.tui.app import StrutApp

__all__ = ["StrutApp"]
