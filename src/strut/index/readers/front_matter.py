"""Read the metadata at the top of a text file: YAML, TOML, or the header of a mail, as PEPs have."""

import re
from typing import NamedTuple

import yaml

from strut.base.errors import Unreadable
from strut.base.nesting_limits import TooComplex, load_toml
from strut.base.yaml_loaders import TextLoader

LONGEST = 100_000

_OPENING = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?=\s{0,9}[\w#\"'])")
_FIELD = re.compile(r"^([\w -]+?)(?<! ) *[:=][ \t]*(.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_MAIL_HEADER = re.compile(r"(?:[A-Z][\w-]{0,40}:(?:[ \t].*)?\n(?:[ \t]+\S.*\n)*){3,200}(?=[ \t]*\n)")


class FrontMatter(NamedTuple):
    fields: dict[str, object]
    height: int = 0

    @property
    def title(self) -> str:
        titles = (value for key, value in self.fields.items() if key.lower() == "title" and isinstance(value, str))
        return next(titles, "")


def front_matter(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    closing = opening and re.compile(rf"\n(?:{re.escape(opening[1])}|\.\.\.)[ \t]*$", re.M).search(text, opening.end())
    if not opening or not closing or not _FIELD.search(body := text[opening.end() : closing.start()][: LONGEST + 1]):
        return _mail_header(text)
    if len(body) > LONGEST:
        raise Unreadable(f"its front matter is longer than the limit of {LONGEST:,} characters")
    return FrontMatter(_parse(body, toml=opening[1] == "+++"), text.count("\n", 0, closing.end()) + 1)


def _mail_header(text: str) -> FrontMatter:
    """A mail header counts only if it has a title. Otherwise it is text, in which `aspects` finds the fields."""
    header = match[0] if (match := _MAIL_HEADER.match(text[:LONGEST])) else ""
    front = FrontMatter({key: " ".join(value.split()) for key, value in _FIELD.findall(header)}, header.count("\n"))
    return front if front.title else FrontMatter({})


def _parse(body: str, *, toml: bool) -> dict[str, object]:
    """Values stay as written, so that `no` is not false nor `1.10` a float. Invalid YAML is read line by line."""
    try:
        parsed = load_toml(body) if toml else yaml.load(body, TextLoader)
    except TooComplex as cause:
        raise Unreadable(f"its front matter {cause}") from None
    except (yaml.YAMLError, ValueError):
        parsed = None
    if isinstance(parsed, dict):
        return parsed
    return {key: " ".join(value.split()).strip("\"'") for key, value in _FIELD.findall(body)}
