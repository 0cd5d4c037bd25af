"""Text handling that indexing and searching share."""
