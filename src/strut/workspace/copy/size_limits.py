"""What is too large for undo to save. It is guarded from commands instead, unless it can be made again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from strut.workspace.files import LARGEST_FILE
from strut.workspace.scan import WorkspaceScan, parents

CACHE_TAG = "CACHEDIR.TAG"
"""By this, Cargo, mypy and others mark a folder as theirs to rebuild."""
MAX_PER_FOLDER = 20
"""In one folder. With more, it is the folder that is too large."""


class Size(NamedTuple):
    files: int
    bytes: int

    def over(self, limit: "Size") -> float:
        return max(self.files / limit.files, self.bytes / limit.bytes)


MAX_IGNORED = Size(2000, 50_000_000)
MAX_TOTAL = Size(100_000, 1_000_000_000)


@dataclass(frozen=True)
class LargePaths:
    guarded: frozenset[str]
    disposable: frozenset[str]

    @classmethod
    def of(cls, survey: WorkspaceScan, disposable: Sequence[str] = ()) -> Self:
        """`disposable` are the user's globs, of names or of paths."""
        branches: defaultdict[str, list[_Branch]] = defaultdict(list)
        for folder in reversed(survey.folders):
            branch = _weigh(survey, folder, branches.pop(folder, []))
            is_cache = folder and (CACHE_TAG in survey.folders[folder] or _is_named(folder, disposable))
            if is_cache and (branch.left_out or branch.whole.over(MAX_IGNORED) > 1):
                branch = branch._replace(covered=Size(0, 0), left_out={folder: True})
            branches[_above(folder)].append(branch)
        left_out = {name: is_cache for branch in branches[""] for name, is_cache in branch.left_out.items()}
        left_out |= {name: name.endswith(".tox/") for name in survey.unwalked}
        spare = {name for name, is_cache in left_out.items() if is_cache or _is_named(name, disposable)}
        guarded = (name for name in left_out.keys() - spare if left_out.keys().isdisjoint(_outside(name)))
        return cls(frozenset(guarded), frozenset(spare))

    def leaves_out(self, name: str) -> bool:
        return any(each in self.guarded or each in self.disposable for each in (name, *_outside(name)))

    def is_in_a_cache(self, name: str) -> bool:
        return not self.disposable.isdisjoint(parents(name))


class _Branch(NamedTuple):
    folder: str
    whole: Size
    covered: Size
    left_out: dict[str, bool]
    """With whether each is a cache."""


def _weigh(survey: WorkspaceScan, folder: str, branches: list[_Branch]) -> _Branch:
    listing = survey.folders[folder]
    sizes = [stamp[1] for stamp in listing.values()]
    own = Size(len(sizes), sum(sizes))
    if not branches and own.bytes <= LARGEST_FILE and own.over(MAX_IGNORED) <= 1 and own.over(MAX_TOTAL) <= 1:
        return _Branch(folder, own, own, {})
    large = (
        {name: stamp[1] for name, stamp in listing.items() if stamp[1] > LARGEST_FILE}
        if own.bytes > LARGEST_FILE
        else {}
    )
    whole = _total([own, *(each.whole for each in branches)])
    covered = _total([Size(own.files, own.bytes - sum(large.values())), *(each.covered for each in branches)])
    left_out = {folder + name: False for name in large if folder + name not in survey.closed}
    for each in sorted(branches, key=lambda each: -each.covered.over(MAX_TOTAL)):
        if covered.over(MAX_TOTAL) > 1:
            covered = Size(covered.files - each.covered.files, covered.bytes - each.covered.bytes)
            left_out[each.folder] = False
        else:
            left_out |= each.left_out
    is_ignored = whole.over(MAX_IGNORED) > 1 and survey.ignores(folder)
    if is_ignored or covered.over(MAX_TOTAL) > 1 or sum(_above(name) == folder for name in left_out) > MAX_PER_FOLDER:
        return _Branch(folder, whole, Size(0, 0), {folder: False})
    return _Branch(folder, whole, covered, left_out)


def _total(weights: list[Size]) -> Size:
    return Size(*map(sum, zip(*weights, strict=True))) if len(weights) > 1 else weights[0]


def _above(name: str) -> str:
    return name[: name.rstrip("/").rfind("/") + 1]


def _outside(name: str) -> list[str]:
    """The folders around it, the root among them."""
    return ["", *parents(name.rstrip("/"))] if name else []


def _is_named(name: str, globs: Sequence[str]) -> bool:
    path = name.rstrip("/")
    return any(fnmatchcase(each, glob.strip("/")) for glob in globs for each in (path, path.rpartition("/")[2]))
