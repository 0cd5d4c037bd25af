"""From files to index entries: find, parse, mask, chunk and store."""
