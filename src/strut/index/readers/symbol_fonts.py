"""The characters that the fonts Symbol and Wingdings show. Read as stored, "5 μg" would be "5 mg"."""

PRIVATE_AREA = 0xF000

_SYMBOL = {
    **dict(zip(b"abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    **dict(zip(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(zip(range(0xA2, 0xBD), "′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", strict=True)),
    **dict(zip(range(0xC4, 0xE0), "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓", strict=True)),
    **{code: chr(code) for code in b" !#%&()*+,-./0123456789:;<=>?[]_{|}~"},
    0xE5: "∑",
    0xF2: "∫",
}
_WINGDINGS = dict(zip(b"\x6f\x71\xa8\x78\xfd\xfe\xfb\xfc\xdf\xe0\xe7\xe8\x6c\xa7", "☐☐☐☒☒☑✗✓←→←→•▪", strict=True))
_FONTS = {
    name: shown | {PRIVATE_AREA + code: character for code, character in shown.items()}
    for name, shown in {"symbol": _SYMBOL, "wingdings": _WINGDINGS}.items()
}


def as_shown(text: str, font: str) -> str:
    shown = _FONTS.get(font.lower())
    return text.translate(shown) if shown else text
