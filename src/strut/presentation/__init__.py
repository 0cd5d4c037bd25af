"""A run's state in the forms that people read: results, plan outlines, Markdown for a screen, HTML and CSV."""
