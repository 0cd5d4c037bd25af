"""Files and commands' output can hold one character over and over. A pattern that backtracks would never finish."""

from strut.agent.loop_detection import without_noise
from strut.agent.prompt.relevant_files import FileExcerpt, likely_parts
from strut.domains.ruby.reports import of_crash
from strut.index.catalog.document_metadata import bare
from strut.workspace import Workspace
from tests.support.files import write

MANY = 400_000


def test_a_duration_is_taken_out_after_a_long_number():
    assert without_noise(f"{'1' * MANY} passed in 0.25s") == f"{'1' * MANY} passed in "


def test_a_value_loses_its_qualifier_after_many_spaces():
    assert bare("owner", f"a{' ' * MANY}b <b@example.com> (for now)") == f"a{' ' * MANY}b"


def test_a_file_is_found_in_a_failure_that_prints_a_blob(workspace):
    write(workspace, {"cart.py": "total = 1\n"})
    failure = f"{'a' * MANY}\ncart.py:1"
    assert likely_parts("Mend it", failure, ["cart.py"], Workspace(workspace), 1000) == [FileExcerpt("cart.py", None)]


def test_a_ruby_frame_is_found_after_a_line_of_many_words():
    failure = of_crash(f"{'a ' * (MANY // 4)}\nlib/cart.rb:3:in `total'", "/work")
    assert (failure.path, failure.line) == ("lib/cart.rb", 3)
