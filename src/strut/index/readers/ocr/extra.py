"""What the index needs to know of the `ocr` extra. This imports nothing of it."""

from collections.abc import Iterable
from importlib.util import find_spec

NEEDS_OCR = "install Strut's ocr extra to read"
UNREAD_PICTURE = f"a picture: {NEEDS_OCR} it"
NOT_A_PAGE = "looks like a photograph or an icon, so it was not searched for text"


def is_readable_now(problems: Iterable[str]) -> bool:
    """Whether a file with these problems was read before the extra was installed."""
    return any(NEEDS_OCR in problem for problem in problems) and has_ocr()


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None
