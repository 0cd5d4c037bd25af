from textwrap import wrap

import pytest

from tests.support.pdfs import cells, pdf, read

FIRST = (
    "The board met in March and agreed that the north pier should be raised by two metres before the winter storms, "
    "since the old wall has been overtopped on eleven days in each of the last three years and the sheds behind it "
    "have flooded twice."
)
SECOND = "Dredging will follow in the spring, and fishing boats may use the south entrance while the barge is at work."
NOTE = "The wall was last surveyed in 1998 by Ames."


def lines(text, x, top, characters, size=10, step=12):
    return [(x, top - step * at, line, size) for at, line in enumerate(wrap(text, characters))]


TEXT = [*lines(FIRST, 150, 700, 60), *lines(SECOND, 150, 630, 60)]


@pytest.mark.parametrize("drawn_after", [0, 2, len(TEXT)])
@pytest.mark.parametrize("top", [700, 688])
@pytest.mark.parametrize("size", [8, 10])
@pytest.mark.parametrize(("x", "order"), [(40, [NOTE, FIRST, SECOND]), (460, [FIRST, NOTE, SECOND])])
def test_a_margin_note_stays_out_of_the_paragraph_beside_it(x, order, size, top, drawn_after):
    note = lines(NOTE, x, top, 16, size, 1.2 * size)
    reading = read(pdf([*TEXT[:drawn_after], *note, *TEXT[drawn_after:]]))
    assert reading.texts() == order
    starts = [block.lines[0] for block in reading.document.blocks]
    assert starts == sorted(set(starts))


def test_a_paragraph_that_flows_around_a_panel_is_whole_and_keeps_its_own_heading():
    beside = lines(FIRST, 50, 700, 50)[:3]
    below = lines(FIRST.partition(beside[-1][2])[2].strip(), 50, 664, 100)
    panel = [
        (330, 702, "Key facts", 13),
        *cells([["Pier", "Fee"], ["North", "120"], ["South", "135"], ["East", "90"]], (330, 400), 694, 7),
    ]
    reading = read(pdf([(50, 730, "Works", 12), *panel, *beside, *below, *lines(SECOND, 50, 620, 100)]))
    assert reading.texts() == [
        FIRST,
        "Key facts",
        "Pier: North; Fee: 120",
        "Pier: South; Fee: 135",
        "Pier: East; Fee: 90",
        SECOND,
    ]
    assert reading.document.blocks[-1].headings == ("Works",)


def test_a_small_label_stays_with_its_long_value_in_a_table():
    rows = [(50, 724, "Date", 8), (150, 724, "4 May"), (50, 712, "Place", 8), (150, 712, "Leith")]
    texts = read(pdf([*rows, (50, 700, "Outcome", 8), *lines(FIRST, 150, 700, 60)])).texts()
    assert texts[1] == "Place: Leith"
    assert texts[2].startswith("Outcome: The board met")


@pytest.mark.parametrize("step", [1, 5])
def test_line_numbers_are_no_part_of_the_text(step):
    text = lines(" ".join([FIRST, SECOND] * 3), 80, 700, 60)
    numbers = [(50, y, str(at)) for at, (_, y, *_) in enumerate(text, 1) if at % step == 0]
    assert read(pdf([*text, *numbers])).texts() == [" ".join([FIRST, SECOND] * 3)]


def test_the_numbers_of_paragraphs_and_of_rows_are_kept():
    page = [
        item for at in range(5) for item in [(50, 700 - 30 * at, str(at + 1)), *lines(SECOND, 80, 700 - 30 * at, 60)]
    ]
    assert list(filter(str.isdigit, read(pdf(page)).document.text)) == list("12345")


def test_short_lines_below_two_columns_come_after_both():
    columns = [*lines(SECOND, 50, 700, 42), *lines(SECOND.replace("spring", "autumn"), 300, 700, 42)]
    texts = read(pdf([*columns, (50, 640, "Signed by the clerk.")])).texts()
    assert texts == [SECOND, SECOND.replace("spring", "autumn"), "Signed by the clerk."]


def test_a_large_initial_begins_its_word():
    beside = lines(FIRST[1:], 72, 700, 70)
    assert read(pdf([(50, 678, "T", 36), *beside])).texts() == [FIRST]


def test_a_few_words_that_float_beside_a_paragraphs_first_lines_stay_out_of_it():
    page = [(450, 625, "See page 9."), *lines(FIRST, 150, 700, 60), *lines(SECOND, 150, 630, 60)]
    assert read(pdf(page)).texts() == [FIRST, SECOND, "See page 9."]


def test_what_follows_two_columns_comes_after_both_though_the_first_is_longer():
    columns = [*lines(SECOND, 50, 692, 42), *lines(SECOND.replace("spring", "autumn"), 300, 700, 42)]
    assert read(pdf([*columns, (50, 635, "Signed by the clerk.")])).texts()[-1] == "Signed by the clerk."
