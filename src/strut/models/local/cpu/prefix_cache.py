"""Keep the keys and values of texts that were read, so that a prompt is read only from where it differs."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from strut.models.local.cpu.attention import PAGE
from strut.models.local.cpu.kernel_runner import aligned

SPARE_TOKENS = 4096
"""How many tokens are kept beyond one full window."""

Page = NDArray[np.float16]


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _key(tokens: Sequence[int]) -> bytes:
    return array("i", tokens).tobytes()


class PrefixCache:
    """Holds one current text, and the pages of earlier ones. Texts that start alike share their first pages.

    To make room, the oldest page goes, but those that only one text has used go first. So instructions that several
    prompts start with outlast any number of documents that were read once.
    """

    def __init__(self, page_shape: tuple[int, ...], window: int) -> None:
        self._free = list(aligned(((window + SPARE_TOKENS) // PAGE + 1, *page_shape), np.float16))[::-1]
        self._kept: dict[bytes, Page] = {}
        """By the whole text up to the page's end, the oldest first."""
        self._reused: set[bytes] = set()
        self.tokens: list[int] = []
        """What the current text's pages hold."""
        self.pages: list[Page] = []

    def open(self, tokens: Sequence[int]) -> None:
        """Make the longest start of these tokens that has been read the current text."""
        self._keep_current()
        while (end := PAGE * (len(self.pages) + 1)) <= len(tokens) and (key := _key(tokens[:end])) in self._kept:
            self.pages.append(self._kept.pop(key))
            self._reused.add(key)
        start = PAGE * len(self.pages)
        whole, shared, source = _key(tokens[:start]), 0, None
        for key, page in self._kept.items():
            if len(whole) < len(key) <= len(whole) + 4 * PAGE and key.startswith(whole):
                length = shared_length(array("i", key[len(whole) :]), tokens[start : start + PAGE])
                if length > shared:
                    shared, source = length, page
        self.tokens = list(tokens[: start + shared])
        if source is not None:
            self.reserve(start + shared)[-1][:] = source

    def reserve(self, length: int) -> list[Page]:
        """The current text's pages, with room for this many tokens."""
        while PAGE * len(self.pages) < length:
            self.pages.append(self._free.pop() if self._free else self._evict())
        return self.pages

    def _keep_current(self) -> None:
        # The last page is kept first, so that a page is never older than one that follows it.
        while self.pages:
            end, page = PAGE * len(self.pages), self.pages.pop()
            if end - PAGE >= len(self.tokens):
                self._free.append(page)
                continue
            if (same := self._kept.pop(key := _key(self.tokens[:end]), None)) is not None:
                self._free.append(same)
            self._kept[key] = page

    def _evict(self) -> Page:
        used_once = [key for key in self._kept if key not in self._reused]
        # With a quarter of the pages left to new texts, each has time to be used again.
        key = used_once[0] if 4 * len(used_once) > len(self._kept) else next(iter(self._kept))
        self._reused.discard(key)
        return self._kept.pop(key)
