"""Names for tables and columns that are easy to write in SQL."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from pathlib import PurePosixPath

from strut.index.storage.table_store import StoredSheet

BUILT_IN = ("documents", "links")
LONGEST = 60

_SIGNS = {
    "%": " percent ",
    "#": " number ",
    "$": " usd ",
    "€": " eur ",
    "£": " gbp ",
    "¥": " yen ",
    "\xad": "",
    "'": "",
    "’": "",
}


def sql_name(text: str) -> str:
    """`unit_price_usd` for "Unit price ($)". Latin letters lose their accents."""
    letters = unicodedata.normalize("NFKD", text.replace("US$", "$").translate(str.maketrans(_SIGNS)).lower())
    letters = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters))
    words = "".join(sign if sign.isalnum() or unicodedata.category(sign)[0] == "M" else " " for sign in letters).split()
    return "_".join(words)[:LONGEST].rstrip("_")


def column_names(labels: Sequence[str]) -> list[str]:
    """A name never starts with a digit, since `SUM(2019)` would add up that number."""
    names: dict[str, None] = {}
    for number, label in enumerate(labels, 1):
        name = sql_name(label) or f"column_{number}"
        if digits := re.match(r"[\d_]*\d(?:_|$)|\d", name):
            first, rest = digits[0].rstrip("_"), name[digits.end() :]
            if rest and digits[0].endswith("_") and not rest[0].isdigit():
                name = f"{rest}_{first}"
            else:
                name = f"{'year' if re.fullmatch(r'(19|20)[0-9]{2}', name) else 'column'}_{name}"
        names[free_name(name, {*names, "rowid"})] = None
    return list(names)


def free_name(name: str, taken: Collection[str]) -> str:
    """`taken` is in lower case."""
    options = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(option for option in options if option.lower() not in taken)


def table_names(sheets: Sequence[StoredSheet]) -> list[str]:
    """A file's stem, with the sheet's name or number if the file has several, and its folder or suffix if others share it."""
    per_file = Counter((sheet.corpus, sheet.file) for sheet in sheets)
    per_sheet = Counter((sheet.corpus, sheet.file, sheet.description.name) for sheet in sheets)
    seen = Counter[tuple[str, str, str]]()
    options = []
    for sheet in sheets:
        key = (sheet.corpus, sheet.file, sheet.description.name)
        seen[key] += 1
        ending = [sql_name(key[2])] if per_file[key[:2]] > per_sheet[key] else []
        ending += [str(seen[key])] if per_sheet[key] > 1 else []
        options.append([_joined([start, *ending]) for start in _starts(sheet)])
    # A file that is a table has the first claim to its name, before a document that has one inside.
    claims = [Counter[str](), Counter[str]()]
    for sheet, own in zip(sheets, options, strict=True):
        claims[sheet.description.document is not None].update({name.lower() for name in own})
    names, taken = [], set(BUILT_IN)
    for sheet, own in zip(sheets, options, strict=True):
        rivals = claims if sheet.description.document is not None else claims[:1]
        clear = (
            name for name in own if sum(claim[name.lower()] for claim in rivals) == 1 and name.lower() not in taken
        )
        names.append(free_name(next(clear, own[-1]), taken))
        taken.add(names[-1].lower())
    return names


def _starts(sheet: StoredSheet) -> list[str]:
    path = PurePosixPath(sheet.file)
    stem, suffix, folder = (
        path.stem.replace("sqlite_", "sqlite-"),
        path.suffix[1:].lower(),
        path.parent.name or sheet.corpus,
    )
    return [
        stem,
        f"{stem}_{suffix}",
        f"{stem}_{sql_name(folder)}",
        f"{stem}_{sql_name(f'{sheet.corpus} {path.parent}')}_{suffix}",
    ]


def _joined(parts: Iterable[str]) -> str:
    return "_".join(filter(None, parts))
