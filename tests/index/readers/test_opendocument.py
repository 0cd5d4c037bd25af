from tests.support.documents import cited, open_document, read, texts

STYLES = """
    <style name="Up"><text-properties text-position="super 58%"/></style>
    <style name="Out"><text-properties text-line-through-style="solid"/></style>
    <list-style name="L"><number level="1" num-format="1" num-suffix="."/>
    <number level="2" num-format="a" display-levels="2"/></list-style>
    <outline-style><level level="1" num-format="I"/></outline-style>
"""


def test_text_keeps_its_meaning_and_notes_follow_it():
    body = """<tracked-changes><deletion><p>Old</p></deletion></tracked-changes>
        <p>10<span style-name="Up">6</span><s/>or <span style-name="Out">40</span> 55<note note-class="footnote">
        <note-citation>1</note-citation><note-body><p>Net.</p></note-body></note><annotation><creator>Bo</creator>
        <p>Sure?</p></annotation> at<frame><object href="./Object 1"/><image/></frame></p>"""
    formula = {"Object 1/content.xml": "<math><msup><mi>x</mi><mn>2</mn></msup></math>"}
    assert texts("a.odt", open_document(body, STYLES, **formula)) == [
        *("10⁶ or [deleted: 40] 55[^1] at x²", "[Footnote 1] Net.", "[Comment by Bo] Sure?")
    ]


def test_lists_and_headings_are_numbered():
    inner = "<list><list-item><p>B</p></list-item><list-item><p>C</p></list-item></list>"
    body = '<h outline-level="1">Parties</h><h outline-level="1">Terms</h>'
    body += f'<list style-name="L"><list-item><p>A</p>{inner}</list-item></list>'
    body += '<list style-name="L" continue-numbering="true"><list-item><p>D</p></list-item></list>'
    found = cited("a.odt", open_document(body, STYLES))
    assert (list(found), found["2. D"].part) == (["1. A", "1.a B", "1.b C", "2. D"], "section “II Terms”")


def test_a_table_keeps_its_header_and_its_merged_and_repeated_cells():
    def cell(text, settings=""):
        return f"<table-cell {settings}><p>{text}</p></table-cell>"

    down, twice = 'number-rows-spanned="2"', 'number-columns-repeated="2"'
    body = f"""<table><table-header-rows><table-row>{cell("Depot")}{cell("Am")}{cell("Pm")}</table-row></table-header-rows>
        <table-row>{cell("North", down)}{cell("Ada")}{cell("Bo")}</table-row>
        <table-row><covered-table-cell/>{cell("Cy", twice)}</table-row></table>"""
    assert texts("a.odt", open_document(body))[-1] == "Depot: North; Am: Cy; Pm: Cy"


def test_a_page_header_is_read_and_an_encrypted_file_is_named():
    styles = "<styles><master-styles><master-page><header><p>Draft</p></header></master-page></master-styles></styles>"
    assert texts("a.odt", open_document("", **{"styles.xml": styles})) == ["[Page header] Draft"]
    locked = open_document("", **{"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"})
    assert "encrypted" in read("a.odt", locked)[1][0]


def test_a_symbol_font_gives_what_it_shows_and_hidden_fields_give_nothing():
    styles = '<style name="S"><text-properties font-name="Symbol1"/></style>'
    body = """<p>80 <span style-name="S">\uf06d</span>m<hidden-text is-hidden="true">Offer 21</hidden-text><circle><p>Hub</p></circle></p>
        <p>Old<hidden-paragraph is-hidden="true"/></p>"""
    assert texts("a.odt", open_document(body, styles)) == ["80 μm", "Hub"]


def test_a_form_gives_its_values():
    body = """<forms><form><checkbox id="a" label="Pets" current-state="checked"/><text id="b" current-value="Ada"/>
        <listbox id="c"><option label="Gas"/><option label="Oil" current-selected="true"/></listbox>
        <password id="d" current-value="secret"/><text id="e"/></form></forms>
        <p><control control="a"/></p><p>Name:<control control="b"/></p><p>Fuel:<control control="c"/><control control="d"/></p>
        <p>Town:<control control="e"/></p><p><fieldmark type="field.FORMCHECKBOX"/>Smoking</p>
        <p>Floor: <fieldmark type="field.FORMDROPDOWN"><param name="Dropdown_ListEntry" value="1"/>
        <param name="Dropdown_ListEntry" value="2"/><param name="Dropdown_Selected" value="1"/></fieldmark></p>"""
    assert texts("a.odt", open_document(body)) == [
        *("☒ Pets", "Name: Ada", "Fuel: Oil", "Town: [not filled in]", "☐ Smoking", "Floor: 2")
    ]
