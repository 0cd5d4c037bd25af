"""The statement check, `verify`, `filter` and `rank`, against labels. Each has a half to tune on and one to report."""
