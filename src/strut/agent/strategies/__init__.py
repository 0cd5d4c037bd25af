"""The order in which an agent works: one call after another, or by a plan."""
