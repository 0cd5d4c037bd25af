"""The tools that work on the workspace: `read_files`, `grep`, `edit_files`, `shell/`, `git/`, `undo`, `code_navigation`, `refactoring` and
`docsets`. `built_in` lists them, and `mcp_client/` adds the tools of MCP servers.
"""
