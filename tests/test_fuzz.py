"""Each parser is given sound input with parts of it replaced. It gives a result or its own kind of error, and nothing else.

STRUT_FUZZ=20000 runs each that many times.
"""

import html
import json
import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strut import StrutError
from strut.docsets.html_pages import page_of
from strut.domains.rails.application import Application
from strut.domains.rails.models import model, models
from strut.domains.rails.route_matching import route_for
from strut.domains.rails.routes import Routes
from strut.domains.rails.schema import Schema
from strut.domains.trading.prices import from_csv
from strut.evolution.eval.suite import read_suite
from strut.index.catalog import where
from strut.index.catalog.document_metadata import aspects_of, facets_of
from strut.index.ingest.chunking import chunk
from strut.index.ingest.parse import read_documents
from strut.models.llm.messages import Reply, ToolSpec
from strut.models.llm.reply_parsing import BadReply, parse_json, parse_label
from strut.models.llm.text_tool_calls import calls_in_text, read_action
from strut.plans.library.library import BUILT_IN
from strut.plans.plan import Plan
from strut.plans.references import references, resolve
from strut.plans.validation import validate
from strut.tables.where_queries import cells_meeting
from tests.docsets.test_docsets import PAGES
from tests.domains.test_rails import APP
from tests.index.readers.test_markup import CONVERTED, STRUCTURED, TABLES
from tests.index.readers.test_rtf import BODIES, message
from tests.support import outlook
from tests.support.documents import mail, mailbox, zipped
from tests.support.files import write
from tests.support.office_samples import PACKAGES, PAGE

fuzzed = settings(max_examples=int(os.environ.get("STRUT_FUZZ", "60")))

JUNK = st.sampled_from(
    [
        *"{}[]()<>:,.$*&!|-=#\"'`\\/ \n\t\0",
        "",
        "null",
        "nil",
        "true",
        "-1",
        "1e999",
        "NaN",
        "9" * 5000,
        "🐘",
        "²",
        "٣",
        "[]",
        "{}",
        ": ",
        "- ",
        "$$",
        "---",
        "2020-13-45",
        "&a ",
        "*a",
        "!!set ",
    ]
)
TOOL = ToolSpec(
    name="grep", description="", parameters={"type": "object", "properties": {"pattern": {"type": "string"}}}
)
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}


@st.composite
def damaged(draw, *sound):
    text = draw(st.sampled_from(sound))
    chance = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        start = chance.randrange(len(text) + 1)
        rest = text[start:]
        # Half of the time a whole value goes, which leaves the syntax sound and reaches the code behind it.
        end = start + chance.choice(
            [0, 1, 5, len(rest.partition("\n")[0]), len(rest.partition(",")[0].partition("\n")[0])]
        )
        text = text[:start] + draw(JUNK) + text[end:]
    return text


@pytest.fixture
def tools(strut):
    return strut._service.container.services.tools


@fuzzed
@given(damaged(*(each.default for each in BUILT_IN.values())))
def test_plans(tools, text):
    with suppress(StrutError):
        checked = validate(plan := Plan.parse(text, "p"), None, tools)
        assert checked.ok == (not checked.errors)
        assert Plan.parse(plan.as_yaml(), "p").needs() == plan.needs()


@fuzzed
@given(damaged("$a.rows", "$a.rows.0.n and $b", "${b}x $$5", "$a.rows[0].n"))
def test_references(text):
    with suppress(StrutError):
        resolved = resolve(text, {"a": {"rows": [{"n": 1}]}, "b": "x"})
        assert list(references(text)) or isinstance(resolved, str)


@fuzzed
@given(damaged("status=Final,created>=2020-01", 'size<10, title!="a, b"', "year(created)=2020,path=specs/*"))
def test_where(text):
    cells = ["Final", "2020-03-01", "7", "a, b"]
    with suppress(StrutError):
        for condition in where.parse(text):
            assert set(cells_meeting(cells, [condition])) <= set(cells)


@fuzzed
@given(
    damaged(
        "---\ntitle: A\nrequires: [1, 2]\ncreated: 2020-01-02\nowner: {name: B}\n---\n# A\nText.",
        "+++\nsize = 3\n+++\nText.",
        "# A\n\n- **Status**: Final\n- Date: 3 May 2020\n\nText.",
    )
)
def test_headers(text):
    documents = list(read_documents("a.md", text.encode(), problems := []))
    assert not [each for each in problems if each.startswith("not a readable")]
    assert all(facet.key for document in documents for facet in facets_of(aspects_of(document)))


def read_soundly(name, data):
    for document in read_documents(name, data, problems := []):
        assert all(piece.text.strip() and 0 < piece.lines[0] <= piece.lines[1] for piece in chunk(document))
    assert not [each for each in problems if each.startswith(("not a readable", "reading it"))]


MAILBOX = mailbox(mail("> Is it?\nYes.", {"a.csv": b"a,b\n1,2\n", "b.eml": mail("Hi")}, html=PAGE)).decode()
TEXTS = [*STRUCTURED.items(), *TABLES.items(), ("a.html", PAGE), ("a.md", PAGE), ("a.mbox", MAILBOX)]
TEXTS += [(name, text) for name, text, _ in CONVERTED]


@fuzzed
@given(st.sampled_from(TEXTS), st.data())
def test_documents_in_text(sample, data):
    read_soundly(sample[0], data.draw(damaged(sample[1])).encode())


@fuzzed
@given(st.sampled_from(sorted(PACKAGES)), st.data())
def test_office_files(name, data):
    """Only the values of attributes are replaced, since other damage stops at the XML parser."""
    parts = dict(PACKAGES[name])
    part = data.draw(st.sampled_from([part for part, text in parts.items() if '="' in text]))
    pieces = parts[part].split('"')
    for _ in range(3):
        pieces[data.draw(st.integers(0, len(pieces) // 2 - 1)) * 2 + 1] = html.escape(data.draw(JUNK))
    read_soundly(name, zipped(parts | {part: '"'.join(pieces)}))


@fuzzed
@given(st.sampled_from([name for name in sorted(PACKAGES) if name.endswith(".epub")]), st.data())
def test_books_that_lack_a_part_or_have_a_damaged_one(name, data):
    parts = dict(PACKAGES[name])
    part = data.draw(st.sampled_from(sorted(parts)))
    parts[part] = data.draw(st.none() | st.just("<a/>") | damaged(parts[part]))
    read_soundly(name, zipped({part: text for part, text in parts.items() if text is not None}))


@fuzzed
@given(
    damaged("Ada Lee").map(lambda name: name[:300]),
    damaged("r.csv", "a.png"),
    damaged(PAGE),
    st.sampled_from([1252, 932, 65001, 20127]),
)
def test_outlook_messages(name, file, page, code_page):
    """The library reads the container. What it holds is put in the form of mail here."""
    properties = {
        outlook.SUBJECT: name,
        outlook.SENDER: name,
        outlook.HTML: page.encode(),
        outlook.CODE_PAGE: code_page,
    }
    attachment = {outlook.FILE_NAME: file, outlook.CONTENT: b"a,b\n1,2\n"}
    read_soundly(
        "a.msg", outlook.outlook_message(properties, [{outlook.NAME: name, outlook.ADDRESS: name}], [attachment])
    )


@fuzzed
@given(damaged(*(body.decode() for body in BODIES)))
def test_rtf(body):
    read_soundly("a.msg", message(body[:2000].encode(), compressed=False))


@fuzzed
@given(st.randoms(use_true_random=True))
def test_the_container_of_an_outlook_message(chance):
    """Damage that the library meets is a refusal with its cause, and never a crash or a run past the limits."""
    data = bytearray(outlook.outlook_message({outlook.BODY: "It leaks."}, [{outlook.NAME: "Bo"}]))
    for _ in range(3):
        data[chance.randrange(len(data))] = chance.choice([0, 1, 2, 0x7F, 0xFE, 0xFF])
    documents = list(read_documents("a.msg", bytes(data), problems := []))
    assert documents or problems
    assert not [each for each in problems if each.startswith("reading it")]


@fuzzed
@given(
    st.sampled_from(["a.csv", "a.json", "a.jsonl"]),
    damaged(
        'Costs,,\n,2024,\nitem,day,cost\n"a, b",1/2/2024,"$1,200"\nc,3 May 2024,(5)\nTotal,,1195\n\nx;y\n1,5;4:05\n',
        '[{"a": 1, "b": {"c": [1, "2"]}}, {"a": "3rd"}]',
        '{"a": "1.5e3", "unit": "kg"}\n{"a": true, "unit": "g"}',
    ),
)
def test_tables(name, text):
    list(read_documents(name, text.encode(errors="replace"), problems := []))
    assert not [problem for problem in problems if problem.startswith("not a readable")]


@fuzzed
@given(
    damaged(
        '<think>{"a": 0}</think>```json\n{"a": 1}\n```',
        '<tool_call>{"name": "grep", "arguments": {"pattern": "x"}}</tool_call>',
        '{"tool": "grep", "arguments": "{}"}',
        '{"answer": "yes"}',
    )
)
def test_replies(text):
    with suppress(BadReply):
        assert isinstance(parse_json(text, SCHEMA)["a"], int | float)
    with suppress(BadReply):
        assert parse_label(text, ["yes", "no"]) in {"yes", "no"}
    calls = (*calls_in_text(text, [TOOL])[1], *read_action(Reply(text=text)).tool_calls)
    assert all(isinstance(each.arguments, dict) for each in calls)


@fuzzed
@given(
    damaged(
        "defaults: {paths: d}\ncases:\n- search: a\n  relevant: {x: 1}\n"
        "- {ask: b, rows: [{n: 1}], bindings: {k: v}}\n- {do: c, check: d, files: {a: b}}\n"
    )
)
def test_suites(tmp_path, text):
    with suppress(StrutError):
        assert all(
            len(case.key) == len(case.question)
            for case in read_suite(write(tmp_path, {"s.yml": text, "d/a.md": "a"}) / "s.yml")
        )


@fuzzed
@given(damaged("symbol,price,time\nA,1.5,2020-01-01T00:00Z\nB,2,1700000000\n"))
def test_prices(tmp_path, text):
    with suppress(StrutError):
        assert all(
            isinstance(each, str) or each.price > 0
            for each in from_csv(write(tmp_path, {"p.csv": text}) / "p.csv").values()
        )


@fuzzed
@given(damaged(*PAGES.values()))
def test_docset_pages(text):
    page = page_of(text, {"bell.Bell": "Bell", "p": "P"})
    assert all(mark.line < len(page.lines) for mark in page.marks)


@fuzzed
@given(
    damaged(
        *(
            f"Rails.application.routes.draw do\n{line}\nend"
            for line in (Path(__file__).parent / "domains/routes.rb").read_text().split("\n")
            if "," in line and not line.endswith(" do")
        )
    ),
    damaged(APP["app/models/post.rb"]),
    damaged(APP["db/schema.rb"]),
)
def test_rails(workspace, tmp_path, routes, post, schema):
    app = Application(
        write(workspace, {"config/routes.rb": routes, "app/models/post.rb": post, "db/schema.rb": schema}), tmp_path
    )
    with suppress(StrutError):
        assert all(json.loads(model(app, Schema(app), each).model_dump_json())["name"] for each in models(app).values())
    with suppress(StrutError):
        assert route_for(Routes(app), "GET", "/t/a").path
