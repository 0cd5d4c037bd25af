"""A run as one HTML `page` that needs nothing else, with its plan as a `graph` and its counts as a `chart`, and its rows as CSV."""

from strut.report.page import as_html
from strut.report.sheet import sheet_of

__all__ = ["as_html", "sheet_of"]
