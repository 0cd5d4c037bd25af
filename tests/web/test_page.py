"""The page in Chromium, on the real command."""

import csv
import io
import threading

from PIL import Image
from playwright.sync_api import expect

from strut.models.encoders.built_in import EMBEDDERS, ENTAILMENT, RERANKER, SPANS
from tests.conftest import MODELS
from tests.support.agents import acting, edit, requests_of
from tests.support.files import ATTACKS, HOSTILE, LINKS, NOTES, write
from tests.support.hub import Hub
from tests.support.pdfs import pdf
from tests.support.processes import wait_until
from tests.support.serving import button, go, say, turn

SCRIPTED = ("--model", "openai:small-3b")
SALES = "region,amount\nNorth,10\nSouth,70\nNorth,20\nWest,5\n"
FOG = "Sailings are suspended when visibility falls below 200 metres."


def test_from_an_empty_project_to_cited_answers_a_chart_and_a_saved_plan(serve, page, server, workspace):
    write(workspace / "papers", NOTES | {"sales.csv": SALES, "logo.sketch": "x"})
    manual = pdf([(72, 700, "Each sailing has a master and a mate.")], [(100, 400, FOG)], pagesize=(600, 800))
    (workspace / "papers/manual.pdf").write_bytes(manual)
    served = serve(*SCRIPTED)
    page.goto(served.url)
    button(page, "Add a folder").click()
    button(page, "papers").click()
    expect(page.get_by_label("Folder or file")).to_have_value(str(workspace / "papers"))
    button(page, "Add").click()
    expect(page.locator(".setup .done")).to_have_count(2)
    assert served.token not in page.url
    assert page.context.cookies() == []

    may_answer = threading.Event()
    server.relevant = "visibility"
    server.script = lambda request: None if "response_format" in request or may_answer.wait(60) else "late"
    say(page, "When are sailings suspended?")
    expect(turn(page, "sailings", "running").locator(".step").first).to_contain_text("manual.pdf")
    page.get_by_label("Message").fill("half a thought")
    page.reload()
    expect(turn(page, "sailings", "running").locator(".step").first).to_contain_text("manual.pdf")
    expect(page.get_by_label("Message")).to_have_value("half a thought")
    may_answer.set()

    turn(page, "sailings").get_by_label("Source 1").click()
    expect(page.locator("#panel .pager")).to_have_text("Page 2 of 2")
    paper, box = page.locator(".paper img").bounding_box(), page.locator(".box").bounding_box()
    assert 98 < 600 * (box["x"] - paper["x"]) / paper["width"] < 102
    assert 390 < 800 * (box["y"] - paper["y"]) / paper["height"] < 396
    darkest, _ = Image.open(io.BytesIO(page.locator(".box").screenshot())).convert("L").getextrema()
    assert darkest < 100, "the words are under the mark"

    server.relevant = "10 entries"
    say(page, "And how many entries does the cache hold?")
    turn(page, "entries")
    page.keyboard.press("Escape")
    page.keyboard.press("1")
    expect(page.locator("#panel .cited")).to_have_attribute("data-line", "5")
    page.reload()
    expect(page.locator("#panel mark")).to_contain_text("The cache holds 10 entries.")
    first, second = served.call("conversation", thread=page.url.rpartition("/")[2])
    assert first["run"] in served.post("report", run=first["run"]).text
    assert any("Last: And how many" in str(request) and "sailings" in str(request) for request in server.requests)
    assert second["status"] == "completed"

    page.keyboard.press("n")
    expect(page.locator(".home")).to_be_visible()
    say(page, "What is the total amount by region?")
    answer = turn(page, "total amount")
    expect(answer.locator(".bars .name")).to_have_text(["South", "North", "West"])
    widths = [bar.bounding_box()["width"] for bar in answer.locator(".bar").all()]
    assert [round(70 * width / widths[0]) for width in widths] == [70, 30, 5]
    expect(answer.locator(".query pre")).to_contain_text("GROUP BY")
    button(answer, "region").click()
    expect(answer.locator("tbody td.text")).to_have_text(["North", "South", "West"])
    with page.expect_download() as saved:
        button(answer, "Export CSV").click()
    rows = list(csv.reader(io.StringIO(saved.value.path().read_text("utf-8-sig"))))
    assert rows[1:] == [["North", "30"], ["South", "70"], ["West", "5"]]

    button(answer, "Plan").click()
    expect(page.locator("#panel tbody tr")).to_have_count(3)
    button(page, "Save").click()
    page.get_by_label("Name").fill("by region")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("Saved")
    write(workspace / "papers", {"sales.csv": SALES + "East,99\n"})
    button(page, "Run again").click()
    expect(turn(page, "East").locator(".bars .name")).to_have_count(4)
    go(page, "Plans")
    button(page, "Run by-region").click()
    button(page, "Run").click()
    expect(turn(page, "by-region").locator(".bars .name").first).to_have_text("East")

    go(page, "Library")
    page.get_by_text("1 skipped").click()
    expect(page.locator(".card tr")).to_have_text("logo.sketchnot a kind of file that Strut reads")
    page.set_viewport_size({"width": 380, "height": 700})
    button(page, "Menu").click()
    go(page, "Runs")
    expect(page.locator(".run")).to_have_count(5)
    assert page.locator(".scroll").evaluate("box => box.scrollWidth") == 380


def test_a_task_is_approved_steered_undone_and_rewound_across_a_reload_and_a_killed_server(
    serve, page, agents, workspace
):
    state = write(workspace, {"state.txt": "broken\n"}) / "state.txt"
    agents.script = acting({"Fix": [edit("state.txt", "broken", "mended"), "It is mended."]})
    served = serve(*SCRIPTED)
    page.goto(served.url)
    page.get_by_label("Change", exact=True).check()
    say(page, "Fix the state")
    expect(page.locator(".approval .added")).to_contain_text("mended")
    say(page, "Keep it short")
    expect(page.locator(".steering")).to_have_text("Keep it short")
    page.reload()
    expect(page.locator(".approval .removed")).to_contain_text("broken")

    served.process.kill()
    expect(page.locator(".banner")).to_contain_text("not running")
    again = serve(*SCRIPTED, port=served.port)
    expect(page.locator(".banner")).to_contain_text("not signed in")
    page.context.new_page().goto(again.url)
    expect(page.locator(".banner")).to_have_count(0)
    assert state.read_text() == "broken\n"
    button(turn(page, "Fix the state", "interrupted"), "Resume").click()
    button(page, "Approve").click()
    task = turn(page, "It is mended.")
    expect(task.locator(".changes .added")).to_contain_text("mended")
    assert state.read_text() == "mended\n"
    assert "Keep it short" in str(requests_of(agents, "Fix")[-1])

    button(task, "Undo").click()
    expect(turn(page, "Restored state.txt")).to_be_visible()
    assert state.read_text() == "broken\n"
    button(page, "Redo").click()
    expect(button(task, "Undo")).to_be_visible()
    assert state.read_text() == "mended\n"
    button(task, "Rewind").click()
    button(page.locator("dialog"), "Rewind").click()
    expect(turn(page, "Back to before “Fix the state”")).to_be_visible()
    expect(task).to_have_count(0)
    assert state.read_text() == "broken\n"
    expect(page.get_by_label("Message")).to_have_value("Fix the state")

    page.keyboard.press("Enter")
    button(page, "Decline").click()
    expect(
        page.locator(".turn[data-status]:not([data-status=running]) .asked", has_text="Fix the state")
    ).to_be_visible()
    assert state.read_text() == "broken\n"


def test_markup_in_a_document_a_file_name_or_a_reply_stays_text(serve, page, agents, workspace, strut):
    script, image = ATTACKS["script"], ATTACKS["image"]
    files = HOSTILE | {
        f"{image}.md": f"# {image}\n\nA gadget weighs 4 grams.",
        "cells.csv": f"{image},n\n{script},1\nb,2\n",
    }
    strut.index(write(workspace / "notes", files))
    reply = f"{script} {image} {LINKS}"
    agents.script = acting({"Fix": [("write_file", {"path": f"{image}.txt", "content": script}), reply]})
    page.goto(serve(*SCRIPTED).url)

    def shows(selector, text):
        expect(page.locator(selector).filter(has_text=text).first).to_be_visible()
        assert page.locator("body script, img:not(.brand img), [onerror], a:not([href^='#/'])").count() == 0
        assert "\u202e" not in page.locator("body").inner_text()

    agents.relevant = "script"
    say(page, f"What does a widget hold? {image}")
    shows(".answer .prose", script)
    shows("#sidebar .conversations", "What does a widget hold? <img")
    page.get_by_label("Source 1").first.click()
    shows("#panel .rendered", image)
    page.get_by_label("Change", exact=True).check()
    say(page, "Fix it")
    shows(".approval", f"{image}.txt")
    button(page, "Approve").click()
    shows(".result .prose", reply)
    go(page, "Search")
    page.get_by_role("searchbox").fill("gadget weighs")
    page.locator(".hits .source", has_text=f"{image}.md").click()
    shows("#panel h2", image)
    go(page, "Documents")
    shows("td", script)
    with page.expect_download() as saved:
        button(page, "Export CSV").click()
    assert f"'{ATTACKS['formula']}" in saved.value.path().read_text()
    go(page, "Tables")
    page.locator(".table-list .source", has_text="cells").click()
    shows(".bars .name", script)
    assert page.title() == "Tables · Strut"


def test_ten_tabs_follow_one_run_and_page_through_100000_rows(serve, browser, workspace, strut):
    rows = "".join(f"item {number},{number * 7 % 100_003}\n" for number in range(100_000))
    strut.index(write(workspace / "data", {"stock.csv": f"name,amount\n{rows}"}))
    served = serve()
    tabs = [browser.new_page() for _ in range(10)]
    for tab in tabs:
        tab.goto(served.url)
        expect(tab.locator(".lead")).to_contain_text("in data")
    # The first tab is the one that listens for them all.
    tabs.pop(0).close()
    say(tabs[0], "What is the total amount?")
    for tab in tabs:
        expect(tab.locator(".conversations a")).to_have_text("What is the total amount?")

    tab = tabs[-1]
    go(tab, "Tables")
    tab.locator(".table-list .source", has_text="100,000 rows").click()
    expect(tab.locator(".pager")).to_have_text("1–50 of 100,000")
    button(tab, "amount").click()
    expect(tab.locator("tbody td.number").first).to_have_text("100,002")
    button(tab, "Next rows").click()
    expect(tab.locator(".pager")).to_have_text("51–100 of 100,000")
    assert tab.locator("tbody tr").count() == 50
    with tab.expect_download() as saved:
        button(tab, "Export CSV").click()
    assert sorted(saved.value.path().read_text().splitlines()[1:]) == sorted(rows.splitlines())


def test_by_keyboard_a_follow_up_says_that_it_kept_to_one_folder_and_can_leave_it(serve, page, strut, rfcs, notes):
    strut.index(notes)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(serve().url)

    def tab_to(target, key="Shift+Tab"):
        expect(target).to_be_visible()
        for _ in range(40):
            if target.evaluate("own => own === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press(key)
        raise AssertionError(f"{target} was not reached.")

    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.type("How many RFCs are there?\n")
    turn(page, "RFCs")
    page.keyboard.type("How many entries does the cache hold?\n")
    tab_to(button(turn(page, "Strut looked only in rfcs."), "Ask in all folders"))
    tab_to(button(turn(page, "10 entries"), "Copy"), "Tab")
    expect(page.locator(".toast")).to_contain_text("Copied")
    assert "cache.md" in page.evaluate("navigator.clipboard.readText()")

    tab_to(page.get_by_role("link", name="Documents", exact=True))
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("CACHE\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    tab_to(button(page, "Open cache.md"), "Tab")
    expect(page.locator("#panel .rendered")).to_contain_text("10 entries")
    page.keyboard.press("Escape")
    expect(button(page, "Open cache.md")).to_be_focused()


def test_a_newcomer_whose_download_fails_is_told_why_and_can_go_on_without_a_model(
    serve, page, notes, tmp_path, monkeypatch
):
    for encoder in (EMBEDDERS["english"], RERANKER, ENTAILMENT, SPANS):
        folder = encoder.fetch(MODELS, print)
        (link := tmp_path / "models" / folder.relative_to(MODELS)).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(folder)
    monkeypatch.setenv("STRUT_MODELS_DIR", str(tmp_path / "models"))
    with Hub({}) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        page.goto(serve("--model", "embedded").url)
        button(page, "Download 1.8 GB").click()
        expect(page.locator(".setup .error")).to_contain_text("SmolLM3")
        wait_until(lambda: hub.tokens)
    button(page, "Go on without a model").click()
    expect(page.locator(".setup .done")).to_have_count(1)
    say(page, "How many entries does the cache hold?")
    button(page, "Approve").click()
    expect(turn(page, "entries").locator(".sources")).to_contain_text("10 entries")
