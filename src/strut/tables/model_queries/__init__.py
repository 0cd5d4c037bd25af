"""Queries that a model writes: what it is shown, and how code corrects and checks its reply."""
