"""Convert a server's `WorkspaceEdit`s into changes of whole files. Nothing is written here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from strut.base.errors import InputError, Refused
from strut.code.lsp.line_index import LineIndex
from strut.code.lsp.session import LspSession
from strut.workspace import Change
from strut.workspace.editable_text import EditableText


def to_changes(session: LspSession, workspace_edits: Iterable[Mapping[str, Any]]) -> list[Change]:
    """Raises `Refused` if any one of the files may not be written."""
    draft = _Draft(session)
    for edit in workspace_edits:
        plain = [{"textDocument": {"uri": uri}, "edits": edits} for uri, edits in (edit.get("changes") or {}).items()]
        for operation in edit.get("documentChanges") or plain:
            draft.apply(operation)
    return [change for change in draft.changes.values() if change.before != change.after]


def apply_text_edits(lines: LineIndex, edits: Sequence[Mapping[str, Any]], text: EditableText) -> bytes:
    """Each edit's range refers to the original text. New lines use the file's line ending."""
    spans = [
        (lines.offset(edit["range"]["start"]), lines.offset(edit["range"]["end"]), edit["newText"]) for edit in edits
    ]
    pieces, done = [], 0
    for start, end, new in sorted(spans, key=lambda span: span[:2]):
        if not done <= start <= end:
            raise InputError("the server's edits overlap")
        pieces += [text.raw[done:start], text.with_line_ends(new, start)]
        done = end
    return text.encoded("".join([*pieces, text.raw[done:]]))


class _Draft:
    def __init__(self, session: LspSession) -> None:
        self._session = session
        self.changes: dict[str, Change] = {}

    def apply(self, operation: Mapping[str, Any]) -> None:
        match operation:
            case {"kind": "create", "uri": uri}:
                self._set(uri, self._current(uri).after or b"")
            case {"kind": "delete", "uri": uri}:
                self._set(uri, None)
            case {"kind": "rename", "oldUri": old, "newUri": new}:
                if (target := self._current(new)).after is not None:
                    raise Refused(f"{target.name} already exists.")
                self._set(new, self._current(old).after)
                self._set(old, None)
            case _:
                change = self._current(uri := operation["textDocument"]["uri"])
                try:
                    text = EditableText.of(change.after or b"")
                    self._set(uri, apply_text_edits(self._session.lines(text.raw), operation["edits"], text))
                except InputError as error:
                    raise InputError(f"{change.name} can't be changed: {error}.") from None

    def _current(self, uri: str) -> Change:
        if "://" in (given := self._session.name_of(uri)):
            raise Refused(f"{given} is no file.")
        if (name := self._session.workspace.name(given)) not in self.changes:
            self.changes[name] = self._session.workspace.untouched(name)
            if not self._session.is_in_sync(name):
                raise Refused(f"{name} changed while the language server was working. Try again.")
        return self.changes[name]

    def _set(self, uri: str, after: bytes | None) -> None:
        change = self._current(uri)
        self.changes[change.name] = replace(change, after=after)
