"""What a command may change in a repository: its refs, `HEAD`, stash and index, and a merge that is under way."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from strut.tools.git.store import GitStore

BRANCHES, TAGS, STASH = "refs/heads/", "refs/tags/", "refs/stash"
SUBMODULE = "160000"
MERGE_FILES = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG")
"""They hold only commit ids and a message."""
SEQUENCES = ("rebase-merge", "rebase-apply", "sequencer", "BISECT_START", "MERGE_AUTOSTASH")
"""An operation of several steps. Its files can name commands for git to run, so none is taken from a sandbox."""


class Entry(NamedTuple):
    mode: str
    object: str
    stage: str = "0"


class Stashed(NamedTuple):
    commit: str
    message: str


@dataclass(frozen=True)
class GitState:
    head: str
    """The full name of a branch, or a commit."""
    refs: dict[str, str]
    stash: list[Stashed]
    """The latest first."""
    index: dict[str, list[Entry]]
    """A file with a conflict has several entries. One that is only to be added later has none."""
    intended: frozenset[str]
    """The files that are only to be added later, as `git add -N` marks them."""
    skipped: frozenset[str]
    """The entries for which git does not look at the working tree."""
    merge: dict[str, bytes]
    sequences: dict[str, dict[str, bytes]]

    @classmethod
    def of(cls, store: GitStore) -> Self:
        head, refs = head_of(store), refs_of(store)
        log = (
            store.lines("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", STASH, "--")
            if STASH in refs
            else []
        )
        empty_tree = store.run("hash-object", "-t", "tree", "--stdin").strip()
        real = {*store.lines("diff-index", "--cached", "--ita-invisible-in-index", "--name-only", "-z", empty_tree)}
        index: dict[str, list[Entry]] = {}
        intended, skipped = set(), set()
        for line in store.lines("ls-files", "--stage", "-t", "-z"):
            fields, _, name = line.partition("\t")
            tag, *entry = fields.split()
            if name in real:
                index.setdefault(name, []).append(Entry(*entry))
            elif entry[0] != SUBMODULE:
                intended.add(name)
            if tag == "S":
                skipped.add(name)
        return cls(
            head,
            refs,
            [Stashed(*line.partition(" ")[::2]) for line in log],
            index,
            frozenset(intended),
            frozenset(skipped),
            {name: data for file in MERGE_FILES for name, data in regular_files(store.folder, file).items()},
            {name: regular_files(store.folder, name) for name in SEQUENCES if (store.folder / name).exists()},
        )

    @property
    def commit(self) -> str | None:
        """A new repository's branch has none."""
        return self.refs.get(self.head) if self.head.startswith("refs/") else self.head

    @property
    def unnamed_tips(self) -> set[str]:
        """The commits that it keeps without a ref."""
        merging = (os.fsdecode(data).split() for name, data in self.merge.items() if name.endswith("_HEAD"))
        return {*(entry.commit for entry in self.stash), *filter(None, [self.commit])}.union(*merging)


def head_of(store: GitStore) -> str:
    return (store.run("symbolic-ref", "--quiet", "HEAD", may_fail=True) or store.run("rev-parse", "HEAD")).strip()


def refs_of(store: GitStore) -> dict[str, str]:
    """Without those that only name another."""
    rows = (line.split(" ") for line in store.lines("for-each-ref", "--format=%(refname) %(objectname) %(symref)"))
    return {name: target for name, target, other in rows if not other}


def regular_files(folder: Path, name: str) -> dict[str, bytes]:
    """The file of that name, or those in the folder of that name. No link is followed."""
    top = folder / name
    paths = [] if top.is_symlink() else [top, *top.glob("*")]
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()
    }
