"""`python -m benchmarks resaved`."""

import re
import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.fidelity import readings
from benchmarks.measure import print_table

ORIGINALS = Path(__file__).parent / "originals"


@click.command("resaved")
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--baseline", metavar="COMMIT", help="Also read with this commit of Strut.")
def resaved_command(work: Path, baseline: str) -> None:
    """Contracts, decks and reports, saved in many ways by LibreOffice, pandoc and Chromium, against the facts that they state.

    WORK keeps the copies. LibreOffice needs its Writer, Impress, Calc and Math.
    """
    rows = []
    for name, original in tomllib.loads((ORIGINALS / "facts.toml").read_text()).items():
        files = [_saved(ORIGINALS / name, way.split(", "), work) for way in original["ways"]]
        readers = {"Strut": readings.by_strut(files)}
        if baseline:
            readers[f"Strut at {baseline}"] = readings.by_earlier_strut(baseline, files, work)
        for at, (way, lost) in enumerate(original["ways"].items()):
            facts = {fact: pattern for fact, pattern in original["facts"].items() if fact not in lost}
            row = {"Original": name, "Saved by": way, "Facts": str(len(facts))}
            for reader, found in readers.items():
                wrong = [fact for fact, pattern in facts.items() if not holds(pattern, found[at].text)]
                row[f"Misread by {reader}"] = ", ".join([*wrong, *(f"({text})" for text in found[at].warnings)])
            rows.append(row)
    print_table(rows)


def holds(pattern: str, text: str) -> bool:
    """One that begins with ! must not be found."""
    return (re.search(pattern.removeprefix("!"), " ".join(text.split())) is None) == pattern.startswith("!")


def _saved(source: Path, steps: Sequence[str], work: Path) -> Path:
    """Each step is a program and a suffix, and takes the file of the step before."""
    for step in steps:
        program, suffix = step.split()
        folder = work / source.name / step.replace(" ", "-") if source.parent == ORIGINALS else source.parent / program
        target = folder / f"{source.stem}.{suffix}"
        if not target.exists():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(_command(program, source, target, work), check=True, capture_output=True, timeout=300)
            if not target.exists():  # LibreOffice exits with 0 when it can't load a file.
                raise click.ClickException(f"{program} could not save {source} as {suffix}. Is all of it installed?")
        source = target
    return source


def _command(program: str, source: Path, target: Path, work: Path) -> list[str | Path]:
    if program == "pandoc":
        return ["pandoc", "--standalone", "--mathml", source, "-o", target]
    if program == "Chromium":
        options = ["--headless", "--no-sandbox", "--no-pdf-header-footer", "--host-resolver-rules=MAP * ~NOTFOUND"]
        return ["chromium", *options, f"--user-data-dir={work / 'chromium'}", f"--print-to-pdf={target}", source]
    profile = f"-env:UserInstallation={(work / 'libreoffice').as_uri()}"
    kind = "xhtml:XHTML Writer File" if target.suffix == ".xhtml" else target.suffix[1:]
    return ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", target.parent, source]
