import json

import pytest

from strut import StrutError
from strut.index.text.terms import gist
from tests.support.files import write


@pytest.mark.parametrize("query", ["RDR-042", "rdr 042", "C++", "src/app.py", "load_config", "loadConfig", "缓存"])
def test_identifiers_punctuation_and_cjk_are_found(strut, notes, query):
    write(notes, {"note.md": "RDR-042 uses C++ in src/app.py, through load_config. 我们的缓存很小"})
    write(notes, {"near.md": "RDR-043 uses C in src/main.py, and a config. 我们的队列很长"})
    strut.index(notes)
    assert strut.search(query)[0].document == "note.md"


@pytest.mark.parametrize(
    "query", ["what's this?", '"open', "NOT", "*", "a AND (b", "'; DROP TABLE chunks; --", "\ud800"]
)
def test_no_query_is_malformed(strut, notes, query):
    strut.index(notes)
    assert len(strut.search(query, limit=2)) == 2


def test_meaning_finds_what_shares_no_word(strut, notes):
    strut.index(notes)
    assert strut.search("vegetable plants")[0].document == "garden.txt"


def test_scope_applies_before_the_cut(strut, workspace):
    strut.index(write(workspace / "a", {f"{n}.md": f"Zebra stripes {n}." for n in range(500)}))
    strut.index(write(workspace / "b", {"weak.md": "A long note on horses, which mentions a zebra once."}))
    assert [hit.document for hit in strut.search("zebra stripes", corpus="b")] == ["weak.md"]
    assert len(strut.search("zebra stripes", limit=400, documents=True)) == 400
    with pytest.raises(StrutError, match=r"no corpus 'c'.*a and b"):
        strut.search("zebra", corpus="c")


def test_a_shared_paragraph_outlives_one_of_its_files(strut, workspace):
    folder = write(workspace / "d", {"a.md": "Shared words.", "b.md": "Shared words."})
    strut.index(folder)
    (folder / "a.md").unlink()
    strut.index(folder)
    (hit,) = strut.search("shared")
    assert (hit.document, strut.cite(hit.chash).document, strut.cite(hit.chash).stale) == ("b.md", "b.md", False)


def test_a_citation_outlives_its_file_and_the_index(cli, notes, workspace):
    citation = cli("ask", "How many entries does the cache hold?", notes, "--model", "none", "--json").json[
        "citations"
    ][0]
    assert cli("cite", citation["chash"], "--json").json["stale"] is False
    (notes / "cache.md").unlink()
    (workspace / ".strut/index.db").unlink()
    assert cli("index").status == 0
    passage = cli("cite", citation["chash"][:18], "--json").json
    assert passage["stale"] is True
    assert citation["quote"] in passage["text"]


def test_a_bad_citation_says_what_is_wrong(cli, notes):
    cli("index", notes)
    chash = cli("search", "cache", "--json").json["hits"][0]["chash"]
    for citation, message in {
        "xyz": "not a citation",
        "0" * 64: "No passage",
        f"{chash}:5-99999": "not within",
    }.items():
        result = cli("cite", citation)
        assert result.status == 2
        assert message in result.error


def test_a_file_of_queries_gives_a_line_for_each(cli, notes, workspace):
    cli("index", notes)
    write(workspace, {"q.jsonl": '\ufeff{"_id": "a", "text": "tomatoes"}\r\n\r\n{"_id": "b", "text": "backoff"}'})
    lines = map(json.loads, cli("search", "--queries", "q.jsonl", "--documents", "--json").out.splitlines())
    assert {line["query_id"]: line["hits"][0]["document"] for line in lines} == {"a": "garden.txt", "b": "retries.md"}
    write(workspace, {"q.jsonl": '{"_id": "a", "text": "x"}\n{"text": 1}'})
    assert "line 2" in cli("search", "--queries", "q.jsonl").error


def test_a_gist_keeps_the_caption_and_each_other_word_once_as_it_is_written():
    text = "The Cache > Limits\nThe cache is not shared, and loadConfig sets it to 10. It is NOT 10.5!"
    assert gist(text) == "The Cache > Limits\nnot shared loadConfig sets 10 10.5"
    assert gist("\nIt is.") == "\nIt is."
