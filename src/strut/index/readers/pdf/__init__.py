"""Read PDF files, which hold placed characters and lines, and no words, paragraphs or tables.

`text` and `graphics` take those from PDFium, or `ocr` from a picture. `layout` makes lines in reading order, `tables`
finds the tables among them, and `structure` makes one document of the pages.
"""
