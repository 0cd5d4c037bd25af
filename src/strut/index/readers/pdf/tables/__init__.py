"""Find tables by their rules or by the alignment of their cells, and tell their headers from their rows."""
