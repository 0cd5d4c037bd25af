"""Where things live: the workspace, its private state, and the user's own folders."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import platformdirs

from strut.base.errors import InputError

STATE = ".strut"
_IGNORE_STATE = "*\n!config.toml\n!harness.toml\n!plans/\n!plans/*.yml\n!agents/\n!agents/*.yml\n"


def find_workspace(chosen: str | Path | None) -> Path:
    """The chosen folder; else the nearest one upward with `.strut` or `.git`; else the current one."""
    if chosen is not None:
        if not (folder := Path(chosen).expanduser()).is_dir():
            raise InputError(f"The workspace {chosen} is not a folder. Create it, or name another.")
        return folder.resolve()
    here = Path.cwd()
    return next((up for up in (here, *here.parents) if (up / STATE).is_dir() or (up / ".git").exists()), here)


def state_folder(workspace: Path) -> Path:
    """`.strut`, made on first use, readable by its owner alone and ignored by git."""
    folder = workspace / STATE
    if folder.is_symlink():
        raise InputError(f"{folder} is a symbolic link, which Strut won't write through. Remove the link.")
    folder.mkdir(mode=0o700, exist_ok=True)
    for entry in folder.iterdir():
        if entry.is_symlink() and entry.name not in {"config.toml", ".gitignore"}:
            raise InputError(f"{entry} is a symbolic link, which Strut won't write through. Remove the link.")
    if not ((ignore := folder / ".gitignore").exists() or ignore.is_symlink()):
        folder.chmod(0o700)
        ignore.write_text(_IGNORE_STATE)
    return folder


def user_config() -> Path:
    return platformdirs.user_config_path("strut") / "config.toml"


def user_models() -> Path:
    return platformdirs.user_cache_path("strut") / "models"


def user_docsets() -> Path:
    return platformdirs.user_data_path("strut") / "docsets"


def write_whole(file: Path, text: str) -> None:
    """A reader, or a crash, meets the old content or the new. A link to the file and its mode stay as they are."""
    file = file.resolve()
    draft = file.with_name(f".{file.name}.{threading.get_native_id()}")
    try:
        draft.write_bytes(text.encode())
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def short_path(path: str) -> str:
    """A path that opens from the current folder: relative or absolute, whichever is shorter."""
    with suppress(ValueError):
        return min(os.path.relpath(path), path, key=len)
    return path


def place(path: str, line: int, page: int | None) -> str:
    """`path:line`, or the page where the file has pages."""
    return f"{short_path(path)}, page {page}" if page else f"{short_path(path)}:{line}"
