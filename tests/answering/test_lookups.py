"""Questions on design records, manuals and code, as people write them."""

import shutil

import pytest

from strut import Strut
from strut.base.progress import Notice
from strut.models.encoders.built_in import EMBEDDERS
from tests.conftest import MODELS
from tests.support.files import write
from tests.support.http import unserved_url
from tests.support.model_server import prompt


def record(number, title, status, version, body, more=""):
    head = f"ZEP: {number}\nTitle: {title}\nStatus: {status}\nZebra-Version: {version}\n{more}"
    return {f"zep-{number:04}.rst": f"{head}\n\nAbstract\n========\n\n{body}\n"}


ZEPS = {
    **record(11, "Stripes", "Final", "3.1", "This proposal keeps ``stripes`` in a list, since order matters."),
    **record(12, "Hooves", "Final", "3.10", "Unlike ZEP 11, which keeps stripes in a list, this keeps them in a set."),
    **record(13, "Manes", "Rejected", "3.9", "Manes are long."),
    **record(14, "Tails", "Rejected", "3.10", "Tails are short."),
}
CODE = {
    "shop/cart.py": "def add_up(items):\n    return sum(items)\n\n\nclass Cart:\n    def total(self):\n        return add_up([])\n",
    "shop/till.py": 'from shop.cart import add_up\n\n# add_up(1)\nHOOK, NAME = add_up, "add_up"\n',
}


@pytest.fixture
def zeps(workspace, strut):
    strut.index(write(workspace / "zeps", ZEPS))


@pytest.mark.usefixtures("zeps")
@pytest.mark.parametrize(
    ("question", "titles"),
    [
        ("Which ZEPs target Zebra 3.10?", ["Hooves", "Tails"]),
        ("Which Final ZEPs are for Zebra 3.1?", ["Stripes"]),
        ("List the ZEPs after Zebra 3.9", ["Hooves", "Tails"]),
    ],
)
def test_a_version_is_no_decimal(strut, question, titles):
    answer = strut.ask(question)
    assert (sorted(row["title"] for row in answer.rows), answer.unapplied) == (titles, [])


@pytest.mark.usefixtures("zeps")
def test_a_document_that_is_named_comes_before_those_that_speak_of_it_and_the_model_is_told_which_is_which(
    modelled, server
):
    server.relevant = "stripes"
    answer = modelled.ask("Why does ZEP 11 keep stripes in a list?")
    assert answer.rows[0]["document"] == "zep-0011.rst"
    assert (
        "## Abstract\nThis proposal keeps `stripes`" in prompt(server.requests[1]).partition("# ZEP 11: Stripes\n")[2]
    )


@pytest.mark.parametrize(
    ("question", "places"),
    [
        ("Which functions call add_up?", [("shop/cart.py", 7, "Cart.total")]),
        ("Where is `add_up` defined?", [("shop/cart.py", 1, "add_up")]),
        (
            "Find all uses of add_up",
            [("shop/cart.py", 7, "Cart.total"), ("shop/till.py", 1, ""), ("shop/till.py", 4, "")],
        ),
        ("Who calls take_off?", []),
    ],
)
def test_a_name_in_the_code_is_found_by_its_syntax(modelled, server, workspace, question, places):
    answer = modelled.ask(question, write(workspace / "code", CODE))
    assert [(row["document"], row["line"], row["in"]) for row in answer.rows] == places
    assert (answer.plan.name, server.requests) == ("usages", [])


def test_code_is_asked_about_only_where_code_is_meant(strut, workspace):
    strut.index(write(workspace / "code", CODE | {"rules.md": "The council calls the vote."}))
    assert strut.ask("Who calls the vote?").rows[0]["document"] == "rules.md"
    assert [row["document"] for row in strut.ask("Which files import shop/cart.py?").rows] == ["shop/till.py"]


def test_a_conversion_is_no_version(strut, workspace):
    folder = write(workspace / "ads", {"a.csv": "id,conversion\n1,0.5\n2,0.25\n3,0.125\n"})
    assert strut.ask("How many rows have a conversion above 0.3?", folder).answer.startswith("1 of 3")


def test_picking_sentences_asks_a_small_model_only_where_the_reranker_is_unsure(modelled, server, notes):
    def picked(question, **more):
        rows = modelled.tool("search", {"query": question})["rows"]
        return modelled.tool("extract", {"inputs": rows, "focus": "answer it", "question": question, **more})[
            "extractions"
        ]

    modelled.index(notes)
    server.relevant, sure = "nothing", "How many entries does the cache hold?"
    assert (bool(picked(sure, query=sure)), server.requests) == (True, [])
    assert (picked(sure, read=100), bool(server.requests)) == ([], True)


def test_a_lookup_goes_on_if_the_reranker_cannot_be_fetched(workspace, notes, tmp_path, monkeypatch):
    shutil.copytree(EMBEDDERS["english"].folder(MODELS), EMBEDDERS["english"].folder(tmp_path / "models"))
    monkeypatch.setenv("HF_ENDPOINT", unserved_url())
    with Strut(workspace, model="none", models_dir=tmp_path / "models", watch=(news := []).append) as strut:
        assert "10 entries" in strut.ask("How many entries does the cache hold?", notes).rows[0]["text"]
    assert any("without the reranker" in each.text for each in news if isinstance(each, Notice))


@pytest.mark.usefixtures("zeps")
@pytest.mark.parametrize(
    ("question", "reading"),
    [
        ("Summarize ZEP 11", "summarize ZEP 11"),
        ("What is zep-0012.rst about?", "summarize zep-0012.rst"),
        ("What does ZEP 11 say about order?", "look the answer up, first in ZEP 11"),
        ("What does ZEP 11 say about the dependencies of stripes?", "look the answer up, first in ZEP 11"),
        ("How does ZEP 11 order imports of stripes?", "look the answer up, first in ZEP 11"),
        ("Compare ZEP 11 and ZEP 12", "compare ZEP 11 and ZEP 12"),
        ("Does ZEP 11 contradict ZEP 12 on stripes?", "compare ZEP 11 and ZEP 12 on stripes"),
        ("How do ZEP 11 and ZEP 12 differ in their containers?", "look the answer up, first in ZEP 11 and ZEP 12"),
    ],
)
def test_a_question_on_whole_documents_is_answered_from_their_text(strut, question, reading):
    answer = strut.ask(question)
    assert answer.plan.reading == reading
    assert any("stripes" in each.quote for each in answer.citations)


@pytest.mark.usefixtures("zeps", "rfcs")
@pytest.mark.parametrize(
    ("question", "total"),
    [
        ("How many documents are in zeps?", 4),
        ("How many Final RFCs are there?", 6),
        ("In the zeps corpus, what carries a checksum?", 4),
        ("How many documents are Final?", 10),
        ("What carries a checksum, outside zeps?", 10),
        ("What does rfcs/rfc-101.md say of checksums?", 10),
    ],
)
def test_a_corpus_that_the_question_names_is_its_scope(strut, question, total):
    assert strut.ask(question).coverage.total == total


@pytest.mark.usefixtures("rfcs")
def test_an_operator_knows_a_document_by_its_id_or_its_path(strut):
    kept = strut.tool("filter", {"items": ["RFC-101", "rfcs/rfc-104.md", "rfcs:RFC-103"], "criterion": "status=Final"})
    assert [row["document"] for row in kept["items"]] == ["rfc-101.md", "rfc-104.md"]


def test_a_survey_of_a_named_document_keeps_to_it(strut, notes):
    answer = strut.ask("What are the trade-offs in retries.md?", notes)
    assert (answer.plan.name, {each.document for each in answer.citations}) == ("survey", {"retries.md"})
