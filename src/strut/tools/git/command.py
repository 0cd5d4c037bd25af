"""A command that may change the repository. All of its changes are kept, to files and to git, or none is."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from strut.base.concurrency import alongside
from strut.base.config.settings import Rule
from strut.base.errors import NotApproved, Refused
from strut.base.git import GitError
from strut.base.safe_text import only_if
from strut.journal import CallContext
from strut.tool_gateway import ToolGateway
from strut.tools.git import summary
from strut.tools.git.checks import require_harmless
from strut.tools.git.proposal import Proposal
from strut.tools.git.snapshot import Snapshot
from strut.tools.git.state import GitState
from strut.tools.git.update_git import UpdateGit
from strut.tools.shell.output import ShellOutput
from strut.workspace import WorkspaceScan
from strut.workspace.copy.sync import Sync

NOTHING_KEPT = "Nothing that the command changed was kept, in git or in the files"
DROPPED = "Changes to git's settings, and to refs other than branches, tags and the stash, are not kept."
READ_ONLY = (
    "Git can change only the workspace's own repository, and only in a command that itself has `git add`, `git commit` "
    "or the like. It can't from a script, a check, a submodule, or an unguarded or background command."
)
HOOKS_RAN = "The repository's hooks run in the sandbox. If one can't work there, pass --no-verify, and tell the user."
NO_IDENTITY = "The user has not set git's user.name and user.email. Ask them to, and make up no name."

_CHANGING = """
    add stage am apply bisect branch checkout cherry-pick clean commit commit-tree config fetch hash-object merge mv notes
    pull read-tree rebase remote reset restore revert rm stash submodule switch symbolic-ref tag update-index update-ref
    worktree write-tree
""".split()
_WORD = r"""(?:[^\s'"]|'[^']*'|"[^"]*")++"""
_CHANGES_GIT = re.compile(rf"\bgit(?:\s+(?:-[cC]\s+{_WORD}|-{_WORD}))*+\s+(?:{'|'.join(_CHANGING)})(?![\w-])")
_MET_THE_REPOSITORY = re.compile(r"(?:\.git/|\.lock|git config|temporary file).*Read-only file system")


def may_change_git(command: str) -> bool:
    """This only chooses between a snapshot and a read-only repository. Either is safe."""
    return bool(_CHANGES_GIT.search(command.replace("\\\n", " ")))


def notes_on_read_only_git(output: str) -> list[str]:
    lines = (line[-500:] for line in output[-20_000:].splitlines() if "Read-only" in line)
    return only_if(any(map(_MET_THE_REPOSITORY.search, lines)), READ_ONLY)


@dataclass(frozen=True)
class GitCommand:
    text: str
    snapshot: Snapshot
    before: GitState
    scan: WorkspaceScan

    @classmethod
    def prepare(cls, text: str, scan: WorkspaceScan, scratch: Path) -> Self | None:
        """`None` if the workspace is not the top of a repository that the host's git can read."""
        with suppress(GitError):
            if snapshot := Snapshot.take(scan.root, scan, scratch / "snapshot"):
                return cls(text, snapshot, snapshot.lend(), scan)
        return None

    def notes_on_failure(self, output: str) -> list[str]:
        if "Please tell me who you are" in output:
            return [NO_IDENTITY]
        return only_if(self.snapshot.has_commit_hooks and re.search(r"\bcommit\b", self.text), HOOKS_RAN)

    async def conclude(
        self, output: ShellOutput, sync: Sync, rules: Sequence[Rule], context: CallContext
    ) -> ShellOutput:
        """Once it has ended, apply its changes. Those to the repository cross the gateway, as a call of their own."""
        try:
            proposal, actions, tool = await context.blocking(lambda report: self._propose(sync.finish))
            if tool:
                await ToolGateway([tool], rules).call(tool.name, {"actions": actions}, context)
        except NotApproved as error:
            raise NotApproved(f"The change to git was not approved. {NOTHING_KEPT}.", error.advice) from None
        except Refused as error:
            raise Refused(f"{error} {NOTHING_KEPT}.") from None
        if not tool:
            async with alongside(lambda ended: sync.finish()):
                pass
        notes = [*only_if(actions, f"Done in git: {'; '.join(actions)}."), *only_if(proposal.drops_changes, DROPPED)]
        return output.but(git=actions, notes=[*output.notes, *notes])

    def _propose(self, apply_files: Callable[[], None]) -> tuple[Proposal, list[str], UpdateGit | None]:
        try:
            proposal = Proposal.read(self.snapshot, self.before)
            if proposal.is_empty:
                return proposal, [], None
            proposal.verify_objects()
            require_harmless(proposal, self.scan)
            return (
                proposal,
                summary.actions(proposal) or ["Update the index"],
                UpdateGit(proposal, self.text, apply_files),
            )
        except (GitError, OSError) as error:
            cause = error.cause if isinstance(error, GitError) else error.strerror
            raise Refused(f"It left the repository in a state that git does not accept: {cause}.") from None
