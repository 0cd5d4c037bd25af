"""Take the sting out of what a command has planted. It is renamed, and so nothing is lost."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from strut.workspace.cover import CACHE_TAG, Cover
from strut.workspace.paths import ENVIRONMENTS, RUN_BY_THE_HOST
from strut.workspace.survey import Survey, parents


class Bounds(NamedTuple):
    """What was closed to a command, by name."""

    protected: list[str]
    hidden: list[str]
    guarded: list[str]

    @classmethod
    def of(cls, survey: Survey, cover: Cover) -> Self:
        return cls(_names(survey, survey.protected), _names(survey, survey.hidden), sorted(cover.guarded))


def disarm(before: Bounds, after: Survey, until: int | None) -> list[str]:
    """Returns a note on each. What was made later than `until` is not the command's."""
    notes = []
    for name, why in _planted(before, after):
        path, new = after.root / name, f"{Path(name).name}-from-sandbox-{secrets.token_hex(2)}"
        with suppress(FileNotFoundError):
            if until is None or path.lstat().st_ctime_ns <= until:
                path.rename(path.with_name(new))
                notes.append(f"{name} was renamed to {new}, since {why}.")
    return notes


def newly_hidden(before: Survey, after: Survey) -> list[str]:
    made = sorted({*_names(after, after.hidden)} - {*_names(before, before.hidden)})
    return [f"{name} was made, and is hidden as a secret." for name in made]


def _planted(before: Bounds, after: Survey) -> Iterator[tuple[str, str]]:
    for name in sorted({*_names(after, after.protected)} - {*before.protected}):
        if Path(name).name.casefold() in RUN_BY_THE_HOST:
            yield name, "the host would obey it"
        elif any(each.startswith(f"{name}/") for each in (*before.hidden, *before.protected, *before.guarded)):
            marks = (f"{name}/{mark}" for mark in ENVIRONMENTS)
            yield from ((mark, "it would uncover what is in its folder") for mark in marks)
    for folder in sorted({each for name in before.guarded for each in parents(name.rstrip("/"))}):
        if CACHE_TAG in after.folders.get(folder, ()):
            yield folder + CACHE_TAG, "it would have what can't be undone pass for a cache"


def _names(survey: Survey, paths: list[Path]) -> list[str]:
    return [path.relative_to(survey.root).as_posix() for path in paths]
