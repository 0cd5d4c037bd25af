"""`strut evolve`: search for a better harness, and promote it."""
