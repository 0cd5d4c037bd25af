import json
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count, islice

import pytest

from strut import Strut, StrutError
from strut.base.progress import Progress, ignore
from strut.models.encoders.built_in import EMBEDDERS, RERANKER
from strut.workers.cluster import Cluster
from tests.conftest import MODELS
from tests.support.cluster import DaskCluster
from tests.support.files import NOTES, write
from tests.support.http import unserved_url
from tests.support.model_server import ModelServer

KEY = "sk-only-the-workers-have-this"
ITEMS = [f"{'cat' if number % 3 else 'tax'} {number}" for number in range(40)]
FILTER = {"items": ITEMS, "criterion": "is about cats", "source": "llm"}


def contents(workspace):
    with closing(sqlite3.connect(workspace / ".strut/index.db")) as index:
        return [
            index.execute(f"SELECT {what}").fetchall()
            for what in ("name, file, hash, title FROM documents ORDER BY id", "caption, text FROM chunks ORDER BY id")
        ]


def seen(strut):
    hits = [
        (each.document, each.chash, each.score)
        for query in ("cache entries", "record 7 on sails")
        for each in strut.search(query, limit=30)
    ]
    return contents(strut.workspace), hits, strut.ask("How many entries does the cache hold?").answer


def test_the_index_the_answers_and_the_scores_are_those_of_a_local_run_though_workers_die(
    tmp_path, workspace, cli, monkeypatch
):
    records = "\n".join(
        json.dumps({"_id": n, "text": f"Record {n} is on {['sails', 'rope', 'tar'][n % 3]} and knot {n * n}."})
        for n in range(700)
    )
    folder = write(tmp_path / "notes", NOTES | {"records.jsonl": records + "\n{broken", "bad.pdf": "no"})
    with ModelServer() as server, DaskCluster(tmp_path) as cluster:
        server.relevant, own = "cat", {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": KEY}
        cluster.add(2, **own)

        def kill_halfway(news):
            if isinstance(news, Progress) and news.total > news.done > news.total / 2:
                cluster.workers[0].kill()

        with (
            Strut(workspace, model="none") as local,
            Strut(write(tmp_path / "far", {"x": ""}), model="none", cluster=cluster.address, watch=kill_halfway) as far,
        ):
            assert far.index(folder) == local.index(folder)
            assert cluster.workers[0].wait(5) == -9
            assert seen(far) == seen(local)

        cluster.add(**own)
        server.script = lambda request: cluster.workers[1].kill() if len(server.requests) == 20 else None
        call = (
            "tool",
            "filter",
            "--args",
            json.dumps(FILTER),
            "--model",
            "openai:small-3b",
            "--cluster",
            cluster.address,
            "--json",
        )
        assert [each["text"] for each in cli(*call).json["data"]["items"]] == [each for each in ITEMS if "cat" in each]
        assert cluster.workers[1].poll() == -9
        run = cli("runs", "--json").json["runs"][0]["run"]
        assert cli("replay", run, "--json").json["usage"]["model_calls"] == len(ITEMS)
        assert {each["Authorization"] for each in server.headers} == {f"Bearer {KEY}"}
        assert not any(KEY.encode() in file.read_bytes() for file in (workspace / ".strut").glob("*.db*"))

        server.requests.clear()
        server.script = lambda request: coordinator.kill() if len(server.requests) == 25 else None
        with subprocess.Popen(
            [sys.executable, "-m", "strut", *(each.replace("about cats", "on cats") for each in call)]
        ) as coordinator:
            assert coordinator.wait() == -9
        assert cli("resume", "--cluster", cluster.address, "--json").json["ok"]
        run = cli("runs", "--json").json["runs"][0]["run"]
        assert cli("replay", run, "--json").json["usage"]["model_calls"] == len(ITEMS)
        assert len(server.requests) < len(ITEMS) + 6

        write(
            workspace,
            {
                "notes/cache.md": NOTES["cache.md"],
                "s.yml": "- {search: cache, paths: notes, relevant: [cache.md, x]}\n- {ask: cache size, paths: notes, cites: cache.md}",
            },
        )
        here, there = (
            cli("eval", "s.yml", "--model", "none", "--json", *more).json["score"]
            for more in ((), ("--cluster", cluster.address))
        )
        assert here == there > 0.5


def test_a_cluster_that_is_empty_or_has_a_stranger_or_is_lost_gives_a_clear_error(tmp_path, cli, notes, monkeypatch):
    shutil.copytree(RERANKER.folder(MODELS), other := EMBEDDERS["english"].folder(tmp_path / "models"))
    monkeypatch.setattr("strut.workers.cluster.FIRST_WORKER_SECONDS", 0.2)
    monkeypatch.setattr("strut.workers.cluster.NO_WORKERS_SECONDS", 0)
    with DaskCluster(tmp_path).add(0) as cluster:
        index = ("index", notes, "--cluster", cluster.address)
        assert "has no workers" in cli(*index).error
        cluster.add(STRUT_MODELS_DIR=str(other.parent))
        assert "another embedding model" in cli(*index).error
        with closing(Cluster(cluster.address, ignore)) as workers, monkeypatch.context() as patch:
            numbers = count()
            assert list(islice(workers.map(str, numbers), 3)) == ["0", "1", "2"]
            assert next(numbers) < 10
            patch.setattr("strut.workers.cluster.release", lambda: "9.9")
            assert "and this is 9.9" in cli(*index).error
            with pytest.raises(StrutError, match=r"and this is 9\.9"):
                next(workers.map(str, [1]))
            for process, why in ((cluster.workers[0], "no workers left"), (cluster.scheduler, "failed")):
                process.kill()
                process.wait()
                with pytest.raises(StrutError, match=why):
                    next(workers.map(str, [1]))


def test_over_tls(tmp_path, cli, notes, monkeypatch):
    import dask

    pem, key = str(tmp_path / "c.pem"), str(tmp_path / "k.pem")
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-out", pem, "-keyout", key],
        check=True,
        capture_output=True,
    )
    settings = {
        "distributed.comm.tls.ca-file": pem,
        "distributed.comm.tls.client.cert": pem,
        "distributed.comm.tls.client.key": key,
    }
    with DaskCluster(tmp_path, "tls", ("--tls-ca-file", pem, "--tls-cert", pem, "--tls-key", key)) as cluster:
        with dask.config.set(settings):
            assert cli("index", notes, "--cluster", cluster.add().address, "--json").json["added"] == len(NOTES)
        assert "certificates" in cli("index", notes, "--cluster", cluster.address).error


def test_a_local_cluster_is_started_and_stopped(notes):
    done = subprocess.run(
        [sys.executable, "-m", "strut", "index", notes, "--cluster", "local:1", "--json"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert (json.loads(done.stdout)["added"], done.stderr) == (len(NOTES), "")


def test_what_is_no_cluster(cli, notes, monkeypatch):
    monkeypatch.setattr("strut.workers.cluster.CONNECT_SECONDS", 0.3)
    assert "can't be reached" in cli("index", notes, "--cluster", unserved_url().replace("http", "tcp")).error
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "can't be reached" in cli("index", notes, "--cluster", f"127.0.0.1:{mute.getsockname()[1]}").error
    assert "not a cluster address" in cli("index", notes, "--cluster", "local:0").error
    # With no Dask, nothing could be connected to even if the address were let through.
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "sent unencrypted" in cli("index", notes, "--cluster", "tcp://scheduler.invalid:8786").error
    assert "cluster extra" in cli("ask", "Why?", notes, "--cluster", "local:2", "--model", "none").error
