"""Lines in reading order from placed words, and the paragraphs, headings, figures and margins that they make."""
