"""Keyword and vector search over the index."""
