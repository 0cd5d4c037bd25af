"""Find the files and folders that are too large to copy. They are read-only ("guarded") to commands, unless disposable."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from strut.base.ignores import parent_folder
from strut.workspace.files import LARGEST_FILE
from strut.workspace.scan import WorkspaceScan, parents

CACHE_TAG = "CACHEDIR.TAG"
"""Cargo, mypy and other tools put this file in a folder that they can rebuild."""
MAX_PER_FOLDER = 20
"""A folder with more large entries than this is left out as a whole."""


class Size(NamedTuple):
    files: int
    bytes: int

    def share_of(self, limit: "Size") -> float:
        return max(self.files / limit.files, self.bytes / limit.bytes)


MAX_IGNORED = Size(2000, 50_000_000)
MAX_TOTAL = Size(100_000, 1_000_000_000)


@dataclass(frozen=True)
class LargePaths:
    guarded: frozenset[str]
    disposable: frozenset[str]

    @classmethod
    def of(cls, scan: WorkspaceScan, disposable: Sequence[str] = ()) -> Self:
        """`disposable` are the user's globs, of names or of paths."""
        subtrees: defaultdict[str, list[_Subtree]] = defaultdict(list)
        for folder in reversed(scan.folders):
            subtree = _measure(scan, folder, subtrees.pop(folder, []))
            is_cache = folder and (CACHE_TAG in scan.folders[folder] or _matches(folder, disposable))
            if is_cache and (subtree.left_out or subtree.whole.share_of(MAX_IGNORED) > 1):
                subtree = subtree._replace(copied=Size(0, 0), left_out={folder: True})
            subtrees[parent_folder(folder)].append(subtree)
        left_out = {name: is_cache for subtree in subtrees[""] for name, is_cache in subtree.left_out.items()}
        left_out |= {name: name.endswith(".tox/") for name in scan.unwalked}
        rebuildable = {name for name, is_cache in left_out.items() if is_cache or _matches(name, disposable)}
        guarded = (name for name in left_out.keys() - rebuildable if left_out.keys().isdisjoint(_ancestors(name)))
        return cls(frozenset(guarded), frozenset(rebuildable))

    def leaves_out(self, name: str) -> bool:
        return any(path in self.guarded or path in self.disposable for path in (name, *_ancestors(name)))


class _Subtree(NamedTuple):
    folder: str
    whole: Size
    copied: Size
    left_out: dict[str, bool]
    """For each name that is left out, whether it is a cache."""


def _measure(scan: WorkspaceScan, folder: str, subtrees: list[_Subtree]) -> _Subtree:
    listing = scan.folders[folder]
    sizes = [stamp[1] for stamp in listing.values()]
    direct = Size(len(sizes), sum(sizes))
    has_only_small_files = not subtrees and direct.bytes <= LARGEST_FILE
    if has_only_small_files and direct.share_of(MAX_IGNORED) <= 1 and direct.share_of(MAX_TOTAL) <= 1:
        return _Subtree(folder, direct, direct, {})
    candidates = listing.items() if direct.bytes > LARGEST_FILE else ()
    large = {name: stamp[1] for name, stamp in candidates if stamp[1] > LARGEST_FILE}
    whole = _total([direct, *(child.whole for child in subtrees)])
    copied = _total([Size(direct.files, direct.bytes - sum(large.values())), *(child.copied for child in subtrees)])
    left_out = {folder + name: False for name in large if folder + name not in scan.closed}
    for child in sorted(subtrees, key=lambda child: -child.copied.share_of(MAX_TOTAL)):
        if copied.share_of(MAX_TOTAL) > 1:
            copied = Size(copied.files - child.copied.files, copied.bytes - child.copied.bytes)
            left_out[child.folder] = False
        else:
            left_out |= child.left_out
    is_ignored = whole.share_of(MAX_IGNORED) > 1 and scan.ignores(folder)
    large_entries = sum(parent_folder(name) == folder for name in left_out)
    if is_ignored or copied.share_of(MAX_TOTAL) > 1 or large_entries > MAX_PER_FOLDER:
        return _Subtree(folder, whole, Size(0, 0), {folder: False})
    return _Subtree(folder, whole, copied, left_out)


def _total(sizes: list[Size]) -> Size:
    return Size(*map(sum, zip(*sizes, strict=True))) if len(sizes) > 1 else sizes[0]


def _ancestors(name: str) -> list[str]:
    """The folders that contain it, including the root."""
    return ["", *parents(name.rstrip("/"))] if name else []


def _matches(name: str, globs: Sequence[str]) -> bool:
    path = name.rstrip("/")
    return any(fnmatchcase(form, glob.strip("/")) for glob in globs for form in (path, path.rpartition("/")[2]))
