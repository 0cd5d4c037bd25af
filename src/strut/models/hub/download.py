"""Fetch a file from the model hub: resumable after any interruption, verified, and put in place whole.

The hub's own client starts a file again when its process is interrupted, which is costly at two gigabytes.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx2

from strut.base.errors import DownloadError
from strut.base.progress import Notice, Progress, Report, ignore
from strut.base.secrets import redact
from strut.models.hub.known_models import HubFile

T = TypeVar("T")

ATTEMPTS = 3
ATTEMPTS_WHEN_BUSY = 6
LONGEST_PAUSE_SECONDS = 300
"""The hub counts requests over five minutes."""
TIMEOUT_SECONDS = 60
LEAST_BYTES = 2**16
"""In each `TIMEOUT_SECONDS`. A slower download counts as stalled."""


class NotOnHub(DownloadError):
    """The hub answered, but does not serve this file."""


@dataclass(frozen=True)
class RemoteFileInfo:
    file: HubFile
    size: int
    etag: str
    cached: Path | None = None
    """A checked copy in the cache of the hub's own client."""


def look_up(file: HubFile, report: Report = ignore) -> RemoteFileInfo:
    """A file's size and version, from the cache of the hub's own client or else from the hub, without fetching it."""
    if cached := _in_hub_cache(file):
        return RemoteFileInfo(file, cached.stat().st_size, "cached", cached)
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in {"1", "true", "yes", "on"}:
        raise DownloadError(f"{file.repository} is not on disk and HF_HUB_OFFLINE is set. Unset it to download.")
    with _client() as client:
        response = _with_retries(file, lambda: client.head(file.url).raise_for_status(), report)
    # The hub describes a large file on its redirect, and the store behind that has tags of its own.
    linked = [hop.headers["x-linked-etag"] for hop in (*response.history, response) if "x-linked-etag" in hop.headers]
    etag = re.sub(r"^W/|\W", "", linked[0] if linked else response.headers.get("etag", ""))
    sizes = [hop.headers.get("x-linked-size", "") for hop in (*response.history, response)]
    if not (size := next(filter(str.isdecimal, [response.headers.get("content-length", ""), *sizes]), None)):
        raise DownloadError(redact(f"The hub does not state the size of {file.url}. Check HF_ENDPOINT."))
    return RemoteFileInfo(file, int(size), etag)


def fetch(remote: RemoteFileInfo, target: Path, report: Report) -> None:
    """`target` appears only when it is complete. The caller keeps other processes away from it."""
    partial = target.with_name(f"{target.name}.{remote.etag[:16]}.part")
    partial.touch()
    require_space(target.parent, remote.size - partial.stat().st_size)
    if remote.cached:
        shutil.copyfile(remote.cached, partial)
    else:
        _with_retries(remote.file, lambda: _download_rest(remote, partial, report), report)
        if partial.stat().st_size != remote.size or not _has_hash(partial, remote.file.sha256 or remote.etag):
            partial.unlink()
            raise DownloadError(f"{remote.file.name} arrived damaged and was discarded. Run the command again.")
    partial.replace(target)


def require_space(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < size:
        raise DownloadError(
            f"The model needs {in_units(size)} in {folder}, which has {in_units(free)} free. "
            "Make room, or set STRUT_MODELS_DIR."
        )


def in_units(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _in_hub_cache(file: HubFile) -> Path | None:
    """A file with a pinned hash is as good under any revision. The cache names a large file by its hash."""
    from huggingface_hub import try_to_load_from_cache

    for revision in dict.fromkeys([file.revision, "main"] if file.sha256 else [file.revision]):
        with suppress(OSError):
            if isinstance(path := try_to_load_from_cache(file.repository, file.name, revision=revision), str):
                cached = Path(path).resolve()
                if _has_hash(cached, file.sha256 or cached.name):
                    return cached
    return None


def _client() -> httpx2.Client:
    """httpx2 drops the token from a request that is redirected to another host."""
    headers = {"Accept-Encoding": "identity"}
    if token := os.environ.get("HF_TOKEN", "").strip():
        if not (token.isascii() and token.isprintable()):
            raise DownloadError("HF_TOKEN holds a character that no token has. Copy it again.")
        headers["Authorization"] = f"Bearer {token}"
    try:
        return httpx2.Client(
            follow_redirects=True,
            timeout=TIMEOUT_SECONDS,
            headers=headers,
            event_hooks={"response": [_skip_redirect_body]},
        )
    except (ValueError, httpx2.InvalidURL) as error:
        raise DownloadError(
            "The proxy in HTTPS_PROXY or ALL_PROXY can't be used. Its address must start with http://, https:// or socks5://."
        ) from error


def _with_retries(file: HubFile, attempt: Callable[[], T], report: Report) -> T:
    attempts = 0
    while True:
        try:
            return attempt()
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            attempts += 1
            pause, most_attempts = attempts / 2, ATTEMPTS
            if isinstance(error, httpx2.HTTPStatusError) and error.response.status_code == 429:
                pause, most_attempts = _asked_pause(error.response) or 2**attempts, ATTEMPTS_WHEN_BUSY
                if attempts < most_attempts and pause <= LONGEST_PAUSE_SECONDS:
                    report(Notice(f"The hub is busy. Trying again in {pause:.0f} s."))
            elif isinstance(error, httpx2.HTTPStatusError) and not error.response.is_server_error:
                most_attempts = 1
            if attempts >= most_attempts or pause > LONGEST_PAUSE_SECONDS:
                raise _failure(file, error) from error
        time.sleep(pause)


def _asked_pause(response: httpx2.Response) -> int:
    """The hub gives it as `RateLimit: "resolvers";r=0;t=55`, and a mirror may give `Retry-After`."""
    if reset := re.search(r"\bt=(\d{1,9})", response.headers.get("ratelimit", "")):
        return int(reset[1])
    after = response.headers.get("retry-after", "")
    return int(after[:9]) if after.isdecimal() else 0


def _skip_redirect_body(response: httpx2.Response) -> None:
    """httpx2 would read it into memory, however long it is."""
    if response.has_redirect_location and isinstance(response.stream, httpx2.SyncByteStream):
        response.stream.close()
        response.stream = httpx2.ByteStream(b"")


def _download_rest(remote: RemoteFileInfo, partial: Path, report: Report) -> None:
    have = partial.stat().st_size
    if have >= remote.size:
        return
    headers = {"Range": f"bytes={have}-"} if have else {}
    with _client() as client, client.stream("GET", remote.file.url, headers=headers) as response:
        response.raise_for_status()
        with partial.open("ab" if response.status_code == httpx2.codes.PARTIAL_CONTENT else "wb") as file:
            for piece in _without_stalls(response.iter_raw()):
                file.write(piece)
                if file.tell() > remote.size:
                    break
                report(Progress(f"Downloading {Path(remote.file.name).name}", file.tell(), remote.size, "bytes"))
            file.flush()
            os.fsync(file.fileno())


def _without_stalls(pieces: Iterator[bytes]) -> Iterator[bytes]:
    since, received = time.monotonic(), 0
    for piece in pieces:
        yield piece
        received += len(piece)
        if received >= LEAST_BYTES:
            since, received = time.monotonic(), 0
        elif time.monotonic() - since > TIMEOUT_SECONDS:
            raise httpx2.ReadTimeout("it is too slow")


def _has_hash(path: Path, expected: str) -> bool:
    """True also if `expected` is not a SHA-256, as with the hub's tags for small files."""
    if not re.fullmatch("[0-9a-f]{64}", expected):
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == expected


def _failure(file: HubFile, error: Exception) -> DownloadError:
    status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else None
    cause = f"HTTP {status}" if status else str(error).rstrip(".") or type(error).__name__
    start = redact(f"Could not download {file.url} ({cause}).")
    if status == 401 and os.environ.get("HF_TOKEN", "").strip():
        return DownloadError(f"{start} Check HF_TOKEN, or unset it: Strut's models need none.")
    advice = "Set HF_TOKEN to raise the hub's limit, or wait," if status == 429 else "Check the network or HF_ENDPOINT"
    kind = NotOnHub if status in {401, 403, 404} else DownloadError
    return kind(f"{start} {advice} and run the command again; the download continues where it stopped.")
