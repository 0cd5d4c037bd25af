"""How plain text keeps what a page shows by position or by a line: raised, lowered and struck text."""

import re
import unicodedata

from strut.index.text.sentences import sentences

_PLAIN = "0123456789+-−–=()"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"
_RAISED_FOR_LOOKS = re.compile(r"st|nd|rd|th|TM|SM|er|re|[eè]me|[®™©°*∗†‡§¶′″'’,\s]*")
STRUCK = re.compile(r"\[deleted: (?:[^][]|\[[^][]*\])*\]")
_APART = re.compile(r"(?:(?<=[0-9])|(?<=[a-zA-Z]{3}))(?=[⁰¹²³⁴-⁾])|(?<=[0-9])(?=[₀-₎¼-¾⅐-⅞])|(?<=[⁰¹²³⁴-⁹])(?=[0-9])")


def superscript(text: str) -> str:
    """10⁶ and x^(n+1), but 1st and Acme®."""
    return text if _RAISED_FOR_LOOKS.fullmatch(text.strip()) else _shifted(text, _RAISED, "^")


def subscript(text: str) -> str:
    """CO₂ and V_(max)."""
    return _shifted(text, _LOWERED, "_")


def struck(text: str) -> str:
    """Each sentence is marked by itself, since it may be quoted by itself."""
    return _inside_spaces(text, " ".join(f"[deleted: {sentence}]" for sentence in sentences(text.strip())))


def without_struck(text: str) -> str:
    return STRUCK.sub("", text)


def unshifted(text: str) -> str:
    """NFKC, for comparing words and figures. Alone it would make 106 of 10⁶, and 11/2 of 1½."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _APART.sub(" ", text))


def _shifted(text: str, forms: str, mark: str) -> str:
    core = text.strip()
    if set(core) <= set(_PLAIN):
        return text.translate(str.maketrans(_PLAIN, forms))
    return _inside_spaces(text, f"{mark}{core}" if len(core) == 1 else f"{mark}({core})")


def _inside_spaces(text: str, written: str) -> str:
    return text.replace(text.strip(), written, 1) if text.strip() else text
