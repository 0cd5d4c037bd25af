"""Test each component, and say how to fix what fails. The workspace is not changed."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from strut.base.budget import Limits
from strut.base.config.settings import Settings
from strut.base.config.trust import Trust
from strut.base.errors import ModelError, Refused, StorageError, StrutError, as_strut_error
from strut.base.folders import STATE
from strut.base.progress import Progress, Report, ignore
from strut.base.safe_text import counted
from strut.base.secrets import redact
from strut.code.lsp.known_servers import server_specs
from strut.code.lsp.pool import LanguageServers
from strut.code.lsp.rpc import ServerError
from strut.code.lsp.session import LspSession
from strut.code.position import language_for
from strut.code.symbol_cache import source_files
from strut.code.syntax.languages import LANGUAGES
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext, Journal, Run
from strut.journal.events import RunStarted
from strut.models.decisions import Question
from strut.models.decisions.decision_types import DecisionsOff
from strut.models.encoders.built_in import EMBEDDERS
from strut.models.encoders.embedder_choice import load_embedder, on_this_machine
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.model_pool import NONE, ModelPool
from strut.models.llm.probes import gives_structured_replies, tool_loop_problem
from strut.models.llm.providers import connect
from strut.models.llm.providers.embedded import Embedded
from strut.models.llm.turn_routing import ModelSet
from strut.sandbox import Sandbox
from strut.tools.mcp_client.servers import Servers
from strut.workspace import Workspace, WorkspaceScan

MODEL_BYTES = 2 * 10**9


@dataclass(frozen=True)
class HealthCheck:
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    """What was found, and for anything but `ok`, how to fix it."""


class HealthWarning(StrutError):
    """Nothing is broken, but something is still to be done."""


class Doctor:
    def __init__(self, workspace: Path, settings: Settings, report: Report) -> None:
        self._workspace = workspace
        self._settings = settings
        self._report = report
        self._models = ModelPool(settings, partial(load_embedder, on_this_machine(settings), workspace))
        self._answering: set[str] = set()

    async def examine(self) -> list[HealthCheck]:
        started = RunStarted(command="doctor", request={}, model=NONE, profile="readonly", limits=Limits(), harness={})
        checks = []
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Journal(Path(folder))) as journal,
            Run.start(journal, started, ignore) as run,
        ):
            tests = dict(self._tests(CallContext.of(run)))
            try:
                for done, (name, test) in enumerate(tests.items()):
                    self._report(Progress("Checking", done, len(tests)))
                    if (check := await _outcome(name, test)).detail:
                        checks.append(check)
            finally:
                await self._models.close()
        self._report(Progress("Checking", len(tests), len(tests)))
        return checks

    def _tests(self, context: CallContext) -> Iterator[tuple[str, Callable[[], Awaitable[str]]]]:
        settings = self._settings
        yield "workspace", self._stored_files
        yield "grammars", _grammars
        yield "embedding model", self._embedding
        spares = {f"spare model {spec}": spec for spec in settings.spare_models}
        for name, spec in {"main model": settings.model, **spares, "cloud model": settings.cloud_model}.items():
            yield name, partial(self._model, spec, context)
            yield f"tool calls of the {name}", partial(self._tool_calls, spec, context)
        yield "decisions", partial(self._decisions, context)
        yield "sandbox", self._sandbox
        used = {language_for(name).family for name in source_files(WorkspaceScan.of(self._workspace))}
        for language in (name for name in server_specs(settings) if name in used):
            yield f"{language} server", partial(self._language_server, language)
        for name in settings.mcp:
            yield f"MCP server {name}", partial(self._server, name)

    async def _server(self, name: str) -> str:
        async with aclosing(Servers(self._settings.mcp, self._workspace)) as servers:
            return ", ".join(tool.name for tool in await servers.tools_of(name)) or "It has no tools."

    async def _language_server(self, language: str) -> str:
        async def name(session: LspSession) -> str:
            return f"{session.name} starts."

        sandbox = Sandbox(self._workspace, self._settings)
        async with aclosing(LanguageServers(Workspace(self._workspace), sandbox, self._settings)) as servers:
            try:
                return await servers.use(language, name, ignore)
            except ServerError as error:
                raise HealthWarning(f"{error} Until then, code is navigated by its syntax alone.") from None

    async def _sandbox(self) -> str:
        try:
            name = (await Sandbox(self._workspace, self._settings).backend()).name
        except Refused as refusal:
            raise HealthWarning(str(refusal)) from None
        return f"Commands run in {name}."

    async def _stored_files(self) -> str:
        state = self._workspace / STATE
        if not os.access(state if state.exists() else self._workspace, os.W_OK):
            raise StorageError(f"{self._workspace} is read-only. Fix its permissions, or name another --workspace.")
        if ignored := Trust(self._workspace).ignored():
            raise HealthWarning(
                f"{ignored[0]} in {STATE} came from elsewhere, and is ignored. Read it, then run `strut trust`."
            )
        if not (files := sorted(state.glob("*.db"))):
            return f"{self._workspace}; nothing is indexed yet"
        with (
            closing(KnowledgeBase(self._workspace, state, self._settings)) as knowledge,
            closing(Journal(state)),
        ):
            corpora = knowledge.corpora.all()
        for file in files:
            with closing(sqlite3.connect(file)) as connection:
                if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise StorageError(f"{file} is damaged. Restore it from a backup, or move it away to start again.")
        if gone := [name for name, corpus in corpora.items() if not any(path.exists() for path in corpus.paths)]:
            raise HealthWarning(
                f"The files of {gone[0]} are gone. Bring them back, or run `strut catalog forget {gone[0]}`."
            )
        return f"{self._workspace}; {counted(len(files), 'database')} intact; corpora: {', '.join(corpora) or 'none'}"

    async def _embedding(self) -> str:
        self._require_embedder(self._settings.embedder)
        embedder = load_embedder(self._settings, self._workspace, self._report)
        cat, kitten, tax = embedder.embed(["a cat", "a kitten", "income tax"])
        if cat @ kitten <= cat @ tax:
            raise ModelError(f"{embedder.spec} gives wrong results. Name another `embedder`.")
        source = f" ({EMBEDDERS[embedder.spec].repository})" if embedder.spec in EMBEDDERS else ""
        return f"{embedder.spec}{source}, {len(cat)} dimensions"

    async def _model(self, spec: str, context: CallContext) -> str:
        if spec in {"", NONE}:
            return "none is named" + ("" if spec == self._settings.model else ", so no turn is escalated")
        self._require_weights(spec)
        model, started = self._models.model(spec), time.monotonic()
        if not await gives_structured_replies(ModelGateway(ModelSet(model)), context):
            raise ModelError(f"{model.spec} answers, but not in JSON. Choose another with `strut models use`.")
        self._answering.add(spec)
        profile = await model.profile()
        size = "small" if profile.small else "large"
        where = f"sends text to {profile.destination}" if profile.destination else "local"
        window = f", window of {profile.window:,} tokens" if profile.window else ""
        seconds, engine = time.monotonic() - started, await model.engine_description()
        return f"{model.spec}, {size}, {where}{window}; {f'{engine}; ' if engine else ''}answered in {seconds:.1f} s"

    async def _tool_calls(self, spec: str, context: CallContext) -> str:
        """Empty, and left out, for a model that has not passed its first check."""
        if spec not in self._answering:
            return ""
        model = self._models.model(spec)
        if problem := await tool_loop_problem(ModelGateway(ModelSet(model)), context):
            raise HealthWarning(f"{model.spec} {problem}. It can answer questions, but choose another for `strut do`.")
        form = "native tool calls" if (await model.profile()).native_tools else "calls written as text"
        return f"{model.spec} called a tool and read its result, with {form}"

    async def _decisions(self, context: CallContext) -> str:
        gateway = await self._models.decisions(self._settings.model)
        if self._settings.decision:
            self._require_weights(self._models.engine.spec)
        ask = partial(gateway.decide, questions={"pet": Question.yes_no("Is it about a pet?", yes="a pet", no="money")})
        try:
            await ask("A cat.", context=context)
            started = time.monotonic()
            await ask("The dog wants a walk.", context=context)
        except DecisionsOff as off:
            return str(off)
        return f"{self._models.engine.spec}; decided in {1000 * (time.monotonic() - started):,.0f} ms"

    def _require_embedder(self, spec: str) -> None:
        if spec in EMBEDDERS and not EMBEDDERS[spec].is_on_disk(self._settings.models_dir):
            raise HealthWarning(
                "The embedding model is fetched on first use. To fetch it now, run `strut models pull none`."
            )

    def _require_weights(self, spec: str) -> None:
        if spec == "embedding":
            self._require_embedder(on_this_machine(self._settings).embedder)
        elif spec.startswith("embedded") and isinstance(model := connect(spec, self._settings), Embedded):
            if model.is_on_disk:
                return
            folder = next(path for path in (self._settings.models_dir / "x").absolute().parents if path.exists())
            if shutil.disk_usage(folder).free < MODEL_BYTES:
                raise StorageError(f"{folder} has no room for {model.spec}. Make room, or set STRUT_MODELS_DIR.")
            raise HealthWarning(
                f"{model.spec} is fetched on first use. To fetch it now, run `strut models pull {model.spec}`."
            )


async def _grammars() -> str:
    try:
        return f"{counted(len([language.parse(b'') for language in LANGUAGES]), 'grammar')} load"
    except (ImportError, ValueError) as error:
        raise StorageError(f"A tree-sitter grammar does not load ({error}). Install Strut again.") from error


async def _outcome(name: str, test: Callable[[], Awaitable[str]]) -> HealthCheck:
    try:
        return HealthCheck(name, "ok", await test())
    except Exception as error:  # noqa: BLE001 - one broken component must not hide the others
        return HealthCheck(
            name, "warning" if isinstance(error, HealthWarning) else "failed", redact(str(as_strut_error(error)))
        )
