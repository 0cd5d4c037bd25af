import gc
import json
import os
import re
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from strut import Strut
from strut.base.budget import Limits
from strut.base.config.settings import Settings
from strut.base.folders import user_models
from strut.base.progress import ignore
from strut.cli.entry import run
from strut.journal import CallContext, Journal, Run
from strut.models.encoders.embedder_choice import load_embedder
from strut.models.encoders.encoder import Encoder
from strut.models.encoders.reranker import Reranker
from strut.models.local.processes import stop_all
from tests.support.files import NOTES, RFCS, write
from tests.support.http import unserved_url
from tests.support.model_server import ModelServer
from tests.support.runs import started
from tests.support.sandboxes import busybox_image, require_bubblewrap
from tests.support.vendors import STAND_INS, VENDORS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# The real models are fetched once into the user's cache, and shared by every test.
MODELS = Path(os.environ.get("STRUT_MODELS_DIR") or user_models())


def pytest_collection_finish():
    """What is imported and collected lives to the end, so the collector need not walk it again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def encoders_read_each_text_once():
    """Hundreds of tests give the real encoders the same few texts, and a network's output depends on its input alone."""
    run = lru_cache(maxsize=20_000)(Encoder.run)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Encoder, "run", lambda self, ids, types=None: run(self, tuple(ids), types and tuple(types)).copy()
        )
        yield


@pytest.fixture(scope="session")
def embedder():
    Reranker.load(MODELS, ignore)
    return load_embedder(Settings(models_dir=MODELS), MODELS, ignore)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path, embedder):
    """No test sees the developer's keys, servers or settings."""
    for name in list(os.environ):
        if re.match(r"STRUT_|OPENAI_|ANTHROPIC_|OLLAMA_|CLAUDE|HF_TOKEN|\w+_(API_KEY|BASE_URL)$", name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("STRUT_LANGUAGE_SERVERS", "false")
    monkeypatch.setenv("STRUT_MODELS_DIR", str(MODELS))
    monkeypatch.setattr("strut.models.llm.providers.failures.FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setenv("OLLAMA_HOST", unserved_url())
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(each for each in folders if not Path(each, "claude").exists()))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("STRUT_KEEP_WARM_SECONDS", "0")
    yield
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    stop_all()


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def notes(workspace):
    return write(workspace / "notes", NOTES)


@pytest.fixture
def strut(workspace):
    with Strut(workspace, model="none") as opened:
        yield opened


@pytest.fixture
def rfcs(workspace, strut):
    strut.index(folder := write(workspace / "rfcs", RFCS))
    return folder


@pytest.fixture
def modelled(workspace, server):
    """A `Strut` on a small scripted model."""
    with Strut(workspace, model="openai:small-3b") as opened:
        yield opened


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{running.url}/v1")
        yield running


@pytest.fixture
def sandboxed(monkeypatch):
    require_bubblewrap()
    monkeypatch.setenv("STRUT_SANDBOX", "bwrap")


@pytest.fixture(scope="session")
def image():
    with busybox_image() as name:
        yield name


@pytest.fixture(params=["bwrap", "docker"])
def backend(request, monkeypatch):
    monkeypatch.setenv("STRUT_SANDBOX", request.param)
    if request.param == "docker":
        monkeypatch.setenv("STRUT_SANDBOX_IMAGE", request.getfixturevalue("image"))
    else:
        require_bubblewrap()
    return request.param


@pytest.fixture
def agents(server, sandboxed, monkeypatch):
    """The server behind every command, for a script by `acting`."""
    monkeypatch.setenv("STRUT_MODEL", "openai:small-3b")
    monkeypatch.setenv("STRUT_DECISION", "false")
    return server


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """Starts a stand-in for a provider, by the first word of its `SPEC`, and points Strut at it."""
    with ExitStack() as running:

        def start(kind):
            served = running.enter_context((STAND_INS | VENDORS)[kind]())
            served.install(monkeypatch, tmp_path)
            return served

        yield start


@pytest.fixture
def journal(tmp_path):
    opened = Journal(tmp_path)
    yield opened
    opened.close()


@pytest.fixture
def context(journal):
    with Run.start(journal, started(Limits()), ignore) as running:
        yield CallContext.of(running)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that reports the failure."""
        assert "Traceback" not in self.err
        (line,) = [line for line in self.err.splitlines() if line.startswith("strut: ")]
        assert self.err.endswith(line + "\n")
        return line


@pytest.fixture
def cli(workspace, capsys):
    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return call
