"""Open an indexed document for a person to read, at the place that is cited, with its secrets masked."""
