"""One running language server, kept in sync with the files on disk."""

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
from strut.code.lsp.line_index import LineIndex
from strut.code.lsp.rpc import OUTDATED, RequestRejected, RpcConnection
from strut.code.syntax.languages import language_of
from strut.workspace import Workspace
from strut.workspace.scan import Stamp, stamp_of

QUIET_SECONDS = 0.3
"""A server can't signal that it has finished. It counts as finished after this much idle time."""
MOST_OPEN = 200
CREATED, CHANGED, DELETED = 1, 2, 3
_DIALECTS = {".tsx": "typescriptreact", ".jsx": "javascriptreact"}


@dataclass
class _Document:
    lines: LineIndex
    version: int
    is_checked: bool = False
    """The server has published its diagnostics for this version."""


class LspSession:
    def __init__(self, name: str, spec: ServerSpec, process: Process, workspace: Workspace) -> None:
        self.name = name
        self.spec = spec
        self.workspace = workspace
        self.capabilities: dict[str, Any] = {}
        self.last_error = ""
        self.requested_edits: list[dict[str, Any]] = []
        """Edits that the server asked to apply. It is told that they were, and the caller applies them."""
        self.connection = RpcConnection(name, process, self._handle)
        self._documents: dict[str, _Document] = {}
        self._published: dict[str, list[dict[str, Any]]] = {}
        self._stamps: Mapping[str, Stamp] = {}
        self._work: set[object] = {"ready"} if spec.says_when_ready else set()
        self._last_active = time.monotonic()
        self._version = 0

    async def begin(self, stamps: Mapping[str, Stamp], *, is_sandboxed: bool) -> None:
        root, self._stamps = self.workspace.root, stamps
        params = {
            # A server ends when it can't find its client, which it can't from inside the sandbox.
            "processId": None if is_sandboxed else os.getpid(),
            "clientInfo": {"name": "strut"},
            "rootUri": root.as_uri(),
            "workspaceFolders": self._folders(),
            "capabilities": CAPABILITIES,
            "initializationOptions": {**self.spec.options_for(stamps), **self.spec.options},
        }
        self.capabilities = dict((await self.connection.request("initialize", params))["capabilities"])
        self.connection.notify("initialized", {})
        if self.spec.settings:
            self.connection.notify("workspace/didChangeConfiguration", {"settings": self.spec.settings})
        self._mark_active()

    async def end(self) -> None:
        with suppress(StrutError, TimeoutError):
            async with asyncio.timeout(1):
                await self.connection.request("shutdown", None)
            self.connection.notify("exit", None)
        await self.connection.close()

    def supports(self, capability: str) -> bool:
        return self.capabilities.get(f"{capability}Provider") not in (None, False)

    def sync(self, stamps: Mapping[str, Stamp]) -> None:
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
            self._mark_active()

    def is_in_sync(self, name: str) -> bool:
        """Whether the file is unchanged since the last `sync`."""
        return name not in self._stamps or self._stamps[name] == stamp_of((self.workspace.root / name).lstat())

    def open(self, name: str) -> LineIndex:
        """Send the file's current text to the server."""
        text, known = self.workspace.text(name).raw, self._documents.pop(name, None)
        if known and known.lines.text == text:
            self._documents[name] = known
            return known.lines
        self._version += 1
        self._documents[name] = _Document(lines := self.lines(text), self._version)
        document = {"uri": self.uri(name), "version": self._version}
        if known:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.connection.notify("textDocument/didChange", change)
            options = self.capabilities.get("textDocumentSync")
            if isinstance(options, dict) and options.get("save") not in (None, False):
                self.connection.notify("textDocument/didSave", self.document_params(name))
        else:
            kind = _DIALECTS.get(Path(name).suffix) or (language.name if (language := language_of(name)) else "")
            document |= {"languageId": kind, "text": text}
            self.connection.notify("textDocument/didOpen", {"textDocument": document})
        if len(self._documents) > MOST_OPEN:
            self._close(next(iter(self._documents)))
        self._mark_active()
        return lines

    async def ask(self, method: str, params: object) -> Any:
        while True:
            try:
                return await self.connection.request(method, params)
            except RequestRejected as rejection:
                if rejection.number not in OUTDATED:
                    raise
                await asyncio.sleep(QUIET_SECONDS)

    async def settled(self, seconds: float) -> bool:
        """Wait for the server's background work to finish, and return whether it did."""
        return await self._until(
            lambda: not self._work and time.monotonic() - self._last_active > QUIET_SECONDS, seconds
        )

    async def diagnostics(self, name: str, seconds: float) -> list[dict[str, Any]] | None:
        """Both pulled and published diagnostics. `None` if the server gave neither in time."""
        self.open(name)
        pulled, deadline = [], time.monotonic() + seconds
        if self.supports("diagnostic"):
            await self.settled(seconds)
            pulled = (await self.ask("textDocument/diagnostic", self.document_params(name)) or {}).get("items", [])
        else:
            timeout = min(seconds, 1) if self.spec.is_silent_when_clean else seconds
            is_checked = await self._until(lambda: self._documents[name].is_checked, timeout)
            if not is_checked and not self.spec.is_silent_when_clean:
                return None
        await self.settled(deadline - time.monotonic())
        return [*pulled, *(item for item in self._published.get(name, ()) if item not in pulled)]

    def lines(self, text: str) -> LineIndex:
        return LineIndex(text, self.capabilities.get("positionEncoding", "utf-16"))

    def document_params(self, name: str) -> dict[str, Any]:
        return {"textDocument": {"uri": self.uri(name)}}

    def uri(self, name: str) -> str:
        return (self.workspace.root / name).as_uri()

    def name_of(self, uri: str) -> str:
        """The path in the workspace; an absolute path if it is outside; the URI itself if it is not a file."""
        if (parts := urlparse(uri)).scheme != "file":
            return uri
        path = Path(os.path.normpath(os.fsdecode(unquote_to_bytes(parts.path))))
        return str(path.relative_to(self.workspace.root) if path.is_relative_to(self.workspace.root) else path)

    async def _until(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            if self.connection.exit_error:
                raise self.connection.exit_error
            await asyncio.sleep(0.02)
        return condition()

    def _close(self, name: str) -> None:
        self._documents.pop(name, None)
        self.connection.notify("textDocument/didClose", self.document_params(name))

    def _mark_active(self) -> None:
        self._last_active = time.monotonic()

    def _folders(self) -> list[dict[str, str]]:
        return [{"uri": self.workspace.root.as_uri(), "name": self.workspace.root.name}]

    def _handle(self, method: str, params: Any) -> Any:
        match method, params:
            case "textDocument/publishDiagnostics", {"uri": uri, "diagnostics": diagnostics}:
                document = self._documents.get(name := self.name_of(uri))
                if document and params.get("version") in {None, 0, document.version}:
                    self._published[name], document.is_checked = diagnostics, True
                    self._mark_active()
            case "$/progress", {"token": token, "value": {"kind": "begin" | "end" as kind}}:
                self._track_work(token, is_over=kind == "end")
            case "experimental/serverStatus", {"quiescent": is_over}:
                self._track_work("ready", is_over=is_over)
            case "language/status", {"type": "ServiceReady"}:
                self._track_work("ready", is_over=True)
            case "window/logMessage" | "window/showMessage", {"type": 1, "message": message}:
                self.last_error = one_line(redact(message))[:200]
            case _:
                return self._reply(method, params)
        return None

    def _reply(self, method: str, params: Any) -> Any:
        match method, params:
            case "workspace/configuration", {"items": items}:
                return [_section(self.spec.settings, item.get("section")) for item in items]
            case "workspace/workspaceFolders", _:
                return self._folders()
            case "workspace/applyEdit", {"edit": edit}:
                self.requested_edits.append(edit)
                return {"applied": True}
            case "client/registerCapability", {"registrations": registrations}:
                self.capabilities |= {f"{item['method'].partition('/')[2]}Provider": True for item in registrations}
        return None

    def _track_work(self, work: object, *, is_over: bool) -> None:
        (self._work.discard if is_over else self._work.add)(work)
        self._mark_active()


def _section(settings: Any, path: str | None) -> Any:
    for key in path.split(".") if path else ():
        settings = settings.get(key) if isinstance(settings, Mapping) else None
    return settings or None
