"""A real `dask scheduler` and `dask worker` processes, on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from distributed import Client

from tests.support.http import unserved_url

DASK = Path(sys.executable).with_name("dask")


class DaskCluster(ExitStack):
    def __init__(self, folder, protocol="tcp", options=()):
        super().__init__()
        port, self._folder, self._options, self.workers = unserved_url().rpartition(":")[2], folder, options, []
        self.address = f"{protocol}://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--protocol", protocol, "--port", port)

    def add(self, count=1, **variables):
        self.workers += [
            self._start("worker", self.address, "--nthreads", 1, "--no-nanny", **variables) for _ in range(count)
        ]
        with Client(self.address, timeout=120, set_as_default=False) as client:
            if wanted := sum(each.poll() is None for each in self.workers):
                client.wait_for_workers(wanted, timeout=180)
        return self

    def _start(self, *words, **variables):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [DASK, *map(str, words), *local, *self._options]
        process = subprocess.Popen(
            command, cwd=self._folder, env=os.environ | variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
