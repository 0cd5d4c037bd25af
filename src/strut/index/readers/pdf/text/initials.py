"""Join a large initial, which is beside several lines, to the word that it begins."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from strut.index.readers.pdf.geometry import Word

LEAST_SCALE = 1.8
MOST_INITIALS = 20


def with_initials(words: Sequence[Word]) -> list[Word]:
    letters = [word for word in words if len(word.text.lstrip("“‘\"'")) == 1 and word.text.isupper()]
    usual = median(word.size for word in words) if letters else 0
    joined: dict[int, Word | None] = {}
    for initial in [letter for letter in letters if letter.size > LEAST_SCALE * usual][:MOST_INITIALS]:
        beside = [word for word in words if _is_beside(word, initial)]
        first = min(beside, key=lambda word: (round(word.baseline), word.left), default=None)
        if first and first.middle < initial.middle and (first.text[0].islower() or first.text[:2].isupper()):
            text = initial.text + " " * first.spaced + first.text
            joined |= {id(initial): None, id(first): replace(first, text=text, left=initial.left, spaced=False)}
    return [kept for word in words if (kept := joined.get(id(word), word))]


def _is_beside(word: Word, initial: Word) -> bool:
    is_level = initial.baseline - 0.8 * initial.size < word.middle < initial.baseline
    is_next = -word.size / 2 < word.left - initial.right < word.size
    return is_level and is_next and word.turns == initial.turns and LEAST_SCALE * word.size < initial.size
