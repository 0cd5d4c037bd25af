"""From the edits that a server proposes to changes of whole files. Nothing is written here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from strut.base.errors import InputError, Refused
from strut.code.lsp.positions import Lines
from strut.code.lsp.session import LspSession
from strut.workspace import Change
from strut.workspace.editable_text import EditableText


def changes_of(session: LspSession, proposals: Iterable[Mapping[str, Any]]) -> list[Change]:
    """`proposals` are `WorkspaceEdit`s. One file that may not be written refuses them all."""
    draft = _Draft(session)
    for proposal in proposals:
        plain = [
            {"textDocument": {"uri": uri}, "edits": edits} for uri, edits in (proposal.get("changes") or {}).items()
        ]
        for operation in proposal.get("documentChanges") or plain:
            draft.apply(operation)
    return [change for change in draft.changes.values() if change.before != change.after]


def edited(lines: Lines, edits: Sequence[Mapping[str, Any]], text: EditableText) -> bytes:
    """Each edit's range is of the text before any of them. New lines end as the file's do."""
    spans = [
        (lines.offset(each["range"]["start"]), lines.offset(each["range"]["end"]), each["newText"]) for each in edits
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
                self._set(uri, self._now(uri).after or b"")
            case {"kind": "delete", "uri": uri}:
                self._set(uri, None)
            case {"kind": "rename", "oldUri": old, "newUri": new}:
                if (target := self._now(new)).after is not None:
                    raise Refused(f"{target.name} already exists.")
                self._set(new, self._now(old).after)
                self._set(old, None)
            case _:
                change = self._now(uri := operation["textDocument"]["uri"])
                try:
                    text = EditableText.of(change.after or b"")
                    self._set(uri, edited(self._session.lines(text.raw), operation["edits"], text))
                except InputError as error:
                    raise InputError(f"{change.name} can't be changed: {error}.") from None

    def _now(self, uri: str) -> Change:
        if "://" in (given := self._session.name_of(uri)):
            raise Refused(f"{given} is no file.")
        if (name := self._session.workspace.name(given)) not in self.changes:
            self.changes[name] = self._session.workspace.untouched(name)
            if not self._session.has_seen(name):
                raise Refused(f"{name} changed while the server was at work. Try again.")
        return self.changes[name]

    def _set(self, uri: str, after: bytes | None) -> None:
        change = self._now(uri)
        self.changes[change.name] = replace(change, after=after)
