"""Estimate how many tokens an encoder makes of a text, without a tokenizer.

Chunks are cut by this, so they are the same whatever the embedder is, and cutting them needs no model.
"""

# Hundredths of a token, fitted to WordPiece on prose, Markdown and code. Nine chunks in ten are within 15%.
PER_WORD, PER_LETTER, PER_DIGIT, PER_SYMBOL = 50, 13, 45, 110
PER_TWO_BYTE_CHARACTER, PER_WIDE_CHARACTER = 50, 100


def _class_of(byte: int) -> str:
    if byte >= 0xC0:
        return "2" if byte < 0xE0 else "3"
    character = chr(byte)
    if byte >= 0x80 or character.isspace():
        return " "
    return "a" if character.isalpha() else "0" if character.isdigit() else "."


_CLASSES = "".join(map(_class_of, range(256))).encode()
_WORDS = bytes.maketrans(b"0.23", b"a   ")


def estimate_tokens(text: str) -> int:
    """Two texts joined never count for more than the two apart."""
    classes = text.encode(errors="replace").translate(_CLASSES)
    hundredths = (
        PER_WORD * (b" " + classes).translate(_WORDS).count(b" a")
        + PER_LETTER * classes.count(b"a")
        + PER_DIGIT * classes.count(b"0")
        + PER_SYMBOL * classes.count(b".")
        + PER_TWO_BYTE_CHARACTER * classes.count(b"2")
        + PER_WIDE_CHARACTER * classes.count(b"3")
    )
    return -(-hundredths // 100)
