"""Turn text and tables into records."""
