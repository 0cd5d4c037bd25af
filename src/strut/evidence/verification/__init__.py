"""Check statements and claims against their sources."""
