"""Read the YAML files that users write: plans and agents."""

import json
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator

from strut.base.decoding import decode
from strut.base.errors import InputError, Unreadable
from strut.base.folders import short_path
from strut.base.nesting_limits import TooComplex
from strut.base.yaml_loaders import SafeLoader

MAX_CHARACTERS = 200_000
MAX_VALUES = 50_000


def _split_commas(value: object) -> object:
    return [word.strip() for word in value.split(",") if word.strip()] if isinstance(value, str) else value


CommaList = Annotated[list[str], BeforeValidator(_split_commas)]


def yaml_files_in(folder: Path) -> list[Path]:
    return sorted(file for pattern in ("*.yml", "*.yaml") for file in folder.glob(pattern))


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return decode(opened.read(4 * MAX_CHARACTERS + 4))
    except (OSError, Unreadable) as error:
        raise InputError(f"{short_path(str(file))} can't be read: {error}.") from None


def load_mapping(text: str, origin: str, kind: str, newest: int) -> dict[str, Any]:
    """`origin` names the source in errors. `newest` is the latest format version that can be read."""
    if not isinstance(document := _load(text, origin), dict):
        raise InputError(f"{origin} is not {kind}: it must be a mapping of keys to values.")
    if isinstance(version := document.get("version"), int) and version > newest:
        raise InputError(
            f"{origin} has format {version}, and this Strut reads up to {newest}. Upgrade Strut to use it."
        )
    return document


def _load(text: str, origin: str) -> Any:
    """Parse YAML into JSON values. They are counted, because aliases can expand a short file enormously."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{origin} is longer than the limit of {MAX_CHARACTERS:,} characters.")
    try:
        waiting = [document := yaml.load(text, SafeLoader)]
        for _ in range(MAX_VALUES):
            if not waiting:
                return json.loads(json.dumps(document, default=str, skipkeys=True))
            part = waiting.pop()
            waiting += part.values() if isinstance(part, dict) else part if isinstance(part, list | tuple) else ()
    except TooComplex as cause:
        raise InputError(f"{origin} {cause}.") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from None
    raise InputError(f"{origin} has more than the limit of {MAX_VALUES:,} parts, once its aliases are expanded.")
