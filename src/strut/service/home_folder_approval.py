"""Ask before indexing, or acting in, a folder that is too broad to be a project, such as the home folder or the root."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from strut.base.errors import NotApproved, Refused
from strut.base.folders import STATE, broad_kind, strut_folders
from strut.base.progress import Approval, Approve


def approve_indexing(paths: Iterable[Path], corpora: Callable[[], Mapping[str, list[Path]]], approve: Approve) -> None:
    """A folder that is already a corpus needs no new approval."""
    for path in paths:
        if (kind := broad_kind(path)) and not any(path in known for known in corpora().values()):
            fact = f"{path} is {kind}."
            if not approve(Approval("Index all of it?", fact)):
                raise NotApproved(f"{fact} Name a folder inside it to index. Pass --yes to approve it.")


def approve_acting(workspace: Path, approve: Approve) -> None:
    if STATE in workspace.parts or any(workspace.is_relative_to(folder.resolve()) for folder in strut_folders()):
        raise Refused(f"{workspace} holds Strut's own files, which no run may change. Run this in a project's folder.")
    if kind := broad_kind(workspace):
        fact = f"The workspace, {workspace}, is {kind}. The run could read and change anything in it."
        if not approve(Approval("Work there?", fact)):
            raise NotApproved(
                f"{fact} Go to a project's folder, or name one with --workspace. Pass --yes to approve it."
            )
