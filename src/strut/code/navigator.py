"""Answer code queries with a language server, or from the syntax if there is none. Each answer says which."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from strut.base.concurrency import in_thread
from strut.base.config.settings import Settings
from strut.base.errors import InputError, Refused
from strut.base.progress import Report
from strut.base.safe_text import counted, listed
from strut.code.lsp.pool import LanguageServers
from strut.code.lsp.rpc import ServerError
from strut.code.lsp.session import LspSession
from strut.code.lsp_backend import LspBackend
from strut.code.position import SymbolPosition, language_for
from strut.code.results import CodeResults, Location, Origin, ProposedEdit
from strut.code.syntax.languages import language_of
from strut.code.syntax_backend import SyntaxBackend, syntax_errors_in
from strut.sandbox import Sandbox
from strut.workspace import Change, Workspace

T = TypeVar("T")

SECONDS_AROUND_AN_EDIT = 8
"""How long to wait for diagnostics before and after an edit. After that, only the syntax is checked."""
FEWEST_TOKENS, MOST_TOKENS = 50, 100_000


class CodeNavigator:
    def __init__(self, workspace: Workspace, sandbox: Sandbox, settings: Settings, state: Callable[[], Path]) -> None:
        self.workspace = workspace
        self.sandbox = sandbox
        self.servers = LanguageServers(workspace, sandbox, settings)
        self._syntax = SyntaxBackend(workspace, state)
        self._pending: set[asyncio.Future[list[Location] | None]] = set()

    async def locate(
        self, path: str, line: int | None, column: int | None, name: str, report: Report
    ) -> SymbolPosition:
        """The position given, or else the definition of `name`. Models often guess the line wrongly."""
        if line is not None:
            try:
                return SymbolPosition.at(self.workspace, path, line, column, name)
            except InputError:
                if not name or column is not None:
                    raise
        matches = (await self.named(name, path, report)).results
        if not matches:
            raise InputError(f"Nothing here defines {name}. Give a file and a line where it is used.")
        if len(matches) > 1:
            places = listed([f"{match.path}:{match.line}" for match in matches[:8]])
            raise InputError(f"{name} is defined at {places}. Give a file and a line.")
        return SymbolPosition.at(self.workspace, matches[0].path, matches[0].line, matches[0].column)

    async def named(self, name: str, path: str, report: Report) -> CodeResults:
        """The definitions of a name: those in `path` if there are any, otherwise all."""
        if not name.strip():
            raise InputError("Give a name, or a file and a line.")
        like = path and self.workspace.name(path)
        matches = await in_thread(lambda report: self._syntax.named(name, report, like=like), report)
        return CodeResults("syntax", [match for match in matches if match.path == like] or matches)

    async def definition(self, target: SymbolPosition, report: Report) -> CodeResults:
        by_syntax = partial(self._syntax.definition, target)
        return CodeResults(*await self._ask(target, lambda lsp: lsp.definition(target), by_syntax, report))

    async def references(self, target: SymbolPosition, report: Report) -> CodeResults:
        answer = self._ask(
            target, lambda lsp: lsp.references(target), lambda _: self._syntax.references(target), report
        )
        return CodeResults(*await answer)

    async def hover(self, target: SymbolPosition, report: Report) -> CodeResults:
        by_syntax = partial(self._syntax.hover, target)
        return CodeResults(*await self._ask(target.path, lambda lsp: lsp.hover(target), by_syntax, report))

    async def symbols(self, path: str, report: Report) -> CodeResults:
        path = self._existing(path)
        answer = self._ask(path, lambda lsp: lsp.symbols(path), lambda _: self._syntax.symbols(path), report)
        return CodeResults(*await answer)

    async def diagnostics(self, path: str, report: Report) -> CodeResults:
        path = self._existing(path)
        if path.endswith((".json", ".toml")):
            return CodeResults("syntax", self._syntax.diagnostics(path))
        answer = self._ask(path, lambda lsp: lsp.diagnostics(path), lambda _: self._syntax.diagnostics(path), report)
        return CodeResults(*await answer)

    async def search(self, query: str, report: Report) -> CodeResults:
        """Search the workspace's symbols. If all matches are in one language, that language's server is asked."""
        if not (query := query.strip()):
            raise InputError("The query is empty.")
        matches = await in_thread(lambda report: self._syntax.search(query, report), report)
        if len({language_for(match.path).family for match in matches}) == 1:
            target = SymbolPosition(matches[0].path, matches[0].line, matches[0].column, matches[0].name)
            source, served, notes = await self._ask(target, lambda lsp: lsp.search(query), lambda _: matches, report)
            if served:
                return CodeResults(source, served, notes)
        return CodeResults("syntax", matches)

    async def find(self, pattern: str, under: str, report: Report) -> CodeResults:
        return CodeResults("syntax", await in_thread(lambda report: self._syntax.find(pattern, under, report), report))

    async def map(self, focus: str, tokens: int, report: Report) -> CodeResults:
        if not FEWEST_TOKENS <= tokens <= MOST_TOKENS:
            raise InputError(f"A map may have from {FEWEST_TOKENS} to {MOST_TOKENS:,} tokens.")
        return CodeResults("syntax", await in_thread(lambda report: self._syntax.map(focus, tokens, report), report))

    async def rename(self, target: SymbolPosition, new: str, report: Report) -> ProposedEdit:
        if not re.fullmatch(r"[^\W\d][\w$]*[?!]?|[$#][\w$]+", new) or new == target.name:
            raise InputError(f"{new!r} is {'its name already' if new == target.name else 'not a name'}.")
        by_syntax = partial(self._syntax.rename, target, new)
        source, changes, notes = await self._ask(target, lambda lsp: lsp.rename(target, new), by_syntax, report)
        for change in changes:
            if errors := _new_syntax_errors(change):
                raise Refused(f"{new} is not valid there: {errors[0]}.")
        changed = {change.name for change in changes}
        uses = await in_thread(lambda _: self._syntax.references(target), report)
        if left := [use.path for use in uses if use.path not in changed]:
            paths = listed(list(dict.fromkeys(left))[:5])
            notes = [*notes, f"{target.name} still appears {counted(len(left), 'time')} elsewhere, as in {paths}."]
        if source == "syntax":
            notes = [*notes, "It was renamed by name alone, so read the diff."]
        return ProposedEdit(source, changes, notes)

    async def actions(self, target: SymbolPosition, report: Report) -> CodeResults:
        return CodeResults("lsp", *await self._ask_lsp(target.path, lambda lsp: lsp.actions(target), report))

    async def apply_action(self, target: SymbolPosition, title: str, report: Report) -> ProposedEdit:
        return ProposedEdit(
            "lsp", *await self._ask_lsp(target.path, lambda lsp: lsp.apply_action(target, title), report)
        )

    async def format(self, path: str, report: Report) -> ProposedEdit:
        path = self._existing(path)
        return ProposedEdit("lsp", *await self._ask_lsp(path, lambda lsp: lsp.format(path), report))

    async def watch_edit(self, change: Change, report: Report) -> Callable[[], Awaitable[CodeResults]]:
        """Call this before an edit. Afterwards, the function it returns gives the new errors and warnings."""
        served = [] if change.before is None else await self._quick_diagnostics(change.name, report)

        async def new_problems() -> CodeResults:
            if served is not None and (now := await self._quick_diagnostics(change.name, report)) is not None:
                return CodeResults("lsp", _new_problems(served, now))
            return CodeResults("syntax", _new_syntax_errors(change))

        return new_problems

    async def aclose(self) -> None:
        for task in (late := list(self._pending)):
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)
        await self.servers.aclose()
        self._syntax.close()

    async def _quick_diagnostics(self, path: str, report: Report) -> list[Location] | None:
        """The server's diagnostics, if they come in time. A slow server keeps starting, for a later edit."""

        async def served() -> list[Location] | None:
            with suppress(ServerError, InputError, Refused):
                seconds = SECONDS_AROUND_AN_EDIT / 2
                return (await self._ask_lsp(path, lambda lsp: lsp.diagnostics(path, seconds), report))[0]
            return None

        if not language_of(path) or self._pending:
            return None
        self._pending.add(task := asyncio.ensure_future(served()))
        task.add_done_callback(self._pending.discard)
        done, _ = await asyncio.wait([task], timeout=SECONDS_AROUND_AN_EDIT)
        return task.result() if done else None

    async def _ask(
        self,
        about: SymbolPosition | str,
        by_server: Callable[[LspBackend], Awaitable[T]],
        by_syntax: Callable[[Report], T],
        report: Report,
    ) -> tuple[Origin, T, Sequence[str]]:
        try:
            return "lsp", *await self._ask_lsp(about, by_server, report)
        except ServerError as error:
            why = str(error)
        try:
            return "syntax", await in_thread(by_syntax, report), [why]
        except Refused as refusal:
            raise Refused(f"{refusal} {why}") from None
        except TimeoutError:
            raise InputError(f"A file can't be parsed within the limits. {why}") from None

    async def _ask_lsp(
        self, about: SymbolPosition | str, work: Callable[[LspBackend], Awaitable[T]], report: Report
    ) -> tuple[T, Sequence[str]]:
        """For a position, the server is first shown the files that contain its name."""

        async def ask(session: LspSession) -> tuple[T, Sequence[str]]:
            server = LspBackend(session)
            if isinstance(about, SymbolPosition) and about.name:
                await server.open_files(await asyncio.to_thread(self._syntax.files_with, [about.name], about.path))
            return await work(server), server.notes

        return await self.servers.use(language_for(about if isinstance(about, str) else about.path).family, ask, report)

    def _existing(self, path: str) -> str:
        self.workspace.text(path)
        return self.workspace.name(path)


def _new_syntax_errors(change: Change) -> list[Location]:
    before, after = (syntax_errors_in(change.name, text) if text else [] for text in change.texts)
    return _new_problems(before, after)


def _new_problems(before: Sequence[Location], after: Sequence[Location]) -> list[Location]:
    """The errors and warnings that are new. They are compared by message, since lines move."""
    known, new = Counter((problem.name, problem.text) for problem in before), []
    for problem in after:
        known[problem.name, problem.text] -= 1
        if known[problem.name, problem.text] < 0 and problem.kind in {"error", "warning"}:
            new.append(problem)
    return new
