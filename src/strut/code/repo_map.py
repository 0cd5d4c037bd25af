"""A map of a repository: the definitions that the rest of it leans on most, as many as fit in a budget.

A file votes for the names that it uses, and its votes count for more the more it is itself voted for, as in PageRank.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from strut.code.results import Location
from strut.code.symbol_cache import Names, hashed, mapped
from strut.code.syntax.symbols import Symbol

DAMPING = 0.7
ROUNDS = 12
CANDIDATES = 3000
CHARACTERS_IN_A_TOKEN = 3
"""Code has more, so a map stays within its budget."""
LONGEST_SIGNATURE = 100

_ASIDE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|vendor|third_party|examples?|fixtures?|testdata)/|(?:^|/)test_|[._](?:test|spec)\."
)

Scores = NDArray[np.float64]


def ranked_map(
    files: Mapping[str, Names], symbols_of: Callable[[str], list[Symbol]], focus: str, tokens: int
) -> list[Location]:
    """`focus` has names or paths that matter now. The result is in the order in which it is shown."""
    paths, symbols = sorted(files), cache(lambda path: mapped(symbols_of(path)))
    if not any(each.defined for each in files.values()):
        return []
    scored = [
        (score * _plainness(symbol := symbols(path)[number], focus), path, symbol)
        for score, path, number in _best(
            paths, [files[path] for path in paths], focus, min(CANDIDATES, max(300, tokens))
        )
    ]
    chosen: dict[str, set[Symbol]] = {}
    room = tokens * CHARACTERS_IN_A_TOKEN
    for _, path, symbol in sorted(scored, key=lambda each: -each[0]):
        around = [each for each in symbols(path) if each.line < symbol.line <= each.last]
        new = {symbol, *around} - chosen.get(path, set())
        if (
            cost := (path not in chosen) * (len(path) + 1) + sum(len(_line(_place(path, each))) + 1 for each in new)
        ) <= room:
            chosen.setdefault(path, set()).update(new)
            room -= cost
    return [_place(path, each) for path, found in chosen.items() for each in sorted(found, key=lambda each: each.line)]


def render_map(places: Sequence[Location]) -> str:
    lines = []
    for number, place in enumerate(places):
        lines += [place.path] * (not number or places[number - 1].path != place.path) + [_line(place)]
    return "\n".join(lines)


def _line(place: Location) -> str:
    return f"{' ' * (1 + bool(place.container) + place.container.count('.'))}{place.line} {place.text}"


def _place(path: str, symbol: Symbol) -> Location:
    signature = symbol.text[:LONGEST_SIGNATURE].partition(" {")[0].rstrip(":{ ")
    return Location(
        path, symbol.line, symbol.column, symbol.name, symbol.kind, symbol.container, symbol.last, signature
    )


def _plainness(symbol: Symbol, focus: str) -> float:
    """`x.get()` seldom means the one `get` that the repository defines, where `x.get_or_build()` does."""
    is_compound = re.search(r"[a-z\d][_A-Z]", symbol.name) is not None
    if symbol.name in focus:
        return 1
    return (1 if symbol.kind != "method" else 0.3 if is_compound else 0.03) * (
        0.1 if symbol.name.startswith("_") else 1
    )


def _best(paths: list[str], files: list[Names], focus: str, most: int) -> Iterator[tuple[float, str, int]]:
    """The score, the file and the number in it of the best definitions."""
    definer, defined = _pairs([each.defined for each in files])
    names, name_defined, definitions = np.unique(defined, return_inverse=True, return_counts=True)
    user, used = _pairs([each.used for each in files])
    name_used = np.searchsorted(names, used).clip(max=len(names) - 1)
    is_own = np.isin((user << 32) + used, (definer << 32) + defined)
    is_vote = (names[name_used] == used) & ~is_own
    user, name_used = user[is_vote], name_used[is_vote]

    words = re.findall(r"[\w./-]+", focus)
    standing = np.array([0.1 if _ASIDE.search(path) else 1 for path in paths])
    is_meant = np.isin(defined, [hashed(word) for word in re.findall(r"\w+", focus)])
    in_focus = np.array([any(word in path for word in words if len(word) > 3) for path in paths], dtype=float)
    in_focus += np.bincount(definer, is_meant / definitions[name_defined], len(paths))
    start = _shares(_shares(standing) + 10 * _shares(in_focus * standing))

    # A name that is defined in many places says little about which is meant.
    weight = 1 / np.sqrt(definitions)[name_used]
    vote = weight / np.bincount(user, weight, len(paths))[user]
    share = standing[definer] / np.bincount(name_defined, standing[definer] + 0.2)[name_defined]
    rank, scores = start, np.zeros(len(defined))
    for _ in range(ROUNDS):
        scores = np.bincount(name_used, rank[user] * vote, len(names))[name_defined] * share
        rank = (1 - DAMPING) * start + DAMPING * np.bincount(definer, scores, len(paths))
    scores += (start / np.bincount(definer, minlength=len(paths)).clip(1))[definer] * 0.1 + is_meant * share
    first = np.searchsorted(definer, np.arange(len(paths)))
    for index in np.argsort(-scores, kind="stable")[:most]:
        yield float(scores[index]), paths[definer[index]], int(index - first[definer[index]])


def _pairs(blobs: list[bytes]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each hash of each file: the file's number, and the hash."""
    hashes = np.frombuffer(b"".join(blobs), np.uint32).astype(np.int64)
    return np.repeat(np.arange(len(blobs)), [len(blob) // 4 for blob in blobs]), hashes


def _shares(values: Scores) -> Scores:
    return values / (values.sum() or 1)
