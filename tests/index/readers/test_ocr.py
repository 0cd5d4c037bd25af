import io
import socket

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from reportlab.lib.utils import ImageReader

from strut.base.errors import Unreadable
from strut.index import readers
from strut.index.readers.ocr import engine, extra, picture
from tests.support.files import write
from tests.support.pdfs import cells, pdf, read, scanned, with_drawn_figure

SENTENCE = "The turbine spins at 300 revolutions."
NOTE = [(20, 70, SENTENCE, 12)]


@pytest.fixture
def in_process(monkeypatch):
    """The models load once for all such tests. With no sockets, nothing can be downloaded or sent."""
    monkeypatch.setattr(engine, "call_limited", lambda limits, function, *arguments: function(*arguments))
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: pytest.fail("OCR used the network"))


def saved(image, kind="PNG", **options):
    image.save(output := io.BytesIO(), kind, **options)
    return output.getvalue()


def showing(image, x=0, y=0):
    return lambda canvas: canvas.drawImage(ImageReader(image), x, y, image.width / 2, image.height / 2)


def test_scans_are_named_without_the_extra_and_cited_as_recognised_once_it_is_installed(cli, workspace, monkeypatch):
    typed, scan = [(20, 70, "The pump is blue.")], [showing(scanned(NOTE))]
    files = {
        "mixed.pdf": pdf(typed, scan, pagesize=(300, 110)),
        "gate.png": saved(scanned([(20, 70, "The gate shuts at nine.", 12)])),
    }
    folder = write(workspace / "d", files)
    with monkeypatch.context() as without:
        without.setattr(extra, "find_spec", lambda name: None)
        without.setattr(readers.Format, "is_limited", lambda format_, size: False)
        reasons = {item["path"]: item["reason"] for item in cli("index", folder, "--json").json["skipped"]}
        assert ["ocr extra" in reasons["gate.png"], "page 2, which may be scanned" in reasons["mixed.pdf"]] == [
            True,
            True,
        ]
        named = "Not read: the picture gate.png (install Strut's ocr extra to read it)."
        assert named in cli("ask", "When does the gate shut?", "--model", "none", "--json").json["answer"]
    answer = cli("ask", "How fast does the turbine spin?", "--model", "none", "--json").json
    assert "d/mixed.pdf, page 2 (recognised by OCR)" in answer["answer"]
    assert [answer["citations"][0][key] for key in ("quote", "page", "recognised")] == [SENTENCE, 2, True]
    hits = cli("search", "pump gate", "--json").json["hits"]
    assert {("The pump is blue.", False), ("The gate shuts at nine.", True)} <= {
        (hit["text"], hit["recognised"]) for hit in hits
    }


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("degrees", [2, 90, 180, 270])
def test_a_scanned_table_is_read_whichever_way_it_lay(degrees):
    rows = [["Vessel", "Berth", "Tonnage"], ["Petrel", "East", "4180"], ["Fulmar", "West", "2765"]]
    image = scanned(cells(rows, (20, 120, 220), 80, 18)).rotate(degrees, Image.BICUBIC, expand=True, fillcolor="white")
    assert read(saved(image), picture).texts() == [
        "Vessel: Petrel; Berth: East; Tonnage: 4180",
        "Vessel: Fulmar; Berth: West; Tonnage: 2765",
    ]


@pytest.mark.usefixtures("in_process")
def test_close_lines_that_lie_askew_are_not_taken_to_be_upside_down():
    lines = [
        "the pump moves water from the lower tank to the upper one and",
        "stops when a float in that tank rises past the second mark.",
    ]
    image = scanned(cells([[line] for line in lines], (10,), 60, 11)).rotate(-3, Image.BICUBIC, fillcolor="white")
    assert read(saved(image), picture).texts() == [" ".join(lines)]


@pytest.mark.usefixtures("in_process")
def test_a_picture_within_a_page_is_read_in_its_place_and_only_it_is_marked():
    reading = read(pdf([(50, 700, "Before it."), showing(scanned(NOTE), 30, 550), (50, 500, "After it.")]))
    assert reading.texts() == ["Before it.", SENTENCE, "After it."]
    assert [block.recognised for block in reading.document.blocks] == [False, True, False]


@pytest.mark.usefixtures("in_process")
def test_each_page_of_a_fax_is_cited_by_its_number():
    first, second = (
        scanned([(20, 70, text, 12)]).convert("1", dither=Image.NONE) for text in ("It begins here.", SENTENCE)
    )
    reading = read(saved(first, "TIFF", save_all=True, append_images=[second], compression="group4"), picture)
    assert (reading.texts()[1], reading.document.blocks[1].page) == (SENTENCE, 2)


def test_the_hidden_text_of_a_scan_is_used_and_marked(monkeypatch):
    monkeypatch.setattr(engine, "call_limited", None)
    page = [showing(scanned(NOTE)), lambda canvas: canvas.drawString(20, 70, SENTENCE, mode=3)]
    reading = read(pdf(page, pagesize=(300, 110)))
    assert (reading.texts(), reading.document.blocks[0].recognised) == ([SENTENCE], True)


def test_icons_and_photographs_cost_no_recognition(monkeypatch):
    monkeypatch.setattr(engine, "call_limited", None)
    colours = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    photograph = Image.fromarray(colours).resize((800, 600), Image.BICUBIC)
    for data in (
        saved(photograph, "JPEG"),
        saved(scanned(NOTE).resize((200, 80))),
        saved(Image.new("L", (900, 900), 255)),
    ):
        assert read(data, picture).problems == [extra.NOT_A_PAGE]


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("way", ["yellowed", "dark", "transparent", "16 bits", "sideways with EXIF"])
def test_a_picture_reads_the_same_however_it_was_saved(way):
    grey = scanned(NOTE).convert("L")
    grain = np.random.default_rng(0).integers(0, 25, (grey.height, grey.width, 1))
    ink, exif = Image.new("RGBA", grey.size), Image.Exif()
    ink.putalpha(ImageOps.invert(grey))
    exif[ExifTags.Base.Orientation] = 6
    data = {
        "yellowed": saved(Image.fromarray((np.asarray(grey)[..., None] * (0.84, 0.74, 0.5) + grain).astype(np.uint8))),
        "dark": saved(ImageOps.invert(grey), "WEBP"),
        "transparent": saved(ink),
        "16 bits": saved(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)),
        "sideways with EXIF": saved(grey.rotate(90, expand=True), "JPEG", exif=exif),
    }[way]
    assert read(data, picture).texts() == [SENTENCE]


def test_a_picture_past_the_limit_is_refused_before_it_is_unpacked():
    with pytest.raises(Unreadable, match="limit of 80,000,000 pixels"):
        read(saved(Image.new("1", (9000, 9000))), picture)
    with pytest.raises(Unreadable, match="damaged"):
        read(b"not a picture", picture)


def test_a_figure_in_a_font_without_names_is_recognised_in_its_sentence(in_process):
    reading = read(with_drawn_figure("It has a probability of", "0.9975", "in practice."))
    assert (reading.texts(), reading.problems) == (["It has a probability of 0.9975 in practice."], [])
    assert reading.document.blocks[0].recognised
