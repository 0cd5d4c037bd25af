"""Find the values of a column of categories that were typed in another way, such as "PAID" or "paid." for "paid"."""

import unicodedata
from collections import Counter

from strut.index.sheets.sheet import Sheet

MOST_CATEGORIES = 300
SHORTEST, LONGEST = 3, 60
"""In a shorter text the case may be all that matters, as in Mb and MB."""


def other_spellings(sheet: Sheet, column: int) -> dict[str, str]:
    """Each with the usual spelling, which must occur more than once."""
    values = set[str]()
    for block in sheet.blocks:
        values.update(block.cells(column))
        if len(values) > MOST_CATEGORIES:
            return {}
    keys = {
        value: _key(value) for value in values if SHORTEST <= len(value) <= LONGEST and not any(map(str.isdigit, value))
    }
    if len(set(keys.values())) == len(keys):
        return {}
    usual: dict[str, str] = {}
    counts = Counter(sheet.column(column))
    for value, count in counts.most_common():
        if count > 1 and value in keys:
            usual.setdefault(keys[value], value)
    return {value: usual[keys[value]] for value in counts if usual.get(keys.get(value, ""), value) != value}


def _key(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().removesuffix(".").split()) or value
