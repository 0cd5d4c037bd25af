"""The PDF files. Strut reads with PDFium, so the references are two other engines."""

from dataclasses import replace

from benchmarks.fidelity.suite import Suite

SUITES = [
    Suite(
        "pdf",
        patterns=[
            "docling/tests/data/pdf/**/*.pdf",
            "docling/tests/data/ocr/sources/*.pdf",
            "docling/tests/data/odf/sources/*.pdf",
            "markitdown/packages/*/tests/**/*.pdf",
            "pdfplumber/tests/pdfs/*.pdf",
            "pdfplumber/examples/pdfs/*.pdf",
        ],
        extractors="pdf_extractors.py",
        references=["mupdf", "poppler"],
        peers=["pdfplumber", "pypdf", "pdf_oxide", "pdf_inspector"],
        requirements=[
            "pymupdf==2.2",
            "pdfplumber==0.11.10",
            "pypdf==7.1.0",
            "pdf-oxide==0.3.78",
            "pdf-inspector==1.25.2",
        ],
    )
]
SUITES.append(replace(SUITES[0], name="more-pdf", patterns=["unstructured/example-docs/**/*.pdf"], peers=[]))
