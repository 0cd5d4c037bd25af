"""Fetch a file from the model hub: resumable after any interruption, verified, and put in place whole.

The hub's own client starts a file again when its process is interrupted, which is costly at two gigabytes.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx2

from strut.base.errors import DownloadError
from strut.base.progress import Progress, Report
from strut.base.secrets import redact

ATTEMPTS = 3
TIMEOUT_SECONDS = 60
LEAST_BYTES = 2**16
"""In each `TIMEOUT_SECONDS`. A slower download counts as stalled."""


class NotOnHub(DownloadError):
    """The hub answered, but does not serve this file."""


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    revision: str = "main"
    sha256: str | None = None

    @property
    def url(self) -> str:
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        return f"{hub}/{self.repository}/resolve/{self.revision}/{self.name}"


@dataclass(frozen=True)
class RemoteFileInfo:
    file: HubFile
    size: int
    etag: str


def look_up(file: HubFile) -> RemoteFileInfo:
    """Ask the hub for a file's size and version, without fetching it."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in {"1", "true", "yes", "on"}:
        raise DownloadError(f"{file.repository} is not on disk and HF_HUB_OFFLINE is set. Unset it to download.")
    try:
        with _client() as client:
            response = client.head(file.url).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _failure(file, error) from error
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
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _download_rest(remote, partial, report)
            break
        except httpx2.HTTPError as error:
            if attempt == ATTEMPTS:
                raise _failure(remote.file, error) from error
            time.sleep(attempt / 2)
    if not _is_intact(remote, partial):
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


def _client() -> httpx2.Client:
    return httpx2.Client(
        follow_redirects=True,
        timeout=TIMEOUT_SECONDS,
        headers={"Accept-Encoding": "identity"},
        event_hooks={"response": [_skip_redirect_body]},
    )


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


def _is_intact(remote: RemoteFileInfo, partial: Path) -> bool:
    if partial.stat().st_size != remote.size:
        return False
    expected = remote.file.sha256 or remote.etag
    if not re.fullmatch("[0-9a-f]{64}", expected):
        return True
    with partial.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == expected


def _failure(file: HubFile, error: Exception) -> DownloadError:
    status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else None
    cause = f"HTTP {status}" if status else str(error).rstrip(".") or type(error).__name__
    kind = NotOnHub if status in {401, 403, 404} else DownloadError
    return kind(
        redact(f"Could not download {file.url} ({cause}). ")
        + "Check the network or HF_ENDPOINT and run the command again; the download continues where it stopped."
    )
