"""Make text of what fonts give instead: ligatures, loose accents, private codes, and codes with no known meaning."""

import re
import unicodedata
from collections.abc import Sequence

from strut.index.readers.pdf.geometry import Word

UNKNOWN = "\ufffd"
FEWEST_JUDGED = 40
"""Words. Fewer do not show whether a font names its letters wrongly."""
MOST_UNSAYABLE = 0.2
"""As a share of a font's words on a page. English has up to 0.04, and most shifted alphabets have over 0.3."""
PRIVATE = 0xF000
"""Word moves the codes of Symbol and Wingdings here."""

_SYMBOL = {
    **{PRIVATE + ord(same): same for same in "!#%&()+,./0123456789:;<=>?[]_{|}"},
    **dict(zip(range(PRIVATE + 0x41, PRIVATE + 0x5B), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(zip(range(PRIVATE + 0x61, PRIVATE + 0x7B), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    **dict(zip(range(PRIVATE + 0xB0, PRIVATE + 0xBC), "°±″≥×∝∂•÷≠≡≈", strict=True)),
    **{
        PRIVATE + code: sign
        for code, sign in zip(b"\x2a\x2d\xa2\xa3\xa5\xac\xae\xd6\xd7\xe5", "∗−′≤∞←→√⋅∑", strict=True)
    },
}
_DINGBATS = {PRIVATE + code: sign for code, sign in zip(b"\x6f\xa8\x78\xfd\xfe\xfb\xfc", "☐☐☒☒☑✗✓", strict=True)}
_TEX = {
    **dict(zip(range(0x0B, 0x10), ("ff", "fi", "fl", "ffi", "ffl"), strict=True)),
    **dict(zip(range(0x1B, 0x20), ("ff", "fi", "fl", "ffi", "ffl"), strict=True)),
    **dict(zip(b"\x10\x11\x15\x16", "“”–—", strict=True)),
}
_ACCENTS = dict(zip("`´ˆ˜¯˘˙¨˚˝ˇ", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([a-zA-Zı])")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_CALIBRI = {"Ɵ": "ti", "Ʃ": "tt", "ƫ": "tti", "ƞ": "tf", "Ō": "ft"}
"""Printing to PDF on Windows names these ligatures of Calibri by their places in the font."""
_CALIBRI_LIGATURE = re.compile("[Ɵƫƞ](?=[a-z])|(?<=[a-zA])[ƩŌ](?![A-Z])")
_PLAIN_WORD = re.compile("[A-Za-z]?[a-z]{3,11}|[A-Z]{4,12}")
_UNSAYABLE = re.compile("(?:[^aeiouyh]h?){5}|^[^aeiouy]+$|q[^aeiou]")
_TRIPLED = re.compile(r"([\u0621-\u063a\u0641-\u064a])\1\1")
_UNUSABLE = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\uffff]")


def repair(words: Sequence[Word], font: bytes, *, is_unmapped: bool) -> None:
    """The words of one font. If it is unmapped, their characters are its own codes, which are ASCII's only in some."""
    texts = [word.text for word in words]
    is_garbage = not _reads_as_text(texts) if is_unmapped else _names_wrong_letters(texts)
    for word in words:
        if is_garbage:
            word.text = UNKNOWN * len(word.text)
        elif not (word.text.isascii() and word.text.isprintable() and "`" not in word.text):
            word.text = _repaired(word, font, is_unmapped)


def without_codes(text: str) -> str:
    """A control character among letters shows that they are all a font's own codes."""
    return UNKNOWN if _UNUSABLE.search(text) else text


def _repaired(word: Word, font: bytes, is_unmapped: bool) -> str:
    def accented(match: re.Match[str]) -> str:
        is_above = word.edges[match.start() + 1] - word.edges[match.start()] < 0.2 * word.size
        return match[2].replace("ı", "i") + _ACCENTS[match[1]] if is_above else match[0]

    text = _LOOSE_ACCENT.sub(accented, word.text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _CALIBRI_LIGATURE.sub(lambda match: _CALIBRI[match[0]], text)
    text = text.translate(_TEX if is_unmapped else _SYMBOL if b"symbol" in font.lower() else _DINGBATS)
    is_bullet = len(text) == 1 and PRIVATE <= ord(text) < PRIVATE + 256
    return "•" if is_bullet else _UNUSABLE.sub(UNKNOWN, text)


def _names_wrong_letters(words: Sequence[str]) -> bool:
    """Arabic has no letter three times in a row, and words in the Latin alphabet can be pronounced.

    Codes and sequences can't be either, but a list of them has not the short and long words of a language.
    """
    if len(_TRIPLED.findall("".join(words))) > max(4, len(words) / 200):
        return True
    plain = [word.lower() for word in words if _PLAIN_WORD.fullmatch(word)]
    if len(plain) < max(FEWEST_JUDGED, len(words) / 3):
        return False
    is_varied = min(sum(len(word) > 6 for word in plain), sum(len(word) < 4 for word in words)) > len(words) / 10
    distinct = set(plain)
    return is_varied and sum(bool(_UNSAYABLE.search(word)) for word in distinct) > MOST_UNSAYABLE * len(distinct)


def _reads_as_text(words: Sequence[str]) -> bool:
    """Shifted or shuffled codes have too few vowels, or too many control characters."""
    text = "".join(words)
    letters = re.findall("[a-zA-Z]", text)
    vowels = sum(letter in "aeiouAEIOU" for letter in letters)
    is_clean = len(re.findall(r"[^a-zA-Z0-9.,:;()%$'/+=-]", text)) <= 0.08 * len(text)
    is_mixed = sum(bool(re.search(r"[a-z][A-Z]|[a-zA-Z][\d$%(]+[a-zA-Z]", word)) for word in words) > 0.15 * len(words)
    is_figures = len(letters) < 0.2 * len(text) and any(map(str.isdigit, text))
    return is_clean and not is_mixed and (is_figures or 0.25 * len(letters) < vowels < 0.6 * len(letters))
