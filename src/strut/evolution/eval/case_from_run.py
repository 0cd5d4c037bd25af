"""Save a past run as a case, with its result as the expected one."""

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
    """Append the case to the suite, which is created if needed. The rest of its file is unchanged."""
    file = file_of(suite) if suite.exists() else suite
    if file.suffix and not file.is_dir() and file.suffix not in {".yml", ".yaml", ".jsonl"}:
        raise InputError(f"A case can be saved to a .yml or a .jsonl file, and {suite} is neither.")
    file = (file if file.suffix in {".yml", ".yaml", ".jsonl"} else file / NAMES[0]).absolute()
    before = decode(file.read_bytes()) if file.exists() else ""
    if before.strip() and run in {case.spec.id for case in read_suite(file)}:
        raise InputError(f"{suite} already has run {run}.")
    replay = strut.replay(run)
    if replay.command not in {"ask", "do"} or replay.request.get("follows") or replay.request.get("dry_run"):
        raise InputError(
            f"Run {run} can't be a case. Choose an `ask` or `do` run that is not a follow-up or a dry run."
        )
    case = {"id": run} | (_task_case if replay.command == "do" else _question_case)(strut, run, file.parent)
    file.parent.mkdir(parents=True, exist_ok=True)
    end = "\r\n" if before and b"\r" in file.read_bytes() else "\n"
    write_atomically(file, _appended(before, case, is_yaml=file.suffix != ".jsonl").replace("\n", end))
    return case


def _question_case(strut: Strut, run: str, folder: Path) -> dict[str, Any]:
    if (replay := strut.replay(run)).status != "completed":
        raise InputError(f"Run {run} gave no answer to expect. Write its case yourself.")
    answer, request = cast(Answer, strut.resume(run)).model_dump(mode="json"), replay.request
    scope = answer["plan"]["bindings"].get("scope", {})
    roots = [path for name, paths in strut.corpora().items() if name in scope.get("corpora", [name]) for path in paths]
    case = {"ask": request["text"], "paths": [os.path.relpath(path, folder) for path in roots]}
    # These are given even if empty, or the suite's defaults would hold.
    case |= {"where": request["where"] or None, "bindings": request["bindings"]}
    rows = [{name: value for name, value in row.items() if name not in _BOOKKEEPING} for row in answer["rows"]]
    is_exact = not answer["estimate"] and not any(
        item["kind"] in {"cited", "inferred"} for item in answer["statements"]
    )
    if (is_exact and all(rows)) or not answer["citations"]:
        return case | {"rows": rows}
    return case | {"cites": list(dict.fromkeys(citation["document"] for citation in answer["citations"]))}


def _task_case(strut: Strut, run: str, folder: Path) -> dict[str, Any]:
    """The case's project is the workspace with the run undone. Its tests are as the run left them."""
    replay = strut.replay(run)
    if not (verify := replay.request["verify"]):
        raise InputError(f"Run {run} had no --verify command, so nothing could grade it.")
    after = CaseFiles.of({".": strut.workspace}).files
    with TemporaryDirectory(prefix="strut-case-") as copy:
        write(after, Path(copy))
        for name in after:
            shutil.copymode(strut.workspace / name, Path(copy, name))
        unneeded = shutil.ignore_patterns("index.db*", "servers", "copy-*", "*.lock", "locks")
        shutil.copytree(strut.workspace / STATE, Path(copy, STATE), ignore=unneeded)
        with Strut(copy, model="none") as past:
            can_undo = any(summary.run == run and summary.can_undo for summary in past.runs())
            if (
                conflicts := [name for name in past.undo(run, yes=True).kept if name in replay.changes]
                if can_undo
                else []
            ):
                raise InputError(f"{listed(conflicts[:3])} changed after run {run}, so its project can't be restored.")
        before = CaseFiles.of({".": Path(copy)}).files
    projects = folder.resolve() / "projects"
    files = {name: file for name, file in before.items() if not (strut.workspace / name).is_relative_to(projects)}
    write(files, projects / run)
    hidden = {
        name: after[name].data.decode(errors="replace")
        for name in replay.changes
        if is_test(name) and name in after and replay.status == "completed"
    }
    case = {"do": replay.request["text"], "project": f"projects/{run}", "verify": verify}
    return case | {"hidden": hidden} if hidden else case


def _appended(before: str, case: dict[str, Any], *, is_yaml: bool) -> str:
    head = before.rstrip("\n") + ("\n" if before.strip() else "")
    if not is_yaml:
        return f"{head}{json.dumps(case, ensure_ascii=False)}\n"
    lines = yaml.safe_dump([case], sort_keys=False, allow_unicode=True, width=120).splitlines(keepends=True)
    if (top := yaml.compose(head, SafeLoader)) is None:
        return head + "".join(lines)
    cases = top
    if isinstance(top, yaml.MappingNode):
        cases = next(value for key, value in top.value if key.value == "cases")
    if not isinstance(cases, yaml.SequenceNode) or cases.flow_style:
        raise InputError(
            "The suite's cases are a YAML list in brackets. To add one, rewrite them as a list with dashes."
        )
    end = cases.end_mark.index - cases.end_mark.column
    indented = "".join(" " * cases.start_mark.column + line if line.strip() else line for line in lines)
    return head[:end] + indented + head[end:]
