"""Figures, tables and footnotes that interrupt the text of a paper in two columns."""

from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.support.pdfs import cells, pdf, read

LINES = [f"line {letter} of the running text goes on and on" for letter in "abcdefghijklmnopqrstuvwxyz"]
CAPTION = "Figure 7: Data loss in two systems"
OPENING, CLOSING = "The client waits for the master to answer be-", "fore the end of the period that it was given."


def column(x, top, lines, font="Helvetica", size=10):
    """Justified."""

    def draw(canvas):
        canvas.setFont(font, size)
        for at, line in enumerate(lines):
            spare = (220 - stringWidth(line, font, size)) / line.count(" ")
            canvas.drawString(x, top - 12 * at, line, wordSpace=min(spare, 5))
        canvas.drawString(x, top, "", wordSpace=0)

    return draw


def chart(x, top):
    ticks = [(x + 20 - stringWidth(f"{n}%", "Helvetica", 6), top - 100 + n, f"{n}%", 6) for n in range(100, -1, -25)]
    return [*ticks, (x + 50, top - 25, "Random", 6), *((x + 30 + n, top - 110, str(n), 6) for n in (0, 30, 60))]


def paragraph(*lines):
    return " ".join(lines).replace("be- ", "be")


def test_a_paragraph_is_whole_around_a_chart_whose_labels_are_no_table():
    figure = [*chart(320, 740), *chart(430, 740), (320, 610, CAPTION)]
    reading = read(pdf([column(50, 740, [*LINES[:19], OPENING]), *figure, column(320, 586, [CLOSING, LINES[0] + "."])]))
    assert reading.texts() == [paragraph(*LINES[:19], OPENING, CLOSING, LINES[0] + "."), CAPTION]
    (labels,) = reading.texts("label")
    assert labels.startswith("[Figure] 100% | 75% | Random")
    assert not reading.document.grids


def test_the_halves_of_a_paragraph_meet_at_the_page_break_and_keep_their_pages():
    first = [column(50, 740, [*LINES[:5], OPENING]), (50, 100, "1 This is a footnote of the first page.", 8)]
    second = [*chart(50, 740), (50, 610, CAPTION), column(50, 586, [CLOSING])]
    reading = read(pdf(first, second))
    halves = [block for block in reading.document.blocks if block.cut]
    assert [(block.page, block.cut) for block in halves] == [(1, "end"), (2, "start")]
    assert "the master to answer\nbefore the end of the period" in reading.document.text
    assert reading.texts()[-1] == CAPTION


def test_a_bold_caption_is_one_paragraph_and_no_heading():
    caption = ["Figure 1: The probability of data loss with", "R = 3 when some nodes do not survive it."]
    page = [column(50, 740, caption[:1], "Helvetica-Bold"), column(50, 728, caption[1:]), column(50, 690, LINES[:6])]
    reading = read(pdf(page))
    assert reading.texts() == [paragraph(*caption), paragraph(*LINES[:6])]
    assert not any(block.headings for block in reading.document.blocks)


def test_a_formula_stays_in_the_middle_of_its_sentence():
    page = [column(50, 740, LINES[:3]), (130, 685, "y = 2x + 1", 8), column(50, 650, [CLOSING])]
    assert read(pdf(page)).texts() == [paragraph(*LINES[:3]), "y = 2x + 1", CLOSING]


def test_a_footnote_from_the_column_before_does_not_end_the_sentence_above_it():
    note = "three systems, though their schemes differ."
    assert read(pdf([column(50, 740, LINES[:4]), column(50, 685, [note], size=9)])).texts() == [
        paragraph(*LINES[:4]),
        note,
    ]


def test_a_table_that_counts_down_is_no_chart_though_its_caption_says_figure():
    rows = [["Servers", "Reads", "Writes"], *([str(n), str(90 * n), str(7 + n)] for n in (9, 7, 5, 3))]
    texts = read(pdf([*cells(rows), (50, 620, CAPTION)])).texts()
    assert texts[0] == "Servers: 9; Reads: 810; Writes: 16"


def test_a_table_at_the_top_of_the_second_column_keeps_its_two_lines_of_names():
    names = [(454, 742, "failures", 9), (322, 739, "Software", 9), (377, 739, "lang.", 9)]
    names += [(411, 730, "total", 9), (443, 730, "sampled", 9), (485, 730, "fatal", 9)]
    rows = [[name, "Java", "3,923", "40", "2"] for name in ("Ant", "Bee", "Cat", "Dog", "Eel", "Fox")]
    table = [(*cell, 9) for cell in cells(rows, (322, 377, 411, 454, 490), 719, 11)]
    second = [*names, *table, (320, 648, "Table 1: Failures.", 9), column(320, 620, LINES[:16])]
    texts = read(pdf([column(50, 740, [*LINES[:25], CLOSING]), *second])).texts()
    assert texts[0] == paragraph(*LINES[:25], CLOSING)
    assert "Software: Ant; lang.: Java; total: 3,923; failures sampled: 40; fatal: 2" in texts


def test_a_table_of_figures_in_the_second_column_leaves_the_first_alone():
    rows = [
        ["Servers", "Reads", "Writes", "Lost"],
        *([str(n), f"{90 * n}k", f"{7 + n}k", "2"] for n in (13, 9, 7, 5, 3)),
    ]
    top = 644
    table = [*cells(rows, (330, 380, 430, 480), top, 12), (320, top - 78, "Table 1: Throughput.", 9)]
    second = [column(320, 740, LINES[1:7]), *table, column(320, top - 108, LINES[:9])]
    texts = read(pdf([column(50, 740, [*LINES[:25], CLOSING]), *second])).texts()
    assert texts[0] == paragraph(*LINES[:25], CLOSING)
    assert "Servers: 3; Reads: 270k; Writes: 10k; Lost: 2" in texts
