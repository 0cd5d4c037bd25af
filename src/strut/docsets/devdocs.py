"""Load a DevDocs docset, an index of entries and each page's HTML, from a folder or the site."""

import difflib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from strut.base.decoding import decode
from strut.base.errors import DownloadError, InputError, Unreadable
from strut.base.progress import Progress, Report
from strut.base.safe_text import encodable, listed
from strut.base.secrets import redact

CATALOGUE, DOCUMENTS = "https://devdocs.io", "https://documents.devdocs.io"
LARGEST_FILE = 500_000_000
FREE_BYTES = 10_000_000
MOST_EXPANSION = 100
SLUG = re.compile(r"\w[\w.~+-]{0,99}", re.ASCII)


@dataclass(frozen=True)
class DevDocsSource:
    slug: str
    about: dict[str, Any]
    entries: list[dict[str, str]]
    """Each has a `name`, a `path` and a `type`."""
    pages: dict[str, str]


def from_folder(folder: Path) -> DevDocsSource:
    def read(name: str) -> Any:
        if not (file := folder / name).is_file():
            raise InputError(f"{folder} is not a docset: it has no {name}.")
        if file.stat().st_size > LARGEST_FILE:
            raise InputError(f"{file} is larger than the limit of {LARGEST_FILE // 10**6} MB.")
        try:
            return json.loads(decode(file.read_bytes()), strict=False)
        except (ValueError, Unreadable, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {error}.") from None

    about = read("meta.json") if (folder / "meta.json").exists() else {}
    about = about if isinstance(about, dict) else {}
    slug = re.sub(r"[^\w.~+-]+", "-", str(about.get("slug") or folder.name), flags=re.ASCII).lstrip(".~+-")[:100]
    return _checked(slug or "docset", about, read("index.json"), read("db.json"), InputError)


def from_site(slug: str, mirror: str, report: Report) -> DevDocsSource:
    """A slug with no version means the newest, which the catalogue lists first."""
    catalogue, documents = (mirror.rstrip("/") or site for site in (CATALOGUE, DOCUMENTS))
    with httpx2.Client(follow_redirects=True, timeout=60) as client:
        offered = _download(client, f"{catalogue}/docs.json", report)
        items = [item for item in offered if isinstance(item, dict)] if isinstance(offered, list) else []
        known = {item["slug"]: item for item in items if SLUG.fullmatch(str(item.get("slug", "")))}
        chosen = slug if slug in known else next((name for name in known if name.partition("~")[0] == slug), None)
        if chosen is None:
            near = difflib.get_close_matches(slug, known, n=5, cutoff=0.5)
            hint = f" Did you mean {listed(near, 'or')}?" if near else ""
            raise InputError(f"DevDocs has no docset {slug}, and there is no such folder.{hint}")
        # DevDocs's own app adds the time of the docset's last build, so that no cache serves an older one.
        built = f"?{mtime}" if isinstance(mtime := known[chosen].get("mtime"), int) else ""
        urls = (f"{documents}/{chosen}/{name}{built}" for name in ("index.json", "db.json"))
        index, pages = (_download(client, url, report) for url in urls)
    return _checked(chosen, known[chosen], index, pages, DownloadError)


def _download(client: httpx2.Client, url: str, report: Report) -> Any:
    data, name = bytearray(), url.rpartition("/")[2].partition("?")[0]
    try:
        with client.stream("GET", url) as response:
            size = int(response.raise_for_status().headers.get("content-length", 0))
            if "," in response.headers.get("content-encoding", ""):
                raise ValueError("it is compressed more than once")
            for piece in response.iter_bytes():
                data += piece
                if len(data) > FREE_BYTES + MOST_EXPANSION * response.num_bytes_downloaded:
                    raise ValueError(f"it unpacks to more than the limit of {MOST_EXPANSION} times its size")
                if len(data) > LARGEST_FILE:
                    raise DownloadError(redact(f"{url} is larger than the limit of {LARGEST_FILE // 10**6} MB."))
                report(Progress(f"Downloading {name}", response.num_bytes_downloaded, size, "bytes"))
        return json.loads(data)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, RecursionError) as error:
        cause = str(error).rstrip(".")
        if isinstance(error, httpx2.HTTPStatusError):
            cause = f"HTTP {error.response.status_code}"
        raise DownloadError(
            redact(f"Could not download {url} ({cause}). Nothing was changed; check the network and try again.")
        ) from error


def _checked(slug: str, about: dict[str, Any], index: Any, pages: Any, failure: type[Exception]) -> DevDocsSource:
    with suppress(LookupError, TypeError, AttributeError):
        entries = [
            {key: encodable(str(entry.get(key) or "")) for key in ("name", "path", "type")}
            for entry in index["entries"]
        ]
        if readable := {encodable(path): encodable(html) for path, html in pages.items() if isinstance(html, str)}:
            return DevDocsSource(slug, about, entries, readable)
    raise failure(f"{slug} is not a docset: index.json must list entries, and db.json must map their paths to HTML.")
