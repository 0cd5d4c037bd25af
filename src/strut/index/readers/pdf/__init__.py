"""Read PDF files, which hold placed characters and lines, and no words, paragraphs or tables.

`characters`, `drawings` and `annotations` take those from PDFium, or `ocr` from a picture. `fragments` and `layout`
make lines in reading order, and `structure` finds the headings, paragraphs and tables among them.
"""
