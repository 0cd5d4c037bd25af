import hashlib
import re
import shutil
import socket
import socketserver
import threading
from dataclasses import replace

import pytest

from strut.base.errors import Cancelled, DownloadError
from strut.base.progress import Notice, Progress, ignore
from strut.models.encoders.built_in import EMBEDDERS
from strut.models.hub import fetching, known_models
from strut.models.hub.download import fetch, look_up
from strut.models.hub.known_models import HubFile
from tests.support.http import unserved_url
from tests.support.hub import Hub

CONTENT = bytes(range(256)) * 8000
FILE = HubFile("maker/model", "model.gguf")


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr("strut.models.hub.download.time.sleep", ignore)
    with Hub({"maker/model/model.gguf": CONTENT}) as running:
        monkeypatch.setenv("HF_ENDPOINT", running.url)
        yield running


def test_a_published_model_is_fetched_once_with_its_size_stated(hub, tmp_path, monkeypatch):
    monkeypatch.setitem(
        known_models.LANGUAGE_MODELS, "tiny", known_models.Weights("maker/source", "Q8_0", "smollm", 1e6, FILE)
    )
    news = []
    assert fetching.fetch_language_model("tiny", tmp_path, news.append).read_bytes() == CONTENT
    assert isinstance(news[0], Notice)
    assert "2 MB" in news[0].text
    assert news[-1] == Progress("Downloading model.gguf", len(CONTENT), len(CONTENT), "bytes")
    monkeypatch.setenv("HF_ENDPOINT", unserved_url())
    assert fetching.fetch_language_model("tiny", tmp_path, ignore).exists()


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_failed_download_leaves_no_model_and_continues_later(hub, tmp_path, honours_ranges):
    hub.bytes_per_request = 100_000
    with pytest.raises(DownloadError, match="continues where it stopped"):
        fetch(look_up(FILE), tmp_path / "m", ignore)
    assert not (tmp_path / "m").exists()
    hub.bytes_per_request, hub.honours_ranges = None, honours_ranges
    fetch(look_up(FILE), tmp_path / "m", ignore)
    assert hub.ranges == [0, 100_000, 200_000, 300_000 * honours_ranges]
    assert (tmp_path / "m").read_bytes() == CONTENT


def test_an_interrupted_download_continues(hub, tmp_path):
    def interrupt(news):
        raise Cancelled

    with pytest.raises(Cancelled):
        fetch(look_up(FILE), tmp_path / "m", interrupt)
    fetch(look_up(FILE), tmp_path / "m", ignore)
    assert hub.ranges[1] > 0
    assert (tmp_path / "m").read_bytes() == CONTENT


def test_damaged_content_is_discarded(hub, tmp_path):
    hub.damage = lambda content: content[::-1]
    with pytest.raises(DownloadError, match="damaged"):
        fetch(look_up(FILE), tmp_path / "m", ignore)
    assert list(tmp_path.glob("m*")) == []


def test_too_little_space_is_found_before_the_download(hub, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(DownloadError, match="needs 2 MB"):
        fetch(look_up(FILE), tmp_path / "m", ignore)
    assert hub.ranges == []


def test_an_unreachable_hub_is_one_line_and_a_count_does_not_need_it(cli, notes, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", unserved_url())
    monkeypatch.setenv("STRUT_MODELS_DIR", str(tmp_path / "empty"))
    result = cli("ask", "Why is the cache small?", notes)
    assert result.status == 1
    assert "Could not download" in result.error
    assert cli("ask", "How many documents are there?", notes).out.startswith("3 ")


def test_a_busy_hub_is_given_the_time_that_it_asks_for(hub, tmp_path, monkeypatch):
    pauses, news = [], []
    monkeypatch.setattr("strut.models.hub.download.time.sleep", pauses.append)
    limited = (429, {"RateLimit": '"resolvers";r=0;t=55'})
    hub.refusals = [limited, (503, {}), None, None, (429, {"Retry-After": 7}), (429, {})]
    fetch(look_up(FILE, news.append), tmp_path / "m", ignore)
    assert (pauses, news) == ([55, 1, 7, 4], [Notice("The hub is busy. Trying again in 55 s.")])
    assert (tmp_path / "m").read_bytes() == CONTENT
    for hub.refusals in ([limited] * 6, [(429, {"Retry-After": 3600})]):
        with pytest.raises(DownloadError, match=r"429.*Set HF_TOKEN"):
            look_up(FILE)


def test_the_token_goes_to_the_hub_and_not_to_its_store(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_0123456789\n")
    with Hub(hub.files) as store:
        hub.store = store.url
        fetch(look_up(FILE), tmp_path / "m", ignore)
    assert (hub.tokens, store.tokens) == (["Bearer hf_0123456789"] * 2, [None] * 2)
    hub.refusals = [(401, {})]
    with pytest.raises(DownloadError, match="Check HF_TOKEN"):
        look_up(FILE)


@pytest.mark.parametrize("revision", ["main", "b" * 40])
def test_a_file_in_the_hubs_own_cache_is_used_offline_unless_it_is_damaged(hub, tmp_path, monkeypatch, revision):
    digest, cache = hashlib.sha256(CONTENT).hexdigest(), tmp_path / "hub/models--maker--model"
    file = FILE if revision == "main" else replace(FILE, revision=revision, sha256=digest)
    for folder in ("refs", "blobs", f"snapshots/{'a' * 40}"):
        (cache / folder).mkdir(parents=True)
    (cache / "refs/main").write_text("a" * 40)
    (cache / f"snapshots/{'a' * 40}/model.gguf").symlink_to(blob := cache / "blobs" / digest)
    for target, content, offline in (("whole", CONTENT, "1"), ("damaged", CONTENT[::-1], "0")):
        blob.write_bytes(content)
        monkeypatch.setenv("HF_HUB_OFFLINE", offline)
        fetch(look_up(file), tmp_path / target, ignore)
        assert (tmp_path / target).read_bytes() == CONTENT
    assert hub.ranges == [0]


def test_a_socks_proxy_carries_the_download_and_an_unknown_kind_is_one_line(hub, tmp_path, monkeypatch):
    class Socks(socketserver.BaseRequestHandler):
        """Takes every connection to the stand-in hub."""

        def handle(self):
            for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
                self.request.recv(999)
                self.request.sendall(answer)
            with socket.create_connection(("127.0.0.1", int(hub.url.rpartition(":")[2]))) as onward:
                onward.sendall(self.request.recv(2**16))
                while piece := onward.recv(2**16):
                    self.request.sendall(piece)

    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.setenv(name, "")
    monkeypatch.setenv("HF_ENDPOINT", unserved_url())
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        fetch(look_up(FILE), tmp_path / "m", ignore)
        proxy.shutdown()
    assert (tmp_path / "m").read_bytes() == CONTENT
    monkeypatch.setenv("all_proxy", "socks4://127.0.0.1:1")
    with pytest.raises(DownloadError, match="socks5://"):
        look_up(FILE)


@pytest.mark.parametrize(
    ("command", "count", "least", "most"),
    [
        (["index", "notes"], 4, 2, 3),
        (["models", "pull"], 5, 2, 4),
        (["ask", "Why?", "notes", "--model", "none"], 4, 0, 1.8),
    ],
)
def test_the_first_download_states_the_total(cli, notes, hub, tmp_path, monkeypatch, command, count, least, most):
    monkeypatch.setenv("STRUT_MODELS_DIR", str(tmp_path / "empty"))
    embedder = EMBEDDERS["english"]
    hub.files = {f"{embedder.repository}/{name}": b"other content" for name in embedder.files}
    before, found, _ = cli(*command).err.partition(f"Downloading {embedder.repository}")
    (gigabytes,) = re.findall(rf"{count} models to download, ([\d.]+) GB in all", before)
    assert found
    assert least < float(gigabytes) < most
