"""Remove old runs, and erase the text of forgotten files from every store."""
