"""Runs, tables and documents as the JSON that the page draws. None of it is HTML."""
