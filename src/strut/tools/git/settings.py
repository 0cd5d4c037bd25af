"""The git settings that a command gets: the user's identity and what shapes a commit, and no password."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from strut.base.secrets import redact
from strut.tools.git.store import GitStore

Setting = tuple[str, str]

FOR_A_COPY = [("core.checkStat", "minimal"), ("core.trustctime", "false")]
"""A copied file has its size and time, but another inode. Git would read each one again, and some commands call it changed."""
NO_LFS = "sh -c 'echo This file needs Git LFS, which works only outside the sandbox. >&2; false'"

_UNATTENDED = [("core.editor", "true"), ("gc.auto", "0"), ("maintenance.auto", "false")]
_PASSED_ON = re.compile(
    r"core\.(?:filemode|ignorecase|symlinks|autocrlf|eol|safecrlf|precomposeunicode|hookspath|commentchar|whitespace"
    r"|sparsecheckout(?:cone)?)|user\.(?:name|email)|remote\..*\.(?:url|fetch)|branch\..*\.(?:remote|merge)"
    r"|submodule\..*\.(?:url|active|ignore)|filter\.(?!lfs\.).*|commit\.cleanup|merge\.(?:ff|conflictstyle)|i18n\..*"
)


@dataclass(frozen=True)
class GitSettings:
    values: list[Setting]
    ignored: str
    """The user's global list of files to ignore."""

    @classmethod
    def of(cls, store: GitStore) -> Self:
        fields = store.lines("config", "--list", "--show-scope", "-z")
        # A key with no value is true.
        scoped = [
            (scope, *f"{setting}\ntrue".split("\n")[:2])
            for scope, setting in zip(fields[::2], fields[1::2], strict=True)
        ]
        usual = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/ignore"
        files = [value for scope, key, value in scoped if key == "core.excludesfile" and scope in {"global", "system"}]
        ignored = ""
        with suppress(OSError, RuntimeError):
            ignored = os.fsdecode(Path([usual, *files][-1]).expanduser().read_bytes())
        return cls([(key, value) for scope, key, value in scoped if scope != "command"], ignored)

    @property
    def identity(self) -> dict[str, str]:
        """As variables, which no setting that a command gives can override."""
        settings, identity = dict(self.values), {}
        for role, part in ((role, part) for role in ("author", "committer") for part in ("name", "email")):
            variable = f"GIT_{role}_{part}".upper()
            if value := os.environ.get(variable) or settings.get(f"{role}.{part}") or settings.get(f"user.{part}"):
                identity[variable] = value
        return identity

    @property
    def signs_commits(self) -> bool:
        return dict(self.values).get("commit.gpgsign", "").lower() in {"true", "yes", "on", "1"}

    @property
    def format(self) -> list[Setting]:
        """All that it takes to read the repository's objects."""
        if (hashes := dict(self.values).get("extensions.objectformat", "sha1")) == "sha1":
            return [("core.repositoryformatversion", "0")]
        return [("core.repositoryformatversion", "1"), ("extensions.objectformat", hashes)]

    def for_a_command(self) -> str:
        passed = [(key, redact(value)) for key, value in self.values if _PASSED_ON.fullmatch(key)]
        filters = sorted({key.rpartition(".")[0] for key, _ in self.values if key.startswith("filter.")})
        # Git would pass over a filter that fails, and commit what the user has it encrypt or strip.
        defaults = [
            (f"{name}.{way}", NO_LFS if name == "filter.lfs" else "cat")
            for name in filters
            for way in ("clean", "smudge")
        ]
        required = [(f"{name}.required", "true") for name in filters]
        return config_text([*self.format, *defaults, *passed, *required, *FOR_A_COPY, *_UNATTENDED])


def config_text(settings: list[Setting]) -> str:
    return "".join(_lines(settings))


def _lines(settings: list[Setting]) -> Iterator[str]:
    for key, value in settings:
        section, _, rest = key.partition(".")
        inner, _, name = rest.rpartition(".")
        yield f"[{section} {_quoted(inner)}]\n" if inner else f"[{section}]\n"
        yield f"\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
