"""Split RTF into groups, control words and decoded text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}])++)|\\(.)|([{}])", re.DOTALL
)
_ESCAPE = re.compile(rb"\\'([0-9a-fA-F]{2})|\\([\\{}])|[\r\n]")
_CODE_PAGES = {
    0: 1252,
    2: 1252,
    77: 10000,
    128: 932,
    129: 949,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
}
"""For each value of a font's `fcharset`."""


class Control(NamedTuple):
    word: str
    """Or a symbol, such as `~`, or a group's brace."""
    number: int | None = None


def tokens_of(rtf: bytes) -> Iterator[Control | bytes]:
    at = 0
    while token := _TOKEN.search(rtf, at):
        word, number, text, symbol, brace = token.groups()
        at = token.end()
        if word == b"bin":
            at += max(int(number or 0), 0)
        elif not text:
            yield Control((word or symbol or brace).decode("latin-1"), int(number) if number else None)
        elif text := _ESCAPE.sub(lambda escape: bytes.fromhex((escape[1] or b"").decode()) + (escape[2] or b""), text):
            yield text


def codec_of(code_page: int) -> str:
    with suppress(LookupError):
        return codecs.lookup("mac_roman" if code_page == 10000 else f"cp{code_page}").name
    return "cp1252"


def codec_of_charset(charset: int) -> str:
    """Empty if the font has the document's."""
    return codec_of(_CODE_PAGES[charset]) if charset in _CODE_PAGES else ""
