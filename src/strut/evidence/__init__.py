"""The rows that operators pass on, and the work on them that operators share."""
