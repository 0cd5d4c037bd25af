"""The user's docsets, which all workspaces share."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from strut.base.errors import InputError, StorageError
from strut.base.folders import user_docsets, write_atomically
from strut.base.progress import Notice, Report, ignore
from strut.base.safe_text import encodable, listed
from strut.docsets.docset import IN_PART, Doc, DocHit, Docset, DocsetInfo
from strut.docsets.project_manifests import Manifests

LONGEST_QUERY = 2000


class Docs:
    def __init__(self, workspace: Path, mirror: str = "", report: Report = ignore) -> None:
        self._folder = user_docsets()
        self._workspace = workspace
        self._mirror = mirror
        self._report = report

    def add(self, source: str | Path) -> DocsetInfo:
        """Add a docset from a folder, or from DevDocs by its slug. It replaces an older copy only once it is complete."""
        from strut.docsets.devdocs import SLUG, from_folder, from_site

        folder = Path(source).expanduser()
        if (folder / "index.json").exists() or not SLUG.fullmatch(str(source)):
            loaded = from_folder(folder.resolve())
        else:
            loaded = from_site(str(source).lower(), self._mirror, self._report)
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=self._folder) as scratch:
            with closing(Docset(draft := Path(scratch, f"{loaded.slug}.db"))) as docset:
                info = docset.fill(loaded, self._report)
            draft.replace(self._folder / draft.name)
        return info

    def remove(self, docset: str) -> str:
        if len(slugs := self.slugs([docset])) > 1:
            raise InputError(f"{docset} may be {listed(slugs, 'or')}. Name one.")
        (self._folder / f"{slugs[0]}.db").unlink()
        shutil.rmtree(self._folder / slugs[0], ignore_errors=True)
        return slugs[0]

    def search(self, query: str, *, docsets: Sequence[str] = (), limit: int = 10) -> Sequence[DocHit]:
        """Entries with that name come first, then keyword matches. Docsets that the project uses are preferred."""
        if not query.strip() or len(query) > LONGEST_QUERY:
            raise InputError(f"A query must have from 1 to {LONGEST_QUERY:,} characters.")
        hits = []
        for docset, preference in self._opened(docsets):
            for hit in docset.search(encodable(query)):
                is_named = hit.score >= IN_PART
                score = hit.score + 3 * IN_PART * preference if is_named else hit.score * (1 + preference / 2)
                hits.append(replace(hit, score=round(score, 3)))
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def show(self, entry: str, *, docsets: Sequence[str] = ()) -> Doc:
        """Find an entry by its name or its path, either of which may follow `DOCSET/`."""
        first, _, rest = (entry := encodable(entry)).partition("/")
        tries = [(docsets, entry), *([([first], rest)] if rest and self.has(first) else [])]
        matches = [
            (preference, *shown)
            for names, wanted in tries
            for docset, preference in self._opened(names)
            if (shown := docset.show(wanted))
        ]
        if not matches:
            near = listed([hit.name for hit in self.search(entry, docsets=docsets, limit=3)], "or")
            hint = f" Did you mean {near}?" if near else ""
            raise InputError(f"No docset has an entry {entry}.{hint}")
        return max(matches, key=lambda match: match[:2])[2]

    def list(self) -> Sequence[DocsetInfo]:
        opened = self._opened(()) if self.has("") else ()
        return [replace(docset.info(), preferred=bool(preference)) for docset, preference in opened]

    def has(self, name: str) -> bool:
        """Whether the docset is installed. An empty name matches any docset."""
        return any(_is_called(file.stem, name) or not name for file in self._folder.glob("*.db"))

    def slugs(self, names: Sequence[str]) -> Sequence[str]:
        if not (known := sorted(file.stem for file in self._folder.glob("*.db"))):
            raise InputError("There are no docsets yet. Get one with `strut docs add SLUG`, such as `python~3.12`.")
        if unknown := [name for name in names if not (name and self.has(name))]:
            raise InputError(f"There is no docset {unknown[0]}. You have {listed(known)}.")
        return [slug for slug in known if not names or any(_is_called(slug, name) for name in names)]

    def as_files(self, name: str) -> Path:
        """A folder with the docset's pages, for an answer to cite. Only those that have changed are written."""
        slug = max(self.slugs([name]), key=Manifests(self._workspace).preference)
        folder, written = self._folder / slug, set()
        with closing(Docset(self._folder / f"{slug}.db")) as docset:
            for path, markdown in docset.pages():
                parts = (re.sub(r"^[.]|^$|[^A-Za-z0-9_.+@=,-]", _escaped, part)[:200] for part in path.split("/"))
                file = folder / f"{'/'.join(parts)}.md"
                written.add(file)
                if not (file.exists() and file.read_bytes() == markdown.encode()):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(file, markdown)
        for stale in set(folder.rglob("*.md")) - written:
            stale.unlink()
        return folder

    def _opened(self, names: Sequence[str]) -> Iterator[tuple[Docset, int]]:
        manifests = Manifests(self._workspace)
        for slug in self.slugs([names] if isinstance(names, str) else names):
            try:
                docset = Docset(self._folder / f"{slug}.db")
            except StorageError as error:
                if names:
                    raise
                self._report(Notice(str(error)))
            else:
                with closing(docset):
                    yield docset, manifests.preference(slug)


def _is_called(slug: str, name: str) -> bool:
    return name.casefold() in {slug.casefold(), slug.casefold().partition("~")[0]}


def _escaped(match: re.Match[str]) -> str:
    return f"%{match[0].encode().hex()}"
