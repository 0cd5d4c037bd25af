"""A run as one HTML `page` that needs nothing else, with its plan as a `graph` and its counts as a `chart`."""

from strut.presentation.html.report import as_html

__all__ = ["as_html"]
