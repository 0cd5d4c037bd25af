"""Turn a file's bytes into text, so that it gives the same words however it was saved."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from io import BytesIO, StringIO, TextIOWrapper

from strut.base.errors import Unreadable
from strut.base.safe_text import encodable

PIECE_SIZE = 1_000_000
MIN_CONFIDENCE = 0.02
"""Below this, as with a lone £ among figures, chardet has no evidence, and the commonest code page is the best choice."""

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def detect_encoding(data: bytes) -> str | None:
    """The name of the Python codec for these bytes, or `None` if they are not text."""
    # Loading chardet takes 0.1 s, and it misreads UTF-8 that has terminal colours or a few stray bytes.
    if b"\0" not in data and _is_mostly_utf8(data):
        return "utf-8"
    import chardet

    # With the DOS and Mac code pages as candidates too, short Western text is misread more often.
    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(data, encoding_era=era, max_bytes=len(data), compat_names=False)
    return guess["encoding"] if guess["encoding"] is None or guess["confidence"] >= MIN_CONFIDENCE else "cp1252"


def _is_mostly_utf8(data: bytes) -> bool:
    stream, valid, stray = TextIOWrapper(BytesIO(data), "utf-8", "replace"), 0, 0
    while piece := stream.read(PIECE_SIZE):
        stray += piece.count("\ufffd")
        valid += len(piece) - len(piece.encode("ascii", "ignore")) - piece.count("\ufffd")
    return valid >= stray - data.count("\ufffd".encode())


def decode(data: bytes, declared: str | None = None) -> str:
    """Normalised text, or `Unreadable` for binary data. Unicode wins over a `declared` encoding, which may be stale."""
    return normalise(_open(data, declared).read())


def decode_lines(data: bytes) -> Iterator[str]:
    """The lines of `decode(data)` with their ends, without holding them all in memory."""
    stream = _open(data)
    while piece := stream.read(PIECE_SIZE) + stream.readline():
        yield from StringIO(normalise(piece))


def normalise(text: str) -> str:
    """Use line feeds and composed accents. Remove NULs, byte-order marks, terminal colours and lone surrogates."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "").rstrip("\x1a")
    text = _COLOUR.sub("", text)
    return text if text.isascii() else unicodedata.normalize("NFC", encodable(text))


def _open(data: bytes, declared: str | None = None) -> TextIOWrapper:
    if (encoding := detect_encoding(data)) is None:
        raise Unreadable("binary file")
    if declared and not encoding.startswith("utf"):
        encoding = declared
    elif encoding in {"utf-8", "cp1252"}:
        # Programs that append to one file mix these two.
        return TextIOWrapper(BytesIO(data), "utf-8", "as-cp1252")
    return TextIOWrapper(BytesIO(data), encoding, "replace")


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as-cp1252", _as_cp1252)
