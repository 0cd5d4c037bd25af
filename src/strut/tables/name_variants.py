"""Tell when two spellings are one name. Numbers and ids are never merged."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from strut.index.text.numbers_and_dates import as_number

_ID_KEY = re.compile(r"(?:^|_)(?:ids?|sku|uuid|hash|code|key|path|url|version|number)$")
_CREDIT = re.compile(
    r"(?<!\s)\s*+(?:\((?:[^()]*et al[^()]*|[^\W\d][^()]*, (?:19|20)\d\d[a-z]?|ours?|this (?:paper|work))\)|\[[\d, ]+\]|[*†‡]{1,9}$)",
    re.I,
)
# Between two digits, or before the first, punctuation is part of a number.
_SEPARATORS = re.compile(r"(?<=[^\W\d])[\s._/'’-]+(?=\w)|(?<=\w)[\s._/'’-]+(?=[^\W\d])")
_MARKS = re.compile("[\u0300-\u036f]")


def merged(values: Iterable[str], key: str) -> dict[str, str]:
    """For each value, the commonest spelling of its name. `values` may be a `Counter`."""
    counts = Counter(values)
    if _ID_KEY.search(key):
        return {value: value for value in counts}
    spellings: dict[str, str] = {}
    for value, _ in counts.most_common():
        spellings.setdefault(_name(value, key), _CREDIT.sub("", value).strip() or value)
    return {value: spellings[_name(value, key)] for value in counts}


def _name(value: str, key: str) -> str:
    if as_number(value) is not None:
        return value
    name = _MARKS.sub("", unicodedata.normalize("NFKD", _CREDIT.sub("", value))).casefold().strip()
    name = re.sub(rf"^the\s+|\s+{re.escape(key.rpartition('_')[2])}s?$", "", name)
    return _SEPARATORS.sub("", name) or value
