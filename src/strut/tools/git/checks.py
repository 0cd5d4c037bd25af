"""Refuse the changes to a repository that no approval should let through."""

import hashlib
from collections.abc import Iterator

from strut.base.errors import Refused
from strut.base.git import is_repository
from strut.tools.git.proposal import Proposal
from strut.tools.git.state import BRANCHES, SUBMODULE, Entry
from strut.workspace import WorkspaceScan
from strut.workspace.changes.versions import read_in
from strut.workspace.git_programs import RUN_BY_GIT, GitPrograms, makes_a_repository
from strut.workspace.scan import is_within

LINK = "120000"
UNFINISHED = (
    "It left a rebase, a bisection or a series of picks unfinished. Those must end within one command. "
    "A merge, or a single cherry-pick, may stop at a conflict."
)


def require_harmless(proposal: Proposal, scan: WorkspaceScan) -> None:
    if problem := next(_problems(proposal, scan), None):
        raise Refused(problem)


def _problems(proposal: Proposal, scan: WorkspaceScan) -> Iterator[str]:
    before, after = proposal.before, proposal.after
    if any(files != before.sequences.get(name) for name, files in after.sequences.items()):
        yield UNFINISHED
    if after.head != before.head and after.head.startswith("refs/") and not after.head.startswith(BRANCHES):
        yield f"It put HEAD on {after.head}, which is not a branch."
    for name in sorted(proposal.entries.keys() & after.skipped):
        yield f"It would change {name}, which is hidden as a secret or is outside the sparse checkout."
    yield from _other_committers(proposal)
    programs = GitPrograms(scan.root)
    yield from _forbidden_marks(proposal, scan)
    for name, entry in _new_files(proposal):
        if entry.mode == SUBMODULE:
            if not is_repository(scan.root / name):
                yield f"It would add {name} as a submodule, which only the user may do."
        elif name.casefold().endswith("head") and makes_a_repository(name, _content(proposal, entry)):
            yield f"It would add {name}, but {RUN_BY_GIT}."
        elif programs.covers(name, is_link=entry.mode == LINK) and not _is_the_users(scan, name, entry):
            yield f"It would change {name}, but {RUN_BY_GIT}."
        elif is_within(name, scan.closed) and not _is_the_users(scan, name, entry):
            yield f"It would change {name}, which is hidden from commands or read-only to them."


def _forbidden_marks(proposal: Proposal, scan: WorkspaceScan) -> Iterator[str]:
    """The user's next `git commit -a` takes in a file that is marked to be added."""
    for name in proposal.marked:
        if not {"", ".", "..", ".git"}.isdisjoint(name.casefold().split("/")):
            yield f"It would add {name}, which is not a path in the repository."
        elif is_within(name, scan.closed):
            yield f"It would add {name}, which is hidden from commands or read-only to them."


def _other_committers(proposal: Proposal) -> Iterator[str]:
    user = proposal.snapshot.settings.identity.get("GIT_COMMITTER_EMAIL")
    given = "".join(f"{commit}\n" for commit in proposal.commits)
    if user and given:
        for email in proposal.store.lines("log", "--no-walk", "--format=%ce", "--stdin", given=given):
            if email != user.strip():
                yield f"It made a commit as {email}. Commits are made as the user, {user}: set no name or address."


def _new_files(proposal: Proposal) -> Iterator[tuple[str, Entry]]:
    """The versions that a new commit brings, or that are newly staged."""
    for name, entries in proposal.entries.items():
        yield from ((name, entry) for entry in entries if entry not in proposal.committed.get(name, ()))
    given = "".join(f"{commit}\n" for commit in proposal.commits)
    options = ("-r", "-c", "--root", "--raw", "--no-abbrev", "--no-renames", "--no-commit-id", "-z", "--stdin")
    fields = proposal.store.lines("diff-tree", *options, given=given)
    for change, name in zip(fields[::2], fields[1::2], strict=True):
        # The modes in each parent and in the commit, the objects likewise, and a status.
        words = change.lstrip(":").split()
        if int(mode := words[len(words) // 2 - 1]):
            yield name, Entry(mode, words[-2])


def _content(proposal: Proposal, entry: Entry) -> bytes:
    return proposal.store.run("cat-file", "blob", entry.object).encode(errors="replace")


def _is_the_users(scan: WorkspaceScan, name: str, entry: Entry) -> bool:
    """Whether the working tree has this version. No run can have put it there."""
    version, data = read_in(scan.root, name)
    blob = hashlib.new("sha1" if len(entry.object) == 40 else "sha256", b"blob %d\0%s" % (len(data), data))
    return version.mode >> 12 == int(entry.mode, 8) >> 12 and blob.hexdigest() == entry.object
