"""Say what a proposal would do to the repository, for a person to approve."""

from collections.abc import Iterator

from strut.base.safe_text import counted, listed, one_line, only_if, printable
from strut.tools.git.proposal import Proposal
from strut.tools.git.state import BRANCHES, TAGS

MAX_COMMITS = 20
MAX_FILES = 50


def actions(proposal: Proposal) -> list[str]:
    """A line for each change, with the commits by which it can be taken back."""
    return [one_line(line) for line in (*_refs(proposal), *_index(proposal), *_others(proposal))]


def commits(proposal: Proposal) -> str:
    """The new commits, with their messages and files."""
    if not (shown := proposal.commits[-MAX_COMMITS:]):
        return ""
    options = (
        "--no-walk=unsorted",
        "--stat=100",
        f"--stat-count={MAX_FILES}",
        "--summary",
        "--no-textconv",
        "--no-ext-diff",
    )
    text = proposal.store.run("log", *options, "--format=%nCommit %h by %an <%ae>%n%w(0,4,4)%B", *shown, "--")
    more = len(proposal.commits) - len(shown)
    notes = [
        *only_if(more, f"And {counted(more, 'earlier commit')}."),
        *only_if(
            proposal.snapshot.settings.signs_commits, "No commit is signed, since your key is not in the sandbox."
        ),
    ]
    return printable("\n".join([text.replace("\n\n\n", "\n\n").strip(), *notes]))


def _refs(proposal: Proposal) -> Iterator[str]:
    kept = "".join(f"^{tip}\n" for tip in proposal.tips)
    for name, (old, new) in proposal.refs.items():
        lost = int(proposal.store.run("rev-list", "--count", "--stdin", given=f"{old}\n{kept}")) if old else 0
        loss = f", leaving {counted(lost, 'commit')} on no branch" if lost else ""
        if old and new:
            yield f"Move {_place(name)} from {old[:10]} to {new[:10]}{loss}"
        else:
            yield f"Create {_place(name)} at {new[:10]}" if new else f"Delete {_place(name)}, at {str(old)[:10]}{loss}"
    if proposal.before.head != proposal.after.head:
        yield f"Switch from {_place(proposal.before.head)} to {_place(proposal.after.head)}"


def _index(proposal: Proposal) -> Iterator[str]:
    groups = {"Mark to be added later:": proposal.marked, "Unstage": proposal.unmarked}
    for name, entries in proposal.entries.items():
        if len(entries) > 1 or (entries and entries[0].stage != "0"):
            groups.setdefault("Leave a conflict in", []).append(name)
        elif entries != proposal.committed.get(name, []):
            groups.setdefault("Stage" if entries else "Stage the removal of", []).append(name)
        elif proposal.before.commit == proposal.after.commit:
            groups.setdefault("Unstage", []).append(name)
    for verb, names in ((verb, names) for verb, names in groups.items() if names):
        yield f"{verb} {listed([*names[:MAX_FILES], *only_if(len(names) > MAX_FILES, f'{len(names) - MAX_FILES:,} more')])}"


def _others(proposal: Proposal) -> Iterator[str]:
    before, after = proposal.before, proposal.after
    yield from (f"Drop the stash {old.commit[:10]}: {old.message}" for old in before.stash if old not in after.stash)
    yield from (f"Add the stash {new.commit[:10]}: {new.message}" for new in after.stash if new not in before.stash)
    if before.merge != after.merge:
        yield "Leave a merge under way" if after.merge else "End the merge that is under way"
    if before.sequences != after.sequences:
        yield "End the rebase, or the like, that is under way"


def _place(name: str) -> str:
    if name.startswith(TAGS):
        return f"the tag {name.removeprefix(TAGS)}"
    return f"the branch {name.removeprefix(BRANCHES)}" if name.startswith(BRANCHES) else f"commit {name[:10]}"
