"""Every format of document but PDF. The references need `pandoc` and `asciidoctor` on the path."""

from collections.abc import Sequence

from benchmarks.fidelity.suite import Suite

REQUIREMENTS = [
    "docling-slim[format-office,format-opendocument,format-web,format-latex,format-email,format-pdf-pypdfium2]==2.155.0",
    "markitdown[docx,pptx,outlook]",
    "docx2python",
    "extract-msg",
]
MARKITDOWN = "markitdown/packages/*/tests/**/*"
UNSTRUCTURED = "unstructured/example-docs/**/*"


def _suite(name: str, patterns: Sequence[str], references: Sequence[str], peers: Sequence[str]) -> Suite:
    return Suite(name, patterns, "document_extractors.py", references, peers, REQUIREMENTS)


def _docling(folder: str, suffix: str) -> str:
    return f"docling/tests/data/{folder}/sources/**/*.{suffix}"


_OFFICE = ["stored_text", "stored_and_shown_text"]
_MARKUP = ["pandoc", "expected_text"]

SUITES = [
    _suite(
        "docx",
        [_docling("docx", "docx"), f"{MARKITDOWN}.docx", "mammoth/tests/test-data/*.docx"],
        _OFFICE,
        ["docling", "markitdown", "docx2python"],
    ),
    _suite("pptx", [_docling("pptx", "pptx"), f"{MARKITDOWN}.pptx"], _OFFICE, ["docling", "markitdown"]),
    _suite("opendocument", [_docling("odf", "od[tp]")], _OFFICE, ["docling"]),
    _suite(
        "html", [_docling("html", "html"), f"{MARKITDOWN}.html"], ["visible_text", *_MARKUP], ["docling", "markitdown"]
    ),
    _suite("epub", [_docling("epub", "epub"), f"{MARKITDOWN}.epub"], _MARKUP, ["docling", "markitdown"]),
    _suite("mail", [_docling("email", "*"), f"{MARKITDOWN}.msg"], ["mail_text", "expected_text"], ["docling"]),
    _suite("markdown", [_docling("md", "md"), f"{MARKITDOWN}.ipynb"], [*_MARKUP, "source_text"], ["docling"]),
    _suite(
        "asciidoc", [_docling("asciidoc", "asciidoc")], ["asciidoctor", "expected_text", "source_text"], ["docling"]
    ),
    _suite("latex", [_docling("latex", "tex")], ["pandoc", "latex_source"], ["docling"]),
    _suite("more-docx", [f"{UNSTRUCTURED}.docx", "pandoc/test/docx/*.docx"], _OFFICE, []),
    _suite("more-pptx", [f"{UNSTRUCTURED}.pptx"], _OFFICE, []),
    _suite("more-opendocument", [f"{UNSTRUCTURED}.odt", "pandoc/test/odt/odt/*.odt", "odfpy/**/*.od[tp]"], _OFFICE, []),
    _suite("more-html", [f"{UNSTRUCTURED}.html"], ["visible_text", "pandoc"], []),
    _suite("more-epub", [f"{UNSTRUCTURED}.epub", "pandoc/test/epub/*.epub"], ["pandoc"], []),
    _suite("more-mail", [f"{UNSTRUCTURED}.eml", f"{UNSTRUCTURED}.msg"], ["shown_mail", "mail_text"], []),
]
