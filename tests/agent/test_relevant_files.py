from strut.agent.prompt.relevant_files import FileExcerpt, likely_parts
from strut.workspace import Workspace
from tests.support.files import write

FILES = {
    "tests/test_pay.py": "from shop.wages import pay\n",
    "shop/wages.py": "from shop.clock import hours\n",
    "shop/clock.py": "def hours():\n    return 1\n",
    "shop/other.py": "".join(f"def rule{n}():\n    return {n}\n" for n in range(100)) + "MAX_RETRIES = 3\nPAUSE = 1\n",
}


def parts(workspace, clues, room=200, task="Fix it"):
    return likely_parts(task, clues, list(FILES), Workspace(write(workspace, FILES)), room)


def test_a_failing_test_leads_to_the_code_behind_it_and_is_not_shown_itself(workspace):
    assert parts(workspace, "FAIL tests/test_pay.py") == [
        FileExcerpt("shop/wages.py", None),
        FileExcerpt("shop/clock.py", None),
    ]
    assert parts(workspace, "FAIL tests/test_pay.py", room=35) == [FileExcerpt("shop/wages.py", None)]


def test_of_a_long_file_only_what_is_named_or_pointed_into_is_shown(workspace):
    assert parts(workspace, 'File "shop/other.py", line 22') == [FileExcerpt("shop/other.py", (21, 22))]
    assert parts(workspace, "", task="rule7 is wrong") == [FileExcerpt("shop/other.py", (15, 16))]


def test_a_task_that_names_nothing_finds_its_code_by_its_words(workspace):
    assert parts(workspace, "", task="Allow 9 retries") == [FileExcerpt("shop/other.py", (201, 202))]
