import json

import pytest

from strut import RunStopped
from strut.index.ingest import tables
from tests.mcp_server.test_server import calling, with_client
from tests.support.fake_secrets import noise, stored, tokens
from tests.support.files import write
from tests.support.tables import read_in, xlsx

COSTS = "item,amount\nrope,10\nhook,20\n"
LONG = "item,amount\n" + "rope,1\n" * 5000 + "walrus,7\n"


def test_the_commands_list_and_query_tables(cli, workspace):
    write(workspace / "data", {"costs 2024.csv": "Item,Unit price\n\x9brope,10\nhook,20\nTotal,30\n"})
    cli("index", "data")
    costs, documents, links = cli("tables", "--json").json["tables"]
    assert (costs["name"], costs["document"], costs["rows"]) == ("costs 2024", "costs 2024.csv", 2)
    assert [(column["name"], column["type"]) for column in costs["columns"]] == [
        ("item", "text"),
        ("unit_price", "integer"),
    ]
    assert (documents["name"], links["name"]) == ("documents", "links")
    assert cli("sql", "SELECT count(*) AS n FROM documents", "--json").json == {"columns": ["n"], "rows": [[2]]}
    printed = cli("sql", 'SELECT item, "Unit price" FROM "costs 2024"')
    assert ["\x9b" in printed.out, "hook" in printed.out, "“Total” (line 4)" in printed.err] == [False, True, True]
    assert "may only read" in cli("sql", "DROP TABLE documents").error


def test_an_mcp_client_lists_and_queries_tables(strut):
    read_in(strut, {"costs.csv": COSTS})

    async def talk(client):
        call = calling(client)
        assert (await call("tables"))["tables"][0]["name"] == "costs"
        assert (await call("sql", query="SELECT sum(amount) FROM costs"))["rows"] == [[30]]

    with_client(talk)


def test_documents_and_links_are_tables(strut, rfcs):
    cited = """SELECT title, count(*) FROM links JOIN documents ON document = target
               WHERE links.type = 'requires' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1"""
    assert strut.sql(cited).rows[0][0] == "Wire format"
    assert strut.sql("SELECT status, status_text, author_list FROM documents WHERE document = 'rfc-102.md'").rows == [
        ["Final", "Final (amended)", '["Ada Moss", "Ben Okoro"]']
    ]


def test_files_with_the_same_columns_are_one_table_and_each_counts_once(strut):
    read_in(
        strut, {"sub/sales_jan.csv": COSTS, "sales_feb.json": '[{"Amount": 0.5, "Item": "net"}]', "links.csv": "a\nb"}
    )
    read_in(strut, {}, "data/sub")
    assert [table.name for table in strut.tables()] == [
        "links_csv",
        "sales_feb",
        "sales_jan",
        "all_sales",
        "documents",
        "links",
    ]
    assert strut.sql("SELECT _file, sum(amount) FROM all_sales GROUP BY 1").rows == [
        ["sales_feb.json", 0.5],
        ["sub/sales_jan.csv", 30],
    ]
    assert strut.sql("SELECT _file FROM sales_jan LIMIT 1", corpus="sub").rows == [["sales_jan.csv"]]


def test_a_long_table_has_no_document_for_each_row_unless_it_has_prose(strut, monkeypatch):
    monkeypatch.setattr(tables, "MOST_SEARCHABLE_ROWS", 10)
    prose = (json.dumps({"_id": number, "text": "a b c d e f g h i j"}) for number in range(11))
    assert read_in(strut, {"long.csv": LONG}).added == 1
    assert strut.search("amount")[0].path.endswith("long.csv")
    assert read_in(strut, {"corpus.jsonl": "\n".join(prose)}, "texts").added == 11


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("t.csv", "Costs\n\n" + COSTS + "walrus,7\n", 6),
        ("t.csv", LONG, 5002),
        ("t.json", json.dumps([{"item": "rope", "amount": 1}, {"item": "walrus", "amount": 7}], indent=1), 6),
        ("t.xlsx", xlsx({"S": [[], ["item", "amount"], ["rope", 1], ["walrus", 7]]}), 4),
        ("t.md", "# Costs\n\n| item | amount |\n|-|-|\n| rope | 1 |\n| walrus | 7 |\n", 6),
    ],
    ids=["short", "long", "json", "xlsx", "markdown"],
)
def test_a_result_cites_its_rows_until_they_are_forgotten(strut, workspace, name, content, line):
    read_in(strut, {name: content, "other.md": "Nothing here."})
    output = strut.tool("sql", {"query": "SELECT sum(amount) FROM t WHERE item = 'walrus'"})
    ((source,),) = [row["_row"]["sources"] for row in output["sources"]]
    passage = strut.cite(source["chash"])
    assert (output["rows"], source["lines"][0], "walrus" in passage.text, passage.stale) == ([[7]], line, True, False)
    (workspace / "data" / name).write_text("changed")
    assert strut.cite(source["chash"]).stale
    strut.forget_files(f"data/{name}", yes=True)
    assert "walrus" not in stored(workspace)


def test_a_run_whose_result_has_text_from_a_file_is_erased_with_it(strut, workspace):
    read_in(strut, {"a.csv": "item,amount\n" + "rope,1\n" * 250, "b.csv": "item,amount\nwalrus,1\n"})
    strut.tool("sql", {"query": "SELECT max(item) FROM all_data"})
    with pytest.raises(RunStopped, match="walrus"):
        strut.tool("sql", {"query": "SELECT sum(item) FROM b"})
    strut.forget_files("data/b.csv", yes=True)
    assert "walrus" not in stored(workspace)


def test_a_query_sees_edits_deletions_and_exclusions(strut, workspace):
    read_in(strut, {"a.csv": COSTS, "b.csv": COSTS, "c.csv": COSTS})
    assert "b seems to be a copy of a" in strut.sql("SELECT * FROM all_data").notes[0]
    write(workspace / "data", {"a.csv": COSTS + "net,1\n"})
    (workspace / "data/b.csv").unlink()
    assert strut.sql("SELECT sum(amount) FROM all_data").rows == [[61]]
    strut.index("data", exclude="c.csv")
    assert [table.name for table in strut.tables()] == ["a", "documents", "links"]
    strut.forget("data")
    assert "rope" not in stored(workspace)


def test_no_cell_keeps_a_secret(strut, workspace):
    secrets = [f"{noise(12, number)}4k".lower() for number in range(6)]
    token, filler = tokens()["anthropic"], "a,b,c\n" * 6000
    files = {
        "long.csv": f"name,note,password\n{filler}Ada,use {token},x\nBo,it is swordfish,swordfish\nCy,{secrets[0]},x\n",
        "settings.csv": f"Key {token}\n\nsetting,value\nDB_PASSWORD,{secrets[1]}\nhost,here\n",
        "nested.json": json.dumps([{"logins": [{"password": secrets[2]}]}]),
        "book.xlsx": xlsx({"S": [["user", "api_key"], ["Ada", secrets[3]]]}),
        "page.md": f"| user | password |\n|-|-|\n| Ada | {secrets[4]} |\n\n| a | b |\n|-|-|\n| x | {token} |\n",
    }
    read_in(strut, files)
    write(workspace, {".env": f"SERVICE_TOKEN={secrets[0]}\n"})
    assert strut.sql("SELECT note FROM long WHERE name = 'Cy'").rows == [["[secret:masked]"]]
    kept = stored(workspace).lower()
    assert not [secret for secret in (*secrets[1:], "swordfish", token[13:30]) if secret.lower() in kept]


def test_a_query_names_a_workbook_that_could_not_be_read_and_no_pdf(strut, workspace):
    months = {"jan.csv": "city,amount\nOslo,5\n", "feb.csv": "city,amount\nRome,7\n"}
    strut.index(write(workspace / "data", months | {"mar.xlsx": "This is no workbook.", "menu.pdf": "This is no PDF."}))
    result = strut.sql("SELECT SUM(amount) FROM all_data")
    assert (result.rows, [note.partition(":")[0] for note in result.notes]) == ([[12]], ["mar.xlsx was not read"])
