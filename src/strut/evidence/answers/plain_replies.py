"""Take apart a small model's plain reply: its short answer, what it claims, and what it says that the passages lack."""

import re
from typing import NamedTuple, Self

from strut.base.safe_text import one_line
from strut.index.text.sentences import sentences

YES_OR_NO = ("yes", "no")

_PASSAGES = r"(?:the |these )?(?:provided |given )?passages?(?: provided)?"
_DECLINES = re.compile(
    rf"\b{_PASSAGES} (?:do|does)(?: not|n't)\b|\b(?:not|no|none)\b.*\b(?:in|by|from|of) {_PASSAGES}", re.IGNORECASE
)
_VERDICT = re.compile(r"\A(yes|no)(?:[,.;:!]\s*|\Z)", re.IGNORECASE)
_ATTRIBUTION = re.compile(
    rf",? ?\b(?:according to|based on|as \w+ in) {_PASSAGES},?|^{_PASSAGES} \w+(?: \w+)? that\b", re.IGNORECASE
)
_SHORT = re.compile(r"(?:^|(?<=\. ))(?:short )?answer: *(.*)", re.IGNORECASE | re.MULTILINE)
_NO_ANSWER = re.compile(
    r"\A(?:unknown|unclear|n/a)\Z|\b(?:(?:not|none|no \w+(?: \w+)?(?: is)?)(?: \w+ly)? (?:specified|mentioned|stated|given|provided))\b",
    re.IGNORECASE,
)
_LABEL = re.compile(r"^(?:facts?|reason|explanation): *", re.IGNORECASE | re.MULTILINE)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_BOLD = re.compile(r"\*\*(?=\w|`)([^*\n]+)\*\*")
_GUESS = re.compile(r"[,;] (?:but|however|though|although|so)\b.*")
_FIRST_STEP = re.compile(r"^1[.)] .*", re.MULTILINE)
_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d{1,3}[.)]) +(\S.*)", re.MULTILINE)


class PlainReply(NamedTuple):
    short: str
    """`yes`, `no`, a few words, or empty."""
    claims: list[str]
    missing: list[str]

    @classmethod
    def of(cls, text: str) -> Self:
        """What follows "the passages do not say", at the opening or in its sentence, is a guess, and is dropped.

        So is code, which is quoted from the sources if it is shown at all.
        """
        text = _LABEL.sub("", _BOLD.sub(r"\1", _CODE_BLOCK.sub("", text)))
        short = one_line(match[1]).removesuffix(".") if (match := _SHORT.search(text)) else ""
        text = _a_line_for_each_step(_SHORT.sub("", text).strip())
        if verdict := _VERDICT.match(short) or (None if short else _VERDICT.match(text)):
            short = verdict[1].lower()
        lines = _ITEM.sub(r"\1", _VERDICT.sub("", text)).split("\n")
        parts = [part for line in lines if line.strip() for part in sentences(one_line(line)) if not part.endswith(":")]
        missing = [_as_sentence(_without_guess(part)) for part in parts if _DECLINES.search(part)]
        if _NO_ANSWER.search(short) or any(map(_DECLINES.search, [short, *parts[:1]])) or (missing and verdict):
            return cls("", [], missing)
        claims = [_as_sentence(_ATTRIBUTION.sub("", part)) for part in parts if not _DECLINES.search(part)]
        return cls(short, claims, missing)


def items_in(text: str) -> list[str]:
    lines = _a_line_for_each_step(text)
    items = (one_line(_BOLD.sub(r"\1", item)).removesuffix(".") for item in _ITEM.findall(lines))
    return list(dict.fromkeys(item for item in items if not _DECLINES.search(item)))


def _a_line_for_each_step(text: str) -> str:
    """The model may run "1. … 2. …" together, and the numbers would be checked as figures."""

    def split(line: re.Match[str]) -> str:
        steps, rest = list[str](), line[0]
        while len(parts := re.split(rf"(?<=[.,;]) (?={len(steps) + 2}[.)] )", rest, maxsplit=1)) > 1:
            steps.append(parts[0])
            rest = parts[1]
        return "\n".join([*steps, rest])

    return _FIRST_STEP.sub(split, text)


def _without_guess(declining: str) -> str:
    bare = _GUESS.sub(".", declining)
    return bare if _DECLINES.search(bare) else declining


def _as_sentence(text: str) -> str:
    first, space, rest = text.strip().partition(" ")
    return f"{first.capitalize() if first.isalpha() and first.islower() else first}{space}{rest}"
