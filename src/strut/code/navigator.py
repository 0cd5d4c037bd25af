"""Ask the language's server, and failing that the syntax. Each answer says which it was, and why."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from strut.base.concurrency import in_thread
from strut.base.errors import InputError, Refused
from strut.base.progress import Report
from strut.base.safe_text import counted, listed, only_if
from strut.base.settings import Settings
from strut.code.lsp.pool import LanguageServers
from strut.code.lsp.rpc import ServerError
from strut.code.lsp.session import LspSession
from strut.code.lsp_backend import LspBackend
from strut.code.position import SymbolPosition, language_for
from strut.code.results import CodeResults, Location, Origin, ProposedEdit
from strut.code.syntax.languages import language_of
from strut.code.syntax_backend import SyntaxBackend, faults_in
from strut.sandbox import Sandbox
from strut.workspace import Change, Workspace

T = TypeVar("T")

SECONDS_AROUND_AN_EDIT = 8
"""An edit waits this long for a server's diagnostics, before it and after it. Then the syntax has to do."""
FEWEST_TOKENS, MOST_TOKENS = 50, 100_000


class CodeNavigator:
    def __init__(self, workspace: Workspace, sandbox: Sandbox, settings: Settings, state: Callable[[], Path]) -> None:
        self.workspace = workspace
        self.sandbox = sandbox
        self.servers = LanguageServers(workspace, sandbox, settings)
        self._syntax = SyntaxBackend(workspace, state)
        self._late: set[asyncio.Future[list[Location] | None]] = set()

    async def locate(
        self, path: str, line: int | None, column: int | None, name: str, report: Report
    ) -> SymbolPosition:
        """Where the name is defined, if there is no line or the name is not on it. A model guesses at lines."""
        if line is not None:
            with suppress(*[InputError] * bool(name and column is None)):
                return SymbolPosition.at(self.workspace, path, line, column, name)
        found = (await self.named(name, path, report)).results
        if len(found) != 1:
            places = listed([f"{each.path}:{each.line}" for each in found[:8]])
            raise InputError(
                f"{name} is defined at {places}. Give a file and a line."
                if found
                else f"Nothing here defines {name}. Give a file and a line where it is used."
            )
        return SymbolPosition.at(self.workspace, found[0].path, found[0].line, found[0].column)

    async def named(self, name: str, path: str, report: Report) -> CodeResults:
        """The definitions of a name. Those in `path` alone, if it has any."""
        if not name.strip():
            raise InputError("Give a name, or a file and a line.")
        like = path and self.workspace.name(path)
        found = await in_thread(lambda report: self._syntax.named(name, report, like=like), report)
        return CodeResults("syntax", [each for each in found if each.path == like] or found)

    async def definition(self, spot: SymbolPosition, report: Report) -> CodeResults:
        return CodeResults(
            *await self._either(
                spot,
                lambda server: server.definition(spot),
                lambda report: self._syntax.definition(spot, report),
                report,
            )
        )

    async def references(self, spot: SymbolPosition, report: Report) -> CodeResults:
        return CodeResults(
            *await self._either(
                spot, lambda server: server.references(spot), lambda report: self._syntax.references(spot), report
            )
        )

    async def hover(self, spot: SymbolPosition, report: Report) -> CodeResults:
        return CodeResults(
            *await self._either(
                spot.path, lambda server: server.hover(spot), lambda report: self._syntax.hover(spot, report), report
            )
        )

    async def symbols(self, path: str, report: Report) -> CodeResults:
        path = self._existing(path)
        return CodeResults(
            *await self._either(
                path, lambda server: server.symbols(path), lambda report: self._syntax.symbols(path), report
            )
        )

    async def diagnostics(self, path: str, report: Report) -> CodeResults:
        path = self._existing(path)
        if path.endswith((".json", ".toml")):
            return CodeResults("syntax", self._syntax.diagnostics(path))
        return CodeResults(
            *await self._either(
                path, lambda server: server.diagnostics(path), lambda report: self._syntax.diagnostics(path), report
            )
        )

    async def search(self, query: str, report: Report) -> CodeResults:
        """Symbols of the whole workspace. The syntax finds which language has them, and that one's server is asked."""
        if not (query := query.strip()):
            raise InputError("The query is empty.")
        found = await in_thread(lambda report: self._syntax.search(query, report), report)
        if len({language_for(each.path).family for each in found}) == 1:
            spot = SymbolPosition(found[0].path, found[0].line, found[0].column, found[0].name)
            source, served, notes = await self._either(
                spot, lambda server: server.search(query), lambda report: found, report
            )
            if served:
                return CodeResults(source, served, notes)
        return CodeResults("syntax", found)

    async def find(self, pattern: str, under: str, report: Report) -> CodeResults:
        return CodeResults("syntax", await in_thread(lambda report: self._syntax.find(pattern, under, report), report))

    async def map(self, focus: str, tokens: int, report: Report) -> CodeResults:
        if not FEWEST_TOKENS <= tokens <= MOST_TOKENS:
            raise InputError(f"A map may have from {FEWEST_TOKENS} to {MOST_TOKENS:,} tokens.")
        return CodeResults("syntax", await in_thread(lambda report: self._syntax.map(focus, tokens, report), report))

    async def rename(self, spot: SymbolPosition, new: str, report: Report) -> ProposedEdit:
        if not re.fullmatch(r"[^\W\d][\w$]*[?!]?|[$#][\w$]+", new) or new == spot.name:
            raise InputError(f"{new!r} is {'its name already' if new == spot.name else 'not a name'}.")
        source, changes, notes = await self._either(
            spot, lambda server: server.rename(spot, new), lambda report: self._syntax.rename(spot, new, report), report
        )
        self._require_sound(changes, f"{new} can't stand there")
        touched = {each.name for each in changes}
        left = await in_thread(
            lambda report: [each for each in self._syntax.references(spot) if each.path not in touched], report
        )
        others = listed(list(dict.fromkeys(each.path for each in left))[:5])
        return ProposedEdit(
            source,
            changes,
            [
                *notes,
                *only_if(left, f"{spot.name} still stands {counted(len(left), 'time')} elsewhere, as in {others}."),
                *only_if(source == "syntax", "It was renamed by name alone, so read the diff."),
            ],
        )

    async def actions(self, spot: SymbolPosition, report: Report) -> CodeResults:
        return CodeResults("lsp", *await self._served(spot.path, lambda server: server.actions(spot), report))

    async def apply_action(self, spot: SymbolPosition, title: str, report: Report) -> ProposedEdit:
        return ProposedEdit(
            "lsp", *await self._served(spot.path, lambda server: server.apply_action(spot, title), report)
        )

    async def format(self, path: str, report: Report) -> ProposedEdit:
        path = self._existing(path)
        return ProposedEdit("lsp", *await self._served(path, lambda server: server.format(path), report))

    async def watch_edit(self, change: Change, report: Report) -> Callable[[], Awaitable[CodeResults]]:
        """Call it before an edit. Afterwards, what it returns gives the errors and warnings that the edit brought."""
        served = [] if change.before is None else await self._soon(change.name, report)

        async def brought() -> CodeResults:
            if served is not None and (now := await self._soon(change.name, report)) is not None:
                return CodeResults("lsp", _new(served, now))
            return CodeResults("syntax", _new(*_faults_around(change)))

        return brought

    async def aclose(self) -> None:
        for task in (late := list(self._late)):
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)
        await self.servers.aclose()
        self._syntax.close()

    async def _soon(self, path: str, report: Report) -> list[Location] | None:
        """A server that is slow to start goes on starting, and serves a later edit."""

        async def served() -> list[Location] | None:
            with suppress(ServerError, InputError, Refused):
                return (
                    await self._served(
                        path, lambda server: server.diagnostics(path, SECONDS_AROUND_AN_EDIT / 2), report
                    )
                )[0]
            return None

        if not language_of(path) or self._late:
            return None
        self._late.add(task := asyncio.ensure_future(served()))
        task.add_done_callback(self._late.discard)
        done, _ = await asyncio.wait([task], timeout=SECONDS_AROUND_AN_EDIT)
        return task.result() if done else None

    async def _either(
        self,
        about: SymbolPosition | str,
        by_server: Callable[[LspBackend], Awaitable[T]],
        by_syntax: Callable[[Report], T],
        report: Report,
    ) -> tuple[Origin, T, Sequence[str]]:
        try:
            return "lsp", *await self._served(about, by_server, report)
        except ServerError as error:
            why = str(error)
        try:
            return "syntax", await in_thread(by_syntax, report), [why]
        except Refused as refusal:
            raise Refused(f"{refusal} {why}") from None
        except TimeoutError:
            raise InputError(f"A file can't be parsed within the limits. {why}") from None

    async def _served(
        self, about: SymbolPosition | str, work: Callable[[LspBackend], Awaitable[T]], report: Report
    ) -> tuple[T, Sequence[str]]:
        """A question `about` a spot may lead to any file that has its name."""

        async def ask(session: LspSession) -> tuple[T, Sequence[str]]:
            server = LspBackend(session)
            if isinstance(about, SymbolPosition) and about.name:
                await server.introduce(await asyncio.to_thread(self._syntax.holding, [about.name], about.path))
            return await work(server), server.notes

        return await self.servers.use(language_for(about if isinstance(about, str) else about.path).family, ask, report)

    def _existing(self, path: str) -> str:
        self.workspace.text(path)
        return self.workspace.name(path)

    def _require_sound(self, changes: Sequence[Change], why: str) -> None:
        for change in changes:
            if broken := _new(*_faults_around(change)):
                raise Refused(f"{why}: {broken[0]}.")


def _faults_around(change: Change) -> tuple[list[Location], list[Location]]:
    before, after = (faults_in(change.name, text) if text else [] for text in change.texts)
    return before, after


def _new(before: Sequence[Location], after: Sequence[Location]) -> list[Location]:
    """Lines move, so a diagnostic is known by what it says."""
    known, new = Counter((each.name, each.text) for each in before), []
    for each in after:
        known[each.name, each.text] -= 1
        if known[each.name, each.text] < 0 and each.kind in {"error", "warning"}:
            new.append(each)
    return new
