"""The embedded model: the engines that run it, and the process that keeps it loaded between commands."""
