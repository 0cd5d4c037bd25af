"""A run as one self-contained HTML page, with its plan as a graph and its counts as a bar chart."""
