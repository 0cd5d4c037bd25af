"""Read scans and pictures, with the `ocr` extra. `engine` recognises text, and `picture` reads the files that are pictures."""
