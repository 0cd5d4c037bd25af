"""The tools of the MCP servers that the settings name. A server is started only when one of its tools may be needed."""
