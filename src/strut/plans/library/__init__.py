"""The built-in and saved plans, and matching a question to one."""
