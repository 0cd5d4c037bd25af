"""Replace each secret in a text with a mask, such as `[secret:1f3a9c2e]`.

A mask's tag is a hash of the value under the user's own key, which is kept outside the workspace. So one value always has one
mask, which lets an edit keep it, and a mask gives nobody a way to test guesses offline. No mask spans a line end.
"""

import hmac
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from strut.base.config.trust import signed
from strut.base.secrets.code_or_config import Kind, kind_of_file
from strut.base.secrets.environment import UNTAGGED, own_keys
from strut.base.secrets.hidden_files import HiddenValues, find_old_values
from strut.base.secrets.passwords import find_passwords
from strut.base.secrets.private_keys import find_private_keys
from strut.base.secrets.secret_settings import is_secret_value, looks_random, secrecy_of
from strut.base.secrets.tokens import Span, find_tokens, long_runs

T = TypeVar("T")

MASK = re.compile(r"\[secret:(?:[0-9a-f]{8}|masked)\]")
SHORTEST_TEXT = 6
MOST_REPEATED = 100
SHORT_TEXT, LONG_TEXT = 200, 20_000

_TELLING_WORDS = (
    "pass pw secret token key auth cred identified private pepper curl mysql maria mongo redis sqlcmd login @".split()
)
_LONG_RUN = 20


def may_hold_secret(text: str) -> bool:
    """A quick test that rules out most short texts, such as the many cells of a table."""
    lower, words = text.lower(), _TELLING_WORDS
    if len(text) > SHORT_TEXT:
        # One letter is far quicker to look for than a word.
        words = [word for word in words if all(letter in lower for letter in word)]
    return any(word in lower for word in words) or any(long_runs(text, "_+/-", _LONG_RUN))


class Masker:
    """Masks what has the shape of a secret, and also the `values` that are known to be secrets."""

    def __init__(self, values: Iterable[str] = (), *, tagged: bool = True) -> None:
        self.values = frozenset(values)
        self._tagged = tagged

    def refresh(self) -> None:
        """Learn of secrets that have appeared since the last time."""
        self.learn(own_keys())

    def learn(self, values: Iterable[str]) -> None:
        self.values = self.values.union(values)

    def mask_of(self, value: str) -> str:
        if not self._tagged:
            return UNTAGGED
        return f"[secret:{hmac.new(_tag_key(), value.encode(errors='replace'), 'sha256').hexdigest()[:8]}]"

    def spans(self, text: str, path: str = "") -> list[Span]:
        """Where the secrets are, in order. `path` names the text's file, which tells code from configuration."""
        if len(text) < SHORTEST_TEXT:
            return []
        spans = list(_occurrences(text, self.values)) if self.values else []
        if len(text) > SHORT_TEXT or may_hold_secret(text):
            spans += (_detect_long if len(text) > LONG_TEXT else _detect_short)(text, kind_of_file(path))
        return _outside_masks(text, _merged(spans)) if spans else []

    def text(self, text: str, path: str = "", found: dict[str, str] | None = None) -> str:
        """Mask the text. If `found` is given, each mask is added to it with its value."""
        return self.replaced(text, self.spans(text, path), found)

    def data(self, value: T, found: dict[str, str] | None = None) -> T:
        """A JSON value, with every string in it masked. One that holds no secret is returned itself."""
        masked: T = self._data(value, "", "", found)
        return masked

    def _data(self, value: Any, name: str, path: str, found: dict[str, str] | None) -> Any:
        if isinstance(value, str):
            spans = self.spans(value, path)
            if not spans and (secrecy := secrecy_of(name)) and "\n" not in value:
                spans = [(0, len(value))] if is_secret_value(name, value, secrecy) else []
            return self.replaced(value, spans, found) if spans else value
        if isinstance(value, dict):
            inner_path = value["path"] if isinstance(value.get("path"), str) else ""
            changed = {}
            for key, part in value.items():
                if isinstance(part, int) or _is_opaque(key, value):
                    continue
                if (masked := self._data(part, str(key), inner_path, found)) is not part:
                    changed[key] = masked
            return value | changed if changed else value
        if isinstance(value, list | tuple):
            # In a command's arguments, an option names the one after it.
            names = (part if isinstance(part, str) and part.startswith("--") else "" for part in ("", *value))
            parts = [self._data(part, option, "", found) for part, option in zip(value, names, strict=False)]
            return value if all(new is old for new, old in zip(parts, value, strict=True)) else parts
        return value

    def replaced(self, text: str, spans: list[Span], found: dict[str, str] | None = None) -> str:
        pieces, done = [], 0
        for start, end in spans:
            mask = self.mask_of(text[start:end])
            if found is not None:
                found[mask] = text[start:end]
            pieces += [text[done:start], mask]
            done = end
        return "".join([*pieces, text[done:]]) if spans else text


class _FolderMasker(Masker):
    """Also knows the values of a folder's hidden files. One that leaves its file stays a secret."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._hidden = HiddenValues(root)

    def refresh(self) -> None:
        super().refresh()
        self.learn(self._hidden.read())


@lru_cache(16)
def masker_for(root: Path) -> Masker:
    """The one masker of a workspace or a corpus. It knows no values until it is refreshed."""
    return _FolderMasker(root)


def masks_in(value: object) -> list[str]:
    """The masks in all the strings of a JSON value."""
    if isinstance(value, str):
        return MASK.findall(value)
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return [mask for part in parts for mask in masks_in(part)]


def unmasked(value: Any, values: Mapping[str, str]) -> Any:
    """A JSON value with these masks replaced by their values. Other masks stay."""
    if isinstance(value, str):
        return MASK.sub(lambda mask: values.get(mask[0], mask[0]), value)
    if isinstance(value, Mapping):
        return {key: unmasked(part, values) for key, part in value.items()}
    return [unmasked(part, values) for part in value] if isinstance(value, list | tuple) else value


def _is_opaque(key: object, owner: Mapping[Any, Any]) -> bool:
    """A picture, or reasoning that its provider has signed, which any change would spoil."""
    return (key == "base64" and "media_type" in owner) or (key == "thinking" and not isinstance(owner[key], str))


def _detect(text: str, kind: Kind) -> tuple[Span, ...]:
    # NUL separates entries as a line end does, in the output of `env -0` or `find -print0`.
    text = text.replace("\0", "\n")
    passwords = [*find_passwords(text, kind), *find_old_values(text)]
    # A password is as secret in a comment or a command further on.
    repeated = list(dict.fromkeys(filter(looks_random, (text[start:end] for start, end in passwords))))
    return (*find_private_keys(text), *find_tokens(text), *passwords, *_occurrences(text, repeated[:MOST_REPEATED]))


_detect_short = lru_cache(2048)(_detect)
"""Each request to a model repeats the conversation so far."""
_detect_long = lru_cache(2)(_detect)
"""A long file is read a part at a time, and masked whole each time."""


def _occurrences(text: str, values: Iterable[str]) -> Iterator[Span]:
    """A value that is only a word, or a number, does not count inside a longer one."""
    for value in [value for value in values if value in text]:
        is_word, start = value.isalpha() or value.isdigit(), text.find(value)
        while start >= 0:
            end = start + len(value)
            before = "" if text[max(0, start - 2) : start] == "\\n" else text[max(0, start - 1) : start]
            if not (is_word and len(value) < 16 and (before.isalnum() or text[end : end + 1].isalnum())):
                yield start, end
            start = text.find(value, end)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _outside_masks(text: str, spans: list[Span]) -> list[Span]:
    """Drop the spans that overlap an existing mask, so that masking twice changes nothing."""
    if "[secret:" not in text:
        return spans
    reach = len("[secret:00000000]") - 1

    def overlaps_a_mask(start: int, end: int) -> bool:
        near = MASK.finditer(text, max(0, start - reach), end + reach)
        return any(mask.start() < end and start < mask.end() for mask in near)

    return [span for span in spans if not overlaps_a_mask(*span)]


@cache
def _tag_key() -> bytes:
    """The key for masks' tags. If it can't be stored, masks are valid only in this process."""
    return (signed("masks", None) or secrets.token_hex()).encode()
