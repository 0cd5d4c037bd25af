"""Plans: their format, validation, scheduling and bundling, and the library of them."""
