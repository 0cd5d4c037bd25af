"""`python -m benchmarks checks`."""

from pathlib import Path

import click

from benchmarks.checks import claims, contracts, statements, topics
from benchmarks.measure import print_table

ON_CONTRACTS = {"verify": contracts.verify, "filter": contracts.filter_, "rank": contracts.rank}
SCIFACT_CLAIMS = 150


@click.command("checks")
@click.argument("job", type=click.Choice(["statements", *ON_CONTRACTS, "scifact", "topics"]))
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--half", type=click.Choice(["tuning", "held-out"]), default="held-out", show_default=True)
@click.option("--cases", "count", type=click.IntRange(2), help="So many cases, or for filter and rank, agreements.")
@click.option("--model", default="embedded", show_default=True)
@click.option("--category", type=click.Choice(list(topics.CRITERIA)), default="Interface", help="For topics.")
def checks_command(
    *, job: str, data: Path, work: Path, half: str, count: int | None, model: str, category: str
) -> None:
    """The statement check, and verify, filter and rank, against labels.

    DATA holds contractnli, scifact, eips, and the files that the statements cite. WORK keeps the index and the results,
    so a second call goes on where the first stopped.
    """
    work /= f"{'contracts' if job in ON_CONTRACTS else job}-{half}"
    (work / ".strut").mkdir(parents=True, exist_ok=True)
    if job == "statements":
        print_table(statements.run(data, work, half, model))
    elif job == "scifact":
        print_table(claims.verify(data / "scifact", work, model, count or SCIFACT_CLAIMS))
    elif job == "topics":
        print_table(topics.filter_and_rank(data / "eips", work, category) + topics.cascade_on_labels(data / "eips"))
    else:
        print_table(ON_CONTRACTS[job](data / "contractnli", work, half, model, count))
