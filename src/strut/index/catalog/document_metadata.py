"""Extract a document's aspects (its metadata, such as status, author and date) without a model.

They come from its format's own fields, from `Key: value` lines at its head, at its foot or under a heading such as
Metadata, from a short value under its own heading, and from inline `#tags` and `key:: value` fields. The first
statement of a key counts. Code is never a source.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice, takewhile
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
MOST_FOOT_BLOCKS = 12

PEOPLE = re.compile(r"author|owner|assignee|reviewer|decider|creator|reporter|editor|maintainer|sponsor|champion")
"""Matches the keys whose values are people."""

_METADATA_HEADING = re.compile(r"(?:\w+ )?(?:meta ?data|status|properties|information|info|details|header)", re.I)
_FIELD = re.compile(
    r"(?:[-*+] +)?(?::|\*\*|__)?(?P<key>[^\W\d][\w /()-]{0,40}?)(?:\*\*|__)?:(?:\*\*|__)?(?:\s+|$)(?P<value>.*)"
    r"|\| *\**(?P<cell_key>[^|*]{1,40}?):?\** *\|(?P<cell>[^|]*)\|"
)
_INLINE_FIELD = re.compile(
    r"^([^\W\d][\w -]{0,40}):: +(.{1,2000})|[\[(]([^\W\d][\w -]{0,40}):: +([^\[\]()\n]{1,200})[\])]", re.MULTILINE
)
_BETWEEN_FIELDS = re.compile(r"\n|(?<=\S) [·•|] (?=\**\w[\w ]{0,40}\**:)")
_KEY_AT_LINE_START = re.compile(r"^[-*+_ ]{0,9}(\w[\w -]{0,40})[*_]{0,2}:", re.MULTILINE)
_EMPHASIS = re.compile(r"\A([*_])(?!\1)(.*)\1\Z")
_REMARK = re.compile(r"[qa]|answer|question|note|nb|ps|tip|hint|warning|caution|important|example|todo|step \d+", re.I)
_OF_AN_FAQ = re.compile(r"[qa]|question|answer", re.I)
_FOR_LINKS = {"see_also", "related", "references", "supersedes", "superseded_by", "requires", "depends_on"}
_CODE_SPAN = re.compile(r"`[^`\n]{1,500}`")
_TAG = re.compile(r"(?<!\S)#([^\W\d_][\w/-]{1,60})(?<![/-])(?![\w/-])")
_NO_TAG = re.compile(r"(?i:(?=.*\d)[a-f\d]{3,8}|([a-f])\1{2,5})|include|define|if|ifn?def|endif|else|pragma")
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


def aspects_of(document: Document, *, is_note: bool = False) -> Aspects:
    """Only a note, which is Markdown or plain text, has inline tags."""
    aspects: Aspects = {}
    stated = () if document.name else _stated(document)
    for name, value in islice((*islice(_flattened(document.fields, DEEPEST), MOST_KEYS), *stated), MOST_KEYS):
        if value and (key := key_of(name)):
            aspects.setdefault(key, value)
    if is_note and (inline := _inline_tags(document)):
        listed = aspects.get("tags", [])
        tags = [tag.strip(" #") for tag in (re.split(r",| (?=#)", listed) if isinstance(listed, str) else listed)]
        aspects["tags"] = list({tag.casefold(): tag for tag in (*inline, *tags)}.values())[:MOST_VALUES]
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
    if "status" in key:
        word, _, rest = (unqualified := _STATUS_QUALIFIER.sub("", unqualified)).partition(" ")
        unqualified = word if word.isalpha() and as_date(rest) else unqualified
    return _DECORATION.sub("", unqualified)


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
        (headings, [block for block in blocks if block.kind != "label" or _may_be_a_field(document, block)])
        for headings, blocks in groupby(document.blocks, lambda block: block.headings)
    ]
    for number, (headings, blocks) in enumerate(section for section in sections if section[1]):
        if number == 0 or not headings or _METADATA_HEADING.fullmatch(headings[-1]):
            yield from _fields(document, blocks)
    for headings, blocks in sections:
        if 0 < len(headings) <= 2 and blocks and (value := _short_value(document, headings[-1], blocks)):
            yield headings[-1].rstrip(":"), value
    yield from _foot(document)
    for text in _prose(document):
        yield from ((match[1] or match[3], (match[2] or match[4]).strip()) for match in _INLINE_FIELD.finditer(text))


def _may_be_a_field(document: Document, label: Block) -> bool:
    """It ends with a colon or in bold. A heading that is underlined with asterisks does not."""
    last_line = document.text[label.start : label.end].rpartition("\n")[2]
    return last_line.endswith((":", "*")) and bool(last_line.strip(":* "))


def _foot(document: Document) -> list[tuple[str, str]]:
    """The fields in the last lines, unless they are about the last section: its list, or a field that others have too."""
    fields, start = list[tuple[str, str]](), len(document.text)
    for block in reversed(document.blocks[-MOST_FOOT_BLOCKS:]):
        is_item = document.text[max(block.start - 2, 0) : block.start] in {"- ", "* ", "+ "}
        if block.kind == "code" or block.leads or (is_item and block.headings):
            break
        text = document.text[block.start : block.end]
        lines = [line for line in _BETWEEN_FIELDS.split(text) if any(map(str.isalnum, line))]
        closing = list(takewhile(bool, map(_closing_field, reversed(lines))))
        fields += filter(None, closing)
        start = block.start
        if len(closing) < len(lines):
            break
    earlier = {key_of(match[1]) for match in _KEY_AT_LINE_START.finditer(document.text, 0, start)} if fields else set()
    return [(key, value) for key, value in fields if key_of(key) not in earlier]


def _closing_field(line: str) -> tuple[str, str] | None:
    """A closing remark, such as "Note: ...", is not one."""
    if not (match := _FIELD.fullmatch(_EMPHASIS.sub(r"\2", line.strip(" \\")))):
        return None
    key, value = match["key"] or match["cell_key"], (match["value"] or match["cell"] or "").strip()[:LONGEST_VALUE]
    is_short = len(key.split()) < LONGEST_KEY_WORDS and len(plain(value)) <= SHORT_VALUE and not _is_sentence(value)
    return (key, value) if value and (key_of(key) in _FOR_LINKS or (is_short and not _REMARK.fullmatch(key))) else None


def _prose(document: Document) -> Iterator[str]:
    blocks = (block for block in document.blocks if block.kind != "code")
    return (_CODE_SPAN.sub(" ", document.text[block.start : block.end]) for block in blocks)


def _inline_tags(document: Document) -> list[str]:
    return [tag for text in _prose(document) for tag in _TAG.findall(text) if not _NO_TAG.fullmatch(tag)]


def _is_sentence(value: str) -> bool:
    return value.endswith((".", ":", "?", "!")) and len(value.split()) > LONGEST_KEY_WORDS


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
        for key, *parts in (field for field in fields if not _OF_AN_FAQ.fullmatch(field[0])):
            yield key, " ".join(parts).replace(" ,", ",").strip(", ")[:LONGEST_VALUE]


def _short_value(document: Document, heading: str, blocks: Sequence[Block]) -> str | None:
    """A sentence is text, not a value, except where a status is expected."""
    first = blocks[0]
    value, is_status = document.text[first.start : first.end], "status" in heading.lower()
    longest = 2 * SHORT_VALUE if is_status else SHORT_VALUE
    if first.kind == "code" or len(heading.split()) > LONGEST_KEY_WORDS or len(plain(value)) > longest:
        return None
    return value if is_status or (len(blocks) == 1 and not _is_sentence(value)) else None
