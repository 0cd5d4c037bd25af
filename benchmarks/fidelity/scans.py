"""`python -m benchmarks scans`."""

import io
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import click
import pypdfium2
from reportlab.pdfgen.canvas import Canvas

from benchmarks.measure import print_table
from strut.index import readers
from strut.index.ingest.parse import read_documents
from strut.index.readers.ocr import engine

LINES = 30
PIXELS_PER_INCH = 200


@click.command("scans")
@click.option("--pages", default=1, help="In the usual scan.")
def scans_command(pages: int) -> None:
    """Time and memory to recognise a scanned PDF, and one ten times as long. Each has a new process."""
    rows = []
    for count in (pages, 10 * pages):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            text, seconds, megabytes = process.submit(_read, _scan(count)).result()
        right = sum(_line(page, number) in text for page in range(count) for number in range(LINES))
        rows.append(
            {
                "Pages": str(count),
                "CPU seconds": f"{seconds:.1f}",
                "Peak MB": f"{megabytes:.0f}",
                "Lines read exactly": f"{right} of {count * LINES}",
            }
        )
    print_table(rows)


def _line(page: int, number: int) -> str:
    return (
        f"The valve of depot {100 * page + number} was checked in the spring, and {7 * number + 3} seals were replaced."
    )


def _scan(pages: int) -> bytes:
    canvas = Canvas(typed := io.BytesIO())
    for page in range(pages):
        for number in range(LINES):
            canvas.drawString(60, 760 - 22 * number, _line(page, number))
        canvas.showPage()
    canvas.save()
    first, *rest = (page.render(PIXELS_PER_INCH / 72).to_pil() for page in pypdfium2.PdfDocument(typed.getvalue()))
    first.save(scan := io.BytesIO(), "PDF", save_all=True, append_images=rest, resolution=PIXELS_PER_INCH)
    return scan.getvalue()


def _read(data: bytes) -> tuple[str, float, float]:
    # So that this process's figures cover the reading.
    readers.Format.is_limited = lambda format_, size: False
    engine.call_limited = lambda limits, function, *arguments: function(*arguments)
    started = time.process_time()
    text = " ".join(document.text for document in read_documents("a.pdf", data, []))
    return text, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
