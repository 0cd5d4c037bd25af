"""A cited statement is a slice of its source, and a near copy with other roles is unsupported."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.evidence.operator_rows import Row
from strut.evidence.verification.extracted_values import invents
from strut.evidence.verification.quoting import cite, quoted
from strut.index.ingest.chunking import chunk
from strut.index.readers.document_builders import Transcript
from tests.support.files import write
from tests.support.rows import CACHE, row

MOVE = "In 2021 the team migrated from Postgres to SQLite to cut costs."


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        (MOVE, "In 2021 the team migrated to Postgres from SQLite to cut costs."),
        (MOVE, "The team migrated from SQLite to Postgres."),
        (MOVE, "They moved to Postgres from SQLite in 2021."),
        ("Revenue in the third quarter fell by 10%.", "Revenue fell to 10%."),
        ("Postgres was replaced by SQLite.", "Postgres replaced SQLite."),
        ("Postgres replaced SQLite.", "Postgres was replaced by SQLite."),
        ("Postgres was replaced by SQLite.", "SQLite was replaced by Postgres."),
        ("The scheduler calls the worker.", "The worker calls the scheduler."),
        ("The fee is paid by the tenant.", "The fee is paid to the tenant."),
        ("The limit rose from 10 to 20.", "The limit rose from 20 to 10."),
        ("Reads are faster than writes.", "Writes are faster than reads."),
        ("Wir wechselten von Postgres zu SQLite.", "Wir wechselten zu Postgres von SQLite."),
        ("主库同步到备库。", "备库同步到主库。"),
    ],
)
def test_a_near_copy_with_other_roles_is_unsupported_and_the_source_is_shown(check, source, statement):
    checked = check(statement, [1], [row(source)])
    assert (checked.kind, checked.citations) == ("unsupported", ())
    assert source in checked.reason
    assert invents(statement, row(source))


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        (CACHE, "The cache holds ten entries."),
        (CACHE, "It isn't safe to share between threads."),
        (CACHE, "It is not safe to share between threads. The cache holds 10 entries."),
        (MOVE, "The team migrated to SQLite from Postgres in 2021."),
        (MOVE, "To cut costs, they migrated from Postgres to SQLite."),
        ("Postgres was replaced by SQLite.", "SQLite replaced Postgres."),
        ("The chosen database is Qdrant.", "Qdrant is the chosen database."),
        ("It reads JSON, YAML and TOML.", "It reads TOML, YAML and JSON."),
        ("Chunks are stored in the index.", "Chunks are stored on an index."),
        ("The parser has support for tables.", "The parser now supports tables."),
        ("Clients call servers. Servers call clients too.", "Servers call clients."),
    ],
)
def test_any_other_change_of_words_is_inferred(check, source, statement):
    assert check(statement, [1], [row(source)]).kind == "inferred"


def test_a_copy_gives_way_to_the_sources_own_characters(check):
    source = "First. The **cache** holds\n`10` of the user’s entries. Last."
    checked = check("the cache holds 10 of the user's entries", [1], [row(source)])
    assert (checked.kind, checked.text) == ("cited", "The **cache** holds\n`10` of the user’s entries.")
    assert checked.shown == "The cache holds `10` of the user’s entries."


@pytest.mark.parametrize(
    "source",
    [
        'It is a myth that "disks fail. The cache is safe. Nobody checks."',
        "It is a myth that 'disks fail. The cache is safe. Nobody checks.'",
        "Old versions (see the notes. The cache is safe. Or so they said) differ.",
        "Never claim these:\n- Disks fail. The cache is safe.\n- Nobody checks.",
        "Nobody ever told Gen. The cache is safe.",
    ],
)
def test_a_sentence_inside_another_is_quoted_with_it(check, source):
    checked = check("The cache is safe.", [1], [row(source)])
    assert (checked.kind, checked.text) == ("cited", source)


@pytest.mark.parametrize("struck", ["~~Disks fail. The cache is safe.~~", "[deleted: The cache is safe.]"])
def test_a_struck_sentence_supports_nothing(check, struck):
    assert check("The cache is safe.", [1], [row(f"{struck} Backups run nightly.")]).kind == "unsupported"


def test_a_sign_that_opens_a_line_is_markup_only_in_markdown():
    (source,) = row("Files must be\n> 5 MB.").sources
    assert (source.wording, source.but(path="a.txt").wording) == ("Files must be 5 MB.", "Files must be > 5 MB.")


def test_sources_that_are_not_neighbours_are_not_joined_and_a_models_words_are_inferred():
    sources = (*row("One is here.").sources, *row("Two is there.").sources)
    assert [(each.kind, each.text) for each in quoted(Row(sources=sources))] == [
        ("cited", "One is here."),
        ("cited", "Two is there."),
    ]
    assert [each.kind for each in quoted(Row(sources=sources, text="Both are somewhere."))] == ["inferred"]


WORDS = st.sampled_from("from to by was the not may Postgres SQLite replaced fell calls 10 20 **cache** `x`".split())
SENTENCES = st.lists(WORDS, min_size=2, max_size=7).map(lambda words: ["Then", *words, "finally."])


@given(st.lists(SENTENCES, min_size=1, max_size=3), st.sampled_from([" ", "\n"]), st.data())
def test_only_a_true_copy_is_cited_and_then_as_whole_sentences_of_the_source(sentences, gap, data):
    originals = [gap.join(words) for words in sentences]
    words = list(data.draw(st.sampled_from(sentences)))
    for _ in range(data.draw(st.integers(0, 2))):
        one, other = (data.draw(st.integers(0, len(words) - 1)) for _ in range(2))
        match data.draw(st.sampled_from(["swap", "drop", "change", "add"])):
            case "swap":
                words[one], words[other] = words[other], words[one]
            case "drop":
                del words[one]
            case "change":
                words[one] = data.draw(WORDS)
            case "add":
                words.insert(one, data.draw(WORDS))
    cited = cite(" ".join(words), row(" ".join(originals)).sources)
    assert (cited and cited.text) == (originals[sentences.index(words)] if words in sentences else None)


def test_a_sentence_that_runs_over_a_page_is_cited_in_neither_half():
    pages = Transcript()
    for pages.page, text in enumerate(["Disks are cheap. It is false that", "The cache is safe. Use locks."], 1):
        pages.add("prose", text, (1, 1))
    cuts = [excerpt.cut for part in chunk(pages.document()) for excerpt in part.excerpts]
    assert cuts == ["end", "start"]
    half = Row(sources=(row("The cache is safe. Use locks.").sources[0].but(cut="start"),))
    assert [bool(cite(text, half.sources)) for text in ("The cache is safe.", "Use locks.")] == [False, True]
    assert [(each.kind, each.text) for each in quoted(half)] == [("inferred", "…The cache is safe. Use locks.")]


def test_with_no_model_every_cited_statement_is_a_whole_part_of_its_file(strut, workspace):
    endless = f"Nobody believes that {'the long and winding road goes on and ' * 60}the cache is safe."
    text = f"# Cache\n\nThe **cache** holds\n10 entries.\n\n{endless}\n\n| cache | size |\n|---|---|\n| hot | 5 |\n"
    folder = write(workspace / "notes", {"a.md": text})
    strut.index(folder)
    rows = strut.tool("open_document", {"document": "a.md"})["rows"]
    statements = strut.tool("answer", {"question": "What is there?", "shape": "survey", "evidence": rows})["statements"]
    cited = [each["text"] for each in statements if each["kind"] == "cited"]
    assert "| hot | 5 |" in cited
    assert all(each in text and each not in endless for each in cited)
    assert any(each["kind"] == "inferred" and each["text"].startswith("…") for each in statements)


def test_an_item_of_a_long_list_is_shown_after_its_lead_in(cli, workspace, server):
    items = "".join(f"- Restart the pump number {number} during a backup.\n" for number in range(12))
    folder = write(workspace / "notes", {"a.md": f"Never do any of these:\n\n{items}- Delete the index.\n"})
    server.relevant, server.statements = "Delete", [{"text": "Delete the index.", "findings": [1]}]
    answer = cli("ask", "Should I delete the index?", folder, "--model", "openai:m", "--json").json
    assert answer["answer"].startswith("“Never do any of these: Delete the index.” [1]")


def test_a_quote_that_was_changed_on_the_way_is_put_back(cli, workspace):
    cli("index", write(workspace / "notes", {"a.md": MOVE}))
    found = cli("tool", "search", "--args", json.dumps({"query": "migration"}), "--model", "none", "--json").json
    changed = json.dumps({"content": found["data"]["rows"]}).replace("from Postgres to", "to Postgres from")
    (statement,) = cli("tool", "summarize", "--args", changed, "--model", "none", "--json").json["data"]["statements"]
    assert (statement["kind"], statement["text"]) == ("cited", MOVE)
