"""Translate llama.cpp's grammars (GBNF) to llguidance's (Lark), keeping their meaning.

llguidance's own translation cuts a grammar into lexemes, which are read greedily, so `[a-z]+ "s"` accepts nothing. Here
a grammar is one lexeme. One that is recursive can't be, and has a lexeme for each character, which is slower.
"""

import json
import re
from graphlib import CycleError, TopologicalSorter

_PIECE = re.compile(r'#[^\n]*|"(?:\\.|[^"\\])*"|\[(?:\\.|[^]\\])*]|\{[\d, ]+}|[\w-]+(?:\s*::=)?|\S', re.DOTALL)
_CHARACTER = re.compile(r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|\\?.", re.DOTALL)
_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\b": "\b", r"\f": "\f"}


def to_lark(gbnf: str) -> str:
    """A mistake in the grammar is left for llguidance to report."""
    rules: dict[str, list[str]] = {}
    pieces: list[str] = []
    for piece in _PIECE.findall(gbnf):
        if piece.endswith("::="):
            pieces = rules[piece.removesuffix("::=").strip()] = []
        elif not piece.startswith("#"):
            pieces.append(piece)
    is_recursive = _is_recursive(rules)
    names = {name: f"{'rule' if is_recursive else 'RULE'}_{number}" for number, name in enumerate(rules)}
    lines = [f"start: {names.get('root', 'root')}"]
    for name, pieces in rules.items():
        lines.append(
            f"{names[name]}: " + " ".join(names.get(piece) or _translate(piece, is_recursive) for piece in pieces)
        )
    return "\n".join(lines)


def _is_recursive(rules: dict[str, list[str]]) -> bool:
    try:
        TopologicalSorter(rules).prepare()
    except CycleError:
        return True
    return False


def _translate(piece: str, by_character: bool) -> str:
    if piece == ".":
        return "/(?s:.)/"
    if piece.startswith('"') and len(piece) > 2:
        characters = [_character(written) for written in _CHARACTER.findall(piece[1:-1])]
        parts = characters if by_character else ["".join(characters)]
        return f"({' '.join(json.dumps(part, ensure_ascii=False) for part in parts)})".replace("\x7f", r"\u007f")
    if piece.startswith("["):
        negation = "^" if piece.startswith("[^") else ""
        written = _CHARACTER.findall(piece[1 + len(negation) : -1])
        members = [
            "-" if member == "-" and 0 < place < len(written) - 1 else rf"\x{{{ord(_character(member)):x}}}"
            for place, member in enumerate(written)
        ]
        return f"/[{negation}{''.join(members)}]/"
    if count := re.fullmatch(r"\{ *(\d+) *}", piece):
        return f"{{{count[1]},{count[1]}}}"
    return piece


def _character(written: str) -> str:
    return chr(int(written[2:], 16)) if len(written) > 2 else _ESCAPES.get(written, written[-1])
