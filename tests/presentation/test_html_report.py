import csv
import io
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from strut.presentation.csv_export import as_csv
from tests.support.agents import acting
from tests.support.files import ATTACKS, HOSTILE, LINKS, write


@pytest.fixture
def opened(workspace):
    """Opens `report.html` in Chromium, and holds it to making no request and breaking no rule of its own policy."""
    heard, url = [], (workspace / "report.html").as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium").new_page()
        page.on("request", lambda request: heard.append(request.url))
        page.on("console", lambda message: heard.append(message.text))
        yield lambda: page.goto(url) and page
    assert set(heard) == {url}


def rows_of(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))


def test_a_citation_opens_its_passage_with_the_quote_marked(cli, notes, server, opened):
    server.relevant = "10 entries"
    cli("ask", "How many entries does the cache hold?", notes, "--model", "openai:small-3b", "--html", "report.html")
    page = opened()
    assert page.locator("#plan g").count() == 2
    assert page.locator("#plan .edge").count() == 1
    assert not page.locator("aside:visible").count()
    page.locator("#answer a").first.click()
    assert page.locator("aside:visible h2").inner_text() == "[1] notes/cache.md:5"
    assert page.locator("aside:visible mark").inner_text().startswith("The cache holds 10 entries.")
    page.locator("aside:visible .close").click()
    assert not page.locator("aside:visible").count()


def test_counts_become_a_table_a_chart_and_a_sheet(cli, rfcs, workspace, opened):
    cli("ask", "How many rfcs are there by status?", "--model", "none", "--html", "report.html", "--csv", "rows.csv")
    page = opened()
    values = list(map(int, page.locator("#chart .value").all_inner_texts()))
    widths = [bar.bounding_box()["width"] for bar in page.locator("#chart rect").all()]
    assert sum(values) == 6
    assert [width / widths[0] for width in widths] == pytest.approx([value / values[0] for value in values], abs=0.01)
    assert page.locator("#answer tbody tr").count() == len(values)
    with page.expect_download() as saved:
        page.get_by_text("Save the rows as CSV").click()
    assert saved.value.path().read_bytes() == (workspace / "rows.csv").read_bytes()
    headings, *rows = rows_of((workspace / "rows.csv").read_text())
    assert headings == ["status", "count", "documents"]
    assert ["Draft", "2", "rfc-103.md, rfc-106.md"] in rows


@pytest.mark.parametrize("question", ["What does a widget hold? <script>", "How many documents are there by label?"])
def test_what_a_document_says_stays_text(cli, workspace, opened, question):
    folder = write(workspace / "hostile", HOSTILE)
    cli("ask", question, folder, "--model", "none", "--html", "report.html", "--csv", "rows.csv")
    page = opened()
    assert page.title() == question
    assert not page.locator("script, img, a:not([href^='#']):not([download])").count()
    assert [each for each in ATTACKS.values() if each not in page.text_content("body")] == []
    assert not {"\x1b", "\u202e"} & set(page.content() + (sheet := (workspace / "rows.csv").read_text()))
    assert not [cell for row in rows_of(sheet) for cell in row if cell.startswith("=")]


def test_a_replay_shows_a_task_as_it_stood_at_an_event(cli, agents, opened):
    agents.script = acting({"Add": [("write_file", {"path": "a.html", "content": "<b>new</b>\n"}), LINKS]})
    run = cli("do", "Add a page", "--verify", "test -e a.html", "--json").json["run"]
    cli("replay", run, "--html", "report.html")
    assert (page := opened()).locator("#diff .added").all_inner_texts() == ["+<b>new</b>"]
    assert page.inner_text("#answer") == LINKS
    assert "".join(page.locator("#steps .failed").all_inner_texts()) == "exit status 1"
    assert "The check passes." in page.inner_text("main")
    cli("replay", run, "--at", 2, "--html", "report.html")
    assert opened().locator("header .running").count() == 1


def test_a_file_that_cannot_be_written_is_refused_before_the_run(cli, rfcs, strut):
    assert "not a writable folder" in cli("ask", "How many rfcs are there?", "--html", "missing/report.html").error
    assert strut.runs() == []


@given(st.text(st.sampled_from('=+-@ \t\r\n",;a1'), min_size=1))
def test_a_cell_is_one_cell_and_no_formula(text):
    (heading, _), (cell, number) = rows_of(as_csv([{text: text, "number": -1.5}]))
    assert (heading, number) == (cell, "-1.5")
    assert not cell.lstrip().startswith(("=", "+", "-", "@")) or float(cell)
