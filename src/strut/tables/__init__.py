"""Records as tables: their columns, conditions on them, and exact aggregates."""
