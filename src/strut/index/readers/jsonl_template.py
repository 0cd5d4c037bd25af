"""Cut JSON lines that differ only in their values straight into columns, in a third of the time that parsing takes."""

import json
import re

from strut.index.readers.records import LONGEST_RECORD
from strut.index.sheets.objects import flat_keys
from strut.index.sheets.sheet import BETWEEN, StoredNumber

LONGEST_LINE = 20_000
MOST_KEYS = 200
TRIED_FIRST = 20
"""Lines. Most files whose lines differ show that early."""

_TOKEN = re.compile(r'(?P<key>"[^"]*+"\s*+:)|"[^"]*+"|[-+.\w]++')
_NUMBER = r"-?(?:[1-9][0-9]*+|0)(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+"
_ANY_VALUE = rf'(?:null(?=[\s,}}]))?+("[^"]*+"|(?<=null)|{_NUMBER}|true|false)'
_FRACTION = re.compile(rf"{BETWEEN}-?[0-9]++\.")


def columns_in(piece: str, lines: int) -> dict[str, str] | None:
    """Each key's cells, joined. `None` unless the `piece` is so many lines with the form of its first."""
    first = piece[: piece.find("\n") + 1]
    has_escapes = "\\" in piece
    if (
        not 0 < len(first) <= LONGEST_LINE
        or len(piece) > LONGEST_RECORD
        or (has_escapes and ('\\"' in piece or "\\u0000" in piece))
    ):
        return None
    try:
        record = json.loads(first, strict=False, object_pairs_hook=_without_repeats)
        keys = flat_keys(record) if isinstance(record, dict) else []
        values = [token.span() for token in _TOKEN.finditer(first) if not token["key"]]
        if not 0 < len(set(keys)) == len(values) <= MOST_KEYS:
            return None
        template = _template(first, values)
        if any(template.split(piece[: TRIED_FIRST * len(first)])[: -1 : len(keys) + 1]):
            return None
        parts, step = template.split(piece), len(keys) + 1
        if len(parts) != lines * step + 1 or any(parts[::step]):
            return None
        return {key: _unquoted(BETWEEN.join(parts[at::step])) for at, key in enumerate(keys, 1)}
    except (ValueError, RecursionError):
        return None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated, so the values are not in the order of the keys")
    return record


def _template(line: str, values: list[tuple[int, int]]) -> re.Pattern[str]:
    edges = [0, *(edge for span in values for edge in span), len(line)]
    between = (line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return re.compile(_ANY_VALUE.join(map(re.escape, between)))


def _unquoted(cells: str) -> str:
    text = cells.replace('"', "")
    text = json.loads(f'"{text}"', strict=False) if "\\" in text else text
    return StoredNumber(text) if "." in cells and _FRACTION.search(BETWEEN + cells) else text
