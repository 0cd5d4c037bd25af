"""Find the compilers and interpreters that a project uses, so that only their folders are mounted."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
# By a file that marks a project: its program, and what shows that a folder is that program's own.
PROGRAMS = {
    "package.json": ("node", "lib/node_modules"),
    "go.mod": ("go", "pkg/tool"),
    "Gemfile": ("ruby", "lib/ruby"),
    "pom.xml": ("java", "release"),
    "build.gradle": ("java", "release"),
}
# Downloaded packages, by the variable that names their folder. Credentials lie beside these, not in them.
CACHES: dict[str, dict[str, tuple[str, ...]]] = {
    "Cargo.toml": {
        "CARGO_HOME": ("~/.cargo", "bin", "registry", "git"),
        "RUSTUP_HOME": ("~/.rustup", "toolchains", "settings.toml"),
    },
    "go.mod": {"GOMODCACHE": ("~/go/pkg/mod", ".")},
}


@dataclass
class Toolchains:
    folders: list[Path] = field(default_factory=list)
    programs: list[Path] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def environment(self) -> dict[str, str]:
        return self.variables | {"PATH": ":".join(dict.fromkeys([*map(str, self.programs), *SYSTEM_PATH]))}

    def add(self, prefix: Path, workspace: Path) -> None:
        """Add an installation, unless it contains the home folder or the workspace."""
        private = (Path.home(), Path.home() / ".local", workspace)
        if not any(folder.is_relative_to(prefix.resolve()) for folder in private):
            self.programs.append(prefix / "bin")
            if not (prefix.is_relative_to(workspace) or prefix.is_relative_to("/usr")):
                self.folders.append(prefix)

    def add_program(self, program: Path, workspace: Path) -> None:
        """Add a program with its installation. A folder such as `~/.cargo` is not one, and holds credentials."""
        for path in dict.fromkeys([program, program.resolve()]):
            prefix, known = path.parent.parent, len(self.programs)
            if any((prefix / sign).is_dir() for sign in ("lib", "libexec")):
                for folder in (prefix, *_base_python(prefix)):
                    self.add(folder, workspace)
            if len(self.programs) == known:
                self.programs.append(path.parent)
                if not any(path.is_relative_to(folder) for folder in (*self.folders, *map(Path, SYSTEM_PATH))):
                    self.folders.append(path)


def toolchains(workspace: Path, programs: Sequence[Path] = ()) -> Toolchains:
    tools = Toolchains()
    for prefix in _pythons(workspace):
        tools.add(prefix, workspace)
    for marker, (program, sign) in PROGRAMS.items():
        path = shutil.which(program) if (workspace / marker).exists() else None
        if path and ((prefix := Path(path).resolve().parent.parent) / sign).exists():
            tools.add(prefix, workspace)
    for marker, caches in CACHES.items():
        for variable, (usual, *parts) in caches.items() if (workspace / marker).exists() else ():
            home = Path(os.environ.get(variable, usual)).expanduser()
            tools.variables[variable] = str(home)
            tools.folders += [home / part for part in parts]
            tools.programs += [home / part for part in parts if part == "bin"]
    for extra in programs:
        tools.add_program(extra, workspace)
    if (workspace / "node_modules/.bin").is_dir():
        tools.programs.insert(0, workspace / "node_modules/.bin")
    return tools


def _pythons(workspace: Path) -> Iterator[Path]:
    """The project's virtual environment, or else the user's Python, and the installation it is based on."""
    folders = (workspace / name for name in (".venv", "venv", "env"))
    venv = next((folder for folder in folders if (folder / "pyvenv.cfg").is_file()), None)
    if venv and not venv.is_symlink():
        yield from (venv, *_base_python(venv))
    elif (program := shutil.which("python3")) and not Path(program).is_relative_to(workspace):
        yield from _prefixes(program)


def _base_python(environment: Path) -> list[Path]:
    """The installation that `pyvenv.cfg` names, if it really is Python: a repository can write that file."""
    text = file.read_text(errors="replace") if (file := environment / "pyvenv.cfg").is_file() else ""
    base = Path(home[1].strip()).parent if (home := re.search(r"^home *= *(.+)$", text, re.MULTILINE)) else None
    is_python = base and base.is_absolute() and any(base.glob("lib/python3*/os.py"))
    return list(dict.fromkeys([base, base.resolve()])) if base and is_python else []


@cache
def _prefixes(python: str) -> list[Path]:
    """Ask the interpreter, since the program on the path may be a version manager's shim."""
    with suppress(OSError, subprocess.SubprocessError):
        code = "import sys; print(sys.prefix); print(sys.base_prefix)"
        result = subprocess.run(
            [python, "-I", "-c", code], cwd="/", capture_output=True, text=True, timeout=20, check=True
        )
        return list(dict.fromkeys(map(Path, result.stdout.splitlines())))
    return []
