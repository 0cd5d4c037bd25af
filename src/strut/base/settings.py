"""Settings, strongest first: options, `STRUT_*` variables, the workspace's file, the user's file."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from strut.base.budget import Limits
from strut.base.errors import InputError
from strut.base.folders import STATE, user_config, user_models


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text")
    return value.strip()


def _folder(value: object) -> Path:
    return Path(_text(value)).expanduser()


def _amount(value: object) -> float:
    try:
        if (amount := float(str(value))) >= 0:
            return amount
    except ValueError:
        pass
    raise ValueError("must be a number, 0 or more")


def _count(value: object) -> int:
    if not str(value).strip().isdecimal():
        raise ValueError("must be a whole number, 0 or more")
    return int(str(value))


@dataclass(frozen=True)
class Settings:
    model: str = field(default="embedded", metadata={"parse": _text})
    models_dir: Path = field(default_factory=user_models, metadata={"parse": _folder})
    max_calls: int | None = field(default=None, metadata={"parse": _count})
    max_tokens: int | None = field(default=None, metadata={"parse": _count})
    max_seconds: float | None = field(default=None, metadata={"parse": _amount})

    @property
    def limits(self) -> Limits:
        return Limits(calls=self.max_calls, tokens=self.max_tokens, seconds=self.max_seconds)


_PARSERS = {setting.name: setting.metadata["parse"] for setting in fields(Settings)}


def load_settings(workspace: Path, options: Mapping[str, object]) -> Settings:
    values: dict[str, Any] = {}
    for origin, name, value in _weakest_first(workspace, options):
        if name not in _PARSERS:
            near = difflib.get_close_matches(name, _PARSERS, n=1)
            advice = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(_PARSERS)}."
            raise InputError(f"{origin} is not a setting. {advice}")
        try:
            values[name] = _PARSERS[name](value)
        except ValueError as error:
            raise InputError(f"{origin} {error}, but is {value!r}.") from None
    return Settings(**values)


def _weakest_first(workspace: Path, options: Mapping[str, object]) -> Iterator[tuple[str, str, object]]:
    for file in (user_config(), workspace / STATE / "config.toml"):
        yield from ((f"{name} in {file}", name, value) for name, value in _read(file).items())
    for name in _PARSERS:
        if variable := os.environ.get(f"STRUT_{name.upper()}"):
            yield f"STRUT_{name.upper()}", name, variable
    for name, option in options.items():
        if option is not None:
            yield name, name, str(option) if isinstance(option, Path) else option


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file} is not valid UTF-8 TOML: {error}.") from None
