"""The symbols of TeX's mathematical fonts whose names PDFium does not know.

It gives their codes instead, so that a prime would read as a raised 0, and a closing angle bracket as an i.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

LARGE_SYMBOLS = {
    **dict.fromkeys("\x00\x10\x12", "("),
    **dict.fromkeys("\x01\x11\x13", ")"),
    **dict.fromkeys("\x02\x14h", "["),
    **dict.fromkeys("\x03\x15i", "]"),
    **dict.fromkeys("\x08\x1an", "{"),
    **dict.fromkeys("\x09\x1bo", "}"),
    **dict.fromkeys("PX", "∑"),
    **dict.fromkeys("QY", "∏"),
    **dict.fromkeys("RZ", "∫"),
    **dict.fromkeys("S[", "⋃"),
    **dict.fromkeys("T\\", "⋂"),
    **dict.fromkeys("pqrs", "√"),
    **dict.fromkeys("0123456789:;<=>?@ABCz{|}", ""),
}
"""These hang below their baseline. The pieces of a bracket that is several lines tall belong to none of them."""

_FONTS = {
    re.compile(rb"CMB?SY\d|LMMathSymbols|[pt]xsy\b", re.IGNORECASE): dict(zip("06bcdehik", "′/⌊⌋⌈⌉⟨⟩‖", strict=True)),
    re.compile(rb"CMMIB?\d|LMMathItalic|[pt]xmi\b", re.IGNORECASE): {"\x0f": "ϵ", "`": "ℓ"},
    re.compile(rb"CMEX\d|LMMathExtension|[pt]xex\b", re.IGNORECASE): LARGE_SYMBOLS,
}


@lru_cache(256)
def symbols_of(font: bytes) -> Mapping[str, str]:
    """By their codes. Empty for any other font."""
    return next((symbols for name, symbols in _FONTS.items() if name.search(font)), {})
