"""LaTeX, which pylatexenc parses once the file's own macros are expanded."""
