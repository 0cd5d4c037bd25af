"""update_git: apply to the user's repository what a command did to its snapshot."""

import threading
from collections.abc import Callable
from dataclasses import replace

from strut.base.concurrency import alongside
from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import Refused, StrutError
from strut.base.folders import delete_folder
from strut.base.git import GitError
from strut.base.safe_text import one_line, only_if
from strut.journal import CallContext
from strut.tool_gateway import EDITING, Tool
from strut.tool_gateway.tool import Masks
from strut.tools.git import summary
from strut.tools.git.proposal import Proposal
from strut.tools.git.state import BRANCHES, MERGE_FILES, STASH, GitState


class GitUpdate(Data):
    actions: list[str]


class UpdateGit(Tool[GitUpdate, GitUpdate]):
    """One is made for each proposal. Its caller holds the workspace's lock."""

    name = "update_git"
    description = Entry("update_git.description", "Apply a command's commits, branches and staged files.")
    contract = replace(EDITING, idempotent=False, reversible=False, timeout=None)
    question = "Keep these changes to the repository?"
    is_internal = True
    masks = Masks.STORED

    def __init__(self, proposal: Proposal, command: str, apply_files: Callable[[], None]) -> None:
        self._proposal = proposal
        self._store = proposal.snapshot.real
        self._command = command
        self._commits = summary.commits(proposal)
        self._apply_files = apply_files

    def subject(self, arguments: GitUpdate) -> str:
        return "\n".join(arguments.actions)

    def preview(self, arguments: GitUpdate) -> str:
        parts = [f"$ {self._command}", self.subject(arguments), *only_if(self._commits, self._commits)]
        return "\n\n".join(parts)

    async def run(self, arguments: GitUpdate, context: CallContext) -> GitUpdate:
        await context.blocking(lambda report: self._prepare())
        # Unlike `blocking`, this is not left half done when the run is cancelled.
        async with alongside(self._apply):
            return arguments

    def _prepare(self) -> None:
        """Nothing that the user can see changes here."""
        proposal, before = self._proposal, self._proposal.before
        try:
            now = GitState.of(self._store)
            checked_out = self._store.lines("for-each-ref", "--format=%(refname) %(worktreepath)", BRANCHES)
            self._store.run("unpack-objects", "--strict", "-q", given=proposal.pack)
        except GitError as error:
            raise Refused(str(error)) from None
        is_unchanged = (
            (now.head, now.commit, now.merge, now.sequences)
            == (before.head, before.commit, before.merge, before.sequences)
            and all(now.refs.get(name) == old for name, (old, _) in proposal.refs.items())
            and all(now.index.get(name) == before.index.get(name) for name in proposal.entries)
            and all(now.index.get(name) == before.index.get(name) for name in (*proposal.marked, *proposal.unmarked))
            and (now.stash == before.stash or proposal.after.stash == before.stash)
        )
        if not is_unchanged:
            raise Refused("The repository was changed outside the command meanwhile. Run it again.")
        for name, _, tree in (line.partition(" ") for line in checked_out):
            if tree and name != now.head and name in {*proposal.refs, proposal.after.head}:
                raise Refused(f"The branch {name.removeprefix(BRANCHES)} is checked out in another worktree, {tree}.")
        own, common = proposal.snapshot.folders
        locks = (own / "index.lock", own / "HEAD.lock", *(common / f"{name}.lock" for name in proposal.refs))
        if lock := next((path for path in locks if path.exists()), None):
            raise Refused(f"Another git is at work, or has crashed and left {lock}.")

    def _apply(self, ended: threading.Event) -> None:
        """Files come first. Undo covers them after a crash, and knows which branch they were changed on."""
        self._apply_files()
        try:
            self._update_refs()
            self._update_index()
            self._update_stash()
        except GitError as error:
            raise StrutError(f"The files were changed, but the repository only in part: {error.cause}.") from None
        self._update_merge()

    def _update_refs(self) -> None:
        """A branch is deleted once `HEAD` has left it, unless its name is in the way, as `fix` is of `fix/typo`."""
        refs, old_head, head = self._proposal.refs, self._proposal.before.head, self._proposal.after.head
        kept = [name for name, (_, new) in refs.items() if new]
        deleted = [name for name in refs if name not in kept]
        in_the_way = [
            old for old in deleted if any(new.startswith(f"{old}/") or old.startswith(f"{new}/") for new in kept)
        ]
        self._move(in_the_way)
        self._move(kept)
        if head != old_head:
            # In git's own words, which `git switch -` reads.
            reason = f"checkout: moving from {old_head.removeprefix(BRANCHES)} to {head.removeprefix(BRANCHES)}"
            how = ("symbolic-ref",) if head.startswith(BRANCHES) else ("update-ref", "--no-deref")
            self._store.run(*how, "-m", reason, "HEAD", head)
        self._move([name for name in deleted if name not in in_the_way])

    def _move(self, names: list[str]) -> None:
        """All or none, and each only if it is still where it was."""
        lines = []
        for name in names:
            old, new = self._proposal.refs[name]
            lines.append(f"update {name} {new} {old or '0' * len(new)}\n" if new else f"delete {name} {old}\n")
        if lines:
            reason = f"strut: {one_line(self._command)[:200]}"
            self._store.run("update-ref", "-m", reason, "--no-deref", "--stdin", given="".join(lines))

    def _update_index(self) -> None:
        """By entry. The command's index file could also say that a changed file is unchanged."""
        changed, before = self._proposal.entries, self._proposal.before.index
        removed = [f"0 {before[name][0].object}\t{name}\0" for name in changed if name in before]
        added = [f"{' '.join(entry)}\t{name}\0" for name, entries in changed.items() for entry in entries]
        if changed:
            self._store.update_index("--index-info", given="".join([*removed, *added]))
        if unmarked := self._proposal.unmarked:
            self._store.update_index("--force-remove", "--stdin", given="".join(f"{name}\0" for name in unmarked))
        if self._proposal.marked:
            self._store.intend_to_add(self._proposal.marked)

    def _update_stash(self) -> None:
        before, after = self._proposal.before.stash, self._proposal.after.stash
        for entry in reversed(added := [entry for entry in after if entry not in before]):
            self._store.run("update-ref", "--create-reflog", "-m", entry.message or "stash", STASH, entry.commit)
        for number, entry in reversed(list(enumerate(before, len(added)))):
            if entry not in after:
                self._store.run("reflog", "delete", "--updateref", "--rewrite", f"{STASH}@{{{number}}}")
        if before and not after:
            self._store.run("update-ref", "-d", STASH)

    def _update_merge(self) -> None:
        before, after, folder = self._proposal.before, self._proposal.after, self._store.folder
        for name in (name for name in MERGE_FILES if before.merge.get(name) != after.merge.get(name)):
            (folder / name).unlink(missing_ok=True)
            if name in after.merge:
                (folder / name).write_bytes(after.merge[name])
        for path in (folder / name for name in before.sequences.keys() - after.sequences.keys()):
            delete_folder(path) if path.is_dir() else path.unlink(missing_ok=True)
