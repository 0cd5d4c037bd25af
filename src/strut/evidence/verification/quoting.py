"""Turn copies of source text into `cited` statements. Their text is always cut from the source, never the model's."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from strut.evidence.operator_rows import Row, Source, Statement
from strut.index.text.sentences import sentence_spans, sentences
from strut.index.text.strip_markup import plain

Span = tuple[int, int]

REFERENCE_MARKS = re.compile(
    r"(?<!\s)\s*+(?:\[\d+(?:, ?\d+)*\]|\((?:see )?[Ff]indings? \d+(?:(?:,| and|, and) \d+)*\))"
)
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"", "`")
_LIST = re.compile(r"[:：]\**\s*\n|\n[\s>]*(?:[-*+•]|\d{1,3}[.)])\s")
_MAYBE_ABBREVIATION = re.compile(r"\b[A-Z][a-z]{1,3}\.\Z")
_OPEN_SINGLE_QUOTE = re.compile(r"(?<!\w)['‘](?:[^'’]|(?<=\w)['’](?=\w))*\Z")
_PAIRS = {"(": ")", "[": "]", "“": "”", "«": "»", "「": "」", "（": "）"}
_SYMMETRIC_MARKS = ('"', "`", "**", "~~")


def cite(text: str, sources: Sequence[Source]) -> Statement | None:
    """The source's own sentences, if `text` is a copy of them. What governs them is quoted with them."""
    copies = [(source, span) for source in sources if (span := _copied_span(text, source))]
    if not copies:
        return None
    statements = [_cited(source, span) for source, span in copies]
    same = (statement for statement in statements if statement.shown == statements[0].shown)
    return statements[0].but(citations=tuple(statement.citations[0] for statement in same))


def quoted(row: Row) -> list[Statement]:
    """A row in its own words: a statement for each source, since sources need not be neighbours."""
    if row.text or not row.sources:
        citations = tuple(source.chash for source in row.sources)
        return [Statement(text=row.wording, kind="inferred" if citations else "computed", citations=citations)]
    return [
        Statement(text=source.wording, kind="inferred", citations=(source.chash,))
        if source.cut
        else _cited(source, (0, len(source.quote)))
        for source in row.sources
    ]


def _cited(source: Source, span: Span) -> Statement:
    start, end = span
    wording = ": ".join([*source.leads, source.wording_of(start, end)])
    return Statement(text=source.quote[start:end], wording=wording, kind="cited", citations=(source.chash,))


def _copied_span(text: str, source: Source) -> Span | None:
    spans = _quotable_spans(source)
    parts = _find(_keys(text), [_keys(source.wording_of(*span)) for span in spans])
    return (spans[parts[0]][0], spans[parts[1]][1]) if parts else None


def _find(wanted: list[str], parts: Sequence[list[str]]) -> Span | None:
    """The first and the last of the parts that hold the wanted sentences in a row."""
    keys = [key for part in parts for key in part]
    owners = [number for number, part in enumerate(parts) for _ in part]
    for first in range(len(keys)):
        end = first + len(wanted)
        if keys[first:end] == wanted:
            return owners[first], owners[end - 1]
    return None


def _keys(text: str) -> list[str]:
    """Its sentences, less markup, the style of quotation marks, an opening capital and a closing full stop."""
    bare = plain(REFERENCE_MARKS.sub("", unicodedata.normalize("NFC", text))).translate(_TYPOGRAPHY)
    return [(sentence[:1].lower() + sentence[1:]).removesuffix(".").removesuffix("。") for sentence in sentences(bare)]


def _quotable_spans(source: Source) -> list[Span]:
    """The parts of its quote that can stand alone. A row or a piece of code has one, and half a sentence is none."""
    spans = list(_standalone_spans(source.quote)) if source.kind == "prose" else [(0, len(source.quote))]
    if source.cut in {"start", "both"}:
        spans = spans[1:]
    return spans[:-1] if source.cut in {"end", "both"} else spans


def _standalone_spans(text: str) -> Iterator[Span]:
    """Sentences, kept together where one may be inside another: in a list, a quotation or brackets."""
    opening_of_list = _LIST.search(text)
    start = None
    for first, end in sentence_spans(text):
        start = first if start is None else start
        is_in_list = opening_of_list is not None and opening_of_list.start() <= end
        if end == len(text) or not (is_in_list or _may_go_on(text[start:end], text[end:].lstrip())):
            yield start, end
            start = None


def _may_go_on(before: str, after: str) -> bool:
    return (
        after[:1].islower()
        or any(before.count(opening) > before.count(closing) for opening, closing in _PAIRS.items())
        or any(before.count(mark) % 2 for mark in _SYMMETRIC_MARKS)
        or bool(_OPEN_SINGLE_QUOTE.search(before) or _MAYBE_ABBREVIATION.search(before))
    )
