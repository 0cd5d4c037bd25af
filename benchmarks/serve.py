"""`strut serve` on a large index, beside the command line. The stored vectors are synthetic; all else is real."""

import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.measure import HERE, STRUT, measure
from strut.index.text.sentences import sentences

SECTIONS = 20
QUERIES = 100
SAVES = 10
CLIENTS = 10
COMMANDS = 3
ROWS = 100_000
PATIENCE_SECONDS = 120
ALL_ROWS = "SELECT * FROM stock"

Times = dict[str, list[float]]


class Server:
    def __init__(self, process: subprocess.Popen[bytes], client: httpx2.Client) -> None:
        self.process = process
        self._client = client

    def post(self, name: str, **body: object) -> httpx2.Response:
        return self._client.post(f"/api/{name}", json=body).raise_for_status()

    def call(self, name: str, **body: object) -> Any:
        return self.post(name, **body).json()

    def search(self, query: str) -> str:
        return str(self.call("search", query=query)["hits"])

    def search_by_mcp(self, query: str) -> str:
        call = {"name": "search", "arguments": {"query": query, "detail": "brief"}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        events = self._client.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"})
        return json.loads(events.text.rpartition("\ndata: ")[2])["result"]["structuredContent"]["text"]


def run(chunks: int, work: Path) -> list[dict[str, str]]:
    """The text is sentences of Strut's docs, drawn at random."""
    texts = (" ".join(page.read_text().split()) for page in sorted(HERE.with_name("docs").rglob("*.md")))
    pool = [line for text in texts for line in sentences(text) if 40 < len(line) < 180 and not set(line) & set("|#[`")]
    draw, notes, where = random.Random(0), work / "notes", ("--workspace", work, "--json")
    if not (work / ".strut").exists():
        _write(notes, chunks // SECTIONS, pool, random.Random(1))
    # Each time, or the server would rebuild an index of an earlier release with real vectors.
    measure(sys.executable, "-m", "benchmarks.scale", work, "index", notes)
    total = _write_table(work / "data")
    queries, files = iter(draw.sample(pool, 3 * QUERIES + COMMANDS)), sorted((notes / "0").iterdir())

    with _served(work) as server:
        server.call("add_folder", path="data")
        size = _until(partial(_chunks_once_read, server))
        times = _searches(server, queries)
        times["`strut search`"] = [measure(*STRUT, "search", next(queries), *where).seconds for _ in range(COMMANDS)]
        times["From saving a file until the page finds it"] = [_until_found(server, file) for file in files[:SAVES]]
        rows = _rows(server)
        interrupted = _killed(server)
    started = time.perf_counter()
    with _served(work) as server:
        server.search("again")
        restart = time.perf_counter() - started
        answers = _resumed(server, interrupted)
    times["`strut index`, and then `strut search`"] = [_index_and_search(file, where) for file in files[:COMMANDS]]
    times |= rows | {"`strut sql`, for those rows": [measure(*STRUT, "sql", ALL_ROWS, *where).seconds]}
    right = sum(str(total) in answer.replace(",", "") for answer in answers)
    return [
        *(
            {f"On {size:,} chunks": name, "Median": _ms(statistics.median(own)), "Slowest": _ms(max(own))}
            for name, own in times.items()
        ),
        {
            "Killed during": f"{CLIENTS} questions",
            "Interrupted": str(sum(status != "completed" for status in interrupted.values())),
            "Right after resuming": f"{right} of {CLIENTS}",
            "From the restart to a search's result": _ms(restart),
        },
    ]


def _chunks_once_read(server: Server) -> int:
    counts = [corpus["passages"] for corpus in server.call("library")["corpora"]]
    return sum(counts) if len(counts) == 2 and None not in counts else 0


def _searches(server: Server, queries: Iterator[str]) -> Times:
    def some() -> list[str]:
        return [next(queries) for _ in range(QUERIES)]

    server.search_by_mcp("warm")
    times = {
        "A search of the page, from request to response": [_seconds(server.search, query) for query in some()],
        "A search by MCP, which is journaled as a run": [_seconds(server.search_by_mcp, query) for query in some()],
    }
    with ThreadPoolExecutor(CLIENTS) as clients:
        together = list(clients.map(partial(_seconds, server.search), some()))
    return times | {f"A search of the page, with {CLIENTS} clients that never pause": together}


def _rows(server: Server) -> Times:
    origin, meanwhile = {"kind": "sql", "text": ALL_ROWS}, []

    def show() -> Times:
        return {
            f"The first page of {ROWS:,} rows, with its chart": [_seconds(server.post, "rows", origin=origin)],
            "Sorting them": [_seconds(server.post, "rows", origin=origin, sort=column) for column in (0, 1)],
            "Exporting them": [_seconds(server.post, "export", origin=origin)],
        }

    with ThreadPoolExecutor(1) as tab:
        shown = tab.submit(show)
        while not shown.done():
            meanwhile.append(_seconds(server.post, "pulse"))
            time.sleep(0.05)
    if (exported := len(server.post("export", origin=origin).text.splitlines()) - 1) != ROWS:
        raise RuntimeError(f"{exported:,} rows were exported.")
    return shown.result() | {"Another tab's request meanwhile": meanwhile}


def _killed(server: Server) -> dict[str, str]:
    """Once every question has begun. Returns the status that each run last had."""
    for _ in range(CLIENTS):
        server.call("send", text="What is the total amount?", mode="ask", corpus="data")
    _until(lambda: all(job["run"] for job in server.call("pulse")["jobs"] if job["thread"]))
    jobs = server.call("pulse")["jobs"]
    server.process.kill()
    return {job["run"]: "completed" if job["is_over"] else "running" for job in jobs if job["thread"]}


def _resumed(server: Server, runs: dict[str, str]) -> list[str]:
    for run in runs:
        server.call("resume", run=run, thread="")
    _until(lambda: all(job["is_over"] for job in server.call("pulse")["jobs"]))
    return [server.call("markdown", run=run) for run in runs]


def _write(notes: Path, files: int, pool: list[str], draw: random.Random) -> None:
    for number in range(files):
        (folder := notes / str(number // 100)).mkdir(parents=True, exist_ok=True)
        sections = (f"## Part {part}\n\n{' '.join(draw.choices(pool, k=4))}\n" for part in range(SECTIONS))
        (folder / f"{number}.md").write_text("\n".join(sections))


def _write_table(folder: Path) -> int:
    """Returns the total of its amounts."""
    amounts = [number * 7 % 100_003 for number in range(ROWS)]
    folder.mkdir(exist_ok=True)
    (folder / "stock.csv").write_text("name,amount\n" + "".join(f"item {at},{own}\n" for at, own in enumerate(amounts)))
    return sum(amounts)


@contextmanager
def _served(work: Path) -> Iterator[Server]:
    command = [*STRUT, "serve", "--port=0", "--no-browser", "--model=none", f"--workspace={work}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            started = json.loads(process.stdout.readline())
            address, headers = started["url"].partition("/page/")[0], {"Authorization": f"Bearer {started['token']}"}
            with httpx2.Client(base_url=address, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False) as client:
                yield Server(process, client)
        finally:
            process.terminate()


def _save(file: Path) -> str:
    word = "".join(random.choices("bcdfghjklmnpqrtvwxz", k=12))
    file.write_text(f"{file.read_text()}\n## News\n\nThe new locker is called {word}.\n")
    return word


def _until_found(server: Server, file: Path) -> float:
    time.sleep(1)
    word = _save(file)
    return _seconds(_until, lambda: word in server.search(f"locker {word}"))


def _index_and_search(file: Path, where: tuple[object, ...]) -> float:
    word = _save(file)
    return measure(*STRUT, "index", *where).seconds + measure(*STRUT, "search", word, *where).seconds


def _until(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The server took over {PATIENCE_SECONDS} seconds.")
        time.sleep(0.1)
    return result


def _seconds(work: Callable[..., object], *arguments: object, **named: object) -> float:
    started = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - started


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms"
