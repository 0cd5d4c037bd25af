"""Read a suite: a YAML or JSONL file of cases, or a folder in the BEIR layout."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import yaml
from pydantic import ValidationError

from strut.base.data_model import explain
from strut.base.decoding import decode
from strut.base.errors import InputError, Unreadable
from strut.base.folders import short_path
from strut.base.nesting_limits import TooComplex
from strut.base.yaml_loaders import SafeLoader
from strut.evolution.eval.case_files import CaseFiles
from strut.evolution.eval.cases import KEYS, Case, Spec
from strut.index.catalog.where import parse

LARGEST_FILE = 100_000_000
NAMES = ("suite.yml", "suite.yaml", "suite.jsonl", "cases.yml", "cases.jsonl")
JUDGMENTS = ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv", "qrels/train.tsv")

RawCase = tuple[str, Any]
"""Where a case is in its file, and its unvalidated fields."""


def read_suite(path: Path) -> list[Case]:
    if (file := file_of(path)).is_dir():
        folder, raw_cases = file, _beir(file)
    else:
        folder, raw_cases = file.parent, _records(file) if file.suffix in {".jsonl", ".ndjson"} else _yaml(file)
    read_files = cache(lambda *pairs: CaseFiles.of({name: folder / Path(given).expanduser() for name, given in pairs}))
    cases: dict[str, Case] = {}
    for number, (place, given) in enumerate(raw_cases, 1):
        try:
            spec = Spec.model_validate(given)
            if (name := spec.id or str(number)) in cases:
                raise InputError(f"another case has the id {name}")
            corpora = [(f"{at}/{(folder / corpus).resolve().name}", corpus) for at, corpus in enumerate(spec.paths)]
            sources = [(".", spec.project)] if spec.project else corpora
            parse(spec.where or "")
            spec = spec.but(
                relevant={_document(name, spec, folder): grade for name, grade in spec.relevant.items()},
                cites=[_document(name, spec, folder) for name in spec.cites],
            )
            plan = _text(folder / spec.plan) if spec.plan and spec.plan.endswith((".yml", ".yaml", ".json")) else ""
            cases[name] = Case(spec.but(id=name), read_files(*sources), plan)
        except (ValidationError, InputError) as error:
            why = explain(error).replace("Value error, ", "") if isinstance(error, ValidationError) else str(error)
            raise InputError(f"{place}: {why.rstrip('.')}.") from None
    if not cases:
        raise InputError(f"{path} has no cases.")
    return list(cases.values())


def _document(name: str, spec: Spec, folder: Path) -> str:
    """A document's path within its corpus. The suite may put the corpus's folder before it."""
    for corpus in spec.paths:
        prefix = f"{PurePosixPath(corpus)}/"
        if name.startswith(prefix) and not (folder / corpus / name).exists():
            return name.removeprefix(prefix)
    return name


def file_of(path: Path) -> Path:
    """The suite's file, or the folder itself if it is in the BEIR layout."""
    if not path.exists():
        raise InputError(f"There is no suite {path}.")
    return next((path / name for name in NAMES if (path / name).is_file()), path)


def _yaml(file: Path) -> Iterator[RawCase]:
    """A list of cases, or `cases` and `defaults`. Each case takes the defaults that apply to its kind."""
    loader, name = SafeLoader(_text(file)), short_path(str(file))
    try:
        top = loader.get_single_node()
        parts = {key.value: value for key, value in top.value} if isinstance(top, yaml.MappingNode) else {"cases": top}
        listed = parts.pop("cases", None)
        defaults = loader.construct_document(parts.pop("defaults")) if "defaults" in parts else {}
        if parts or not isinstance(defaults, dict) or not (top is None or isinstance(listed, yaml.SequenceNode)):
            raise InputError(f"{name} must be a list of cases, or have `cases` and optionally `defaults`.")
        if unknown := defaults.keys() - Spec.model_fields.keys():
            raise InputError(f"{name}: the default {unknown.pop()} is not a field of a case.")
        for node in listed.value if listed else ():
            if isinstance(case := loader.construct_document(node), dict):
                taken = {key for kind, keys in KEYS.items() if kind in case for key in " ".join(keys).split()}
                case = {key: value for key, value in defaults.items() if key in taken} | case
            yield _place(file, node.start_mark.line + 1), case
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{_place(file, line)}: {error.problem}.") from None
    except TooComplex as cause:
        raise InputError(f"{name} {cause}.") from None
    except (yaml.YAMLError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{name} is not valid YAML: {error}.") from None


def _records(file: Path) -> Iterator[RawCase]:
    for number, line in enumerate(_text(file).split("\n"), 1):
        try:
            if line.strip() and not line.lstrip().startswith(("#", "//")):
                yield _place(file, number), json.loads(line.strip().removesuffix(","))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{_place(file, number)}: it is not JSON ({getattr(error, 'msg', error)}).") from None


def _beir(folder: Path) -> Iterator[RawCase]:
    """A query with no relevant document can't be scored, and is left out."""
    if (judgments := next((folder / name for name in JUDGMENTS if (folder / name).is_file()), None)) is None:
        raise InputError(
            f"{folder} has no {NAMES[0]}, and is not in the BEIR layout: corpus.jsonl, queries.jsonl and qrels.tsv."
        )
    grades: defaultdict[str, dict[str, float]] = defaultdict(dict)
    rows = [(number, line) for number, line in enumerate(_text(judgments).split("\n"), 1) if line.strip()]
    for number, line in rows:
        try:
            cells = line.strip().split("\t" if "\t" in line else None)
            query, *_, document, grade = (cell.strip().strip('"') for cell in cells)
            grades[query][document] = max(0, float(grade))
        except ValueError:
            if number != rows[0][0]:
                place = _place(judgments, number)
                raise InputError(f"{place}: it must have a query, a document and a grade.") from None
    for place, record in _records(folder / "queries.jsonl"):
        if not isinstance(record, dict) or not {"_id", "id"} & record.keys():
            raise InputError(f"{place}: it must have an _id and a text.")
        name, text = str(record.get("_id", record.get("id"))), record.get("text", "")
        if any(grades[name].values()):
            yield place, {"id": name, "search": text, "paths": "corpus.jsonl", "relevant": grades[name]}


def _text(file: Path) -> str:
    if not file.is_file() or file.stat().st_size > LARGEST_FILE:
        raise InputError(f"There is no file {short_path(str(file))} of at most {LARGEST_FILE // 10**6} MB.")
    try:
        return decode(file.read_bytes())
    except Unreadable as error:
        raise InputError(f"{short_path(str(file))} is not text: {error}.") from None


def _place(file: Path, line: int) -> str:
    return f"{short_path(str(file))}, line {line}"
