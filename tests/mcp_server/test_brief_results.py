import json
import re

from tests.support.files import write
from tests.support.mcp_clients import calling, in_this_process, with_client

QUESTION = "How many entries does the cache hold?"


def test_an_agent_goes_from_nothing_to_a_cited_passage_with_the_listed_tools(notes):
    async def talk(client):
        listed, call = (await client.list_tools()).tools, calling(client)
        assert [tool.name for tool in listed] == ["ask", "search", "cite", "tables", "sql", "index", "result"]
        assert len(json.dumps([[tool.description, tool.input_schema] for tool in listed])) < 5000
        assert [tool.name for tool in listed if "detail" in tool.input_schema.get("required", ())] == ["ask", "search"]

        assert "Call index" in await call("ask", question=QUESTION, detail="brief")
        assert "Call index" in await call("search", query="cache", detail="brief")
        assert (await call("index", paths=["notes"]))["corpora"][0]["documents"] == len(list(notes.iterdir()))
        for tool, asked in [("ask", {"question": QUESTION}), ("search", {"query": QUESTION, "limit": 2})]:
            brief, whole = await call(tool, **asked, detail="brief"), await call(tool, **asked)
            assert brief.keys() == {"run", "status", "text"}
            assert len(json.dumps(brief)) * 2 < len(json.dumps(whole))
            assert "notes/cache.md:" in brief["text"]
            assert "10 entries" in (await call("cite", chash=re.search(r"chash:\w+", brief["text"])[0]))["text"]
            assert (await call("result", run=brief["run"]))["text"] == brief["text"]
            assert (await call("result", run=brief["run"], detail="full"))["rows"] == whole["rows"]
        assert "brief or full" in await call("ask", question=QUESTION, detail=["all"])

    with_client(talk, connect=in_this_process)


def test_a_long_result_comes_in_pages_that_add_up_to_all_of_it(workspace, strut):
    small = {
        f"table{number:02}.csv": f"region,amount{number}\nnorth,1\n{'south by southwest ' * 12},2\n"
        for number in range(40)
    }
    strut.index(write(workspace / "data", small))

    async def talk(client):
        call, offset, names = calling(client), 0, []
        while offset is not None:
            page = await call("tables", offset=offset)
            assert len(json.dumps(page)) < 10_000
            names, offset = [*names, *(table["name"] for table in page["tables"])], page["next_offset"]
        assert names == [table.name for table in strut.tables()]
        assert len(names) > len(page["tables"])
        assert [table["name"] for table in (await call("tables", name="TABLE17"))["tables"]] == ["table17"]

        numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
        query = numbers + "SELECT i, CASE i WHEN 1 THEN printf('%.2000c', 'x') ELSE 'some words' END FROM n"
        first = await call("sql", query=query)
        assert len(json.dumps(first)) < 11_000
        assert f"only the first {len(first['rows'])} rows" in first["notes"][0]
        assert "Cells are cut" in first["notes"][-1]
        whole = await call("sql", query=query, limit=2000)
        assert (len(whole["rows"]), len(whole["rows"][0][1]), whole["notes"]) == (2000, 2000, [])

        page = await call("search", query="southwest", limit=40, detail="brief")
        text = page["text"]
        while more := re.search(r"offset=(\d+)", page["text"]):
            page = await call("result", run=page["run"], offset=int(more[1]))
            text += "\n" + page["text"]
        assert "next page" in text
        assert re.findall(r"(?m)^(\d+)\. ", text) == [str(number) for number in range(1, 41)]

    with_client(talk, connect=in_this_process)
