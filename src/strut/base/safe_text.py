"""Make untrusted text safe for terminals and Markdown, and small helpers to format and hash text."""

import hashlib
import json
import re
from collections.abc import Sequence

# Control characters drive terminals, bidirectional overrides reorder what is shown, and surrogates can't be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# An underscore before a letter or a digit can only open emphasis, and none that could close it is left.
_MARKUP = re.compile(r"[\\`*\[\]<]|_(?![^\W_])|&(?=#?\w+;)|~(?=~)|^[#>+-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def printable(text: str) -> str:
    """Replace control characters that a terminal would act on."""
    return _UNPRINTABLE.sub("\ufffd", text)


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON escapes and file names can carry but UTF-8 can't."""
    return _SURROGATE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def escape_markdown(text: str) -> str:
    """One line of Markdown that renders as exactly this text."""
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def only_if(condition: object, *texts: str) -> list[str]:
    return list(texts) if condition else []


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint(value: object) -> str:
    """A hash of a JSON value that does not depend on the order of keys."""
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")))
