"""Find the words that a rule strikes out."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from strut.index.readers.pdf.geometry import Box, Word

REACH = 0.22
"""In ems, above and below the middle of the small letters. An underline and a fraction's bar are further."""


def with_strikes(words: Sequence[Word], rules: Sequence[Box]) -> list[Word]:
    """A word that is struck in part is split, since the text that replaces it may follow with no space."""
    strikes: dict[int, list[Box]] = {}
    for turns in {word.turns for word in words} if rules else ():
        ordered = sorted((word for word in words if word.turns == turns), key=lambda word: word.middle)
        middles = [word.middle for word in ordered]
        for rule in (rule.turned(turns) for rule in rules):
            near = ordered[bisect_left(middles, rule.top - 8) : bisect_left(middles, rule.top + 8)]
            crossed = [word for word in near if _crosses(rule, word)] if rule.width > rule.height else []
            for word in crossed if crossed and _fits(rule, crossed) else ():
                strikes.setdefault(id(word), []).append(rule)
    return [part for word in words for part in (_split(word, strikes[id(word)]) if id(word) in strikes else [word])]


def _crosses(rule: Box, word: Word) -> bool:
    return abs(rule.top - word.middle) < REACH * word.size and rule.left < word.right and word.left < rule.right


def _fits(rule: Box, words: Sequence[Word]) -> bool:
    """A strike ends where its text does. A chart's line or a table's runs on."""
    left, right, size = min(word.left for word in words), max(word.right for word in words), words[0].size
    covered = sum(min(word.right, rule.right) - max(word.left, rule.left) for word in words)
    return rule.left > left - 0.7 * size and rule.right < right + 0.7 * size and covered > 0.55 * rule.width


def _split(word: Word, rules: Sequence[Box]) -> Iterator[Word]:
    is_by_letter = len(word.edges) == len(word.text)
    texts, rights = (list(word.text), word.edges) if is_by_letter else ([word.text], [word.right])
    letters = zip(texts, [word.left, *rights], rights, strict=False)
    spaced = word.spaced
    for struck, group in groupby(letters, lambda at: any(rule.left < sum(at[1:]) / 2 < rule.right for rule in rules)):
        text, lefts, ends = zip(*group, strict=True)
        yield replace(word, text="".join(text), left=lefts[0], right=ends[-1], spaced=spaced, struck=struck, edges=())
        spaced = False
