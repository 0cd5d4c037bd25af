from strut.answering.unread_files import might_have_needed
from strut.index.results import Unread
from tests.support.files import write

FILES = {
    "one.md": "---\ncost: 10\n---\nThe gate opens at nine in the morning.",
    "two.md": "---\ncost: 20\n---\nLunch is served in the hall.",
    "parking.pdf": "This is no PDF.",
}


def test_a_total_names_the_file_that_could_not_be_read(strut, workspace):
    answer = strut.ask("What is the total cost?", write(workspace / "docs", FILES))
    assert (float(answer.short_answer), answer.found, answer.coverage.unreadable) == (30, "partly", 1)
    assert answer.missing[0].startswith("Not read: parking.pdf (")
    assert "parking.pdf" in answer.answer


def test_a_total_of_a_table_names_a_workbook_that_could_not_be_read_and_no_pdf(strut, workspace):
    folder = write(workspace / "docs", {"sales.csv": "city,amount\nOslo,5\nRome,7\n", "parking.pdf": "This is no PDF."})
    answer = strut.ask("What is the total amount?", folder)
    assert (answer.short_answer, answer.found, answer.missing, answer.coverage.unreadable) == ("12", "yes", [], 0)
    answer = strut.ask("What is the total amount?", write(folder, {"more sales.xlsx": "This is no workbook."}))
    assert (answer.found, [text.partition(" (")[0] for text in answer.missing]) == (
        "partly",
        ["Not read: more sales.xlsx"],
    )


def test_a_file_past_its_size_limit_is_named_too(strut, workspace):
    folder = write(workspace / "docs", {"one.md": FILES["one.md"]})
    with (folder / "huge.md").open("wb") as file:
        file.truncate(21_000_000)
    assert strut.ask("What is the total cost?", folder).missing == [
        "Not read: huge.md (larger than the limit of 20 MB)."
    ]


def test_a_fact_that_was_found_names_only_files_that_concern_it():
    unread = [Unread("docs", name, "damaged", is_whole=True) for name in ("menu.pdf", "parking rules.pdf")]
    assert might_have_needed(unread, "Where can I park?", [], is_answered=True) == unread[1:]
    assert might_have_needed(unread, "Where can I park?", [], is_answered=False) == unread[::-1]
