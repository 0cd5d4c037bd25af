"""Answers from a language server, as places."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from strut.base.errors import InputError, Refused, StrutError
from strut.base.safe_text import encodable, listed, one_line
from strut.code.lsp.capabilities import SYMBOL_KINDS
from strut.code.lsp.edits import changes_of
from strut.code.lsp.positions import Lines, Position
from strut.code.lsp.rpc import RequestRejected, ServerError
from strut.code.lsp.session import MOST_OPEN, LspSession
from strut.code.position import WORD, SymbolPosition
from strut.code.results import SEVERITIES, Location
from strut.code.syntax.parsed_file import LONGEST_LINE
from strut.workspace import Change

Json = Mapping[str, Any]

LONGEST_PREAMBLE = 100

_CALLED = {"function", "method", "constructor"}


@dataclass
class LspBackend:
    """For one question. `notes` gathers what its answer should be read with."""

    session: LspSession
    notes: list[str] = field(default_factory=list)
    _lines: dict[str, Lines] = field(default_factory=dict)

    async def introduce(self, holders: Sequence[str]) -> None:
        """Open those of the files with a name in them that the server would miss, or would misread from the disk."""
        session = self.session
        odd = [
            name for name in holders if session.row.knows_only_open_files or not session.workspace.text(name).is_plain
        ]
        if len(odd) >= MOST_OPEN:
            self.notes.append(
                f"Without build files, {session.name} sees only {MOST_OPEN - 1} of the {len(odd):,} files that have this name."
            )
        for name in odd[: MOST_OPEN - 1]:
            session.open(name)
        for name in odd[: MOST_OPEN - 1] if session.offers("documentSymbol") else ():
            await session.ask("textDocument/documentSymbol", session.about(name))

    async def definition(self, spot: SymbolPosition) -> list[Location]:
        found = await self._at("definition", spot) or []
        return self._places([found] if isinstance(found, Mapping) else found, spot.name)

    async def references(self, spot: SymbolPosition) -> list[Location]:
        """With the definition, which some servers leave out however they are asked."""
        found = self._places(await self._at("references", spot, context={"includeDeclaration": True}) or [], spot.name)
        here = self._place(spot.path, self._text(spot.path).position(spot.line, spot.column), spot.name)
        return sorted(
            {*found, *(await self.definition(spot) or [here] * bool(found))},
            key=lambda each: (each.path, each.line, each.column),
        )

    async def hover(self, spot: SymbolPosition) -> list[Location]:
        contents = (await self._at("hover", spot) or {}).get("contents") or []
        parts = (
            each if isinstance(each, str) else each["value"]
            for each in (contents if isinstance(contents, list) else [contents])
        )
        text = encodable("\n\n".join(filter(None, parts)).strip())
        return [Location(spot.path, spot.line, spot.column, spot.name, text=text)] if text else []

    async def symbols(self, path: str) -> list[Location]:
        found = self._symbols(await self._about("documentSymbol", path) or [], path, "")
        return sorted(found, key=lambda each: (each.line, each.column))

    async def search(self, query: str) -> list[Location]:
        await self._ready("workspaceSymbol")
        found = self._symbols(await self.session.ask("workspace/symbol", {"query": query}) or [], "", "")
        return [each for each in found if not each.path.startswith("/") and "://" not in each.path]

    async def diagnostics(self, path: str, seconds: float | None = None) -> list[Location]:
        found = await self.session.diagnostics(path, seconds or self.session.row.timeout * 0.8)
        if found is None:
            raise ServerError(f"{self.session.name} has not said what is wrong with {path}.")
        places = (
            Location(
                path,
                *self._text(path).place(each["range"]["start"]),
                str(each.get("code") or each.get("source") or ""),
                SEVERITIES[(each.get("severity") or 1) - 1],
                text=one_line(each["message"]),
            )
            for each in found
        )
        return sorted(set(places), key=lambda each: (each.line, each.column, each.text))

    async def rename(self, spot: SymbolPosition, new: str) -> list[Change]:
        try:
            proposal = await self._at("rename", spot, newName=new)
        except RequestRejected as declined:
            raise Refused(f"{spot.name} was not renamed. {declined}") from None
        if self.notes:
            raise Refused(f"{spot.name} was not renamed, since some of its uses could be missed. {self.notes[0]}")
        if not (changes := changes_of(self.session, [proposal or {}])):
            raise InputError(f"{self.session.name} finds nothing to rename at {spot.path}:{spot.line}:{spot.column}.")
        return changes

    async def actions(self, spot: SymbolPosition) -> list[Location]:
        return [
            Location(spot.path, spot.line, spot.column, one_line(each["title"]), each.get("kind", ""))
            for each in await self._actions(spot)
        ]

    async def apply_action(self, spot: SymbolPosition, title: str) -> list[Change]:
        """The action of that title, or the one whose title has those words."""
        titled = {one_line(each["title"]): each for each in await self._actions(spot)}
        meant = [title] if title in titled else [each for each in titled if title.casefold() in each.casefold()]
        if len(meant) != 1:
            raise InputError(
                f"Name one of the actions at {spot.path}:{spot.line}: {listed(list(map(repr, titled)), 'or') or 'it has none'}."
            )
        action, session = titled[meant[0]], self.session
        if "data" in action and not action.get("edit"):
            action = await session.ask("codeAction/resolve", action)
        session.asked_edits.clear()
        command = action if isinstance(action.get("command"), str) else action.get("command")
        if command and not action.get("edit"):
            await session.ask(
                "workspace/executeCommand", {"command": command["command"], "arguments": command.get("arguments", [])}
            )
            await session.settled(1)
        return changes_of(session, [action.get("edit") or {}, *session.asked_edits])

    async def format(self, path: str) -> list[Change]:
        text = self.session.open(path).text
        indent = min((len(each) for each in re.findall(r"(?m)^ {2,}(?=[^\s*])", text)), default=4)
        options = {"tabSize": indent, "insertSpaces": "\n\t" not in text}
        edits = await self._about("formatting", path, "documentFormatting", options=options)
        return changes_of(self.session, [{"changes": {self.session.uri(path): edits or []}}])

    async def _actions(self, spot: SymbolPosition) -> list[Json]:
        """For the faults on the spot's line, and for the spot itself."""
        known = await self.session.diagnostics(spot.path, self.session.row.timeout / 3) or []
        here = [
            each for each in known if each["range"]["start"]["line"] < spot.line <= each["range"]["end"]["line"] + 1
        ]
        position = self._text(spot.path).position(spot.line, spot.column)
        found: dict[str, Json] = {}
        for span, about in [*((each["range"], [each]) for each in here), ({"start": position, "end": position}, [])]:
            offered = await self._about("codeAction", spot.path, range=span, context={"diagnostics": about}) or []
            found |= {
                each["title"]: each for each in offered if not each.get("disabled") and each["title"] not in found
            }
        return list(found.values())

    async def _at(self, method: str, spot: SymbolPosition, **params: Any) -> Any:
        return await self._about(
            method, spot.path, position=self.session.open(spot.path).position(spot.line, spot.column), **params
        )

    async def _about(self, method: str, path: str, capability: str = "", **params: object) -> Any:
        self.session.open(path)
        await self._ready(capability or method)
        return await self.session.ask(f"textDocument/{method}", self.session.about(path) | params)

    async def _ready(self, capability: str) -> None:
        if not await self.session.settled(self.session.row.timeout * 0.7) and not self.notes:
            self.notes.append(f"{self.session.name} is still reading the project, so this may not be all.")
        if not self.session.offers(capability):
            raise ServerError(f"{self.session.name} does not offer {re.sub('(?=[A-Z])', ' ', capability).lower()}.")

    def _places(self, locations: Sequence[Json], name: str) -> list[Location]:
        starts = (
            (each.get("targetUri") or each["uri"], (each.get("targetSelectionRange") or each["range"])["start"])
            for each in locations
        )
        return list(dict.fromkeys(self._place(self.session.name_of(uri), start, name) for uri, start in starts))

    def _place(self, path: str, start: Position, name: str, **more: Any) -> Location:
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

    def _symbols(self, found: Sequence[Json], path: str, container: str) -> Iterator[Location]:
        for each in found:
            where = each.get("location", each)
            own = self.session.name_of(where["uri"]) if "uri" in where else path
            if not (whole := where.get("range")):
                continue
            kind = SYMBOL_KINDS[each["kind"] - 1] if 0 < each["kind"] <= len(SYMBOL_KINDS) else ""
            # Go's `(*Cart).add`, C++'s `Cart::add` and Java's `add(int)` are all `add`.
            *scope, name = (
                re.split(r"\.|::", re.sub(r"^\(\*?(.*?)\)(?=\.)", r"\1", each["name"]).partition("(")[0])
                if kind in _CALLED
                else [each["name"]]
            )
            within = ".".join(filter(None, [container or each.get("containerName"), *scope]))
            name = one_line(name or each["name"])
            yield self._place(
                own,
                each.get("selectionRange", whole)["start"],
                name,
                kind=kind,
                container=one_line(within),
                end_line=whole["end"]["line"] + 1,
            )
            if kind not in _CALLED:
                yield from self._symbols(each.get("children") or [], own, ".".join(filter(None, [within, name])))

    def _text(self, path: str) -> Lines:
        """Empty for a file that the file tools may not read: a server is no way round that."""
        if path not in self._lines:
            self._lines[path] = self.session.lines("")
            with suppress(StrutError, OSError):
                self._lines[path] = self.session.lines(self.session.workspace.text(path).raw)
        return self._lines[path]
