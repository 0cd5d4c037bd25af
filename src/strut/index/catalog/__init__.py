"""Documents' aspects and links, and `--where` conditions on them."""
