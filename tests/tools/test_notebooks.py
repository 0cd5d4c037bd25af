import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut import StrutError
from strut.workspace.editable_text import EditableText
from strut.workspace.notebooks import Notebook
from tests.support.fake_secrets import PASSWORD
from tests.support.files import write


def code(name, *source, outputs=()):
    fields = {"execution_count": 1, "id": name, "metadata": {"tags": [name]}, "outputs": list(outputs)}
    return {"cell_type": "code", **fields, "source": list(source)}


def notebook(*cells, **layout):
    document = {"cells": cells, "metadata": {"kernel": "python3"}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False} | layout) + "\n"


PRINTED = {"name": "stdout", "output_type": "stream", "text": ["1\n"]}
PLOT = {"data": {"image/png": "iVBOR" * 5000}, "metadata": {}, "output_type": "display_data"}
CELLS = [code("a", "rate = 1  # é\n", "print(rate)", outputs=[PRINTED]), code("b", "plot(rate)", outputs=[PLOT])]


@pytest.fixture
def edit(strut, workspace):
    file = write(workspace, {"n.ipynb": notebook(*CELLS)}) / "n.ipynb"

    def edited(old, new, **options):
        strut.tool("edit_file", {"path": "n.ipynb", "old": old, "new": new, **options})
        return json.loads(file.read_text())["cells"]

    return edited


def test_a_notebook_is_read_and_searched_by_cell(edit, strut):
    assert strut.tool("read_file", {"path": "n.ipynb"})["text"] == (
        "#%% cell 1: code\nrate = 1  # é\nprint(rate)\n#%% output\n> 1\n"
        "#%% cell 2: code\nplot(rate)\n#%% output\n> [image/png]"
    )
    assert strut.tool("grep", {"pattern": "^plot"})["matches"] == [{"path": "n.ipynb", "line": 7, "text": "plot(rate)"}]


def test_an_edit_changes_one_cell_and_clears_its_stale_output(edit, workspace):
    edit("print(rate)", 'print("rate:", rate)\nrate')
    changed = code("a", "rate = 1  # é\n", 'print("rate:", rate)\n', "rate") | {"execution_count": None}
    assert (workspace / "n.ipynb").read_text() == notebook(changed, CELLS[1])


def test_cells_are_added_renumbered_and_deleted_by_their_markers(edit):
    first, added, last = edit("#%% cell 2: code", "#%% cell 2: markdown\n# A plot\n#%% cell 3: code")
    assert [first, last] == CELLS
    assert (added["source"], sorted(added)) == (["# A plot"], ["cell_type", "id", "metadata", "source"])
    assert edit("#%% cell 2: markdown\n# A plot\n", "") == CELLS
    assert edit("> 1\n", "> 1\nrate += 1\n\nrate\n")[0]["source"][-3:] == ["rate += 1\n", "\n", "rate"]


@pytest.mark.parametrize("word", ["output", "code", "cell", "1"])
def test_replacing_all_leaves_the_markers_and_the_other_cells_alone(edit, workspace, word):
    write(workspace, {"n.ipynb": notebook(code("c", f"f({word}, {word})"), code("d"), CELLS[1])})
    changed = code("c", "f(2, 2)") | {"execution_count": None}
    assert edit(word, "2", replace_all=True) == [changed, code("d"), CELLS[1]]
    with pytest.raises(StrutError, match="none of its cells"):
        edit("source", "origin", replace_all=True)


def test_json_does_not_replace_a_notebook_that_was_read_by_cell(edit, strut, workspace):
    arguments = {"path": "n.ipynb", "content": notebook(CELLS[0])}
    with pytest.raises(StrutError, match="by cell"):
        strut.tool("write_file", arguments | {"sha256": strut.tool("read_file", {"path": "n.ipynb"})["sha256"]})
    strut.tool("write_file", arguments)
    assert (workspace / "n.ipynb").read_text() == arguments["content"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("> 1", "> 2", "only running a cell"),
        ("#%% cell 1: code\n", "", "above its first"),
        ('"kernel"', "k", "JSON"),
        ("cell 2: code", "cell 2: python", "a line of its own"),
        ("print(rate)\n", "rate", "a line of its own"),
    ],
)
def test_an_edit_that_would_spoil_it_is_refused(edit, workspace, old, new, reason):
    with pytest.raises(StrutError, match=reason):
        edit(old, new)
    assert (workspace / "n.ipynb").read_text() == notebook(*CELLS)


def test_metadata_is_edited_as_json_and_a_new_notebook_is_written_as_cells(edit, strut, workspace):
    assert edit('"python3"', '"julia"') == CELLS
    strut.tool("write_file", {"path": "new.ipynb", "content": "#%% cell: code\nx = 1\n"})
    assert [cell["source"] for cell in json.loads((workspace / "new.ipynb").read_text())["cells"]] == [["x = 1"]]


def test_a_secret_in_a_cell_is_masked_and_survives_an_edit(edit, strut, workspace):
    write(workspace, {"n.ipynb": notebook(code("a", f'password = "{PASSWORD}"'))})
    line = strut.tool("read_file", {"path": "n.ipynb"})["text"].split("\n")[1]
    assert PASSWORD not in line
    assert edit(line, f"{line}\nlog_in()")[0]["source"] == [f'password = "{PASSWORD}"\n', "log_in()"]


SOURCES = st.lists(st.sampled_from(["a", "é", "\n", '"', "\\", "> ", "# %%", "\u2028"]), max_size=5).map("".join)


@given(st.lists(SOURCES, max_size=4), SOURCES, st.sampled_from([1, 4, "\t", None]), st.booleans())
def test_adding_a_cell_and_deleting_it_gives_the_same_bytes(sources, source, indent, is_escaped):
    cells = (code(str(number), text, outputs=[PRINTED]) for number, text in enumerate(sources))
    raw = notebook(*cells, indent=indent, ensure_ascii=is_escaped)
    before = Notebook.of("n.ipynb", EditableText(raw))
    after = Notebook.of("n.ipynb", EditableText.of(before.rewritten(f"{before.text}#%% cell: raw\n{source}\n")))
    assert ["".join(cell["source"]) for cell in after.document["cells"]] == [*sources, source]
    assert after.rewritten(before.text).decode() == raw
