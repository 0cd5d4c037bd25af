import docx
import pytest

from tests.support.documents import cited, read, saved, texts, word
from tests.support.files import write


def run(text, settings=""):
    return f"<r><rPr>{settings}</rPr><t>{text}</t></r>"


def paragraph(text, settings=""):
    return f"<p><pPr>{settings}</pPr>{text if text.startswith('<') else run(text)}</p>"


def item(text, level=0, use=1):
    return paragraph(text, f'<numPr><ilvl val="{level}"/><numId val="{use}"/></numPr>')


def table(*rows):
    cells = ("".join(f"<tc>{cell if cell[:1] == '<' else paragraph(cell)}</tc>" for cell in row) for row in rows)
    return f"<tbl>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbl>"


RAISED = '<vertAlign val="superscript"/>'
LEVELS = [("decimal", "%1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("upperRoman", "%4.")]
NUMBERING = (
    '<abstractNum abstractNumId="7">'
    + "".join(
        f'<lvl ilvl="{at}"><start val="1"/><numFmt val="{kind}"/><lvlText val="{text}"/></lvl>'
        for at, (kind, text) in enumerate(LEVELS)
    )
    + '</abstractNum><num numId="1"><abstractNumId val="7"/></num>'
    + '<num numId="2"><abstractNumId val="7"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num>'
)


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("10") + run("1", RAISED) + run("2", RAISED) + run(" cycles"), "10¹² cycles"),
        (run("10") + run("6", '<rStyle val="Up"/>'), "10⁶"),
        (run("10") + run("6", '<position val="8"/>'), "10⁶"),
        (run("CO") + run("2", '<vertAlign val="subscript"/>'), "CO₂"),
        (run("1") + run("st", RAISED), "1st"),
        (run("40", "<strike/>") + run(" 55", '<strike val="0"/>'), "[deleted: 40] 55"),
        (f"<del>{run('40')}</del><ins>{run('55')}</ins>", "55"),
        (run("Shown") + run(" and hidden", "<vanish/>"), "Shown"),
        (run("5 ") + '<r><sym font="Symbol" char="F06D"/></r>' + run("g"), "5 μg"),
        (run("5 ") + run("m", '<rFonts ascii="Symbol"/>') + run("g"), "5 μg"),
        (run("השכירות היא 900 ש״ח", "<rtl/>"), "השכירות היא 900 ש״ח"),
        (f"<oMath>{run('2')}<f><num>{run('1')}</num><den>{run('x+2')}</den></f></oMath>", "2(1/(x+2))"),
        (f"<oMath><sSup><e>{run('10')}</e><sup>{run('-3')}</sup></sSup></oMath>", "10⁻³"),
        (f"<sdt><sdtContent>{run('Ada')}</sdtContent></sdt>", "Ada"),
        (f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{run('Pick')}</sdtContent></sdt>", "[not filled in]"),
        ("<r><fldChar><ffData><checkBox><checked/></checkBox></ffData></fldChar></r>" + run("Pets"), "☒ Pets"),
        (
            '<r><fldChar><ffData><ddList><result val="1"/><listEntry val="Gas"/><listEntry val="Oil"/></ddList>'
            "</ffData></fldChar></r><r><instrText>FORMDROPDOWN</instrText></r>",
            "Oil",
        ),
    ],
)
def test_text_keeps_its_meaning(runs, text):
    styles = f'<style styleId="Base"><rPr>{RAISED}</rPr></style><style styleId="Up"><basedOn val="Base"/></style>'
    assert texts("a.docx", word(paragraph(runs), styles=styles)) == [text]


def test_clauses_get_the_numbers_that_word_shows():
    gone = '<p><pPr><numPr><numId val="1"/></numPr><rPr><del/></rPr></pPr></p>'
    body = [item("Keys"), item("A", 1), gone, item("Garden"), item("B", 1), item("Do:", 1), item("C", 2), item("D", 2)]
    body += [item("E", 3), item("F", 1), item("G", 2), item("Annex", use=2), item("H", use=2)]
    found = cited("a.docx", word("".join(body), numbering=NUMBERING))
    assert "|".join(found) == "1 Keys|1.1 A|2 Garden|2.1 B|2.2 Do:|(a) C|(b) D|I. E|2.3 F|(a) G|9 Annex|10 H"
    assert found["(b) D"].leads == ("2 Garden", "2.2 Do")


def test_a_style_may_number_headings_and_a_clause_in_that_style_can_still_be_cited():
    styles = '<style styleId="H"><name val="heading 1"/><pPr><numPr><numId val="1"/></numPr></pPr></style>'
    clause = "The tenant shall clear the snow from the path before seven."
    body = paragraph("Garden", '<pStyle val="H"/>') + paragraph(clause, '<pStyle val="H"/>')
    assert cited("a.docx", word(body, styles=styles, numbering=NUMBERING))[f"2 {clause}"].part == "section “1 Garden”"


def test_a_bold_line_is_a_heading_unless_it_states_a_value():
    lines = [run("Rent", "<b/>"), "It is due in May.", run("Total due 400", "<b/>"), "Pay by card."]
    found = cited("a.docx", word("".join(map(paragraph, lines))))
    assert {text: block.headings for text, block in found.items()} == dict.fromkeys(
        ["It is due in May.", "Total due 400", "Pay by card."], ("Rent",)
    )


def test_a_footnote_and_a_text_box_follow_their_paragraph_and_the_mark_joins_no_figure():
    box = f"<txbxContent>{paragraph('Keep dry')}</txbxContent>"
    both = f"<r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r>"
    body = paragraph(run("It costs 40") + '<r><footnoteReference id="5"/></r>' + both) + paragraph("Next.")
    (document,), _ = read("a.docx", word(body, footnotes=f'<footnote id="5">{paragraph("Before tax.")}</footnote>'))
    assert document.text == "It costs 40[^1]\n[Footnote 1] Before tax.\nKeep dry\nNext."


def test_headers_and_comments_are_read_and_a_page_number_is_not():
    document = docx.Document()
    runs = document.add_paragraph("The roof is fixed in spring.").runs
    document.add_comment(runs, text="Postponed.", author="Bo")
    document.sections[0].header.paragraphs[0].text = "Reference ZK-7731"
    document.sections[0].footer.paragraphs[0].text = "Page 1 of 9"
    assert texts("a.docx", saved(document))[1:] == ["[Comment by Bo] Postponed.", "[Page header] Reference ZK-7731"]


def test_a_merged_cell_names_every_row_that_it_covers():
    document = docx.Document()
    grid = document.add_table(4, 3)
    for cell, text in zip(grid._cells, "Depot,Goods,Stock,North,ropes,12,,nets,7,Total,,19".split(","), strict=True):
        cell.text = text
    grid.cell(1, 0).merge(grid.cell(2, 0))
    grid.cell(3, 0).merge(grid.cell(3, 1))
    assert texts("a.docx", saved(document))[1:] == [
        "Depot: North; Goods: nets; Stock: 7",
        "Depot / Goods: Total; Stock: 19",
    ]


def test_a_table_of_labels_and_values_has_no_header_whatever_its_style():
    document = docx.Document()
    for cell, text in zip(
        document.add_table(2, 2, "Light Grid Accent 1")._cells, "Tenant Ada Town Oslo".split(), strict=True
    ):
        cell.text = text
    assert texts("a.docx", saved(document)) == ["Tenant: Ada", "Town: Oslo"]


def test_a_title_in_a_tables_first_cell_does_not_hide_its_header():
    rows = [["Income", "", ""], ["Line", "Last year", "This year"], ["Fees", "15", "18"]]
    assert texts("a.docx", word(table(*rows))) == ["Income", "Line: Fees; Last year: 15; This year: 18"]


def test_a_table_inside_a_cell_follows_its_table_under_the_rows_name():
    inner = table(["Name", "Age"], ["Ada", "34"]).replace("<tr>", "<tr><trPr><tblHeader/></trPr>", 1)
    found = cited("a.docx", word(table(["Site", "Rooms", "Crew"], ["North", "4", inner])))
    assert list(found) == ["Site: North; Rooms: 4; Crew: [Table]", "North, Crew", "Name: Ada; Age: 34"]
    assert found["Name: Ada; Age: 34"].headings == ("North, Crew",)


@pytest.mark.parametrize(
    ("element", "problems"),
    [
        ('<OLEObject ProgID="Excel.Sheet.12"/>', ["1 embedded file is not read"]),
        ('<control name="a"/>', ["1 ActiveX form control is not read"]),
        ('<OLEObject ProgID="Equation.3"/>' * 2, ["2 old-style equations are not read"]),
        ('<pic><spPr><xfrm><ext cx="6400000" cy="8200000"/></xfrm></spPr></pic>', ["1 large picture is not read"]),
        ('<pic><spPr><xfrm><ext cx="900000" cy="900000"/></xfrm></spPr></pic>', []),
    ],
)
def test_what_is_left_out_is_named_but_a_logo_is_not(element, problems):
    assert read("a.docx", word(paragraph(f"{run('Text')}<r><drawing>{element}</drawing></r>")))[1] == problems


@pytest.mark.parametrize(
    ("name", "advice"), [("a.doc", ".docx"), ("a.PPT", ".pptx"), ("a.rtf", ".docx"), ("a.pages", "Word")]
)
def test_a_format_that_is_not_read_says_what_to_do(name, advice):
    assert advice in read(name, b"\xd0\xcf\x11\xe0")[1][0]


def test_an_answer_cites_the_section(strut, workspace):
    document = docx.Document()
    document.add_heading("Lease", 1)
    document.add_heading("Garden", 2)
    document.add_paragraph("The owner mows the lawn every second week.")
    answer = strut.ask("Who mows the lawn?", write(workspace / "d", {"a.docx": saved(document)}))
    assert "d/a.docx, section “Garden”" in answer.answer
    assert strut.search("lawn")[0].title == "Lease"


def test_a_large_first_letter_is_part_of_its_word():
    initial = paragraph(run("D", '<position val="-12"/>'), '<framePr dropCap="drop"/>')
    assert texts("a.docx", word(initial + paragraph("redging is dear."))) == ["Dredging is dear."]


def test_a_section_break_takes_no_number():
    section_break = '<p><pPr><numPr><ilvl val="0"/><numId val="1"/></numPr><sectPr/></pPr></p>'
    assert texts("a.docx", word(section_break + item("Service"), numbering=NUMBERING)) == ["1 Service"]


def test_a_blank_of_a_template_names_no_column():
    rows = [["Purpose", "[State the purpose]"], ["Courts", "Oslo"]]
    assert texts("a.docx", word(table(*rows))) == ["Purpose: [State the purpose]", "Courts: Oslo"]
