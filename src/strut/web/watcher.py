"""Keep the index up to date with its folders. Text is read first, so that a long wait for vectors holds up no file."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from watchfiles import Change, awatch

from strut.base.errors import StrutError
from strut.base.ignores import INSTALLED
from strut.base.secrets import is_secret
from strut.index import Indexed
from strut.index.ingest.walk import ALWAYS_SKIPPED, is_unwanted
from strut.service.requests.serving import EmbedMissing, GetWatched, IndexText, Watched
from strut.service.service import Service
from strut.web.jobs import Job
from strut.web.pulse import Pulse
from strut.web.views.wording import for_the_page

LOOK_SECONDS = 1
"""How often it looks for corpora and runs that another process has added."""
LONGEST_REST_SECONDS = 0.5
GATHER_MILLISECONDS = 300
POLL_MILLISECONDS = 1500

_NEVER_READ = (ALWAYS_SKIPPED - {".gitignore"}) | set(INSTALLED)

Roots = Mapping[str, Mapping[Path, int | None]]


class Watcher:
    def __init__(self, service: Service, pulse: Pulse) -> None:
        self.latest: dict[str, Indexed] = {}
        self.problems: dict[str, str] = {}
        """By corpus. The empty name is for them all."""
        self.reading = Job(service, pulse, "watch")
        self.embedding = Job(service, pulse, "watch")
        self.lock = asyncio.Lock()
        """Held while a corpus is read. A pass that went on after its corpus was removed would bring it back."""
        self._service = service
        self._pulse = pulse
        self._known = Watched({}, {}, {}, None)
        self._unwanted: dict[str, set[Path]] = {}
        """By corpus, from its root: the files and folders that are ignored, or of a kind that is not read."""
        self._changed: set[str] = set()
        self._to_read = asyncio.Event()
        self._to_embed = asyncio.Event()

    async def run(self) -> None:
        await asyncio.gather(self._follow_corpora(), self._read_changes(), self._embed())

    def record(self, results: Iterable[Indexed]) -> None:
        for result in results:
            self.latest[result.corpus] = result
            self._unwanted[result.corpus] = unwanted_in(result)
        self._to_embed.set()
        self._pulse.beat(index=True)

    async def _follow_corpora(self) -> None:
        watching = asyncio.create_task(self._watch({}))
        try:
            while True:
                with suppress(StrutError):
                    now = await self._service.start(GetWatched()).result()
                    known, self._known = self._known, now
                    if (now.corpora, now.present) != (known.corpora, known.present):
                        watching.cancel()
                        watching = asyncio.create_task(self._watch(now.present))
                        self._pulse.beat(index=True)
                    if now.journal != known.journal:
                        self._pulse.beat(runs=True)
                await asyncio.sleep(LOOK_SECONDS)
        finally:
            watching.cancel()

    async def _watch(self, roots: Roots) -> None:
        """A file is watched through its folder, since editors replace it when they save."""
        folders = {path for paths in roots.values() for path, inode in paths.items() if inode is not None}
        parents = {path.parent for paths in roots.values() for path in paths.keys() - folders}

        async def follow(paths: set[Path], *, recursive: bool) -> None:
            # The system limits how many folders can be watched. Past that, they are polled.
            for force_polling in (None, True) if paths else ():
                with suppress(OSError, RuntimeError):
                    await self._notice(roots, paths, recursive=recursive, force_polling=force_polling)

        with self._service.container.knowledge.watched.watching(roots) if roots else nullcontext():
            await asyncio.gather(follow(folders, recursive=True), follow(parents, recursive=False))

    async def _notice(self, roots: Roots, paths: set[Path], *, recursive: bool, force_polling: bool | None) -> None:
        """Every corpus is read once the watch is in place, so that no change falls between the two."""
        unread = set(roots)
        async for changes in awatch(
            *paths,
            watch_filter=None,
            debounce=GATHER_MILLISECONDS,
            rust_timeout=GATHER_MILLISECONDS,
            yield_on_timeout=True,
            force_polling=force_polling,
            poll_delay_ms=POLL_MILLISECONDS,
            recursive=recursive,
            ignore_permission_denied=True,
        ):
            touched = {name for name in roots if any(self._matters(name, kind, Path(path)) for kind, path in changes)}
            self._service.container.knowledge.watched.note_changes(unread | touched)
            self._changed, unread = self._changed | unread | touched, set()
            if self._changed:
                self._to_read.set()

    def _matters(self, corpus: str, kind: Change, path: Path) -> bool:
        members = (member for member in self._known.present.get(corpus, ()) if path.is_relative_to(member))
        if not any(_NEVER_READ.isdisjoint(path.relative_to(member).parts) for member in members):
            return False
        return needs_a_pass(kind, path, self._known.roots[corpus], self._unwanted.get(corpus, set()))

    async def _read_changes(self) -> None:
        while await self._to_read.wait():
            self._to_read.clear()
            names, self._changed, began = sorted(self._changed), set(), time.monotonic()
            for name in names:
                self.problems.pop(name, None)
                try:
                    async with self.lock:
                        self.record(await self.reading.run(IndexText(corpus=name)))
                except StrutError as error:
                    self._fail(name, error)
            # A file that never stops changing must leave time for other work.
            await asyncio.sleep(min(time.monotonic() - began, LONGEST_REST_SECONDS))

    async def _embed(self) -> None:
        while await self._to_embed.wait():
            self._to_embed.clear()
            self.problems.pop("", None)
            try:
                await self.embedding.run(EmbedMissing())
                self._pulse.beat(index=True)
            except StrutError as error:
                self._fail("", error)

    def _fail(self, corpus: str, error: StrutError) -> None:
        self.problems[corpus] = for_the_page(str(error))
        self._pulse.beat(index=True)


def unwanted_in(result: Indexed) -> set[Path]:
    return {Path(item.path) for item in result.skipped if is_unwanted(item)}


def needs_a_pass(kind: Change, path: Path, root: Path, unwanted: set[Path]) -> bool:
    """A pass walks the whole corpus, so a log or a build's output must not start one each time that it is written."""
    name = path.relative_to(root)
    is_skipped = (kind == Change.modified and name in unwanted) or not unwanted.isdisjoint(name.parents)
    # A hidden file's values are masked in the others.
    return not is_skipped or is_secret(path)
