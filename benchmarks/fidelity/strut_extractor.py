"""Strut's text of a file. It runs on an earlier commit too, as the baseline."""

import sys
from pathlib import Path

from strut.index import readers
from strut.index.ingest.parse import read_documents

readers.Format.is_limited = lambda format_, size: False  # so that this process's CPU time covers the reading


def strut(file: Path) -> tuple[str, list[str]]:
    """Without OCR, whose words no reference would have."""
    sys.modules["rapidocr"] = None
    return strut_with_ocr(file)


def strut_with_ocr(file: Path) -> tuple[str, list[str]]:
    if readers.format_of(file) is None:
        return "", ["not a kind of file that Strut reads"]
    problems: list[str] = []
    documents = list(read_documents(file.name, file.read_bytes(), problems))
    blocks = (document.text[block.start : block.end] for document in documents for block in document.blocks)
    return "\n".join(blocks), problems
