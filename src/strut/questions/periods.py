"""The months, quarters and years that a question names, and whether a table's dates or name have them."""

import re
from collections.abc import Iterable, Sequence

from strut.index.text.numbers_and_dates import MONTHS
from strut.tables.samples import TableSample

_MONTHS_OF = {
    **{name: [number] for number, month in enumerate(MONTHS, 1) for name in (month, month[:3]) if name != "may"},
    **{f"q{quarter}": [3 * quarter - 2, 3 * quarter - 1, 3 * quarter] for quarter in (1, 2, 3, 4)},
}
_BOUNDS = set(
    "since before after from to until till through between onward onwards except excluding outside not than".split()
)
_YEAR = re.compile(r"(?:19|20)\d\d")


def periods_in(words: Iterable[str]) -> list[str]:
    return [word for word in words if word in _MONTHS_OF or _YEAR.fullmatch(word)]


def held_by_dates(periods: Sequence[str], sample: TableSample) -> set[str]:
    """Those of which it has rows. A quarter needs each of its months, and a month counts only in a year that is named."""
    dates = {cell[:7] for own in sample.columns if own.column.type == "date" for cell in own.counts}
    years = {word for word in periods if word not in _MONTHS_OF}
    months = {date[5:] for date in dates if not years or date[:4] in years}
    held = {word for word in periods if word not in years and months >= {f"{n:02}" for n in _MONTHS_OF[word]}}
    return held | (years & {date[:4] for date in dates})


def held_by_name(question: Sequence[str], name: Sequence[str]) -> set[str]:
    """January is in `sales-jan-2014`. "Since 2014" and "January and March" are about more than one such file."""
    periods = periods_in(question)
    years = sum(word not in _MONTHS_OF for word in periods)
    if max(years, len(periods) - years) > 1 or not _BOUNDS.isdisjoint(question):
        return set()
    named = [_MONTHS_OF.get(word, word) for word in name]
    return {word for word in periods if _MONTHS_OF.get(word, word) in named}
