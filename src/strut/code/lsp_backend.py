"""Answer code queries with a language server."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from strut.base.errors import InputError, Refused, StrutError
from strut.base.safe_text import encodable, listed, one_line
from strut.code.lsp.capabilities import SYMBOL_KINDS
from strut.code.lsp.line_index import LineIndex, Position
from strut.code.lsp.rpc import RequestRejected, ServerError
from strut.code.lsp.session import MOST_OPEN, LspSession
from strut.code.lsp.workspace_edits import to_changes
from strut.code.position import WORD, SymbolPosition
from strut.code.results import SEVERITIES, Location
from strut.code.syntax.parsed_file import LONGEST_LINE
from strut.workspace import Change

Json = Mapping[str, Any]

LONGEST_PREAMBLE = 100

_CALLABLE = {"function", "method", "constructor"}


@dataclass
class LspBackend:
    """Serves one query. `notes` collects warnings to show with the answer."""

    session: LspSession
    notes: list[str] = field(default_factory=list)
    _lines: dict[str, LineIndex] = field(default_factory=dict)

    async def open_files(self, paths: Sequence[str]) -> None:
        """Open those of `paths` that the server would miss, or would decode wrongly from the disk."""
        session = self.session
        needs_all = session.spec.knows_only_open_files
        unseen = [name for name in paths if needs_all or not session.workspace.text(name).is_plain]
        if len(unseen) >= MOST_OPEN:
            self.notes.append(
                f"Without build files, {session.name} sees only {MOST_OPEN - 1} of the {len(unseen):,} files that have this name."
            )
        for name in unseen[: MOST_OPEN - 1]:
            session.open(name)
        for name in unseen[: MOST_OPEN - 1] if session.supports("documentSymbol") else ():
            await session.ask("textDocument/documentSymbol", session.document_params(name))

    async def definition(self, target: SymbolPosition) -> list[Location]:
        reply = await self._request_at("definition", target) or []
        return self._locations([reply] if isinstance(reply, Mapping) else reply, target.name)

    async def references(self, target: SymbolPosition) -> list[Location]:
        """Includes the definition, which some servers always leave out."""
        uses = self._locations(
            await self._request_at("references", target, context={"includeDeclaration": True}) or [], target.name
        )
        here = self._location(target.path, self._text(target.path).position(target.line, target.column), target.name)
        definitions = await self.definition(target) or ([here] if uses else [])
        return sorted({*uses, *definitions}, key=attrgetter("path", "line", "column"))

    async def hover(self, target: SymbolPosition) -> list[Location]:
        contents = (await self._request_at("hover", target) or {}).get("contents") or []
        items = contents if isinstance(contents, list) else [contents]
        parts = (item if isinstance(item, str) else item["value"] for item in items)
        text = encodable("\n\n".join(filter(None, parts)).strip())
        return [Location(target.path, target.line, target.column, target.name, text=text)] if text else []

    async def symbols(self, path: str) -> list[Location]:
        symbols = self._symbols(await self._request("documentSymbol", path) or [], path, "")
        return sorted(symbols, key=attrgetter("line", "column"))

    async def search(self, query: str) -> list[Location]:
        await self._ready("workspaceSymbol")
        symbols = self._symbols(await self.session.ask("workspace/symbol", {"query": query}) or [], "", "")
        return [symbol for symbol in symbols if not symbol.path.startswith("/") and "://" not in symbol.path]

    async def diagnostics(self, path: str, seconds: float | None = None) -> list[Location]:
        reported = await self.session.diagnostics(path, seconds or self.session.spec.timeout * 0.8)
        if reported is None:
            raise ServerError(f"{self.session.name} has not reported diagnostics for {path}.")
        locations = (
            Location(
                path,
                *self._text(path).place(item["range"]["start"]),
                str(item.get("code") or item.get("source") or ""),
                SEVERITIES[(item.get("severity") or 1) - 1],
                text=one_line(item["message"]),
            )
            for item in reported
        )
        return sorted(set(locations), key=attrgetter("line", "column", "text"))

    async def rename(self, target: SymbolPosition, new: str) -> list[Change]:
        try:
            proposal = await self._request_at("rename", target, newName=new)
        except RequestRejected as rejection:
            raise Refused(f"{target.name} was not renamed. {rejection}") from None
        if self.notes:
            raise Refused(f"{target.name} was not renamed, since some of its uses could be missed. {self.notes[0]}")
        if not (changes := to_changes(self.session, [proposal or {}])):
            raise InputError(
                f"{self.session.name} finds nothing to rename at {target.path}:{target.line}:{target.column}."
            )
        return changes

    async def actions(self, target: SymbolPosition) -> list[Location]:
        return [
            Location(target.path, target.line, target.column, one_line(action["title"]), action.get("kind", ""))
            for action in await self._actions(target)
        ]

    async def apply_action(self, target: SymbolPosition, title: str) -> list[Change]:
        """Run the code action with this title, or the only one whose title contains it."""
        by_title = {one_line(action["title"]): action for action in await self._actions(target)}
        matches = [title] if title in by_title else [name for name in by_title if title.casefold() in name.casefold()]
        if len(matches) != 1:
            raise InputError(
                f"Name one of the actions at {target.path}:{target.line}: {listed(list(map(repr, by_title)), 'or') or 'it has none'}."
            )
        action, session = by_title[matches[0]], self.session
        if "data" in action and not action.get("edit"):
            action = await session.ask("codeAction/resolve", action)
        session.requested_edits.clear()
        command = action if isinstance(action.get("command"), str) else action.get("command")
        if command and not action.get("edit"):
            params = {"command": command["command"], "arguments": command.get("arguments", [])}
            await session.ask("workspace/executeCommand", params)
            await session.settled(1)
        return to_changes(session, [action.get("edit") or {}, *session.requested_edits])

    async def format(self, path: str) -> list[Change]:
        text = self.session.open(path).text
        indent = min((len(spaces) for spaces in re.findall(r"(?m)^ {2,}(?=[^\s*])", text)), default=4)
        options = {"tabSize": indent, "insertSpaces": "\n\t" not in text}
        edits = await self._request("formatting", path, "documentFormatting", options=options)
        return to_changes(self.session, [{"changes": {self.session.uri(path): edits or []}}])

    async def _actions(self, target: SymbolPosition) -> list[Json]:
        """The code actions for the diagnostics on the position's line, and for the position itself."""
        known = await self.session.diagnostics(target.path, self.session.spec.timeout / 3) or []
        here = [
            item for item in known if item["range"]["start"]["line"] < target.line <= item["range"]["end"]["line"] + 1
        ]
        position = self._text(target.path).position(target.line, target.column)
        actions: dict[str, Json] = {}
        for span, about in [*((item["range"], [item]) for item in here), ({"start": position, "end": position}, [])]:
            offered = await self._request("codeAction", target.path, range=span, context={"diagnostics": about}) or []
            actions |= {new["title"]: new for new in offered if not new.get("disabled") and new["title"] not in actions}
        return list(actions.values())

    async def _request_at(self, method: str, target: SymbolPosition, **params: Any) -> Any:
        position = self.session.open(target.path).position(target.line, target.column)
        return await self._request(method, target.path, position=position, **params)

    async def _request(self, method: str, path: str, capability: str = "", **params: object) -> Any:
        self.session.open(path)
        await self._ready(capability or method)
        return await self.session.ask(f"textDocument/{method}", self.session.document_params(path) | params)

    async def _ready(self, capability: str) -> None:
        if not await self.session.settled(self.session.spec.timeout * 0.7) and not self.notes:
            self.notes.append(f"{self.session.name} is still reading the project, so this may be incomplete.")
        if not self.session.supports(capability):
            raise ServerError(f"{self.session.name} does not offer {re.sub('(?=[A-Z])', ' ', capability).lower()}.")

    def _locations(self, locations: Sequence[Json], name: str) -> list[Location]:
        starts = (
            (link.get("targetUri") or link["uri"], (link.get("targetSelectionRange") or link["range"])["start"])
            for link in locations
        )
        return list(dict.fromkeys(self._location(self.session.name_of(uri), start, name) for uri, start in starts))

    def _location(self, path: str, start: Position, name: str, **more: Any) -> Location:
        """Some servers point at the start of a declaration or of its comment, and not at its name."""
        lines = self._text(path)
        line, column = lines.place(start) if lines.text else (start["line"] + 1, start["character"] + 1)
        words = (
            (number, word.start() + 1)
            for number in range(line, min(more.get("end_line", line), line + LONGEST_PREAMBLE) + 1)
            for word in WORD.finditer(lines.line(number), column - 1 if number == line else 0)
            if word[0] == name and not lines.line(number).lstrip().startswith(("//", "/*", "* ", "# "))
        )
        line, column = next(words, (line, column))
        return Location(encodable(path), line, column, name, text=lines.line(line).strip()[:LONGEST_LINE], **more)

    def _symbols(self, symbols: Sequence[Json], path: str, container: str) -> Iterator[Location]:
        for symbol in symbols:
            where = symbol.get("location", symbol)
            file = self.session.name_of(where["uri"]) if "uri" in where else path
            if not (whole := where.get("range")):
                continue
            kind = SYMBOL_KINDS[symbol["kind"] - 1] if 0 < symbol["kind"] <= len(SYMBOL_KINDS) else ""
            # Go's `(*Cart).add`, C++'s `Cart::add` and Java's `add(int)` are all `add`.
            full = symbol["name"]
            if kind in _CALLABLE:
                *scope, name = re.split(r"\.|::", re.sub(r"^\(\*?(.*?)\)(?=\.)", r"\1", full).partition("(")[0])
            else:
                scope, name = [], full
            within = ".".join(filter(None, [container or symbol.get("containerName"), *scope]))
            name = one_line(name or full)
            start, end_line = symbol.get("selectionRange", whole)["start"], whole["end"]["line"] + 1
            yield self._location(file, start, name, kind=kind, container=one_line(within), end_line=end_line)
            if kind not in _CALLABLE:
                yield from self._symbols(symbol.get("children") or [], file, ".".join(filter(None, [within, name])))

    def _text(self, path: str) -> LineIndex:
        """Empty for a file that the file tools may not read, so that a server can't be used to read it."""
        if path not in self._lines:
            self._lines[path] = self.session.lines("")
            with suppress(StrutError, OSError):
                self._lines[path] = self.session.lines(self.session.workspace.text(path).raw)
        return self._lines[path]
