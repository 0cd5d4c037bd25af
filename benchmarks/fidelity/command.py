"""`python -m benchmarks fidelity`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.fidelity import documents, pdf, readings
from benchmarks.fidelity.comparison import Differences, compare
from benchmarks.fidelity.readings import Reading
from benchmarks.fidelity.suite import REPOSITORIES, Suite
from benchmarks.measure import print_table

SUITES = {suite.name: suite for suite in [*pdf.SUITES, *documents.SUITES]}
VERDICTS = ("Faithful", "Silently misread", "Flagged", "Refused")
SHOWN = 12


@click.command("fidelity", epilog=f"The repositories: {', '.join(REPOSITORIES.values())}.")
@click.argument("fixtures", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--format", "names", type=click.Choice(list(SUITES)), multiple=True, help="May be repeated.")
@click.option("--baseline", metavar="COMMIT", help="Also read with this commit of Strut.")
@click.option("--peers/--no-peers", default=True)
@click.option("--match", default="", help="Only the files with this in their path.")
@click.option("--explain", metavar="READER", help="List what this reader, such as Strut, got wrong or flagged.")
def fidelity_command(
    *, fixtures: Path, work: Path, names: Sequence[str], baseline: str, peers: bool, match: str, explain: str
) -> None:
    """Strut's readers and other libraries, against independent references.

    FIXTURES holds checkouts named docling, markitdown, mammoth and pdfplumber, and for the formats that begin with
    `more-`, unstructured, pandoc and odfpy. WORK keeps the libraries' text.
    """
    for suite in (SUITES[name] for name in names or SUITES):
        references = _references(suite, [file for file in suite.files(fixtures) if match in str(file)], work)
        if not (files := list(references)):
            raise click.UsageError(f"{fixtures} holds no {suite.name} file that a reference can read.")
        readers = {"Strut": readings.by_strut(files)}
        if baseline:
            readers[f"Strut at {baseline}"] = readings.by_earlier_strut(baseline, files, work)
        if peers:
            readers |= {name: readings.by_library(suite, name, files, work) for name in suite.peers}
        rows = []
        for name, texts in readers.items():
            judged = [
                (reading, compare(reading.text, references[file])) for file, reading in zip(files, texts, strict=True)
            ]
            rows.append({"Format": f"{suite.name}, {len(files)} files", "Reader": name, **_counts(judged)})
            if name == explain:
                for file, (reading, differences) in zip(files, judged, strict=True):
                    _explain(file.relative_to(fixtures), reading, differences)
        print_table(rows)


def verdict(reading: Reading, differences: Differences) -> str:
    if reading.warnings:
        return "Flagged" if reading.text else "Refused"
    return "Silently misread" if any(differences) else "Faithful"


def _references(suite: Suite, files: Sequence[Path], work: Path) -> dict[Path, list[str]]:
    """For each file that can be judged."""
    read = zip(*(readings.by_library(suite, name, files, work) for name in suite.references), strict=True)
    texts = ([reading.text for reading in of_file if reading.text.strip()] for of_file in read)
    return {file: of_file for file, of_file in zip(files, texts, strict=True) if of_file}


def _counts(judged: Sequence[tuple[Reading, Differences]]) -> dict[str, str]:
    verdicts = Counter(verdict(*pair) for pair in judged)
    return {
        **{name: str(verdicts[name]) for name in VERDICTS},
        "With a figure changed": str(sum(bool(differences.figures) for _, differences in judged)),
        "CPU seconds": f"{sum(reading.seconds for reading, _ in judged):.1f}",
    }


def _explain(file: Path, reading: Reading, differences: Differences) -> None:
    if (outcome := verdict(reading, differences)) != "Faithful":
        click.echo(f"{file}: {outcome}. {'; '.join(reading.warnings)}")
        for kind, found in differences._asdict().items():
            if found and reading.text:
                click.echo(f"    {kind}, {len(found)}: {' | '.join(found[:SHOWN])}")
