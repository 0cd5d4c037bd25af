import json

import pytest

from strut.docsets.html_pages import page_of
from tests.support.agents import acting, results, tools_of
from tests.support.files import write
from tests.support.http import LoopbackServer

CODE = "def ring():\n    # not a heading\n\n\n    return '``` <b> *x* _y_'"
PAGES = {
    "api": f"""<h1>API</h1><script>alert(1)</script>
        <dl><dt id="bell.Bell"><code>class Bell</code></dt><dd><p>A <a href="x">bell</a> made of bronze.</p>
        <dl><dt id="bell.Bell.ring"><code>ring(times)</code></dt><dd><p>Strike it.</p>
        <pre data-language="python">{CODE.replace("<", "&lt;")}</pre></dd></dl></dd></dl>
        <dl><dt id="bell.bell"><code>bell</code></dt><dd><p>The current one.</p></dd></dl>
        <div class="_attribution"><p>&copy; The Foundry<br>MIT</p></div>""",
    "guide/../care": "<h1>Care</h1><p>Ring, ring, ring.</p><section id='p'>"
    "<h2>Polishing</h2><p>Tarnish is removed with a soft cloth and vinegar.</p></section>",
}
ENTRIES = {
    "Bell": "api#bell.Bell",
    "Bell.ring()": "api#bell.Bell.ring",
    "bell": "api#bell.bell",
    "Care": "guide/../care",
    "Gone": "gone#x",
}


def docset(slug, pages=PAGES):
    entries = [{"name": name, "path": path, "type": "API"} for name, path in ENTRIES.items()]
    return {
        "index.json": json.dumps({"entries": entries}),
        "db.json": json.dumps(pages),
        "meta.json": json.dumps({"slug": slug}),
    }


class Site(LoopbackServer):
    slugs, files, cut = ("bell~2", "bell~1"), docset("bell~2"), ""

    def handle(self, exchange):
        name, _, built = exchange.path.rpartition("/")[2].partition("?")
        listed = json.dumps([{"slug": each, "mtime": 1700000000} for each in self.slugs])
        # A cache in front of the site may hold anything under an address without the time of the build.
        body = (listed if name == "docs.json" else self.files[name] if built == "1700000000" else "{}").encode()
        exchange.begin(200, {"Content-Length": len(body)})
        exchange.wfile.write(body[: len(body) // 2] if name == self.cut else body)


@pytest.fixture
def bell(cli, tmp_path):
    return cli("docs", "add", write(tmp_path / "bell", docset("bell~2")), "--json").json


def first(cli, query):
    return cli("docs", "search", query, "--json").json["hits"][0]


def test_an_entry_is_markdown_with_its_code_intact_and_its_credit(cli, bell):
    assert (bell["entries"], bell["skipped"], bell["attribution"]) == (4, 1, "© The Foundry MIT")
    shown = cli("docs", "show", "Bell.ring", "--json").json
    assert shown["text"] == f"#### Bell.ring()\n\n`ring(times)`\n\nStrike it.\n\n````python\n{CODE}\n````"
    whole = cli("docs", "show", "bell~2/api#bell.Bell").out
    assert ["A bell made of bronze" in whole, "Strike it" in whole, "current one" in whole, "Foundry" in whole] == [
        True,
        True,
        False,
        True,
    ]
    assert "alert" not in cli("docs", "show", "bell", "api").out


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("Bell", "Bell"),
        ("bell", "bell"),
        ("ring", "Bell.ring()"),
        ("bell.Bell.ring", "Bell.ring()"),
        ("how do I remove tarnish?", "Polishing"),
        ('"vinegar NOT (', "Polishing"),
    ],
)
def test_a_name_comes_first_and_words_find_the_rest(cli, bell, query, name):
    hit = first(cli, query)
    assert hit["name"] == name == cli("docs", "show", hit["path"], "--json").json["name"]


@pytest.mark.parametrize(
    ("manifest", "text", "slug"),
    [("requirements.txt", "Bell==1.4", "bell~1"), ("package.json", '{"dependencies": {"gong": "^9"}}', "gong")],
)
def test_the_docset_that_a_manifest_names_is_preferred(cli, bell, workspace, tmp_path, manifest, text, slug):
    for each in ("bell~1", "bell~0", "gong"):
        cli("docs", "add", write(tmp_path / each, docset(each)))
    write(workspace, {manifest: text})
    assert first(cli, "Bell.ring")["docset"] == first(cli, "tarnish")["docset"] == slug


@pytest.mark.parametrize("cut", ["docs.json", "index.json", "db.json"])
def test_an_interrupted_download_leaves_the_old_docset_whole(cli, monkeypatch, cut):
    with Site() as site:
        monkeypatch.setenv("STRUT_DEVDOCS_URL", site.url)
        assert cli("docs", "add", "bell", "--json").json["docset"] == "bell~2"
        assert "Did you mean bell~2" in cli("docs", "add", "bel").error
        site.files, site.cut = docset("bell~2", PAGES | {"api": "<p>Recast.</p>"}), cut
        assert "Nothing was changed" in cli("docs", "add", "bell~2").error
        assert "bronze" in cli("docs", "show", "Bell").out
        site.cut = ""
        cli("docs", "add", "bell~2")
    assert "Recast" in cli("docs", "show", "Bell").out


def test_an_interruption_while_it_is_stored_leaves_the_old_one_and_nothing_else(cli, bell, tmp_path, monkeypatch):
    def interrupt(html, entries):
        if "Care" in html:
            raise KeyboardInterrupt
        return page_of("<p>Recast.</p>", {})

    monkeypatch.setattr("strut.docsets.html_pages.page_of", interrupt)
    assert cli("docs", "add", tmp_path / "bell").status == 130
    assert "bronze" in cli("docs", "show", "Bell").out
    assert [each.name for each in (tmp_path / "data/strut/docsets").iterdir()] == ["bell~2.db"]


@pytest.mark.parametrize(
    ("files", "message"), [({"db.json": "{"}, "db.json is not valid JSON"), ({"index.json": "[]"}, "must list entries")]
)
def test_a_folder_that_is_no_docset_is_refused(cli, tmp_path, files, message):
    assert message in cli("docs", "add", write(tmp_path / "x", docset("x") | files)).error


def test_ask_cites_a_docset(cli, bell, tmp_path):
    for _ in range(2):
        answer = cli("ask", "How is tarnish removed?", "--corpus", "bell", "--model", "none", "--json").json
        cited = answer["citations"][0]
        assert (cited["corpus"], "vinegar" in cited["quote"]) == ("bell~2", True)
        assert cited["path"].startswith(str(tmp_path / "data/strut/docsets/bell~2/guide"))


def test_the_agent_has_the_tools_once_there_is_a_docset(cli, agents, tmp_path):
    agents.script = acting(
        {"Look": [("search_docs", {"query": "ring"}), ("get_doc", {"entry": "Bell.ring()"}), "Done."]}
    )
    cli("do", "Look it up")
    assert "search_docs" not in tools_of(agents.requests[0])
    cli("docs", "add", write(tmp_path / "bell", docset("bell~2")))
    cli("do", "Look it up")
    found, read = results(agents.requests[-1])
    assert found.startswith("Bell.ring() (bell~2/api#bell.Bell.ring)")
    assert CODE in read


def test_code_in_a_table_stays_whole():
    assert "```\na\n  b | c\n```" in "\n".join(
        page_of("<table><tr><td><pre>a\n  b | c</pre></td></tr></table>", {}).lines
    )


def test_a_damaged_docset_is_named_and_the_others_serve(cli, bell, tmp_path):
    (tmp_path / "data/strut/docsets/bad.db").write_bytes(b"x" * 5000)
    found = cli("docs", "search", "Bell")
    assert (found.status, "strut docs remove bad" in found.err) == (0, True)
    assert (cli("docs", "remove", "").status, cli("docs", "remove", "bad").status) == (2, 0)
