"""Put brackets around what is under a root's bar. Without them, √(a+b) would be √a+b."""

from collections.abc import Sequence
from dataclasses import replace

from strut.index.readers.pdf.geometry import Box, Word

MOST_ROOTS = 100
REACH = 8
"""In points, from the bar down to the top of a word."""


def with_roots(words: Sequence[Word], rules: Sequence[Box]) -> list[Word]:
    written: dict[int, list[Word]] = {}
    for sign in [word for word in words if word.text.count("√") == 1 and not word.turns][:MOST_ROOTS]:
        if not (bar := next((rule for rule in rules if _is_bar(rule, sign)), None)):
            continue
        under = [sign, *(word for word in words if _is_under(word, bar) and word is not sign)]
        if len("".join(word.text for word in under).partition("√")[2]) > 1:
            main = max(under[sign.text.endswith("√") :], key=lambda word: word.size)
            written[id(sign)] = [
                replace(sign, text=sign.text.replace("√", "√("), baseline=main.baseline, size=main.size)
            ]
            end = replace(main, text=")", left=under[-1].right, right=bar.right, spaced=False, drawn=under[-1].drawn)
            written.setdefault(id(under[-1]), [under[-1]]).append(end)
    return [part for word in words for part in written.get(id(word), [word])]


def _is_bar(rule: Box, sign: Word) -> bool:
    """The sign's word may go on under it."""
    is_above = -1.5 * sign.size < rule.top - sign.baseline < 1 and rule.width > rule.height
    return is_above and sign.left + 1 < rule.left < sign.right + 0.3 * sign.size and rule.right > sign.right - 1


def _is_under(word: Word, bar: Box) -> bool:
    is_within = bar.left - 1 < word.left and word.right < bar.right + 1
    return is_within and not word.turns and 0 < word.middle - bar.top < word.size / 2 + REACH
