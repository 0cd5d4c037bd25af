"""The history of each run's changes to files, and reverting them."""
