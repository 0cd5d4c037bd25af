from dataclasses import asdict
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pypdfium2
import pytest

from strut.base.progress import deny, ignore
from strut.index.viewing.pdf_page import draw, locate
from strut.service.requests.base import Caller
from strut.service.requests.serving import OpenDocument
from tests.support.documents import saved
from tests.support.fake_secrets import PASSWORD, tokens
from tests.support.files import write
from tests.support.pdfs import pdf


@pytest.fixture
def cited(strut, workspace):
    """Indexes the files, and returns a function that opens the best hit for a query."""

    def index(files, query):
        (folder := workspace / "files").mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        strut.index(folder)
        hit = strut.search(query)[0]
        start = hit.text.index(query)
        place = {"path": hit.path, "chash": f"{hit.chash}:{start}-{start + len(query)}"}
        return lambda **options: strut._service.call(
            OpenDocument(hit.corpus, hit.document, **place | options), Caller(ignore, deny)
        )

    return index


def test_slides_word_and_mail_open_at_the_cited_words(cited):
    deck, contract, mail = pptx.Presentation(), docx.Document(), EmailMessage()
    for title in ("Opening", "Charging takes 18 minutes"):
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = title
    contract.add_heading("Berths", 0)
    contract.add_heading("Dues", 1)
    contract.add_paragraph("😀 The rent is 4,200 a month.")
    mail["Subject"] = "Dock"
    mail.set_content("The dock is booked in November.")
    files = {"a.pptx": saved(deck), "a.docx": saved(contract), "a.eml": bytes(mail)}
    for query, place in {"18 minutes": "slide 2", "rent is 4,200": "section “Dues”", "booked in November": ""}.items():
        (passage,) = [passage for passage in cited(files, query)().content.passages if passage.cited]
        assert (passage.text[slice(*passage.cited)], passage.place) == (query, place)


def test_a_row_opens_on_its_own_sheet(cited):
    book = openpyxl.Workbook()
    for name, vessels in {"Old": ["Petrel", "Fulmar"], "New": ["Tern", "Zeppelin"]}.items():
        sheet = book.create_sheet(name)
        for row in [["Vessel", "Seats"], *([vessel, 100] for vessel in vessels)]:
            sheet.append([None, *row])
    content = cited({"fleet.xlsx": saved(book)}, "Zeppelin")().content
    assert (content.name, content.first_column, content.cited) == ("New", "B", (3, 3))
    assert content.rows == [(2, ["Tern", "100"]), (3, ["Zeppelin", "100"])]


def test_a_long_file_opens_around_the_cited_line_wherever_that_has_moved(cited, strut, workspace):
    text = "# Title\n\n## Filler\n\nWords.\n" + "\n" * 4997 + "## Fact\n\nThe zeppelin leaves at noon.\n"
    opened = cited({"a.md": text.replace("\n", "\r\n").encode("utf-16")}, "zeppelin leaves")
    assert opened().content.cited == (5005, 5005)
    write(workspace / "files", {"a.md": f"New.\n\n{text}"})
    strut.index()
    content = opened().content
    assert content.lines[content.cited[0] - content.first] == "The zeppelin leaves at noon."
    assert (content.cited, len(content.lines), opened(at=1).content.lines[0]) == ((5007, 5007), 2000, "New.")


def test_a_citation_whose_file_is_gone_opens_as_it_was_cited(cited, strut, workspace):
    opened = cited({"a.md": "The zeppelin leaves at noon.", "b.md": "Other."}, "zeppelin")
    strut.ask("When does the zeppelin leave?")
    (workspace / "files/a.md").unlink()
    strut.index()
    assert (opened().quote, opened().note[:20]) == ("zeppelin", "The file has changed")


def test_a_hit_that_the_file_has_lost_opens_the_file_unmarked(cited, strut, workspace):
    opened = cited({"a.md": "The zeppelin leaves at noon."}, "zeppelin")
    write(workspace / "files", {"a.md": "It leaves at one."})
    strut.index()
    assert (opened().content.lines, opened().content.cited) == (["It leaves at one."], None)
    assert "no longer has" in opened().note


def test_a_file_that_has_become_a_link_is_not_followed(cited, workspace, tmp_path):
    opened = cited({"a.md": "The zeppelin leaves at noon."}, "zeppelin")
    (file := workspace / "files/a.md").unlink()
    file.symlink_to(write(tmp_path, {"private.md": "Private words."}) / "private.md")
    assert [passage.text for passage in opened().content.passages] == ["The zeppelin leaves at noon."]


@pytest.mark.parametrize("name", ["a.md", "a.py", "a.csv", "a.pdf"])
def test_no_secret_is_shown_in_any_form(cited, name):
    token = tokens()["github"]
    content = {
        "a.md": f"---\npassword: {PASSWORD}\n---\n\n<!-- {token} -->\n\nThe zeppelin has {PASSWORD} and hidden-word-77.",
        "a.py": f"zeppelin = 1\nPASSWORD = '{PASSWORD}'\n# {token} hidden-word-77\n",
        "a.csv": f"name,password\nzeppelin,{PASSWORD}\nother,{token}\n",
        "a.pdf": pdf([(72, 700, "The zeppelin leaves."), (72, 600, f"Use {token}")], [(72, 700, "Nothing here.")]),
    }
    opened = cited({name: content[name], ".env": "API_SECRET=hidden-word-77\n"}, "zeppelin")
    shown = str([asdict(opened()), asdict(opened(as_text=True))])
    assert "[secret:" in shown
    assert [secret for secret in (token, PASSWORD, "hidden-word-77") if secret in shown] == []
    if name == "a.pdf":
        assert (opened().content.png, opened(at=2).content.png[1:4]) == (b"", b"PNG")


@pytest.mark.parametrize(
    ("quote", "before", "marked"),
    [
        ("The finest harbour.", "", ["The ﬁnest har-\r\nbour."]),
        ("Depot: South; Stock: 12", "", ["South 12"]),
        ("It rains.", "On Tuesday. ", ["It  rains."]),
        ("On Monday. It rains. [Footnote 1] Not on any page at all.", "", ["On Monday. It rains."]),
        ("Nothing like it", "", []),
    ],
)
def test_a_quotation_is_found_on_the_page_as_it_was_set(quote, before, marked):
    text = "The ﬁnest har-\r\nbour. Depot Stock North 12 South 12\r\nOn Monday. It rains. On Tuesday. It  rains."
    assert [text[start:end] for start, end in locate(quote, before, text)] == marked


def test_the_mark_turns_with_the_page():
    document = pypdfium2.PdfDocument(pdf([(60, 700, "Zeppelin")], pagesize=(600, 800)))
    document[0].set_rotation(90)
    page = draw(saved(document), 1, "Zeppelin", "")
    ((left, top, width, height),) = page.boxes
    assert (page.width > page.height, round(left * 800, -1), round(top * 600, -1)) == (True, 700, 60)
    assert height > width
