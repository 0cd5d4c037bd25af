"""Grammar rules, in GBNF, that let a model write only lines that a file has. Left free, a small one copies them wrongly."""

import json
from collections.abc import Collection

MOST_LINES = 400
LONGEST_TEXT = 30_000


def can_be_held_to(text: str) -> bool:
    is_short = len(text) <= LONGEST_TEXT and text.count("\n") < MOST_LINES
    return (
        is_short and bool(text.strip()) and "```" not in text and text.replace("\n", "").replace("\t", "").isprintable()
    )


def runs_of_lines(name: str, text: str) -> list[str]:
    """The rule `name` is one or more of the text's lines in their order, each with its line end."""
    lines = text.rstrip().split("\n")
    starts = " | ".join(f"{name}-{at}" for at, line in enumerate(lines) if line.strip())
    rules = [f"{name} ::= {starts}"]
    for at, line in enumerate(lines):
        rest = f" {name}-{at + 1}?" if at + 1 < len(lines) else ""
        rules.append(f"{name}-{at} ::= {literal(line + chr(10))}{rest}")
    return rules


def any_line_but(texts: Collection[str]) -> str:
    """An expression for the rest of a line, which may be anything but one of these texts."""
    options = []
    for start in sorted({text[:end] for text in texts for end in range(len(text) + 1)}):
        following = {text[len(start)] for text in texts if text.startswith(start) and text != start}
        excluded = "".join(f"\\U{ord(character):08x}" for character in sorted(following))
        options.append(rf"{literal(start)} ([^\n{excluded}] [^\n]*){'' if start in texts or not start else '?'}")
    return f"({' | '.join(options)})"


def literal(text: str) -> str:
    """A grammar's expression for exactly this text."""
    return json.dumps(text, ensure_ascii=False)
