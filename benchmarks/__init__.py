"""Strut beside its peers and baselines, in the same run. docs/figures.md has the commands and the results."""
