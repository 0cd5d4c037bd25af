"""Sidecars: YAML files that hold the fields of the document beside them, such as `meta.yaml` next to `README.md`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import yaml

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.base.nesting_limits import TooComplex
from strut.base.yaml_loaders import TextLoader
from strut.index.catalog.document_metadata import key_of
from strut.index.readers import format_of

FIELDS_FROM = "fields_from"
"""The aspect that names a document's sidecar."""
LARGEST = 100_000
MOST_CANDIDATES = 4

_MAIN_DOCUMENTS = ("readme", "index", "_index")
_FOR_FIELDS = re.compile(r"[._]?(?:meta|metadata|info|about|front-?matter)", re.IGNORECASE)
_OF_DOCUMENTS = re.compile(
    r"title|status|state|tags|date|(?:author|owner|reviewer|approver|decider|editor)s?|(?:creat|updat|publish)\w*"
)
_OF_PROGRAMS = {"apiversion", "openapi", "swagger", "services", "jobs", "steps", "package", "cff_version", "baseurl"}


class Sidecar(NamedTuple):
    file: str
    data: bytes


def may_pair(file: str, size: int) -> bool:
    return size <= LARGEST or not _is_yaml(file)


def candidates(files: Iterable[str]) -> dict[str, list[str]]:
    """For each document, the YAML files that might be its sidecar by their names alone, the likeliest first."""
    by_folder: defaultdict[str, list[str]] = defaultdict(list)
    for file in files:
        by_folder[file.rpartition("/")[0]].append(file)
    pairs: defaultdict[str, list[str]] = defaultdict(list)
    for names in by_folder.values():
        if not (yamls := [PurePosixPath(name) for name in sorted(names) if _is_yaml(name)]):
            continue
        documents = [path for path in map(PurePosixPath, sorted(names)) if _is_prose(path)]
        by_stem: defaultdict[str, list[PurePosixPath]] = defaultdict(list)
        for document in documents:
            for stem in {document.name, document.stem}:
                by_stem[stem].append(document)
        main = (
            documents if len(documents) == 1 else [path for path in documents if path.stem.lower() in _MAIN_DOCUMENTS]
        )
        for path in sorted(yamls, key=lambda path: (_subject(path) not in by_stem, not _is_named_for_fields(path))):
            for document in by_stem.get(_subject(path)) or main[:1]:
                pairs[str(document)].append(str(path))
    return {document: found[:MOST_CANDIDATES] for document, found in pairs.items()}


def fields_for(file: str, sidecars: Sequence[Sidecar]) -> dict[str, object]:
    """The fields of the first that describes the document. Most YAML files beside a README configure a program."""
    document = PurePosixPath(file)
    for sidecar in sidecars:
        path, fields = PurePosixPath(sidecar.file), _mapping(sidecar.data)
        keys = {key_of(str(key)) for key in fields}
        is_named_so = _is_named_for_fields(path) or _subject(path) in {document.name, document.stem}
        if keys and not keys & _OF_PROGRAMS and (is_named_so or len(list(filter(_OF_DOCUMENTS.fullmatch, keys))) > 1):
            return fields | {FIELDS_FROM: sidecar.file}
    return {}


def _mapping(data: bytes) -> dict[str, object]:
    try:
        parsed = next(yaml.load_all(decode(data), TextLoader), None)
    except (yaml.YAMLError, TooComplex, Unreadable):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _is_yaml(file: str) -> bool:
    return file.lower().endswith((".yaml", ".yml"))


def _is_prose(path: PurePosixPath) -> bool:
    format_ = format_of(path)
    return bool(format_ and format_.family == "prose" and (path.suffix or path.name.lower() == "readme"))


def _subject(path: PurePosixPath) -> str:
    """`report` for `report.yaml` and for `report.meta.yaml`."""
    return re.sub(r"(?<=.)[._-]meta(?:data)?$", "", path.stem)


def _is_named_for_fields(path: PurePosixPath) -> bool:
    return _FOR_FIELDS.fullmatch(path.stem) is not None
