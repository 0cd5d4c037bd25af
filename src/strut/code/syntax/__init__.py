"""Read source code with tree-sitter. Nothing here runs the code or needs a server.

`languages` has the grammars. For a `parsed_file`, the other modules find its `definitions`, `symbols`, `usages`,
`imports` and `syntax_errors`, and the matches of `patterns`.
"""
