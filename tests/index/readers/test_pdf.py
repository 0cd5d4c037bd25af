import io
import random
from textwrap import wrap

import pypdfium2
import pytest
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

from strut.base.errors import Unreadable
from strut.index.readers.pdf import reader
from tests.support.pdfs import cells, flowed, pdf, read, with_drawn_figure, written

LEFT = [
    "the left column opens with this line and",
    "goes on to a second line of the text and",
    "then a third line that ends the col-",
]
RIGHT = [
    "umn, while the right one takes it up and",
    "carries it on for one more line until it",
    "comes to rest at the foot of the page.",
]
TABLE = [["Method", "Accuracy", "Time"], ["Baseline", "71.2", "10"], ["Ours", "84.5", "12"]]
ROWS = ["Method: Baseline; Accuracy: 71.2; Time: 10", "Method: Ours; Accuracy: 84.5; Time: 12"]
COLUMNS = [(x, 740 - 12 * row, line) for x, column in ((50, LEFT), (310, RIGHT)) for row, line in enumerate(column)]
PROSE = " ".join(LEFT + RIGHT).replace("col- ", "col")


@pytest.mark.parametrize("seed", range(4))
def test_two_columns_and_a_wide_table_are_read_in_order_however_they_were_drawn(seed):
    caption = "Table 1: Results on the test set."
    page = [
        (150, 780, "A Title That Spans Both Columns", 18),
        (50, 640, caption),
        *COLUMNS,
        *cells(TABLE, (50, 230, 410), 620),
    ]
    random.Random(seed).shuffle(page)
    reading = read(pdf(page))
    assert reading.document.title == "A Title That Spans Both Columns"
    assert reading.texts() == [PROSE, caption, *ROWS]
    assert reading.document.blocks[-1].headings == (caption,)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("It is rated for 10<super>4</super> cycles.", "It is rated for 10⁴ cycles."),
        ("It leaks 2 × 10<super>-12</super> litres.", "It leaks 2 × 10⁻¹² litres."),
        (
            "Sales were 1,250<super>3</super> in 2019.<super>12</super> Then less.",
            "Sales were 1,250³ in 2019.¹² Then less.",
        ),
        ("<super>3</super>15 were returned.", "³15 were returned."),
        ("It gives off CO<sub>2</sub> on the 4<super>th</super> day.", "It gives off CO₂ on the 4th day."),
        ("The fee is <strike>40</strike>55 euros.", "The fee is [deleted: 40] 55 euros."),
        ("It is <strike>not ever</strike> <u>always</u> due.", "It is [deleted: not ever] always due."),
        ('A <font size="7">SMALL</font> word and a <font size="14">large</font> one.', "A SMALL word and a large one."),
    ],
)
def test_raised_lowered_and_struck_text_keeps_its_meaning(markup, text):
    assert read(flowed(Paragraph(markup))).texts() == [text]


def test_a_line_that_runs_on_past_the_text_strikes_nothing():
    assert read(pdf([(100, 700, "A label of a chart."), lambda canvas: canvas.line(40, 703, 500, 703)])).texts() == [
        "A label of a chart."
    ]


@pytest.mark.parametrize(
    ("seen", "text"),
    [
        ("הספרייה פתוחה בימי שלישי"[::-1], "הספרייה פתוחה בימי שלישי"),
        (f"{'שקלים.'[::-1]} 1,250.50 {'המחיר הוא'[::-1]}", "המחיר הוא 1,250.50 שקלים."),
        (f"{'כבר עובד'[::-1]} (Open Office) {'הקובץ של'[::-1]}", "הקובץ של (Open Office) כבר עובד"),
        (f"The sign on the door says {'ברוכים הבאים'[::-1]} to all.", "The sign on the door says ברוכים הבאים to all."),
        ("\ufee1\ufefc\ufeb4\ufedf\ufe8d", "السلام"),
    ],
    ids=["hebrew", "figure", "brackets", "within english", "arabic forms"],
)
def test_right_to_left_text_is_given_as_it_is_typed(seen, text):
    registerFont(TTFont("DejaVu", "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"))
    data = pdf([lambda canvas: canvas.setFont("DejaVu", 12), lambda canvas: canvas.drawRightString(520, 760, seen)])
    assert read(data).texts() == [text]


@pytest.mark.parametrize(("degrees", "x", "y"), [(90, 0, -900), (180, -590, -1000), (270, -600, -400)])
def test_a_turned_table_on_an_upright_page_is_read(degrees, x, y):
    turn = [lambda canvas: canvas.rotate(degrees), lambda canvas: canvas.translate(x, y)]
    assert read(pdf([*COLUMNS, *turn, *cells(TABLE)])).texts() == [PROSE, *ROWS]


def test_right_to_left_words_are_parted_by_a_narrow_space():
    registerFont(TTFont("DejaVu", "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"))

    def draw(canvas):
        canvas.setFont("DejaVu", 12)
        canvas.drawString(300, 760, "הספרייה פתוחה היום"[::-1], wordSpace=-1.8)

    assert read(pdf([draw])).texts() == ["הספרייה פתוחה היום"]


def test_a_watermark_a_shadow_and_text_off_the_page_do_not_enter_a_sentence():
    def watermark(canvas):
        canvas.translate(100, 640)
        canvas.rotate(45)

    sentence = "The rent is 900 a month."
    page = [
        (50, 700, sentence),
        (50.4, 700.3, sentence),
        (-900, 700, "Left over."),
        watermark,
        (0, 0, "DRAFT COPY", 40),
    ]
    assert read(pdf(page)).texts() == [sentence, "DRAFT COPY"]


def test_only_a_hyphen_that_breaks_a_word_is_removed():
    lines = ["It is a state-of-the-", "art test for COVID-", "19 in the hos-", "pital."]
    assert read(pdf(cells([[line] for line in lines], step=12))).texts() == [
        "It is a state-of-the-art test for COVID-19 in the hospital."
    ]


def test_the_values_of_a_form_follow_their_labels():
    def fields(canvas):
        canvas.acroForm.textfield(name="a", value="Ada Byron", x=120, y=695, height=16)
        canvas.acroForm.textfield(name="b", value="hunter22", x=120, y=595, height=16, fieldFlags="password")
        canvas.acroForm.choice(
            name="c", value="nl", options=[("Holland", "nl"), ("Peru", "pe")], x=120, y=645, height=16
        )
        canvas.acroForm.checkbox(name="d", x=50, y=547, size=12)
        canvas.acroForm.checkbox(name="e", x=150, y=547, size=12, checked=True)

    page = [
        (50, 700, "Tenant:"),
        (50, 650, "Country:"),
        (50, 600, "Word:"),
        (66, 550, "Monthly"),
        (166, 550, "Yearly"),
        fields,
    ]
    assert read(pdf(page)).texts() == ["Tenant: Ada Byron", "Country: Holland", "Word:", "☐ Monthly ☒ Yearly"]


def test_a_drawn_tick_box_says_which_was_chosen():
    def boxes(canvas):
        canvas.rect(50, 699, 8, 8)
        canvas.rect(100, 699, 8, 8)
        canvas.lines([(100, 699, 108, 707), (100, 707, 108, 699)])

    assert read(pdf([(62, 700, "Yes"), (112, 700, "No"), boxes])).texts() == ["☐ Yes ☒ No"]


def test_comments_name_their_author_and_subject_and_a_reviewers_strike_shows():
    left, right = (50 + stringWidth(text, "Helvetica", 10) for text in ("The fee is ", "The fee is 40"))
    marked = b"/Rect[%f 698 %f 708]/QuadPoints[%f 708 %f 708 %f 698 %f 698]" % ((left, right) * 3)
    notes = (
        b"/Annots[<</Subtype/StrikeOut/T(Ada)/Contents(Make it 55.)%s>><</Subtype/Text/F 2/Contents(Hidden)%s>>]"
        % (marked, marked)
    )
    assert read(written(b"BT/F 10 Tf 50 700 Td(The fee is 40 euros.)Tj ET", page=notes)).texts() == [
        "The fee is [deleted: 40] euros.",
        "[Comment by Ada on “40”] Make it 55.",
    ]


def test_a_font_that_does_not_name_its_letters_is_reported_and_not_indexed(monkeypatch):
    monkeypatch.setattr(reader, "has_ocr", lambda: False)
    font = b"/Subtype/Type0/Encoding/Identity-H/DescendantFonts[<</Subtype/CIDFontType2/BaseFont/Lost/DW 500>>]"
    codes = "".join(f"{ord(letter) - 29:04x}" for letter in "The deposit is 1500 euros, and is returned at the end.")
    reading = read(written(b"BT/F 10 Tf 50 700 Td<%s>Tj ET" % codes.encode(), font))
    assert reading.texts() == []
    assert reading.problems[0].startswith("text on page 1 is in a font that does not say what its letters are")


def sheets(header, footer):
    bodies = [[f"{word} is word {at}." for at in range(5)] for word in ("Alpha", "Beta", "Gamma", "Delta")]
    pages = [
        [(50, 800, header(number)), *cells([[line] for line in body], step=30), *footer(number)]
        for number, body in enumerate(bodies, 1)
    ]
    return [text for text in read(pdf(*pages)).texts() if "is word" not in text]


def test_a_running_header_is_kept_once_and_page_numbers_never():
    assert sheets(lambda _: "Contract 7731, valid until 2031", lambda page: [(300, 40, f"Page {page} of 4")]) == [
        "Contract 7731, valid until 2031"
    ]


def test_a_header_or_footer_that_changes_is_kept_on_each_page():
    found = sheets(lambda page: f"Invoice {page}", lambda page: [(50, 40, "Total"), (400, 40, str(7 * page))])
    assert found == [text for page in range(1, 5) for text in (f"Invoice {page}", f"Total {7 * page}")]


def test_a_footer_whose_page_number_changes_ends_is_kept_once_in_each_form():
    def footer(page):
        number, name = 248 + page, "11th Symposium on Systems"
        return [(50, 40, f"{name} {number}" if page % 2 else f"{number} {name}")]

    assert sheets(lambda page: f"Invoice {11 + page}", footer) == [
        *("Invoice 12", "11th Symposium on Systems 249", "Invoice 13", "250 11th Symposium on Systems"),
        *("Invoice 14", "Invoice 15"),
    ]


def test_a_space_under_the_ink_of_an_italic_letter_is_kept():
    content = b"BT/F 10 Tf 50 700 Td[(the)-220(result)-220(of)-220(faulty)-220(jobs)-220(of)15(f)-220(site)]TJ ET"
    assert read(written(content, b"/BaseFont/Times-Italic")).texts() == ["the result of faulty jobs off site"]


def test_the_symbols_of_tex_are_not_read_as_their_codes():
    font = (
        b"/Subtype/Type3/BaseFont/ABCDEF+CMSY10/FontBBox[0 0 1 1]/FontMatrix[1 0 0 1 0 0]/CharProcs<</mark 7 0 R>>"
        b"/Encoding<</Differences[48/mark 104/mark/mark]>>"
    )
    content = b"BT 50 700 Td/F 10 Tf(It emits )Tj/G 10 Tf(h)Tj/F 10 Tf(key)Tj/G 10 Tf(i)Tj/F 10 Tf( in epoch e)Tj"
    data = written(content + b"/G 10 Tf(0)Tj ET", other_font=font, streams=[b"0.4 0 d0 0 0 0.3 0.7 re f"])
    assert read(data).texts() == ["It emits ⟨key⟩ in epoch e′"]


def test_a_figure_in_a_font_without_names_keeps_its_place_and_is_reported(monkeypatch):
    monkeypatch.setattr(reader, "has_ocr", lambda: False)
    reading = read(with_drawn_figure("It has a probability of", "0.9975", "in practice."))
    assert reading.texts() == ["It has a probability of � in practice."]
    assert reading.problems[0].startswith("text on page 1 is in a font that does not say what its letters are")


def test_what_a_cropped_figure_hides_does_not_enter_the_text():
    def figure(canvas):
        canvas.beginForm("sheet", 0, 0, 300, 100)
        canvas.drawString(50, 50, "Shown in the figure.")
        canvas.drawString(80, 200, "4.5454 6.4882")
        canvas.line(40, 203, 300, 203)
        canvas.endForm()
        canvas.saveState()
        canvas.translate(0, 500)
        canvas.doForm("sheet")
        canvas.restoreState()

    sentence = "The rate falls as the number of servers grows."
    assert read(pdf([figure, (50, 700, sentence)])).texts() == [sentence, "Shown in the figure."]


def test_contents_and_blank_pages_are_not_quoted_but_a_figure_after_dots_is():
    contents = cells([[f"Word {at} {'. ' * 20}{at}"] for at in range(1, 3)], step=30)
    reading = read(pdf(contents, [], [(50, 700, "A fact.")]))
    assert (reading.texts(), reading.problems) == (["A fact."], [])
    assert all(read(pdf([(50, 700, f"Revenue {'.' * 20} {amount}")])).texts() for amount in ("1,234", "85"))


def test_a_locked_or_damaged_file_is_refused_with_the_cause():
    page = [(50, 700, "Some text.")]
    for data, cause in ((pdf(page, encrypt="x"), "needs a password"), (pdf(page)[:400], "truncated")):
        with pytest.raises(Unreadable, match=cause):
            read(data)


def test_an_attached_file_is_named_as_left_out():
    document = pypdfium2.PdfDocument(pdf([(50, 700, "See the attachment.")]))
    document.new_attachment("prices.csv").set_data(b"a,b")
    document.save(output := io.BytesIO())
    assert read(output.getvalue()).problems[0].startswith("1 attached file left out")


def rule(left, y, right):
    return lambda canvas: canvas.line(left, y, right, y)


def test_a_fraction_is_not_read_as_one_number_and_a_sum_is_no_fraction():
    fraction = [
        (50, 700, "It holds 2"),
        (96, 704.5, "3", 7),
        (96, 696, "4", 7),
        rule(95.5, 702.7, 100.5),
        (104, 700, "cups."),
    ]
    total = [(50, 600, "Rent"), (80, 600, "120"), rule(80, 597, 97), (50, 588, "All"), (80, 588, "255")]
    assert read(pdf([*fraction, *total])).texts() == ["It holds 2 (3/4) cups.", "Rent 120 All 255"]


@pytest.mark.parametrize("size", [5.8, 8.001])
def test_a_subscript_that_is_hardly_lowered_is_one(size):
    assert read(
        pdf([(50, 700, "It runs on CO"), (50 + stringWidth("It runs on CO", "Helvetica", 10), 699.25, "2", size)])
    ).texts() == ["It runs on CO₂"]


def test_tick_boxes_and_radio_buttons_are_read_as_a_browser_prints_them():
    def draw(canvas):
        canvas.roundRect(50, 699, 9, 9, 1, stroke=0, fill=1)
        tick = canvas.beginPath()
        tick.moveTo(52, 703)
        tick.lineTo(54, 701)
        tick.lineTo(58, 706)
        canvas.drawPath(tick)
        canvas.roundRect(50, 659, 9, 9, 1)
        for y in (623.5, 583.5):
            canvas.circle(54.5, y, 4.5)
        canvas.circle(54.5, 583.5, 3, stroke=0, fill=1)

    labels = cells([["Pets"], ["Smoking"], ["Gas"], ["Oil"]], (63,), step=40)
    assert read(pdf([draw, *labels])).texts() == ["☒ Pets", "☐ Smoking", "☐ Gas", "☒ Oil"]


def test_letters_that_a_text_states_move_with_a_page_that_is_placed_inside_another():
    page = written(b"BT/F 20 Tf 100 700 Td(The o)Tj/Span<</ActualText(ffi)>>BDC(H)Tj EMC(ce is open.)Tj ET")
    sheet = pypdfium2.raw.FPDF_ImportNPagesToOne((source := pypdfium2.PdfDocument(page)).raw, 800, 600, 2, 1)
    pypdfium2.PdfDocument(sheet).save(output := io.BytesIO())
    source.close()
    assert read(output.getvalue()).texts() == read(page).texts() == ["The office is open."]


def test_a_table_in_one_column_takes_nothing_from_the_other():
    other = [["Depot", "Stock", "Crew"], ["North", "12", "3"], ["South", "7", "4"]]
    left = [*cells([[line] for line in LEFT[:2]], (50,), 740, 12), *cells(TABLE, (50, 130, 210), 700)]
    right = [*cells(other, (310, 390, 470), 714), *cells([[line] for line in RIGHT[1:]], (310,), 640, 12)]
    assert read(pdf([*left, *right])).texts("row") == [
        *(*ROWS, "Depot: North; Stock: 12; Crew: 3", "Depot: South; Stock: 7; Crew: 4")
    ]


def test_a_table_that_is_drawn_a_column_at_a_time_stays_whole_between_two_columns():
    rows = [[*row, extra] for row, extra in zip(TABLE, ("Site", "Oslo", "Bern"), strict=True)]
    by_column = sorted(cells(rows, (50, 180, 320, 450), 660), key=lambda cell: cell[0])
    assert read(pdf([*COLUMNS, *by_column])).texts("row") == [f"{ROWS[0]}; Site: Oslo", f"{ROWS[1]}; Site: Bern"]


def test_text_that_flows_around_a_table_stays_out_of_it():
    lines = [*LEFT, *RIGHT]
    page = [
        *cells([[line] for line in lines], (50,)),
        (330, 700, "Table 1: Results"),
        *cells(TABLE, (330, 400, 470), 686),
    ]
    assert read(pdf(page)).texts() == [PROSE, "Table 1: Results", *ROWS]


def test_terms_between_rules_keep_their_labels_wherever_those_are_set():
    rules = [rule(45, y, 550) for y in (720, 690, 630, 600)]
    labels = [
        (50, 702, "Product"),
        (50, 664, "Payment"),
        (50, 654, "When the fees are due each year", 7),
        (50, 612, "Courts"),
    ]
    terms = [
        "The customer pays within 30 days of an invoice, unless",
        "it disputes the sum in writing before that time, and",
        "pays the rest.",
    ]
    values = [
        (220, 702, "A boat shed with a winch and a slipway"),
        *cells([[line] for line in terms], (220,), 672),
        (220, 612, "Oslo"),
    ]
    assert read(pdf([*rules, *labels, *values])).texts() == [
        "Product: A boat shed with a winch and a slipway",
        f"Payment When the fees are due each year: {' '.join(terms)}",
        "Courts: Oslo",
    ]


def test_groups_of_rows_between_rules_are_not_one_row_each():
    rows = [
        ["Ropes", "12"],
        ["Nets", "7"],
        ["Oars", "30"],
        ["Sails", "4"],
        ["Masts", "2"],
        ["Keels", "9"],
    ]
    rules = [rule(45, 710.5 - 28 * at, 550) for at in range(4)]
    assert read(pdf([*rules, *cells(rows)])).texts() == [": ".join(row) for row in rows]


SENTENCES = [
    "The harbour board agreed that the northern pier should be strengthened before the winter storms arrive,",
    "since the existing wall has been overtopped on eleven separate days during each of the previous years",
    "and the sheds behind it have flooded twice. Dredging of the channel will follow in the spring, when the",
    "contractor expects to remove about forty thousand tonnes of silt and carry it by barge beyond the bar.",
]


@pytest.mark.parametrize("shift", [0, 1, 3, 25])
def test_a_font_that_names_the_wrong_letters_is_reported_and_not_indexed(monkeypatch, shift):
    monkeypatch.setattr(reader, "has_ocr", lambda: False)
    letters = "abcdefghijklmnopqrstuvwxyz"
    shifted = str.maketrans(letters, letters[shift:] + letters[:shift])
    reading = read(pdf(cells([[line.translate(shifted)] for line in SENTENCES], step=12)))
    assert (reading.texts(), len(reading.problems)) == (([], 1) if shift else ([" ".join(SENTENCES)], 0))


@pytest.mark.parametrize(
    "text",
    [
        "Die Geschwindigkeit der Kraftstoffpumpe ist in Deutschland durch eine Vorschrift begrenzt, die im Herbst "
        "selbst von der Wirtschaft als Fortschritt bezeichnet wurde. Der Durchschnitt der Messwerte liegt jetzt "
        "unter dem Grenzwert, und die Gesellschaft hat sich verpflichtet, den Werkstoff nach einem Zeitplan zu "
        "ersetzen. Wer trotzdem schneller pumpt, muss mit einer empfindlichen Strafe rechnen, sagt das Amt.",
        "Mae bwrdd yr harbwr wedi cytuno y dylid cryfhau y lanfa ogleddol cyn stormydd y gaeaf, gan fod y wal wedi "
        "cael ei gorchuddio gan ddwr ar sawl diwrnod yn ystod y blynyddoedd diwethaf. Bydd gwaith clirio yn dilyn "
        "yn y gwanwyn, pan fydd cwch mawr yn cludo mwd heibio pen y cwm. Rhaid cadw pob drws ynghau wrth weithio, "
        "meddai llefarydd wrth grwp bach, gyda diolch mawr iawn am eich amynedd chwi.",
    ],
    ids=["German", "Welsh"],
)
def test_a_language_with_many_consonants_is_not_taken_for_wrong_letters(text):
    assert read(pdf(cells([[line] for line in wrap(text, 100)], step=12))).texts() == [text]


def in_unicode(*lines):
    registerFont(TTFont("DejaVu", "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"))
    drawn = [
        lambda canvas, at=at, line=line: canvas.drawString(50, 700 - 14 * at, line) for at, line in enumerate(lines)
    ]
    return read(pdf([lambda canvas: canvas.setFont("DejaVu", 10), *drawn]))


def test_arabic_whose_stretching_is_named_as_a_letter_is_reported(monkeypatch):
    monkeypatch.setattr(reader, "has_ocr", lambda: False)
    reading = in_unicode(*["ةووووسايسلا نوووومألا"] * 4)
    assert (reading.texts(), len(reading.problems)) == ([], 1)


def test_the_ligatures_that_windows_misnames_are_letters_again():
    assert in_unicode("AŌer a Ɵme the plaƞorm got a beƩer seƫng in Ōsaka.").texts() == [
        "After a time the platform got a better setting in Ōsaka."
    ]


def test_what_is_under_a_root_is_in_brackets():
    page = [lambda canvas: canvas.setFont("Symbol", 10), lambda canvas: canvas.drawString(60, 700, "√")]
    assert read(pdf([*page, (66, 700, "a+b"), (85, 700, "+ 1"), rule(65.5, 709, 83)])).texts() == ["√(a+b) + 1"]


def test_a_subscript_under_a_root_is_measured_from_its_letter():
    sign = [lambda canvas: canvas.setFont("Symbol", 10), lambda canvas: canvas.drawString(60, 699.6, "√")]
    under = [(65.5, 700, "2gh"), (82.2, 699.4, "1", 8), rule(65.5, 709, 86.7)]
    assert read(pdf([*sign, *under])).texts() == ["√(2gh₁)"]


def test_a_tick_box_goes_with_a_label_that_is_a_tab_away():
    boxes = [lambda canvas, x=x: canvas.rect(x, 699, 9, 9) for x in (50, 300)]
    cross = [lambda canvas: canvas.line(300, 699, 309, 708), lambda canvas: canvas.line(300, 708, 309, 699)]
    texts = read(pdf([*boxes, (75, 700, "Case open"), (325, 700, "Case closed"), *cross])).texts()
    assert texts == ["☐ Case open ☒ Case closed"]


def test_the_label_of_a_large_tick_box_is_no_subscript():
    cross = [lambda canvas: canvas.line(50, 698, 64, 712), lambda canvas: canvas.line(50, 712, 64, 698)]
    page = [lambda canvas: canvas.rect(50, 698, 14, 14), *cross, (68, 699, "Case open")]
    assert read(pdf(page)).texts() == ["☒ Case open"]
