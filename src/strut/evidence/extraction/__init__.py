"""Turn text and tables into records: the `Extractor` protocol and its parts."""
