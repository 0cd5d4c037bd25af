"""Bytes to text, so that a file gives the same words however it was saved."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from io import StringIO

from strut.base.safe_text import encodable
from strut.index.documents import Unreadable

SAMPLE_BYTES = 65_536
PIECE_BYTES = 1_000_000

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROLS = bytes([*range(1, 7), *range(14, 26), *range(28, 32)])
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")
_NOT_WESTERN = ["cp932", "gb18030", "big5", "cp949", "euc_jp", "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256"]


def decode(data: bytes, declared: str | None = None) -> str:
    """A `declared` encoding counts only if the bytes carry no mark and are not UTF-8: declarations go stale."""
    return normalise(_decode(data, declared))


def decode_lines(data: bytes) -> Iterator[str]:
    """The lines of `decode(data)` with their ends, without holding them all. Large files are decoded in pieces."""
    sample, start = data[:SAMPLE_BYTES], 0
    while start < len(data):
        end = (
            len(data)
            if _marked(sample) not in {None, "utf-8-sig"}
            else data.find(b"\n", start + PIECE_BYTES) + 1 or len(data)
        )
        yield from StringIO(decode(data[start:end]))
        start = end


def normalise(text: str) -> str:
    """Line feeds, composed accents, and no NUL, byte-order mark, terminal colour or lone surrogate."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "").rstrip("\x1a")
    text = _COLOUR.sub("", text)
    return text if text.isascii() else unicodedata.normalize("NFC", encodable(text))


def _decode(data: bytes, declared: str | None) -> str:
    sample = data[:SAMPLE_BYTES]
    if encoding := _marked(sample):
        return data.decode(encoding, "replace")
    if len(sample) - len(sample.translate(None, _CONTROLS)) > max(4, len(sample) // 50):
        raise Unreadable("binary file")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(declared, "replace") if declared else _legacy(data)


def _marked(sample: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if sample.startswith(mark)), _unmarked_utf16(sample))


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd, pairs = sample[0::2].count(0), sample[1::2].count(0), len(sample) // 2
    if max(even, odd) > max(2, pairs // 3) and min(even, odd) <= pairs // 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy(data: bytes) -> str:
    """Western text has its odd bytes one or two at a time, and detectors often guess it wrong. Others need one."""
    runs = [len(run) for run in _HIGH_RUN.findall(data[: 16 * SAMPLE_BYTES])]
    mixed = data.decode(errors="surrogateescape")
    stray = sum(map(len, _ESCAPED_BYTES.findall(mixed[: 16 * SAMPLE_BYTES])))
    if sum(runs) > 1.5 * len(runs) and stray > sum(runs) / 4:
        from charset_normalizer import from_bytes

        if best := from_bytes(data, cp_isolation=_NOT_WESTERN).best():
            return str(best)
    return _ESCAPED_BYTES.sub(lambda run: run[0].encode(errors="surrogateescape").decode("cp1252", "replace"), mixed)
