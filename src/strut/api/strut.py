"""One workspace, from Python. Each method is one request to the service, and blocks until it is done."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Self

from strut.api.facade import Facade, blocking, group
from strut.base.progress import Approve, deny, ignore
from strut.base.safe_text import encodable
from strut.service.requests import history, workspace
from strut.service.requests import index as indexing
from strut.service.requests import runs as running
from strut.service.requests import tables as querying
from strut.service.requests.base import Caller
from strut.service.service import Service

if TYPE_CHECKING:
    from strut.api.catalog import CatalogApi
    from strut.api.code import CodeApi
    from strut.api.docs import DocsApi
    from strut.api.harness import HarnessApi
    from strut.api.models import Models
    from strut.api.plans import Plans
    from strut.journal import Watch


class Strut(Facade):
    """Use it in a `with` block, or call `close`. Failures raise `StrutError`; a run that ends early, `RunStopped`.

    `settings` are those of `config.toml`, such as `model="none"`, and override it. `watch` is called with progress,
    from any thread; what it is given is not yet a public format. `approve` is given each `Approval`, with a `question`
    and a `detail`, and says whether to go on. By default the answer is no.
    """

    ask = blocking(running.Ask)
    do = blocking(running.Do)
    tool = blocking(running.CallTool)
    exec = blocking(running.Exec)
    extract_aspects = blocking(running.ExtractAspects)
    resume = blocking(running.Resume)
    undo = blocking(running.Undo)

    index = blocking(indexing.Index)
    search = blocking(indexing.Search)
    cite = blocking(indexing.Cite)
    corpora = blocking(indexing.ListCorpora)
    forget = blocking(indexing.ForgetCorpus)
    forget_files = blocking(indexing.ForgetFiles)
    prune = blocking(indexing.Prune)

    tables = blocking(querying.ListTables)
    sql = blocking(querying.RunSql)

    runs = blocking(history.ListRuns)
    conversations = blocking(history.ListConversations)
    replay = blocking(history.ReplayRun)
    scratch = blocking(history.ScratchRows)

    trust = blocking(workspace.SetTrust)
    agents = blocking(workspace.ListAgents)
    build_sandbox = blocking(workspace.BuildSandbox)
    doctor = blocking(workspace.CheckHealth)

    catalog: CatalogApi = group("catalog", "CatalogApi")
    """Documents with their aspects and links: `documents`, `show`, `links`, `link`, `unlink` and `count_links`."""
    plans: Plans = group("plans", "Plans")
    """The plan library: `list`, `show`, `match`, `check`, `run`, `save` and `delete`."""
    code: CodeApi = group("code", "CodeApi")
    """Definitions, references, symbols, diagnostics, renaming and the like, by a language server or by syntax."""
    docs: DocsApi = group("docs", "DocsApi")
    """Offline documentation: `add`, `search`, `show`, `list` and `remove`."""
    models: Models = group("models", "Models")
    """`list`, `pull` and `use`. What `use` saves takes effect in the next `Strut`."""
    harness: HarnessApi = group("harness", "HarnessApi")
    """The prompts, descriptions, plans and numbers that runs here use: `entries`, `changed` and `used`."""

    def __init__(
        self, workspace: str | Path | None = None, *, watch: Watch = ignore, approve: Approve = deny, **settings: object
    ) -> None:
        super().__init__(Service(workspace, **settings), Caller(watch, approve))
        self.workspace = self._service.workspace

    def steer(self, text: str) -> None:
        """From another thread, tell the running task something. Its agents hear it at their next step."""
        self._caller.inbox.put(encodable(text))

    def unheard(self) -> list[str]:
        """Take back what `steer` was given too late. Otherwise the next task hears it."""
        return self._caller.inbox.take()

    def close(self) -> None:
        self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()
