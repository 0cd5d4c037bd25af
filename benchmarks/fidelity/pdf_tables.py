"""`python -m benchmarks pdf-tables`: whether each figure of a table keeps its row and the name of its column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import click

from benchmarks.fidelity import pdf, readings
from benchmarks.measure import print_table

VERDICTS = ("Under its name", "In its row, unnamed", "Under a wrong name", "Not in its row")
"""From the best to the worst."""

_FIGURE = re.compile(r"[-–−(<$€£]*\d[\d,. ]*[%)]*")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Figure(NamedTuple):
    value: str
    label: str
    """The first cell of its row."""
    names: str
    """The cells above the first figure of its column."""


@click.command("pdf-tables")
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--half", type=click.Choice(["tuning", "held-out"]), default="held-out", show_default=True)
@click.option("--baseline", metavar="COMMIT", help="Also read with this commit of Strut.")
def pdf_tables_command(data: Path, work: Path, half: str, baseline: str | None) -> None:
    """DATA holds the ICDAR 2013 table competition's files. Those with odd numbers are for tuning."""
    files = [file for file in sorted(data.rglob("*.pdf")) if int(file.stem[3:6]) % 2 == (half == "tuning")]
    figures = [list(figures_in(file.with_name(f"{file.stem}-str.xml"))) for file in files]
    texts = {"Strut": [reading.text for reading in readings.by_strut(files)]}
    if baseline:
        texts[f"Strut at {baseline}"] = [reading.text for reading in readings.by_earlier_strut(baseline, files, work)]
    markdown = readings.by_library(pdf.SUITES[0], "pdf_inspector", files, work)
    texts["pdf_inspector"] = ["\n".join(_spelled_out(reading.text)) for reading in markdown]
    rows = []
    for name, of_reader in texts.items():
        counts = Counter(found for pair in zip(figures, of_reader, strict=True) for found in verdicts(*pair))
        shares = {verdict: f"{counts[verdict] / counts.total():.1%}" for verdict in VERDICTS}
        rows.append({f"{counts.total():,} figures in {len(files)} files": name, **shares})
    print_table(rows)


def figures_in(structure: Path) -> Iterator[Figure]:
    for region in ElementTree.parse(structure).iter("region"):
        cells = {
            (row, column): " ".join((cell.findtext("content") or "").split())
            for cell in region.iter("cell")
            for row in _span(cell, "row")
            for column in _span(cell, "col")
        }
        first = min(column for _, column in cells)
        labelled = {(row, column): text for (row, column), text in cells.items() if column > first and row}
        values = {
            place: text for place, text in labelled.items() if _FIGURE.fullmatch(text) and not _YEAR.fullmatch(text)
        }
        for (row, column), value in values.items():
            top = min(above for above, at in values if at == column)
            names = " ".join(text for (above, at), text in cells.items() if at == column and above < top)
            if label := cells.get((row, first)):
                yield Figure(value, label, names)


def verdicts(figures: Sequence[Figure], text: str) -> Iterator[str]:
    """A name is right if it has no word that the column's own header lacks."""
    lines = [(_bare(line), line) for line in text.split("\n")]
    for value, label, names in figures:
        cell = re.compile(rf"(?:^|; )(?:([^;]*): )?{' ?'.join(map(re.escape, value.replace(' ', '')))}(?=;|$)")
        key, allowed = _bare(label), _bare(names)
        found = [name for bare, line in lines if key in bare for name in cell.findall(line)]
        named = [name for name in found if _bare(name) not in {"", key}]
        if any(all(_bare(word) in allowed for word in name.split()) for name in named):
            yield VERDICTS[0]
        else:
            yield VERDICTS[1] if len(named) < len(found) else VERDICTS[2] if named else VERDICTS[3]


def _span(cell: ElementTree.Element, axis: str) -> range:
    start = int(cell.attrib[f"start-{axis}"])
    return range(start, int(cell.get(f"end-{axis}", start)) + 1)


def _bare(text: str) -> str:
    return re.sub(r"[^a-z0-9%]", "", unicodedata.normalize("NFKC", text).lower())


def _spelled_out(markdown: str) -> Iterator[str]:
    """The rows of its tables, as Strut writes them."""
    for table in re.findall(r"(?:^\|.*\n?){3,}", re.sub(r"\*\*|</?\w+>", "", markdown), re.MULTILINE):
        header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines())
        for row in rows:
            yield "; ".join(
                f"{name}: {cell}" if name else cell for name, cell in zip(header, row, strict=False) if cell
            )
