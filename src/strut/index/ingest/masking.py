"""Mask a document's secrets before it is chunked, embedded or stored."""

from bisect import bisect_left
from dataclasses import replace
from itertools import accumulate
from typing import Any

from strut.base.secrets.environment import UNTAGGED
from strut.base.secrets.masking import MOST_REPEATED, Masker
from strut.base.secrets.secret_settings import looks_random
from strut.index.documents import Document
from strut.index.ingest.cell_masking import masked_grid

SHORTEST_CUT = 8


def masked(document: Document, file: str, masker: Masker) -> Document:
    """Its blocks keep their lines. Masks carry no tag here, so a chunk has the same hash on every machine."""
    text, found = document.text, dict[str, str]()
    spans = masker.spans(text, file)
    fields = masker.data(dict(document.fields), found)
    title, name = masker.text(document.title), document.name and masker.text(document.name)
    links = masker.data(list(document.hyperlinks))
    parts = {block.part for block in document.blocks}
    masker.text("\n".join(parts), found=found)
    if not spans and not found and (title, name, links) == (document.title, document.name, list(document.hyperlinks)):
        return replace(document, grids=[masked_grid(grid, masker) for grid in document.grids])
    # What only its place in the text, or its field's name, showed to be a secret is one everywhere in the document.
    values = {text[start:end] for start, end in spans}.union(_masked_values(dict(document.fields), fields))
    is_record = document.name is not None
    masker = Masker(masker.values | {value for value in values if is_record or looks_random(value)}, tagged=False)
    if len(values) <= MOST_REPEATED:
        spans = masker.spans(text, file)
    starts = [start for start, _ in spans]
    shifts = [0, *accumulate(len(UNTAGGED) - (end - start) for start, end in spans)]

    def moved(offset: int) -> int:
        before = bisect_left(starts, offset)
        return max(offset, spans[before - 1][1] if before else 0) + shifts[before]

    labels = {label for block in document.blocks for label in (*block.headings, *block.leads)}
    masked_labels = {label: _label(label, masker) for label in labels}
    masked_parts = {part: _label(part.removesuffix("”"), masker) + "”" * part.endswith("”") for part in parts}
    blocks = [
        block._replace(
            start=moved(block.start),
            end=moved(block.end),
            headings=tuple(masked_labels[heading] for heading in block.headings),
            leads=tuple(masked_labels[lead] for lead in block.leads),
            part=masked_parts[block.part],
        )
        for block in document.blocks
    ]
    return replace(
        document,
        text=masker.replaced(text, spans),
        blocks=[block for block in blocks if block.start < block.end],
        title=_label(document.title, masker),
        name=name if name == document.name else f"{file}#line-{blocks[0].lines[0] if blocks else 0}",
        fields=masker.data(fields),
        hyperlinks=links,
        grids=[masked_grid(grid, masker, values) for grid in document.grids],
    )


def _masked_values(before: Any, after: Any) -> list[str]:
    """The strings that were masked whole."""
    if isinstance(before, dict):
        return [value for key, part in before.items() for value in _masked_values(part, after[key])]
    if isinstance(before, list | tuple):
        return [value for pair in zip(before, after, strict=True) for value in _masked_values(*pair)]
    return [before] if after == UNTAGGED != before else []


def _label(label: str, masker: Masker) -> str:
    """Mask a heading or lead. A long one has been shortened, perhaps in the middle of a secret."""
    label = masker.text(label)
    if label.endswith("…"):
        for start in range(len(label) - SHORTEST_CUT):
            if any(value.startswith(label[start:-1]) for value in masker.values):
                return f"{label[:start]}{UNTAGGED}…"
    return label
