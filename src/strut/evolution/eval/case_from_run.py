"""Make a case of a past run, with what it gave as what is right."""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import yaml

from strut import Answer, Strut
from strut.base.decoding import decode
from strut.base.errors import InputError
from strut.base.folders import STATE, write_atomically
from strut.base.safe_text import listed
from strut.base.yaml_loaders import SafeLoader
from strut.evolution.eval.case_files import CaseFiles, write
from strut.evolution.eval.suite import NAMES, file_of, read_suite
from strut.workspace.path_rules import is_test

_BOOKKEEPING = {"rank", "score", "chash", "lines", "section", "text", "corpus", "page"}


def save(strut: Strut, run: str, suite: Path) -> dict[str, Any]:
    """The suite is made if there is none. The rest of its file stays as it is."""
    file = file_of(suite) if suite.exists() else suite
    if file.suffix and not file.is_dir() and file.suffix not in {".yml", ".yaml", ".jsonl"}:
        raise InputError(f"A case can be saved to a .yml or a .jsonl file, and {suite} is neither.")
    file = (file if file.suffix in {".yml", ".yaml", ".jsonl"} else file / NAMES[0]).absolute()
    before = decode(file.read_bytes()) if file.exists() else ""
    if before.strip() and run in {case.spec.id for case in read_suite(file)}:
        raise InputError(f"{suite} already has run {run}.")
    replay = strut.replay(run)
    if replay.command not in {"ask", "do"} or replay.request.get("follows") or replay.request.get("dry_run"):
        raise InputError(f"Run {run} is no question or task that stands by itself, so it can't be a case.")
    case = {"id": run} | (_of_task if replay.command == "do" else _of_question)(strut, run, file.parent)
    file.parent.mkdir(parents=True, exist_ok=True)
    end = "\r\n" if before and b"\r" in file.read_bytes() else "\n"
    write_atomically(file, _appended(before, case, is_yaml=file.suffix != ".jsonl").replace("\n", end))
    return case


def _of_question(strut: Strut, run: str, folder: Path) -> dict[str, Any]:
    if (replay := strut.replay(run)).status != "completed":
        raise InputError(f"Run {run} gave no answer to expect. Write its case yourself.")
    answer, request = cast(Answer, strut.resume(run)).model_dump(mode="json"), replay.request
    scope = answer["plan"]["bindings"].get("scope", {})
    roots = [path for name, paths in strut.corpora().items() if name in scope.get("corpora", [name]) for path in paths]
    case = {"ask": request["text"], "paths": [os.path.relpath(path, folder) for path in roots]}
    # These are given even if empty, or the suite's defaults would hold.
    case |= {"where": request["where"] or None, "bindings": request["bindings"]}
    rows = [{name: value for name, value in row.items() if name not in _BOOKKEEPING} for row in answer["rows"]]
    is_exact = (
        not any(each["kind"] in {"cited", "inferred"} for each in answer["statements"]) and not answer["estimate"]
    )
    if (is_exact and all(rows)) or not answer["citations"]:
        return case | {"rows": rows}
    return case | {"cites": list(dict.fromkeys(each["document"] for each in answer["citations"]))}


def _of_task(strut: Strut, run: str, folder: Path) -> dict[str, Any]:
    """Its project is the workspace with the run undone. The tests are as the run left them."""
    if not (verify := (replay := strut.replay(run)).request["verify"]):
        raise InputError(f"Run {run} had no --verify command, so nothing could grade it.")
    after = CaseFiles.of({".": strut.workspace}).files
    with TemporaryDirectory(prefix="strut-case-") as copy:
        write(after, Path(copy))
        for name in after:
            shutil.copymode(strut.workspace / name, Path(copy, name))
        shutil.copytree(
            strut.workspace / STATE,
            Path(copy, STATE),
            ignore=shutil.ignore_patterns("index.db*", "servers", "copy-*", "*.lock", "locks"),
        )
        with Strut(copy, model="none") as past:
            can_undo = any(each.run == run and each.can_undo for each in past.runs())
            if kept := [name for name in past.undo(run, yes=True).kept if name in replay.changes] if can_undo else []:
                raise InputError(f"{listed(kept[:3])} changed after run {run}, so its project can't be had as it was.")
        before = CaseFiles.of({".": Path(copy)}).files
    projects = folder.resolve() / "projects"
    write(
        {name: file for name, file in before.items() if not (strut.workspace / name).is_relative_to(projects)},
        projects / run,
    )
    hidden = {
        name: after[name].data.decode(errors="replace")
        for name in replay.changes
        if is_test(name) and name in after and replay.status == "completed"
    }
    return {"do": replay.request["text"], "project": f"projects/{run}", "verify": verify} | (
        {"hidden": hidden} if hidden else {}
    )


def _appended(before: str, case: dict[str, Any], *, is_yaml: bool) -> str:
    head = before.rstrip("\n") + "\n" * bool(before.strip())
    if not is_yaml:
        return f"{head}{json.dumps(case, ensure_ascii=False)}\n"
    lines = yaml.safe_dump([case], sort_keys=False, allow_unicode=True, width=120).splitlines(keepends=True)
    if (top := yaml.compose(head, SafeLoader)) is None:
        return head + "".join(lines)
    cases = (
        next(value for key, value in top.value if key.value == "cases") if isinstance(top, yaml.MappingNode) else top
    )
    if not isinstance(cases, yaml.SequenceNode) or cases.flow_style:
        raise InputError("The suite's cases are in brackets. Write them as a list with dashes, to have one added.")
    end = cases.end_mark.index - cases.end_mark.column
    return (
        head[:end]
        + "".join(" " * cases.start_mark.column + line if line.strip() else line for line in lines)
        + head[end:]
    )
