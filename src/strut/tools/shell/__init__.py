"""The `run_shell` tool: what a command sees, and the report of what it did."""
