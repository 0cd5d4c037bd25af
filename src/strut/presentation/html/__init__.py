"""A run as one self-contained HTML page, with its plan as a graph and its counts as a bar chart."""

from strut.presentation.html.report import as_html

__all__ = ["as_html"]
