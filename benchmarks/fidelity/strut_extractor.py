"""Strut's text of a file. It runs on an earlier commit too, as the baseline."""

import sys
from pathlib import Path

from strut.index import readers
from strut.index.ingest.parse import read_documents

readers.Format.is_limited = lambda format_, size: False  # so that this process's CPU time covers the reading
sys.modules["rapidocr"] = None  # no reference has the words that OCR would add


def strut(file: Path) -> tuple[str, list[str]]:
    """A note that pictures were not read is no warning, since it would excuse any fault in the text."""
    if readers.format_of(file) is None:
        return "", ["not a kind of file that Strut reads"]
    problems: list[str] = []
    documents = list(read_documents(file.name, file.read_bytes(), problems))
    text = "\n".join(document.text for document in documents)
    return text, [problem for problem in problems if not problem.startswith("pictures on")]
