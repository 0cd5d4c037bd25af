"""The tools that touch the workspace: reading, editing and searching its `files`, the `shell`, and `undo`; `navigation`
and `refactoring` in its code; and the offline `docs`.
"""
