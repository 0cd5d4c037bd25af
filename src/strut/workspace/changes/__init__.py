"""File versions, and changing files by compare-and-swap."""
