"""HTML, by itself and inside books, mail and Markdown."""
