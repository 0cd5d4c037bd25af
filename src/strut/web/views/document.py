"""An opened document."""

import base64
from dataclasses import asdict
from typing import Any

from strut.index.text.strip_markup import plain
from strut.index.viewing.excerpts import OpenedDocument, Passages, PdfPage, SheetRows, TextLines
from strut.web.views.markup import document_tree

LONGEST_RENDERED = 300_000

_KINDS = {TextLines: "lines", Passages: "passages", SheetRows: "rows", PdfPage: "page"}


def document_view(opened: OpenedDocument) -> dict[str, Any]:
    view, content = asdict(opened), opened.content
    view["content"]["kind"] = _KINDS[type(content)]
    view["words"] = plain(opened.quote) if opened.format == "markdown" else opened.quote
    if isinstance(content, PdfPage):
        view["content"]["png"] = base64.b64encode(content.png).decode()
    elif isinstance(content, Passages):
        # JavaScript counts characters in another way, so it gets the pieces and not their offsets.
        for shown, passage in zip(view["content"]["passages"], content.passages, strict=True):
            start, end = passage.cited or (0, 0)
            first, _, _ = passage.text.partition("\n")
            shown["heading"] = first if first in {opened.title, *passage.section} and not 0 < end <= len(first) else ""
            body = len(first) + 1 if shown["heading"] else 0
            start, end = max(start, body), max(end, body)
            shown["text"] = [passage.text[body:start], passage.text[start:end], passage.text[end:]]
    elif isinstance(content, TextLines) and opened.format == "markdown" and len(content.lines) == content.total:
        text = "\n".join(content.lines)
        view["content"]["tree"] = document_tree(text) if len(text) <= LONGEST_RENDERED else None
    return view
