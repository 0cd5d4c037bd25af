"""Turn a file's bytes into text, so that it gives the same words however it was saved."""

import re
import unicodedata
from io import BytesIO, TextIOWrapper

from strut.base.errors import Unreadable
from strut.base.safe_text import encodable

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def detect_encoding(data: bytes) -> str | None:
    """The name of the Python codec for these bytes, or `None` if they are not text."""
    import chardet

    # With the DOS and Mac code pages as candidates too, short Western text is misread more often.
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, compat_names=False)["encoding"]


def decode(data: bytes, declared: str | None = None) -> str:
    """Normalised text, or `Unreadable` for binary data. Unicode wins over a `declared` encoding, which may be stale."""
    return normalise(_open(data, declared).read())


def normalise(text: str) -> str:
    """Use line feeds and composed accents. Remove NULs, byte-order marks, terminal colours and lone surrogates."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "").replace("\ufeff", "").rstrip("\x1a")
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text if text.isascii() else unicodedata.normalize("NFC", encodable(text))


def _open(data: bytes, declared: str | None = None) -> TextIOWrapper:
    if b"\x1b" in data:
        data = re.sub(_COLOUR.pattern.encode(), b"", data)
    if (encoding := detect_encoding(data)) is None:
        raise Unreadable("binary file")
    return TextIOWrapper(BytesIO(data), encoding if encoding.startswith("utf") else declared or encoding, "replace")
