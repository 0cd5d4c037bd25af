"""Write checked statements from rows: the `Writer` protocol."""
