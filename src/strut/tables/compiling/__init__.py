"""Compile conditions, keys and reducers to SQL on one table."""
