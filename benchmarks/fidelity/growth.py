"""`python -m benchmarks reading`."""

import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import click
import compressed_rtf

from benchmarks.measure import print_table
from strut.index import readers
from strut.index.ingest.parse import read_documents
from strut.index.text.strip_markup import plain
from tests.support import outlook

SUFFIXES = ["md", "html", "rst", "adoc", "org", "tex", "docx", "odt", "pptx", "epub", "mbox", "msg"]
RUNS = 3
"""The fastest counts."""
SECTION = """# Depot {number}

The valve of depot {number} lasts 10^6^ cycles on CO~2~, and costs ~~40~~ 55 euros. {filler}

1. Lift the lid.
2. Pull the lever.

| Goods | Crew | Stock |
|-|-|-|
| ropes | Ada | {number} |
| nets | Bo | 7 |

"""
EXPECTED = ["10⁶ cycles", "CO₂", "[deleted: 40] 55", "Pull the lever"]
FILLER = "It was checked in the spring, and nothing was found. " * 12


@click.command("reading")
@click.option("--sections", default=30, help="In the usual document. Each has 800 characters.")
def reading_command(sections: int) -> None:
    """Time and memory to read one report that pandoc has saved in each format, and a report ten times as long."""
    readers.Format.is_limited = lambda format_, size: False  # so that this process's figures cover the reading
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for suffix in SUFFIXES:
            usual, large = (_saved(Path(folder, f"a.{suffix}"), count) for count in (sections, 10 * sections))
            text, grids, _ = _read(suffix, usual)
            seconds = [min(_read(suffix, data)[2] for _ in range(RUNS)) for data in (usual, large)]
            megabytes = [_peak_megabytes(suffix, data) for data in (usual, large)]
            rows.append(
                {
                    "Format": suffix,
                    "CPU seconds": " → ".join(f"{figure:.3f}" for figure in seconds),
                    "MB": " → ".join(f"{figure:.1f}" for figure in megabytes),
                    "Tables with their header": f"{grids} of {sections}",
                    "Not read as written": ", ".join(words for words in EXPECTED if words not in text),
                }
            )
    print_table(rows)


def _saved(file: Path, sections: int) -> bytes:
    if file.suffix == ".mbox":
        header = b"From a Tue May  7 09:30:00 2024\nSubject: Depot\nContent-Type: text/html; charset=utf-8\n\n"
        return b"".join(
            b"%s<h1%s\n" % (header, part) for part in _saved(file.with_suffix(".html"), sections).split(b"<h1")[1:]
        )
    if file.suffix == ".msg":
        rtf = compressed_rtf.compress(_saved(file.with_suffix(".rtf"), sections))
        return outlook.outlook_message({outlook.RICH_TEXT: rtf})
    source = "".join(SECTION.format(number=number, filler=FILLER) for number in range(sections))
    target = ["--to", "gfm"] if file.suffix == ".md" else ["--standalone"]
    subprocess.run(["pandoc", "--quiet", "--from", "markdown", *target, "-o", file], input=source.encode(), check=True)
    return file.read_bytes()


def _read(suffix: str, data: bytes) -> tuple[str, int, float]:
    started = time.process_time()
    documents = list(read_documents(f"a.{suffix}", data, []))
    seconds = time.process_time() - started
    grids = sum(grid.header == ["Goods", "Crew", "Stock"] for document in documents for grid in document.grids)
    return plain(documents[0].text), grids, seconds


def _peak_megabytes(suffix: str, data: bytes) -> float:
    tracemalloc.start()
    list(read_documents(f"a.{suffix}", data, []))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
