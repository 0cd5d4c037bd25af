"""Extract a document's aspects (its metadata, such as status, author and date) without a model.

They come from its format's own fields, from `Key: value` lines at its head or under a heading such as Metadata, and
from a short value under its own heading. The first statement of a key counts. Code is never a source.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from strut.base.decoding import normalise
from strut.index.documents import Block, Document
from strut.index.text.numbers_and_dates import as_date, as_number, number_of
from strut.index.text.strip_markup import plain

Aspects = dict[str, str | list[str]]

MOST_KEYS = 500
MOST_VALUES = 1000
DEEPEST = 3
LONGEST_VALUE = 2000
SHORT_VALUE = 100
LONGEST_KEY_WORDS = 4

_METADATA_HEADING = re.compile(r"(?:\w+ )?(?:meta ?data|status|properties|information|info|details|header)", re.I)
_FIELD = re.compile(
    r"(?:[-*+] +)?(?::|\*\*|__)?(?P<key>[^\W\d][\w /()-]{0,40}?)(?:\*\*|__)?:(?:\*\*|__)?(?:\s+|$)(?P<value>.*)"
    r"|\| *\**(?P<cell_key>[^|*]{1,40}?):?\** *\|(?P<cell>[^|]*)\|"
)
_QUALIFIER = re.compile(r"(?<!\s)(?:\s*+[(\[]|\s++[-–—]\s).*")
_STATUS_QUALIFIER = re.compile(r"(?:[,;:]|\.\s|\s(?:by|in|on|as of|for|with|since)\s).*", re.IGNORECASE)
_ITEM = re.compile(r"(?:[^,;(]|\([^)]*\)?)+")
_DECORATION = re.compile(r"^[^\w\s$€£.#@/+−-]+\s*|\.$|(?<!\s)\s++[^\w\s%]+$")


class Facet(NamedTuple):
    """One thing that an aspect can be compared with: its value, an item of it, or its value less a qualifier."""

    key: str
    text: str
    number: float | None
    date: str | None


def key_of(name: str) -> str:
    """`Superseded-By`, `superseded by` and `superseded_by` are one key."""
    return re.sub(r"[\s_-]+", "_", normalise(name).strip().casefold()).strip("_")


def fold(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", normalise(value)).casefold().split())


def aspects_of(document: Document) -> Aspects:
    aspects: Aspects = {}
    stated = () if document.name else _stated(document)
    for name, value in islice((*islice(_flattened(document.fields, DEEPEST), MOST_KEYS), *stated), MOST_KEYS):
        if value and (key := key_of(name)):
            aspects.setdefault(key, value)
    return aspects


def facets_of(aspects: Aspects) -> set[Facet]:
    return {
        Facet(key, fold(form), number_of(key, form), as_date(form))
        for key, value in aspects.items()
        for item in ([value] if isinstance(value, str) else value)
        for form in _forms(key, plain(item))
    }


def items_of(key: str, value: str) -> list[str]:
    """The value's parts, if it could be a list."""
    is_list = as_date(_QUALIFIER.sub("", value)) is None and as_number(value) is None and "status" not in key
    return [item.strip() for item in _ITEM.findall(value) if item.strip()] if is_list else [value]


def bare(key: str, item: str) -> str:
    """Without a qualifier or an address: "Implemented" for "Implemented (phase 1)"."""
    unqualified = _QUALIFIER.sub("", re.sub(r"(?<! ) *+<[^<>]*>", "", item))
    return _DECORATION.sub("", _STATUS_QUALIFIER.sub("", unqualified) if "status" in key else unqualified)


def _forms(key: str, value: str) -> Iterator[str]:
    yield value
    if key in {"path", "title"} or as_number(value) is not None:
        return
    items = items_of(key, value)
    for item in items if max(map(len, items), default=0) <= 3 * SHORT_VALUE else []:
        yield from filter(None, (item, bare(key, item)))


def _flattened(fields: Mapping[str, object], depth: int) -> Iterator[tuple[str, str | list[str]]]:
    for name, value in fields.items():
        if not isinstance(value, dict):
            yield str(name), [_text(item) for item in value[:MOST_VALUES]] if isinstance(value, list) else _text(value)
        elif depth and len(name) <= SHORT_VALUE:  # it is repeated in every key under it
            prefix = "" if name == "metadata" else f"{name}."
            yield from ((prefix + inner, part) for inner, part in _flattened(value, depth - 1))


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = next((part for part in value.values() if isinstance(part, str)), "")
    if value is None or isinstance(value, list):
        return ""
    return str(value).lower() if isinstance(value, bool) else normalise(str(value)).strip()[:LONGEST_VALUE]


def _stated(document: Document) -> Iterator[tuple[str, str]]:
    sections = [
        (headings, [block for block in blocks if block.kind != "label" or document.text[block.end - 1] in ":*"])
        for headings, blocks in groupby(document.blocks, lambda block: block.headings)
    ]
    for number, (headings, blocks) in enumerate(section for section in sections if section[1]):
        if number == 0 or not headings or _METADATA_HEADING.fullmatch(headings[-1]):
            yield from _fields(document, blocks)
    for headings, blocks in sections:
        if 0 < len(headings) <= 2 and blocks and (value := _short_value(document, headings[-1], blocks)):
            yield headings[-1].rstrip(":"), value


def _fields(document: Document, blocks: Sequence[Block]) -> Iterator[tuple[str, str]]:
    """A line that is no field continues the one before it. A block must open with a field to have any."""
    for block in blocks:
        fields: list[list[str]] = []
        for line in document.text[block.start : block.end].split("\n") if block.kind != "code" else []:
            match = _FIELD.fullmatch(line.rstrip(" \\"))
            key = match and (match["key"] or match["cell_key"])
            if match and key and len(key.split()) <= LONGEST_KEY_WORDS:
                fields.append([key, match["value"] or match["cell"] or ""])
            elif not fields:
                break
            elif item := re.sub(r"^\s*[-*+] ", ", ", line).strip():
                fields[-1].append(item)
        for key, *parts in fields:
            yield key, " ".join(parts).replace(" ,", ",").strip(", ")[:LONGEST_VALUE]


def _short_value(document: Document, heading: str, blocks: Sequence[Block]) -> str | None:
    """A sentence is text, not a value, except where a status is expected."""
    first = blocks[0]
    value, is_status = document.text[first.start : first.end], "status" in heading.lower()
    longest = 2 * SHORT_VALUE if is_status else SHORT_VALUE
    if first.kind == "code" or len(heading.split()) > LONGEST_KEY_WORDS or len(plain(value)) > longest:
        return None
    is_sentence = value.endswith((".", ":", "?", "!")) and len(value.split()) > LONGEST_KEY_WORDS
    return value if is_status or (len(blocks) == 1 and not is_sentence) else None
