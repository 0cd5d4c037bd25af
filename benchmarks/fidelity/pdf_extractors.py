"""The references and peers for PDF. Each imports its library itself, since only the peers' environment has it."""

import re
import subprocess
from pathlib import Path


def mupdf(file: Path) -> str:
    """With what it finds to be raised marked by a caret, and with forms' values and comments."""
    import pymupdf

    parts = []
    flags = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP
    for page in pymupdf.open(file):
        for line in (line for block in page.get_text("dict", flags=flags)["blocks"] for line in block["lines"]):
            spans = ((span["text"], span["flags"] & pymupdf.TEXT_FONT_SUPERSCRIPT) for span in line["spans"])
            parts.append("".join(f"^{text} " if raised and text[:1].isdigit() else text for text, raised in spans))
        parts += [f"{field.field_label or field.field_name} {field.field_value}" for field in page.widgets()]
        parts += [f"{note.info['title']} {note.info['content']}" for note in page.annots()]
    return "\n".join(parts)


def poppler(file: Path) -> str:
    """It joins a raised figure to the one before it. That is undone, or a reader could do the same."""
    text = subprocess.check_output(["pdftotext", "-q", "-cropbox", file, "-"], text=True, errors="replace")
    for figure, raised in set(re.findall(r"(?<![\d.,])(\d[\d.,]*)\^(\d+)", marked := mupdf(file))):
        joined = re.compile(rf"(?<!\d){re.escape(figure + raised)}(?!\d)")
        text = text if joined.search(marked) else joined.sub(f"{figure}^{raised}", text)
    return text


def pdfplumber(file: Path) -> str:
    import pdfplumber

    with pdfplumber.open(file) as pdf:
        return "\n".join(page.dedupe_chars().extract_text(use_text_flow=True) for page in pdf.pages)


def pypdf(file: Path) -> str:
    import pypdf

    return "\n".join(page.extract_text() for page in pypdf.PdfReader(file).pages)


def pdf_oxide(file: Path) -> str:
    import pdf_oxide

    pdf = pdf_oxide.PdfDocument(str(file))
    return "\n".join(pdf.extract_text(number) for number in range(pdf.page_count()))


def pdf_inspector(file: Path) -> tuple[str, list[str]]:
    import pdf_inspector

    result = pdf_inspector.process_pdf(str(file))
    return result.markdown or "", [f"page {number} needs OCR" for number in result.pages_needing_ocr]
