"""Choose and group the texts that matter."""
