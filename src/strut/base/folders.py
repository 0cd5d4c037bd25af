"""Locate the workspace, its `.strut` folder, and the user's config, cache and data folders."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import platformdirs

from strut.base.errors import InputError

STATE = ".strut"
_IN_HOME = "Desktop Documents Downloads Library Dropbox OneDrive* .config .local .cache .ssh".split()
_SYSTEM_FOLDERS = """
    /etc /usr /usr/local /var /opt /srv /tmp /var/tmp /dev/shm /root /home /home/*
    /mnt /media /media/* /mnt/? /mnt/?/Users /mnt/?/Users/*
    /Users /Users/* /Volumes /Volumes/* /private /private/*
""".split()
_IGNORE_STATE = "*\n!config.toml\n!harness.toml\n!plans/\n!plans/*.yml\n!agents/\n!agents/*.yml\n"


def find_workspace(chosen: str | Path | None, here: Path | None = None) -> Path:
    """The chosen folder; else the nearest one upward with `.strut` or `.git` that is not broad; else the current one.

    `here`, a resolved folder, takes the place of the current one.
    """
    if chosen is not None:
        if not (folder := Path(chosen).expanduser()).is_dir():
            raise InputError(f"The workspace {chosen} is not a folder. Create it, or name another.")
        return folder.resolve()
    here = here or Path.cwd()
    for folder in (here, *here.parents):
        if (folder / STATE).is_dir() or (folder / ".git").exists():
            return here if broad_kind(folder) else folder
    return here


def broad_kind(folder: Path) -> str | None:
    """Describe a resolved folder that is too broad to be a project, such as the home folder. Otherwise `None`."""
    home = Path.home().resolve()
    if folder == home:
        return "your home folder"
    if folder in home.parents or folder == folder.parent:
        return "a folder above your home folder"
    if folder.is_relative_to(home):
        is_broad = folder.parent == home and any(map(folder.match, _IN_HOME))
        return "a general-purpose folder in your home folder" if is_broad or folder in _user_folders() else None
    if any(map(folder.match, _SYSTEM_FOLDERS)) or folder == Path(os.environ.get("TMPDIR") or "/tmp").resolve():
        return "a system folder or a whole drive"
    return None


def _user_folders() -> list[Path]:
    """Desktop, Documents and Downloads, under their names in the user's language."""
    folders = (platformdirs.user_desktop_path, platformdirs.user_documents_path, platformdirs.user_downloads_path)
    return [folder().resolve() for folder in folders]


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


def user_copies() -> Path:
    return platformdirs.user_cache_path("strut") / "copies"


def user_scratch() -> Path:
    return platformdirs.user_cache_path("strut") / "scratch"


def user_sockets() -> Path:
    return platformdirs.user_cache_path("strut") / "sockets"


def strut_folders() -> list[Path]:
    return [user_config().parent, user_copies().parent, user_docsets().parent]


def strut_files(workspace: Path) -> set[str]:
    """The names in a workspace that hold Strut's settings, trust or caches, or are links that lead there."""
    settings = user_config()
    files = [settings, settings.with_name("trust.json"), settings.with_name("seal.key")]
    paths = [*files, workspace / STATE / settings.name, *strut_folders()]
    links = (step for path in paths for step in (path, *path.parents) if step.is_symlink())
    places = {*(Path(os.path.realpath(path)) for path in paths), *(link.parent.resolve() / link.name for link in links)}
    return {place.relative_to(workspace).as_posix() for place in places if workspace in place.parents}


def skill_files(folder: Path) -> list[Path]:
    """Of a project, or of the home folder."""
    return sorted(folder.glob(".agents/skills/*/SKILL.md"))


def user_docsets() -> Path:
    return platformdirs.user_data_path("strut") / "docsets"


def write_atomically(file: Path, text: str) -> None:
    """Write so that readers see the old content or the new, even after a crash. Links and the mode are kept."""
    file = file.resolve()
    draft = file.with_name(f".{file.name}.{threading.get_native_id()}")
    try:
        draft.write_bytes(text.encode())
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def delete_folder(folder: Path) -> None:
    """Delete it if it exists, although folders inside may be read-only, as those of Go's cache are."""
    for top, inner, _ in os.walk(folder):
        for path in (Path(top, name) for name in inner):
            if not (path.is_symlink() or os.access(path, os.R_OK | os.W_OK | os.X_OK)):
                path.chmod(0o700)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def short_path(path: str, start: Path | None = None) -> str:
    """A path that opens from `start`, or from the current folder: relative or absolute, whichever is shorter."""
    with suppress(ValueError):
        return min(os.path.relpath(path, start), path, key=len)
    return path


def place(path: str, line: int, page: int | None, part: str, recognised: bool, start: Path | None = None) -> str:
    """`path:line`, or the part or the page where the file has those."""
    within = f", {part}" if part else f", page {page}" if page else f":{line}"
    return f"{short_path(path, start)}{within}{' (recognised by OCR)' * recognised}"
