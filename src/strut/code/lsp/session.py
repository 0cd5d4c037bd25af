"""One running server, kept in step with the files on disk, whoever changed them."""

import asyncio
import os
import time
from asyncio.subprocess import Process
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlparse

from strut.base.errors import StrutError
from strut.base.safe_text import one_line
from strut.base.secrets import redact
from strut.code.lsp.capabilities import CAPABILITIES
from strut.code.lsp.known_servers import ServerSpec
from strut.code.lsp.positions import Lines
from strut.code.lsp.rpc import OUTDATED, RequestRejected, RpcConnection
from strut.code.syntax.languages import language_of
from strut.workspace import Workspace
from strut.workspace.scan import Stamp, stamp_of

QUIET_SECONDS = 0.3
"""A server has no way to say that it has said all. It is taken to have, once it has been idle for this long."""
MOST_OPEN = 200
CREATED, CHANGED, DELETED = 1, 2, 3
_DIALECTS = {".tsx": "typescriptreact", ".jsx": "javascriptreact"}


@dataclass
class _Document:
    lines: Lines
    version: int
    is_checked: bool = False
    """The server has published its diagnostics for this version."""


class LspSession:
    def __init__(self, name: str, row: ServerSpec, process: Process, workspace: Workspace) -> None:
        self.name = name
        self.row = row
        self.workspace = workspace
        self.capabilities: dict[str, Any] = {}
        self.complaint = ""
        """The last error that it logged."""
        self.asked_edits: list[dict[str, Any]] = []
        """What the server has asked to have applied. It is told yes, and the caller does it."""
        self.connection = RpcConnection(name, process, self._hear)
        self._documents: dict[str, _Document] = {}
        self._published: dict[str, list[dict[str, Any]]] = {}
        self._stamps: Mapping[str, Stamp] = {}
        self._work: set[object] = {"ready"} if row.says_when_ready else set()
        self._last_stir = time.monotonic()
        self._version = 0

    async def begin(self, stamps: Mapping[str, Stamp], *, is_sandboxed: bool) -> None:
        root, self._stamps = self.workspace.root, stamps
        greeting = {
            # A server ends when it can't find its client, which it can't from inside the sandbox.
            "processId": None if is_sandboxed else os.getpid(),
            "clientInfo": {"name": "strut"},
            "rootUri": root.as_uri(),
            "workspaceFolders": self._folders(),
            "capabilities": CAPABILITIES,
            "initializationOptions": {**self.row.options_for(stamps), **self.row.options},
        }
        self.capabilities = dict((await self.connection.request("initialize", greeting))["capabilities"])
        self.connection.notify("initialized", {})
        if self.row.settings:
            self.connection.notify("workspace/didChangeConfiguration", {"settings": self.row.settings})
        self._stir()

    async def end(self) -> None:
        with suppress(StrutError, TimeoutError):
            await asyncio.wait_for(self.connection.request("shutdown", None), 1)
            self.connection.notify("exit", None)
        await self.connection.close()

    def offers(self, capability: str) -> bool:
        return self.capabilities.get(f"{capability}Provider") not in (None, False)

    def catch_up(self, stamps: Mapping[str, Stamp]) -> None:
        before, self._stamps = self._stamps, stamps
        changes = {
            name: CHANGED if name in before else CREATED for name, stamp in stamps.items() if before.get(name) != stamp
        }
        changes |= dict.fromkeys(before.keys() - stamps.keys(), DELETED)
        for name in list(self._documents):
            if name in changes or name not in stamps:
                try:
                    self.open(name)
                except (StrutError, OSError):
                    self._close(name)
        if changes:
            events = [{"uri": self.uri(name), "type": kind} for name, kind in changes.items()]
            self.connection.notify("workspace/didChangeWatchedFiles", {"changes": events})
            self._stir()

    def has_seen(self, name: str) -> bool:
        """Whether the file is still as it was when the server last caught up."""
        return name not in self._stamps or self._stamps[name] == stamp_of((self.workspace.root / name).lstat())

    def open(self, name: str) -> Lines:
        """Show the server the file as it is now."""
        text, known = self.workspace.text(name).raw, self._documents.pop(name, None)
        if known and known.lines.text == text:
            self._documents[name] = known
            return known.lines
        self._version += 1
        self._documents[name] = _Document(lines := self.lines(text), self._version)
        document = {"uri": self.uri(name), "version": self._version}
        if known:
            self.connection.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
            )
            if isinstance(sync := self.capabilities.get("textDocumentSync"), dict) and sync.get("save") not in (
                None,
                False,
            ):
                self.connection.notify("textDocument/didSave", self.about(name))
        else:
            kind = _DIALECTS.get(Path(name).suffix) or (language.name if (language := language_of(name)) else "")
            self.connection.notify(
                "textDocument/didOpen", {"textDocument": document | {"languageId": kind, "text": text}}
            )
        if len(self._documents) > MOST_OPEN:
            self._close(next(iter(self._documents)))
        self._stir()
        return lines

    async def ask(self, method: str, params: object) -> Any:
        while True:
            try:
                return await self.connection.request(method, params)
            except RequestRejected as declined:
                if declined.number not in OUTDATED:
                    raise
                await asyncio.sleep(QUIET_SECONDS)

    async def settled(self, seconds: float) -> bool:
        """Wait for the server to finish what it does in the background, and say whether it has."""
        return await self._until(lambda: not self._work and time.monotonic() - self._last_stir > QUIET_SECONDS, seconds)

    async def diagnostics(self, name: str, seconds: float) -> list[dict[str, Any]] | None:
        """Those that it gives when asked, with those that it has published. `None` if it has done neither in time."""
        self.open(name)
        pulled, deadline = [], time.monotonic() + seconds
        if self.offers("diagnostic"):
            await self.settled(seconds)
            pulled = (await self.ask("textDocument/diagnostic", self.about(name)) or {}).get("items", [])
        else:
            patience = min(seconds, 1) if self.row.is_silent_when_clean else seconds
            if not (
                await self._until(lambda: self._documents[name].is_checked, patience) or self.row.is_silent_when_clean
            ):
                return None
        await self.settled(deadline - time.monotonic())
        return [*pulled, *(each for each in self._published.get(name, ()) if each not in pulled)]

    def lines(self, text: str) -> Lines:
        return Lines(text, self.capabilities.get("positionEncoding", "utf-16"))

    def about(self, name: str) -> dict[str, Any]:
        return {"textDocument": {"uri": self.uri(name)}}

    def uri(self, name: str) -> str:
        return (self.workspace.root / name).as_uri()

    def name_of(self, uri: str) -> str:
        """An absolute path if it is outside the workspace, and the URI itself if it is no file."""
        if (parts := urlparse(uri)).scheme != "file":
            return uri
        path = Path(os.path.normpath(os.fsdecode(unquote_to_bytes(parts.path))))
        return str(path.relative_to(self.workspace.root) if path.is_relative_to(self.workspace.root) else path)

    async def _until(self, is_so: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not is_so() and time.monotonic() < deadline:
            if self.connection.ending:
                raise self.connection.ending
            await asyncio.sleep(0.02)
        return is_so()

    def _close(self, name: str) -> None:
        self._documents.pop(name, None)
        self.connection.notify("textDocument/didClose", self.about(name))

    def _stir(self) -> None:
        self._last_stir = time.monotonic()

    def _folders(self) -> list[dict[str, str]]:
        return [{"uri": self.workspace.root.as_uri(), "name": self.workspace.root.name}]

    def _hear(self, method: str, params: Any) -> Any:
        match method, params:
            case "textDocument/publishDiagnostics", {"uri": uri, "diagnostics": found}:
                document = self._documents.get(name := self.name_of(uri))
                if document and params.get("version") in {None, 0, document.version}:
                    self._published[name], document.is_checked = found, True
                    self._stir()
            case "$/progress", {"token": token, "value": {"kind": "begin" | "end" as kind}}:
                self._note(token, is_over=kind == "end")
            case "experimental/serverStatus", {"quiescent": is_over}:
                self._note("ready", is_over=is_over)
            case "language/status", {"type": "ServiceReady"}:
                self._note("ready", is_over=True)
            case "window/logMessage" | "window/showMessage", {"type": 1, "message": message}:
                self.complaint = one_line(redact(message))[:200]
            case _:
                return self._answer(method, params)
        return None

    def _answer(self, method: str, params: Any) -> Any:
        match method, params:
            case "workspace/configuration", {"items": items}:
                return [_section(self.row.settings, item.get("section")) for item in items]
            case "workspace/workspaceFolders", _:
                return self._folders()
            case "workspace/applyEdit", {"edit": edit}:
                self.asked_edits.append(edit)
                return {"applied": True}
            case "client/registerCapability", {"registrations": registrations}:
                self.capabilities |= {f"{each['method'].partition('/')[2]}Provider": True for each in registrations}
        return None

    def _note(self, work: object, *, is_over: bool) -> None:
        (self._work.discard if is_over else self._work.add)(work)
        self._stir()


def _section(settings: Any, path: str | None) -> Any:
    for key in path.split(".") if path else ():
        settings = settings.get(key) if isinstance(settings, Mapping) else None
    return settings or None
