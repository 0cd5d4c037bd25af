"""A map of a repository: its most used definitions, as many as fit in a token budget.

A file votes for the names that it uses, and a file with many votes has more weight, as in PageRank.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from strut.code.results import Location
from strut.code.symbol_cache import NameHashes, hash_name, map_symbols
from strut.code.syntax.symbols import Symbol

DAMPING = 0.7
ROUNDS = 12
CANDIDATES = 3000
CHARACTERS_IN_A_TOKEN = 3
"""Code has more, so a map stays within its budget."""
LONGEST_SIGNATURE = 100

_TEST_OR_VENDORED = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|vendor|third_party|examples?|fixtures?|testdata)/|(?:^|/)test_|[._](?:test|spec)\."
)

Scores = NDArray[np.float64]


def ranked_map(
    files: Mapping[str, NameHashes], symbols_of: Callable[[str], list[Symbol]], focus: str, tokens: int
) -> list[Location]:
    """`focus` holds names or paths to favour. The result is in display order."""
    paths, symbols = sorted(files), cache(lambda path: map_symbols(symbols_of(path)))
    if not any(names.defined for names in files.values()):
        return []
    scored = []
    for score, path, number in _best(paths, [files[path] for path in paths], focus, min(CANDIDATES, max(300, tokens))):
        symbol = symbols(path)[number]
        scored.append((score * _specificity(symbol, focus), path, symbol))
    chosen: dict[str, set[Symbol]] = {}
    room = tokens * CHARACTERS_IN_A_TOKEN
    for _, path, symbol in sorted(scored, key=lambda item: -item[0]):
        around = [outer for outer in symbols(path) if outer.line < symbol.line <= outer.last]
        new = {symbol, *around} - chosen.get(path, set())
        cost = sum(len(_line(_location(path, added))) + 1 for added in new) + (0 if path in chosen else len(path) + 1)
        if cost <= room:
            chosen.setdefault(path, set()).update(new)
            room -= cost
    return [_location(path, item) for path in chosen for item in sorted(chosen[path], key=lambda item: item.line)]


def render_map(places: Sequence[Location]) -> str:
    lines = []
    for path, group in groupby(places, lambda place: place.path):
        lines += [path, *map(_line, group)]
    return "\n".join(lines)


def _line(place: Location) -> str:
    return f"{' ' * (1 + bool(place.container) + place.container.count('.'))}{place.line} {place.text}"


def _location(path: str, symbol: Symbol) -> Location:
    signature = symbol.text[:LONGEST_SIGNATURE].partition(" {")[0].rstrip(":{ ")
    return Location.of(path, symbol._replace(text=signature))


def _specificity(symbol: Symbol, focus: str) -> float:
    """`x.get()` rarely means the one `get` that the repository defines, but `x.get_or_build()` does."""
    if symbol.name in focus:
        return 1
    weight = 0.1 if symbol.name.startswith("_") else 1
    if symbol.kind != "method":
        return weight
    return weight * (0.3 if re.search(r"[a-z\d][_A-Z]", symbol.name) else 0.03)


def _best(paths: list[str], files: list[NameHashes], focus: str, most: int) -> Iterator[tuple[float, str, int]]:
    """The best definitions, each as its score, its file and its index in that file."""
    definer, defined = _pairs([file.defined for file in files])
    names, name_defined, definitions = np.unique(defined, return_inverse=True, return_counts=True)
    user, used = _pairs([file.used for file in files])
    name_used = np.searchsorted(names, used).clip(max=len(names) - 1)
    is_own = np.isin((user << 32) + used, (definer << 32) + defined)
    is_vote = (names[name_used] == used) & ~is_own
    user, name_used = user[is_vote], name_used[is_vote]

    words = re.findall(r"[\w./-]+", focus)
    importance = np.array([0.1 if _TEST_OR_VENDORED.search(path) else 1 for path in paths])
    is_named = np.isin(defined, [hash_name(word) for word in re.findall(r"\w+", focus)])
    in_focus = np.array([any(word in path for word in words if len(word) > 3) for path in paths], dtype=float)
    in_focus += np.bincount(definer, is_named / definitions[name_defined], len(paths))
    start = _shares(_shares(importance) + 10 * _shares(in_focus * importance))

    # A name that is defined in many places says little about which is meant.
    weight = 1 / np.sqrt(definitions)[name_used]
    vote = weight / np.bincount(user, weight, len(paths))[user]
    share = importance[definer] / np.bincount(name_defined, importance[definer] + 0.2)[name_defined]
    rank, scores = start, np.zeros(len(defined))
    for _ in range(ROUNDS):
        scores = np.bincount(name_used, rank[user] * vote, len(names))[name_defined] * share
        rank = (1 - DAMPING) * start + DAMPING * np.bincount(definer, scores, len(paths))
    scores += (start / np.bincount(definer, minlength=len(paths)).clip(1))[definer] * 0.1 + is_named * share
    first = np.searchsorted(definer, np.arange(len(paths)))
    for index in np.argsort(-scores, kind="stable")[:most]:
        yield float(scores[index]), paths[definer[index]], int(index - first[definer[index]])


def _pairs(blobs: list[bytes]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each hash of each file: the file's number, and the hash."""
    hashes = np.frombuffer(b"".join(blobs), np.uint32).astype(np.int64)
    return np.repeat(np.arange(len(blobs)), [len(blob) // 4 for blob in blobs]), hashes


def _shares(values: Scores) -> Scores:
    return values / (values.sum() or 1)
