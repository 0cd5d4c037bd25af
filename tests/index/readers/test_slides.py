from datetime import date

import pptx
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.documents import cited, open_document, read, saved, texts
from tests.support.files import write

PLACE = (0, 0, 900_000, 900_000)


def deck(*titles):
    presentation = pptx.Presentation()
    slides = [presentation.slides.add_slide(presentation.slide_layouts[1]) for _ in titles]
    for slide, title in zip(slides, titles, strict=True):
        slide.shapes.title.text = title
    return presentation, slides


def test_slides_are_numbered_as_they_are_shown_with_their_notes(strut, workspace):
    presentation, (first, moved, second) = deck("Harbour", "Costs", "Crane")
    first.placeholders[1].text = "a plan for the port"
    moved.placeholders[1].text = "dredging is dear"
    second.notes_slide.notes_text_frame.text = "The crane lifts 40 tonnes."
    order = presentation.slides._sldIdLst
    order.append(order[1])
    found = cited("a.pptx", data := saved(presentation))
    assert (found["dredging is dear"].part, found["dredging is dear"].cut) == ("slide 3", "")
    answer = strut.ask("How much does the crane lift?", write(workspace / "d", {"a.pptx": data}))
    assert "d/a.pptx, slide 2, notes" in answer.answer
    assert (answer.citations[0].page, answer.citations[0].part) == (2, "slide 2, notes")


def test_a_title_that_states_something_can_be_cited_and_a_hidden_slide_says_so():
    presentation, (_, slide) = deck("Plan", "Sales grew 12%")
    slide._element.set("show", "0")
    assert cited("a.pptx", saved(presentation))["Sales grew 12%"].part == "slide 2 (hidden)"


def test_the_title_that_powerpoint_gives_every_deck_is_none(strut, workspace):
    presentation, (_, slide) = deck("", "Crane")
    presentation.core_properties.title = "PowerPoint Presentation"
    slide.placeholders[1].text = "The crane lifts 40 tonnes."
    strut.index(write(workspace / "d", {"harbour.pptx": saved(presentation)}))
    assert "PowerPoint" not in strut.search("crane")[0].title


def test_text_in_a_group_keeps_its_meaning():
    presentation, (slide,) = deck("")
    line = slide.shapes.add_group_shape().shapes.add_textbox(*PLACE).text_frame.paragraphs[0]
    for text, settings in [("10", {}), ("6", {"baseline": "30000"}), (" not ", {}), ("9", {"strike": "sngStrike"})]:
        run = line.add_run()
        run.text = text
        run.font._element.attrib.update(settings)
    assert texts("a.pptx", saved(presentation)) == ["10⁶ not [deleted: 9]"]


def test_a_table_keeps_its_merged_cells():
    presentation, (slide,) = deck("")
    table = slide.shapes.add_table(3, 3, *PLACE).table
    for cell, text in zip(table.iter_cells(), "Depot,Goods,Crew,North,ropes,Ada,,nets,Bo".split(","), strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert texts("a.pptx", saved(presentation))[-1] == "Depot: North; Goods: nets; Crew: Bo"


def test_a_chart_gives_its_data_as_it_is_shown():
    presentation, (slide,) = deck("")
    data = CategoryChartData(number_format="0%")
    data.categories = [date(2024, 1, 31), date(2024, 2, 29)]
    data.add_series("Share", [0.07, 0.125])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data)
    (document,), _ = read("a.pptx", saved(presentation))
    assert [row.cells for row in document.grids[0].rows] == [["2024-01-31", "7%"], ["2024-02-29", "12.5%"]]
    assert document.grids[0].header == ["Category", "Share"]


def test_an_opendocument_presentation_is_cited_by_slide():
    def frame(kind, text):
        return f'<frame class="{kind}"><text-box><p>{text}</p></text-box></frame>'

    second = f"{frame('title', 'Crane')}{frame('outline', 'It is red.')}<notes>{frame('notes', 'Say why.')}</notes>"
    found = cited("a.odp", open_document(f"<page/><page>{second}</page>", kind="presentation"))
    assert {text: (block.part, block.headings) for text, block in found.items()} == {
        "It is red.": ("slide 2", ("Crane",)),
        "Say why.": ("slide 2, notes", ("Crane",)),
    }


def test_an_equation_on_a_slide_is_read():
    presentation, (slide,) = deck("")
    line = slide.shapes.add_textbox(*PLACE).text_frame.paragraphs[0]
    half = "<f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f>"
    line._p.append(etree.fromstring(f"<m><oMath><r><t>q=</t></r>{half}</oMath></m>"))
    assert texts("a.pptx", saved(presentation)) == ["q=(1/2)"]


def test_an_opendocument_slide_has_its_footer_once_and_its_comments_among_its_notes():
    comment = "<annotation><creator>Bo</creator><p>Sure?</p></annotation>"
    pages = f'<page use-footer-name="f">{comment}</page><page use-footer-name="f"/>'
    found = cited("a.odp", open_document(f'<footer-decl name="f">Draft</footer-decl>{pages}', kind="presentation"))
    assert {text: block.part for text, block in found.items()} == {
        "[Footer] Draft": "slide 1",
        "[Comment by Bo] Sure?": "slide 1, notes",
    }


def test_notes_in_a_plain_text_box_are_read_and_the_notes_pages_number_is_not():
    frames = "<frame><text-box><p>Mind the gap.</p></text-box></frame>"
    frames += '<frame class="page-number"><text-box><p>7</p></text-box></frame>'
    assert texts("a.odp", open_document(f"<page><notes>{frames}</notes></page>", kind="presentation")) == [
        "Mind the gap."
    ]
