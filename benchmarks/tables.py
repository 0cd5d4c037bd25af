"""Load a large table and run a grouped sum, each as a whole command, beside DuckDB."""

import csv
import json
import os
import random
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import STRUT, Measured, measure

QUERY = "SELECT city, sum(amount) FROM orders GROUP BY city ORDER BY city"
LOAD = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(f'CREATE TABLE orders AS FROM {sys.argv[2]!r}')"
ASK = "import duckdb, json, sys; print(json.dumps({'rows': duckdb.connect(sys.argv[1]).sql(sys.argv[2]).fetchall()}))"


def run(rows: int, suffix: str, peers: Path, work: Path) -> list[dict[str, str]]:
    file, database = work / f"orders.{suffix}", work / "orders.duckdb"
    _write(file, rows)
    # A file that has only just been written is read again by every command.
    os.utime(file, (time.time() - 60,) * 2)
    here = ("--workspace", work)
    measure(peers, "-c", "import duckdb")
    sides = {
        "DuckDB": (measure(peers, "-c", LOAD, database, file), measure(peers, "-c", ASK, database, QUERY)),
        "Strut": (measure(*STRUT, "index", file, *here), measure(*STRUT, "sql", QUERY, "--json", *here)),
    }
    theirs, ours = ([(city, round(total, 2)) for city, total in asked.json["rows"]] for _, asked in sides.values())
    if theirs != ours:
        raise ValueError(f"The sums differ: {theirs[:3]} and {ours[:3]}")
    label = f"{rows:,} rows, {file.stat().st_size / 1e6:.0f} MB of {suffix.upper()}"
    return [
        {"File": label, "": name, "Load": _shown(load), "Grouped sum": _shown(asked)}
        for name, (load, asked) in sides.items()
    ]


def _shown(measured: Measured) -> str:
    return f"{measured.seconds:.1f} s ({measured.cpu_seconds:.1f} s of CPU), {measured.megabytes:,.0f} MB"


def _write(file: Path, rows: int) -> None:
    with file.open("w", newline="") as stream:
        if file.suffix == ".jsonl":
            stream.writelines(f"{json.dumps(order)}\n" for order in _orders(rows))
        else:
            writer = csv.writer(stream)
            writer.writerow(next(_orders(1)))
            writer.writerows(order.values() for order in _orders(rows))


def _orders(rows: int) -> Iterator[dict[str, object]]:
    uniform = random.Random(1).random
    for number in range(1, rows + 1):
        yield {
            "id": number,
            "date": f"202{int(uniform() * 5)}-{int(uniform() * 12) + 1:02}-{int(uniform() * 28) + 1:02}",
            "city": f"City {int(uniform() * 50)}",
            "status": ("paid", "open", "refunded")[int(uniform() * 3)],
            "amount": int(uniform() * 100_000) / 100,
            "quantity": int(uniform() * 20) + 1,
            "customer": f"customer {int(uniform() * rows / 10)}",
        }
