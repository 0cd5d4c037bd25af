"""How faithfully Strut's readers, and other libraries, give the text of other parsers' test files."""
