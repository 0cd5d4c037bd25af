"""Tell which files git ignores: by asking git in a repository, and from `.gitignore` files elsewhere."""

import os
import re
import select
import subprocess
import threading
import weakref
from bisect import bisect_left
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from strut.base import git

INSTALLED = frozenset({"node_modules", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__MACOSX"})
QUESTIONS_BEFORE_LISTING = 500
"""A few names are quickest to ask about one by one. For more, git's whole list is quicker."""
ANY_NAME = "\0"
"""No file has this name, so only a pattern such as `data/*` matches it."""


class Ignores:
    """What is ignored under one folder. Nothing is read until it is asked for, and then only once.

    Each repository under the folder has its own rules. The rules from above the folder apply too, unless they ignore
    all of it: whoever names a folder wants it read.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules: dict[str, _Rules] = {}
        self._checker = _Checker()

    def source(self, name: str) -> str | None:
        """The file of rules that ignores `name`, if any does. It raises `GitError` rather than guess.

        The name is relative to the root, and need not exist. A folder's ends in a slash, and a folder that holds a
        tracked file is not ignored.
        """
        if not name:
            return None
        return self._rules_in(parent_folder(name)).source(f"{self._root}/{name}".replace("//", "/"))

    def _rules_in(self, folder: str) -> "_Rules":
        missing = []
        while folder not in self._rules and folder:
            missing.append(folder)
            folder = parent_folder(folder)
        if folder not in self._rules:
            self._rules[folder] = self._rules_at_root()
        rules = self._rules[folder]
        for name in reversed(missing):
            rules = self._rules[name] = self._enter(rules, self._root / name)
        return rules

    def _rules_at_root(self) -> "_Rules":
        root = self._root
        marked = (folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git"))
        top = git.repository_of(root) or next(marked, root)
        rules = self._rules_from(top)
        for folder in reversed((root, *root.parents)):
            if top in folder.parents:
                rules = rules.inside(folder)
        return _Patterns().inside(root) if top != root and rules.ignores_all(root) else rules

    def _enter(self, rules: "_Rules", folder: Path) -> "_Rules":
        if os.path.islink(folder):  # noqa: PTH114 - the method raises where the folder can't be searched
            # Git refuses a name beyond a link. Such a name is of a deleted file, whose folder a link has replaced.
            return _Fixed(None)
        if not git.is_repository(folder):
            return rules.inside(folder)
        source = rules.source(f"{folder}/")
        return _Fixed(source) if source else self._rules_from(folder)

    def _rules_from(self, top: Path) -> "_Rules":
        if git.is_repository(top) and git.git_program():
            return _Repository(top, self._checker)
        return _Patterns(_read_patterns(top, ".gitignore") + _read_patterns(top, ".git/info/exclude"))


def parent_folder(name: str) -> str:
    """`a/` for `a/b` and for `a/b/`. The root's name is empty."""
    return name[: name.rfind("/", 0, -1) + 1]


class _Fixed(NamedTuple):
    """Rules that give the same answer for everything in a folder."""

    answer: str | None

    def source(self, path: str) -> str | None:
        return self.answer

    def inside(self, folder: Path) -> "_Rules":
        return self

    def ignores_all(self, folder: Path) -> bool:
        return self.answer is not None


class _Repository:
    def __init__(self, top: Path, checker: "_Checker") -> None:
        self._top = top
        self._prefix = len(str(top).rstrip("/")) + 1
        self._checker = checker
        self._questions = 0
        self._failure: str | None = None

    def source(self, path: str) -> str | None:
        """After git has failed once it is not run again, since each try may last until the timeout."""
        if self._failure is not None:
            raise git.GitError(self._top, self._failure)
        try:
            return self._source(path)
        except git.GitError as error:
            self._failure = error.cause
            raise

    def _source(self, path: str) -> str | None:
        name = os.fsencode(path[self._prefix :])
        self._questions += 1
        if self._questions > QUESTIONS_BEFORE_LISTING and name in self._listed:
            return None
        # With its slash, `data/` would match `data/*`. Git needs the slash only where it can't see the folder.
        is_visible = name.endswith(b"/") and os.path.isdir(path)  # noqa: PTH112
        source = self._checker.source(self._top, name[:-1] if is_visible else name)
        return source if source and not self._is_tracked(name) else None

    def inside(self, folder: Path) -> "_Rules":
        return self

    def ignores_all(self, folder: Path) -> bool:
        name = os.fsencode(folder.relative_to(self._top))
        if self._checker.source(self._top, name):
            return True
        has_catch_all = self._checker.source(self._top, name + b"/") is not None
        return has_catch_all and not any(listed.startswith(name + b"/") for listed in self._listed)

    def _is_tracked(self, name: bytes) -> bool:
        """A submodule is tracked under its name with no slash."""
        if self._first_tracked_from(name.rstrip(b"/")) == name.rstrip(b"/"):
            return True
        return name.endswith(b"/") and self._first_tracked_from(name).startswith(name)

    def _first_tracked_from(self, name: bytes) -> bytes:
        place = bisect_left(self._tracked, name)
        return self._tracked[place] if place < len(self._tracked) else b""

    @cached_property
    def _tracked(self) -> list[bytes]:
        return sorted(self._list("--cached"))

    @cached_property
    def _listed(self) -> set[bytes]:
        return set(self._list("--cached", "--others", "--exclude-standard"))

    def _list(self, *options: str) -> list[bytes]:
        return git.run_git(self._top, "ls-files", "-z", *options).split(b"\0")[:-1]


class _Checker:
    """One running `git check-ignore`, for whichever repository was last asked about."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[Path, subprocess.Popen[bytes]] = {}
        weakref.finalize(self, _stop, self._running)

    def source(self, top: Path, name: bytes) -> str | None:
        """Whether or not the name is tracked: to look that up, git would read its whole index for each name."""
        with self._lock:
            if top not in self._running:
                _stop(self._running)
                options = ("--no-index", "--stdin", "-z", "--verbose", "--non-matching")
                self._running[top] = git.start_git(top, "check-ignore", *options)
            try:
                source, _line, pattern, *_ = self._ask(top, name).split(b"\0")
            except BaseException:
                _stop(self._running)
                raise
        if not source or pattern.startswith(b"!"):
            return None
        if source.endswith(b"info/exclude"):
            return ".git/info/exclude"
        is_local = source.rpartition(b"/")[2] == b".gitignore" and not source.startswith(b"/")
        return ".gitignore" if is_local else "git's global excludes file"

    def _ask(self, top: Path, name: bytes) -> bytes:
        process = self._running[top]
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        with suppress(BrokenPipeError):
            # Without the dot, a name that begins with a colon would be read as an instruction.
            os.write(process.stdin.fileno(), b"./" + name + b"\0")
        waiting = select.poll()
        waiting.register(process.stdout, select.POLLIN)
        waiting.register(process.stderr, select.POLLIN)
        answer = errors = b""
        while answer.count(b"\0") < 4:
            ready = dict(waiting.poll(git.TIMEOUT_SECONDS * 1000))
            if not ready:
                raise git.timed_out(top)
            if process.stderr.fileno() in ready:
                errors += (part := os.read(process.stderr.fileno(), 65536))
            else:
                answer += (part := os.read(process.stdout.fileno(), 65536))
            if not part:
                raise git.git_error(top, errors + process.stderr.read())
        return answer


def _stop(running: dict[Path, subprocess.Popen[bytes]]) -> None:
    while running:
        with running.popitem()[1] as process:
            process.kill()


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    is_for_folders: bool
    is_anchored: bool
    prefix: int
    """The length of the path of the folder that it applies to."""
    source: str


class _Patterns(NamedTuple):
    """Outside a repository. As in git, the last pattern that matches decides, and an ignored folder is not entered.

    pathspec parses each pattern. Its own matching differs from git's on folders: it would hide `data/keep.md` under
    `data/**` and `!data/keep.md`.
    """

    last_first: tuple[_Pattern, ...] = ()

    def source(self, path: str) -> str | None:
        is_folder, path = path.endswith("/"), path.rstrip("/")
        name = path.rpartition("/")[2]
        for regex, ignores, is_for_folders, is_anchored, prefix, source in self.last_first:
            if is_for_folders and not is_folder:
                continue
            match = regex.match(path[prefix:] if is_anchored else name)
            # The one group is for a match of a folder above, which has had its own answer.
            if match and not match.lastgroup:
                return source if ignores else None
        return None

    def inside(self, folder: Path) -> "_Rules":
        source = self.source(f"{folder}/")
        return _Fixed(source) if source else _Patterns(_read_patterns(folder, ".gitignore") + self.last_first)

    def ignores_all(self, folder: Path) -> bool:
        if self.source(f"{folder}/{ANY_NAME}") is None:
            return False
        _, folders, files = next(os.walk(folder), ("", [], []))
        return all(self.source(f"{folder}/{name}") for name in (*files, *(f"{name}/" for name in folders)))


def _read_patterns(folder: Path, source: str) -> tuple[_Pattern, ...]:
    file, patterns = folder / source, []
    try:
        lines = file.read_text("utf-8-sig", "surrogateescape").split("\n") if file.is_file() else []
    except OSError:
        lines = []
    for line in reversed(lines):
        is_for_folders = line.rstrip(" ").endswith("/")
        text = line.rstrip(" ")[:-1] if is_for_folders else line
        # Git passes over a malformed line.
        with suppress(ValueError, re.error):
            pattern = GitIgnoreSpecPattern(text)
            if pattern.regex is not None:
                prefix = len(str(folder).rstrip("/")) + 1
                ignores, is_anchored = bool(pattern.include), "/" in text
                patterns.append(_Pattern(pattern.regex, ignores, is_for_folders, is_anchored, prefix, source))
    return tuple(patterns)


_Rules = _Fixed | _Repository | _Patterns
