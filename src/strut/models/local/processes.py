"""Find, start and stop the user's model processes.

Each listens on a Unix socket named `PID.KEY.model`, in a folder that only the user can enter. No other process holds
that socket, so if it takes a connection, the process id is still right. Later versions of Strut rely on two things to
end a process of this one: that name, and that an unused process ends when a connection closes without a message.
"""

import json
import os
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from strut.base.errors import StorageError
from strut.base.folders import user_sockets
from strut.base.locks import file_lock
from strut.base.progress import ignore
from strut.base.safe_text import fingerprint
from strut.models.local.engine import EngineOptions

LONGEST_ADDRESS = 100
"""In bytes. A Unix socket's path may have 107 on Linux, and 103 on macOS."""
EXIT_SECONDS = 10

_SYSTEM_VARIABLES = {
    *("HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONUSERBASE", "PYTHONUTF8", "PYTHONDONTWRITEBYTECODE"),
}
_ENGINE_VARIABLES = ("OMP_", "GGML_", "CUDA_", "HIP_", "HSA_", "ROCR_", "VK_")


@dataclass(frozen=True)
class Process:
    address: Path

    @property
    def pid(self) -> int:
        return int(self.address.name.partition(".")[0])

    @property
    def log(self) -> Path:
        """Its standard error. The process unlinks this once the model is loaded."""
        return self.address.with_name(f"{self.pid}.log")

    @property
    def is_loading(self) -> bool:
        return self.log.exists()

    @property
    def is_stopped(self) -> bool:
        """By a signal such as SIGSTOP. Only Linux tells."""
        with suppress(OSError):
            return b"\nState:\tT" in Path(f"/proc/{self.pid}/status").read_bytes()
        return False

    def connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(EXIT_SECONDS)
        try:
            _with_short_path(connection.connect, self.address)
        except OSError:
            connection.close()
            raise
        return connection

    def kill(self) -> bool:
        """Returns once its memory is free, and says whether it was running."""
        was_running = False
        with suppress(OSError), self.connect() as connection:
            os.kill(self.pid, signal.SIGKILL)
            was_running = True
            connection.recv(1)
        self.remove_files()
        return was_running

    def remove_files(self) -> None:
        for file in self.address.parent.glob(f"{self.pid}.*"):
            file.unlink(missing_ok=True)


def connect_or_start(options: EngineOptions) -> tuple[Process, socket.socket]:
    """A connection to the process that runs this model. It does not wait for the model to load."""
    folder, key = _private_folder(), _key(options)
    with file_lock(folder / "lock", "another Strut that is starting the model", ignore):
        for process in _processes(folder, key):
            with suppress(OSError):
                return process, process.connect()
        # Make room: another model, or another version of Strut, ends now unless a command is using it.
        for process in _processes(folder):
            try:
                process.connect().close()
            except OSError:
                process.remove_files()
        return _start(options, folder, key)


def stop_all() -> bool:
    """Whether any was running. A command that is using one starts it again."""
    killed = []
    for folder in filter(_is_private, _folders()):
        with file_lock(folder / "lock", "another Strut that is starting the model", ignore):
            killed += [process.kill() for process in _processes(folder)]
    return any(killed)


def _start(options: EngineOptions, folder: Path, key: str) -> tuple[Process, socket.socket]:
    """The socket is made here, so that a command can connect while the process is still starting."""
    starting = Process(folder / "0.starting")
    starting.remove_files()
    with socket.socket(socket.AF_UNIX) as listener, starting.log.open("wb") as log:
        _with_short_path(listener.bind, starting.address)
        starting.address.chmod(0o600)
        listener.listen()
        connection = starting.connect()
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "strut.models.local.server"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            cwd=folder,
            env=_environment(),
            umask=0o077,
            start_new_session=True,
        )
        process = Process(folder / f"{child.pid}.{key}.model")
        starting.log.replace(process.log)
        starting.address.replace(process.address)
        orders = {"listener": listener.fileno(), "address": process.address.name, "options": asdict(options)}
    # The thread also collects the exit status, so that a long session is left with no zombie.
    threading.Thread(target=child.communicate, args=[json.dumps(orders, default=str).encode()], daemon=True).start()
    return process, connection


def _processes(folder: Path, key: str = "*") -> list[Process]:
    return [Process(address) for address in folder.glob(f"[1-9]*.{key}.model")]


def _key(options: EngineOptions) -> str:
    """Differs for other weights, options, cores or priority, and after an upgrade."""
    package = Path(__file__).parents[2]
    files = [options.path, *sorted(package.glob("models/**/*.py")), *sorted(package.glob("base/*.py"))]
    versions = [(str(file), (status := file.stat()).st_size, status.st_mtime_ns) for file in files]
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    return fingerprint([repr(options), versions, sys.prefix, _engine_variables(), cores, os.nice(0)])[:16]


def _environment() -> dict[str, str]:
    """Only what an engine needs, since the process outlives the command and serves other projects."""
    environment = {name: os.environ[name] for name in _SYSTEM_VARIABLES & os.environ.keys()}
    if paths := os.environ.get("PYTHONPATH"):
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    # Threads that spin while they wait slow down tenfold and more as soon as another program takes a core.
    return environment | {"OMP_WAIT_POLICY": "PASSIVE"} | _engine_variables()


def _engine_variables() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if name.startswith(_ENGINE_VARIABLES)}


def _folders() -> Iterator[Path]:
    """One for each machine or container, since they may share a home folder but not their process ids."""
    namespace = Path("/proc/self/ns/pid")
    machine = fingerprint([socket.gethostname(), namespace.stat().st_ino])[:8] if namespace.exists() else "local"
    yield user_sockets() / machine
    # For a home folder that is read-only.
    yield Path(tempfile.gettempdir(), f"strut-{os.getuid()}-{machine}")


def _private_folder() -> Path:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if _is_private(folder):
            return folder
    raise StorageError(f"The embedded model needs a private folder in {user_sockets()}. Check its permissions.")


def _is_private(folder: Path) -> bool:
    with suppress(OSError):
        status = folder.lstat()
        is_own = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
        return is_own and not status.st_mode & 0o077 and os.access(folder, os.W_OK)
    return False


def _with_short_path(use: Callable[[str], None], address: Path) -> None:
    if len(bytes(address)) <= LONGEST_ADDRESS:
        return use(str(address))
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        (link := Path(short, "link")).symlink_to(address.parent)
        return use(str(link / address.name))
