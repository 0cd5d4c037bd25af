"""Source code by its syntax, with tree-sitter. Nothing here runs the code, or needs a server.

`languages` has the grammars. In one file: its `definitions`, its `symbols` with their uses, its `imports`, its `faults`,
and what matches a `pattern`.
"""
