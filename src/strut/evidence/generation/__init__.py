"""Have a model write statements from rows."""
