import shutil

import pytest

from strut.base.errors import Cancelled, DownloadError
from strut.base.progress import Notice, Progress, ignore
from strut.models.hub import known_models
from strut.models.hub.download import HubFile, fetch, look_up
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
    assert known_models.fetch_language_model("tiny", tmp_path, news.append).read_bytes() == CONTENT
    assert isinstance(news[0], Notice)
    assert "2 MB" in news[0].text
    assert news[-1] == Progress("Downloading model.gguf", len(CONTENT), len(CONTENT), "bytes")
    monkeypatch.setenv("HF_ENDPOINT", unserved_url())
    assert known_models.fetch_language_model("tiny", tmp_path, ignore).exists()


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


def test_an_unreachable_hub_is_one_line_and_registers_nothing(cli, notes, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", unserved_url())
    monkeypatch.setenv("STRUT_MODELS_DIR", str(tmp_path / "empty"))
    result = cli("ask", "How many entries?", notes)
    assert result.status == 1
    assert "Could not download" in result.error
    assert "Nothing is indexed" in cli("search", "cache").error
